name: shop
version: 1.0.0
description: A menu page, built from a data bag.
depends: [web]
