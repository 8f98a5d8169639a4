name: base
version: 1.0.0
description: What every machine gets.
