# Settings for every command that uses this repo.
enc: ./enc
