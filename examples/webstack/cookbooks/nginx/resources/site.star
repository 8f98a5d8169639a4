resource_type(
    "nginx_site",
    doc = "A site that nginx passes on to an application.",
    props = {
        "server_name": prop("string", required = ["create"], doc = "The name that it answers to."),
        "upstream": prop("string", required = ["create"], doc = "Where the application listens, as `HOST:PORT`."),
        "port": prop("int", default = 80, check = lambda n: 0 < n and n < 65536, doc = "Where nginx listens."),
        "backlog": prop("int", doc = "How many connections may wait. Only one site on a port may set it."),
    },
    actions = {"create": "Publishes it.", "delete": "Takes it down."},
    removes = ["delete"],
    example = """nginx_site("wiki", server_name = "wiki.example.com", upstream = "127.0.0.1:3000")""",
)
