name: shop
version: 1.0.0
description: The shop application.
depends:
  nginx: "~> 1.0"
  postgresql: "~> 1.0"
