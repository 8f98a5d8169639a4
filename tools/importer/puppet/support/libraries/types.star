"""Puppet's resource types, by name.

An entry says which "attributes" a type takes, which other "names" identify a resource, what it "requires" or
"precedes" by itself, and how to "declare" it as simmer's resources. Each function gets the resource as a dict of
"type", "title", "attrs", "tags" and "sensitive", and most get the catalog too.

"declare" returns the "steps" whose changes are the resource's, the (step, action) pairs that a "refresh" asks for,
and whether it "relays" a refresh to its own subscribers. In Puppet every type that can be refreshed does, even when
the refresh finds nothing to do.
"""

load("//libraries/types/accounts.star", "ACCOUNT_TYPES")
load("//libraries/types/concat.star", "CONCAT_TYPES")
load("//libraries/types/cron.star", "CRON_TYPES")
load("//libraries/types/edits.star", "EDIT_TYPES")
load("//libraries/types/exec.star", "EXEC_TYPES")
load("//libraries/types/file.star", "FILE_TYPES")
load("//libraries/types/package.star", "PACKAGE_TYPES")
load("//libraries/types/repositories.star", "REPOSITORY_TYPES")
load("//libraries/types/service.star", "SERVICE_TYPES")
load("//libraries/types/system.star", "SYSTEM_TYPES")

TYPES = (
    ACCOUNT_TYPES | CONCAT_TYPES | CRON_TYPES | EDIT_TYPES | EXEC_TYPES | FILE_TYPES | PACKAGE_TYPES |
    REPOSITORY_TYPES | SERVICE_TYPES | SYSTEM_TYPES
)
