default["web"]["greeting"] = "Hello"
