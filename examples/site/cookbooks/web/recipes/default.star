# A web server's settings. Its logs need the right time first.
p = params({"port": prop("int", default = 80, doc = "Where it listens.")})

include_recipe("base")

file(node["base"]["etc"] + "/web.conf", content = "listen %d\n" % p.port)

before("recipe[ntp]", "recipe[web]", optional = True)
