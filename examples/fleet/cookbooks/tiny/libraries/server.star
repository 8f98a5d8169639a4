def address():
    """Where this node's server listens. The nodes share a machine, so each has a port among its facts."""
    return "127.0.0.1:%d" % facts["port"]

def commands(config):
    """The properties of a service that runs tiny with a config file. Under systemd it would need none."""
    quoted = "'%s'" % config.replace("'", "'\\''")
    return {verb + "_command": "tiny %s %s" % (verb, quoted) for verb in ["start", "stop", "status"]}
