def finds(query):
    """Returns a guard that holds if the query has a row. A guard runs as its command's user."""
    return "psql -XAtc %s | grep -q ." % shell_quote(query)

def create(ctx, r):
    include_recipe("postgresql")
    execute(
        "create role " + r.owner,
        command = ["createuser", r.owner],
        user = "postgres",
        cwd = "/",
        not_if = finds("select 1 from pg_roles where rolname = '%s'" % r.owner),
    )
    execute(
        "create database " + r.database,
        command = ["createdb", "--owner", r.owner, r.database],
        user = "postgres",
        cwd = "/",
        not_if = finds("select 1 from pg_database where datname = '%s'" % r.database),
    )

provider("postgresql_database", provides = "postgresql_database", expand = {"create": create})
