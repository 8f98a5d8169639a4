name: web
version: 1.0.0
description: A web server's settings.
depends: [base]
