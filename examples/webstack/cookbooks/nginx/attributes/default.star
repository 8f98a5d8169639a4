default["nginx"]["package"] = "nginx-light"
default["nginx"]["backlog"] = 8192
