# A plain site, and one with this cookbook's own page behind TLS.
web_site("blog")

web_site("shop", port = 443, page = "shop.html.j2", provider = "tls_site", extra = {"tls_site": {"max_age": 86400}})
