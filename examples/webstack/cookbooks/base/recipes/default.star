# Brings the tools that the other cookbooks count on, and sets the clock's zone.
p = params({"timezone": prop("string", default = "Etc/UTC", doc = "The zone of the clock and the logs.")})

apt_update("daily")
package(["logrotate", "procps", "sudo", "tzdata"])
timezone(p.timezone)
