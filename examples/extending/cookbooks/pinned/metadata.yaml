name: pinned
version: 1.0.0
description: A provider of package that holds what it installs.
depends: []
