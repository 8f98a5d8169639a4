def install(ctx, r):
    ctx.super()
    if r.extra["hold"] and r.name not in ctx.query(["apt-mark", "showhold"]).stdout.split():
        ctx.change("hold " + r.name, run = ["apt-mark", "hold", r.name])

provider(
    "pinned",
    doc = "Does as `apt`, and then keeps upgrades away from the package.",
    extends = "apt",
    extra = {"hold": prop("bool", default = True, doc = "Whether to hold the package.")},
    actions = {"install": install},
)
