"""The class shop, ported by hand."""

group("shop", gid = 800, system = True)
user("shop", gid = 800, shell = "/bin/false")
package("shop-server", version = "1.2", options = ["--no-install-recommends"])

refresh = [("run", "execute[index]", "in_order"), ("restart", "service[shop]", "in_order")]
directory("/etc/shop", mode = "0750", owner = "shop", notifies = refresh)
file("/etc/shop/password", content = "open sesame\n", mode = "0600", sensitive = True, notifies = refresh)
file("/etc/shop/shop.conf", content = "listen 443\nlisten 80\n# the end\n", mode = "0644", notifies = refresh)
execute("index", command = ["/usr/bin/shop", "index all"], action = "nothing")
service("shop", action = ["enable", "start"])

cookbook_file("/etc/motd", source = "motd")
directory("/srv/pages")
file("/srv/pages/index.html", content = "<p>index\n")
directory("/srv/pages/sub")
file("/srv/pages/sub/deep.html", content = "<p>deep\n")
file("/etc/shop.old", action = "delete")
file("/usr/local/bin/shop-warm", content = "#!/bin/sh\n", mode = "0755")
execute("/usr/local/bin/shop-warm", not_if = "test -e /run/warm", environment = {"PATH": "/bin:/usr/bin"}, user = "shop", retries = 2, retry_delay = 0)
cron("report", command = "date +%F", hour = "1,13", minute = 5, mailto = "ops")
hosts_entry("db", ip_address = "192.0.2.7", aliases = ["sql"])
mount("/data", device = "/dev/vdb", fstype = "ext4", options = "noatime,nodev", action = ["mount", "enable"], pass_ = 0)
link("/data/current", to = "/srv/pages")
log("ready", message = "The shop is open.")
