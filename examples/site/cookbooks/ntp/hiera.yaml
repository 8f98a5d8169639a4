version: 5
hierarchy:
  - {name: defaults, path: common.yaml}
