name: web
version: 1.0.0
description: A document root with a style sheet.
depends:
  base: "~> 1.0"
