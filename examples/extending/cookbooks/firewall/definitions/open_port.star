def open_port(name, p):
    contribute("firewall.rules", {"port": p.port, "for": name}, key = p.port)

definition(
    "open_port",
    open_port,
    doc = "Lets TCP connections reach a port.",
    props = {"port": prop("int", required = True, doc = "The port.")},
)
