name: tiny
version: 1.0.0
description: Runs the example's server without an init system.
