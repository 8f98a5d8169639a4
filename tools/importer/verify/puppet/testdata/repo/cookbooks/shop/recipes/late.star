"""The class shop::late, ported by hand."""

file("/etc/deferred", content = "a,b")
cookbook_file("/etc/binary", source = "binary")
file("/etc/served", content = "key")
file("/etc/labelled", content = "")
line("ops", path = "/etc/aliases", line = "ops: root")
