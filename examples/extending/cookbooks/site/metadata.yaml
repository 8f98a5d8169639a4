name: site
version: 1.0.0
description: The web_site resource, and its plain provider.
depends: []
