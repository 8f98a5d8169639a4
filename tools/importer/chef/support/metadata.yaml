name: from_chef
version: 1.0.0
description: What imported cookbooks need to mean what they did under Chef.
