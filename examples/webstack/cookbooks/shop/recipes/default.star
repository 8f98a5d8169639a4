# Runs the shop behind nginx, with a database of its own.
p = params({
    "server_name": prop("string", required = True, doc = "The name that customers type."),
    "report_schedule": prop("string", default = "hourly", doc = "When visits are counted, as systemd's OnCalendar."),
    "deploy_keys": prop("dict", of = "string", default = {}, doc = "The public keys that may deploy, by holder."),
})
shop = node["shop"]
address = "127.0.0.1:%d" % shop["port"]

include_recipe("postgresql")

user("shop", system = True, comment = "Runs the shop", home = "/nonexistent", shell = "/usr/sbin/nologin")
postgresql_database("shop", owner = "shop", not_if = offline())

# The code is root's, so that the application cannot change it.
directory(shop["root"], mode = "0755")
for program in ["serve", "report"]:
    cookbook_file(shop["root"] + "/" + program, mode = "0755")
cookbook_file(shop["root"] + "/schema.sql", mode = "0644")
execute(
    "load the shop's schema",
    command = ["psql", "-X", "--single-transaction", "--set", "ON_ERROR_STOP=1", "--file", "schema.sql"],
    user = "shop",
    cwd = shop["root"],
    not_if = [offline(), "psql -Xc 'table visits limit 0'"],
)

directory(shop["logs"], owner = "shop", group = "adm", mode = "0750")
template("/etc/logrotate.d/shop", source = "logrotate.j2", mode = "0644", verify = "/usr/sbin/logrotate --debug %{path}")

def confined(program):
    return {
        "ExecStart": shop["root"] + "/" + program,
        "User": "shop",
        "Environment": ['"TITLE=%s"' % shop["title"], "LOGS=" + shop["logs"]],
        "NoNewPrivileges": True,
        "ProtectSystem": "strict",
        "ProtectHome": True,
        "ReadWritePaths": shop["logs"],
    }

systemd_unit("shop@.service", action = "create", content = {
    "Unit": {"Description": "One request to the shop", "After": "postgresql.service", "CollectMode": "inactive-or-failed"},
    "Service": confined("serve") | {"StandardInput": "socket", "StandardError": "journal"},
})
socket = systemd_unit("shop.socket", action = "create", content = {
    "Unit": {"Description": "The shop"},
    "Socket": {"ListenStream": address, "Accept": True},
    "Install": {"WantedBy": "sockets.target"},
})
notify(socket, service("shop.socket", action = ["enable", "start"]), action = "restart")

systemd_unit("shop-report.service", action = "create", content = {
    "Unit": {"Description": "Count the shop's visits", "After": "postgresql.service"},
    "Service": confined("report") | {"Type": "oneshot"},
})
systemd_unit("shop-report.timer", action = ["create", "enable", "start"], content = {
    "Timer": {"OnCalendar": p.report_schedule, "Persistent": True},
    "Install": {"WantedBy": "timers.target"},
})

nginx_site("shop", server_name = p.server_name, upstream = address, backlog = node["nginx"]["backlog"])

user("deploy", comment = "Releases the shop", shell = "/bin/bash", manage_home = True, groups = ["adm"])
for holder, key in p.deploy_keys.items():
    ssh_authorized_key(holder, user = "deploy", key = key, options = ["no-agent-forwarding", "no-port-forwarding"])
sudo("deploy", users = ["deploy"], runas = "root", nopasswd = True, commands = [
    "/usr/bin/systemctl restart shop.socket",
    "/usr/bin/systemctl start shop-report.service",
])
