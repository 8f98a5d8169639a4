directory(node["base"]["root"], mode = "0755")
