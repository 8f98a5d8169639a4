name: base
version: 1.0.0
description: The folder that the other cookbooks build in.
