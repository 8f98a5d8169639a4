name: profile
version: 1.0.0
description: This site's choices for other cookbooks.
depends: [ntp]
