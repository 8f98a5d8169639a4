load("tiny//libraries/server.star", "address", "commands")

answers = "tiny get http://%s/" % address()

config = file(
    cache_dir + "/tiny.json",
    content = json.encode({"listen": address(), "name": node.name, "greeting": node["web"]["greeting"]}),
)
server = service("web", action = "start", supports = {"restart": False}, **commands(config.path))

# One web node restarts at a time, and the next waits until that one answers again.
notify(config, server, action = "restart", throttle = throttle("web", max = 1, until = answers, timeout = "2s"))

# A rollout goes on only while this holds.
health_check("web", answers, timeout = "2s")

# It is published once a run has succeeded, so the balancer hears of no server that has never worked.
export("backend", address())
