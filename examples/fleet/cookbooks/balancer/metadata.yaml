name: balancer
version: 1.0.0
description: A load balancer that finds its back ends in the fleet.
depends:
  tiny: "~> 1.0"
