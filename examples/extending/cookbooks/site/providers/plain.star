def create(ctx, r):
    directory(r.root, recursive = True)
    template(r.root + "/index.html", source = r.page, variables = {"name": r.name})
    contribute("firewall.rules", {"port": r.port, "for": r.name}, key = r.port)

def delete(ctx, r):
    directory(r.root, action = "delete", recursive = True)

provider("plain_site", doc = "Serves the site over HTTP.", provides = "web_site", expand = {"create": create, "delete": delete})
