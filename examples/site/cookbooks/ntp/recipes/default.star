# Keeps the clock right.
p = params({
    "server": prop("string", required = True, doc = "Where time comes from."),
    "peers": prop("list", of = "string", default = [], doc = "Machines to compare clocks with."),
    "iburst": prop("bool", default = True, doc = "Whether to hurry the first exchange."),
})

include_recipe("base")

conf = template(node["base"]["etc"] + "/ntp.conf", source = "ntp.conf.j2", variables = {"server": p.server, "peers": p.peers, "iburst": p.iburst})

# It stands in for service("ntp").
restart = execute("restart ntp", command = ["echo", "ntp now follows", p.server], action = "nothing")
notify(conf, restart, action = "run")
