name: shop
version: 1.0.0
description: Two sites that use the other cookbooks.
depends: [tls]
