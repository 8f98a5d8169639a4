# Writes every rule that any recipe contributes, before or after this one.
open_port("ssh", port = 22)

rules = template(cache_dir + "/firewall.nft", source = "rules.j2", variables = {"rules": collected("firewall.rules")})

log("The rules are in " + rules.path)
