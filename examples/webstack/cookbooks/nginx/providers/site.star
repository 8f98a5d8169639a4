RELOAD = [("run", "execute[check nginx]")]

def conf(r):
    return "/etc/nginx/conf.d/" + r.name + ".conf"

def create(ctx, r):
    include_recipe("nginx")
    variables = {"server_name": r.server_name, "upstream": r.upstream, "port": r.port, "backlog": r.backlog}
    template(conf(r), source = "site.conf.j2", variables = variables, mode = "0644", notifies = RELOAD)

def delete(ctx, r):
    include_recipe("nginx")
    file(conf(r), action = "delete", notifies = RELOAD)

provider("nginx_site", provides = "nginx_site", expand = {"create": create, "delete": delete})
