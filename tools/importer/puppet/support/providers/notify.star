def _write(ctx, r):
    ctx.change(r.message)

provider("puppet_notify", extends = "log", actions = {"write": _write}, doc = "Counts the message as a change, as Puppet does.")
