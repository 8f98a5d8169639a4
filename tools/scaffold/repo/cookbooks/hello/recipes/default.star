# Resources converge in the order that they are written.
folder = directory(node["hello"]["folder"], mode = "0755")

greeting = template(folder.path + "/greeting.txt", source = "greeting.txt.j2", mode = "0644")

# This one waits to be notified, as a service waits for its restart.
show = execute("show the greeting", command = ["cat", greeting.path], action = "nothing")
notify(greeting, show, action = "run")
