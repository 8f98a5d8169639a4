default["shop"]["title"] = "The Slow Pot"
default["shop"]["port"] = 8080
default["shop"]["root"] = "/opt/shop"
default["shop"]["logs"] = "/var/log/shop"
default["shop"]["weeks_of_logs"] = 8
