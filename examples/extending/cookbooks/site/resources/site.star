resource_type(
    "web_site",
    doc = "A folder with a front page, and a hole in the firewall to reach it.",
    props = {
        "port": prop("int", default = 80, check = lambda n: 0 < n and n < 65536, doc = "Where it listens."),
        "root": prop("path", default = lambda r: cache_dir + "/sites/" + r.name, doc = "The folder that holds it."),
        "page": prop("template", default = "index.html.j2", doc = "The front page, which sees the site's `name`."),
    },
    actions = {"create": "Publishes the site.", "delete": "Takes it down, with its folder."},
    removes = ["delete"],
    example = 'web_site("blog", port = 8080)',
)
