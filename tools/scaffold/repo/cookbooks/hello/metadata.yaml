name: hello
version: 0.1.0
description: Writes a greeting. Replace it with your own cookbook.
depends: []
