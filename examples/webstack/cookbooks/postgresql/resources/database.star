def plain(name):
    if not re.search(r"\A[a-z_][a-z0-9_]*\Z", name):
        return "it goes into SQL, so it may have only small letters, digits and \"_\""
    return None

resource_type(
    "postgresql_database",
    doc = "A database, and the role that owns it. The system user of that name logs in over the local socket.",
    props = {
        "database": prop("string", from_name = True, check = plain, doc = "The database."),
        "owner": prop("string", required = True, check = plain, doc = "The role."),
    },
    example = """postgresql_database("wiki", owner = "wiki")""",
)
