name: from_puppet
version: 1.0.0
description: Puppet's catalog, types and functions, for the code that simmer import has translated.
uses_any: true # it finds classes, templates and files for its callers
