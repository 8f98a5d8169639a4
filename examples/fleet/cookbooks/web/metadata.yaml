name: web
version: 1.0.0
description: A web server that tells the fleet its address.
depends:
  tiny: "~> 1.0"
