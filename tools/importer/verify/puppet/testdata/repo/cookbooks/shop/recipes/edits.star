"""The class shop::edits, with the types and providers of from_puppet."""

KEY = "AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f"

recursion = {
    "recurse": "all",
    "purge": True,
    "mode": "0644",
    "declared": ["/etc/shop.d/own"],
    "ignore": [{"pattern": r"(?s).*\.dpkg\-old", "hidden": False}],
}
directory("/etc/shop.d", mode = "0755", provider = "puppet_directory", extra = {"puppet_directory": recursion})
file("/etc/shop.d/own", provider = "puppet_file", extra = {"puppet_file": {"mode": "u+w"}})
puppet_line("port", path = "/etc/shop.d/own", line = "port 80", match = "^port ")
puppet_ini("debug", path = "/etc/shop.ini", section = "main", setting = "debug", value = "false")
puppet_tidy("/var/log/shop", folder = "/var/log/shop", age = 1209600, depth = 1, matches = ["*.gz"])
ssh_authorized_key("ops", user = "root", key = "ssh-ed25519 " + KEY, comment = "ops")
puppet_ssh_keys("ops", user = "root", file = "~/.ssh/authorized_keys", comment = "ops", unless_key = KEY)
ssh_known_hosts_entry("db", key = "ssh-ed25519 " + KEY)

trigger = file("/etc/trigger", content = "")
idle = execute("/bin/true", action = "nothing", only_if = "/bin/false")
refresh = execute("/bin/true (refresh)", command = "/bin/echo", action = "nothing", only_if = "/bin/false")
relay = package("relay")
relayed = service("relayed", action = "start")
notify(trigger, refresh, "run", timing = "in_order")
notify([trigger, idle, refresh, relay], relayed, "try_restart", timing = "in_order")
