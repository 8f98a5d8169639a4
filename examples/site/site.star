# What each node is. The ENC has run by now, and has set const.region.
const.mirror = "mirror.%s.example.com" % const.region

implies("webserver", "monitored")

if node.name.startswith("web"):
    tag("webserver")

run("role[base]")

if tagged("webserver"):
    run("web", port = 8080)

defaults("file", mode = "0644")
defaults("template", mode = "0644")
