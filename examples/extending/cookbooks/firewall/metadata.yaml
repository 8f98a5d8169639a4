name: firewall
version: 1.0.0
description: One file of the rules that other cookbooks contribute.
depends: []
