# Each Debian release has one version of PostgreSQL.
default["postgresql"]["version"] = {"12": "15", "13": "17"}.get(facts["os"]["release"]["major"])
default["postgresql"]["settings"] = {"listen_addresses": "localhost", "max_connections": 100, "log_min_duration_statement": "500ms"}
