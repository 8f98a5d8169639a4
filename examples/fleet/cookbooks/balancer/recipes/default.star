load("tiny//libraries/server.star", "address", "commands")

# The agent runs again whenever this answer changes.
backends = [n.exports["backend"] for n in search(role = "web", exports = "backend")]

config = template(
    cache_dir + "/tiny.json",
    source = "tiny.json.j2",
    variables = {"listen": address(), "backends": backends},
    verify = "json",
)
service("balancer", action = "start", **commands(config.path))

# It asks the balancer about itself, so that a fault of the web nodes does not count against this one.
health_check("balancer", "tiny get http://%s/backends" % address(), timeout = "2s")
