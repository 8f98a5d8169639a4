name: tls
version: 1.0.0
description: A provider of web_site that adds to the plain one.
depends: [site]
