if node.name == "lb":
    tag("public")
    run("role[balancer]")
else:
    tag("internal")
    run("role[web]")
