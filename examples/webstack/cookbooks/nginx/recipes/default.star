# Runs nginx, without Debian's welcome page.
include_recipe("base")

sysctl("net.core.somaxconn", value = node["nginx"]["backlog"], comment = "The kernel caps each socket's backlog at this.")
package(node["nginx"]["package"])
welcome = link("/etc/nginx/sites-enabled/default", action = "delete")
server = service("nginx", action = ["enable", "start"])

# A reload reports success even when nginx refuses the new files, so they are checked first.
check = execute("check nginx", command = ["/usr/sbin/nginx", "-t", "-q"], action = "nothing")
notify(check, server, action = "reload")
notify(welcome, check, action = "run")
