# What every node has: a folder for settings, and a message of the day.
etc = directory(node["base"]["etc"], recursive = True)

owns(etc, template(etc.path + "/motd", source = "motd.j2"))

if tagged("monitored"):
    owns(etc, file(etc.path + "/monitoring", content = "report to " + const.mirror + "\n"))
