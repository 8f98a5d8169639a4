name: nginx
version: 1.0.0
description: nginx, and the resource nginx_site.
depends: [base]
