def create(ctx, r):
    ctx.super()
    file(r.root + "/hsts", content = "max-age=%d\n" % r.extra["max_age"])

provider(
    "tls_site",
    doc = "Does as `plain_site`, and tells browsers to insist on HTTPS.",
    extends = "plain_site",
    extra = {"max_age": prop("int", default = 3600, doc = "For how many seconds browsers insist.")},
    expand = {"create": create},
)
