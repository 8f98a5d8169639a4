include_recipe("base")

root = directory(node["web"]["root"], mode = "0755")

remote_directory(root.path + "/assets", source = "assets", purge = True)

link(node["base"]["root"] + "/current", to = node["web"]["site"])

# It stands in for a web server's reload: once a run, and only if a page changed.
execute("publish", command = "cksum *.html | tee checksums", cwd = root.path, action = "nothing")
