# Runs the cluster that Debian's package makes.
include_recipe("base")

major = node["postgresql"]["version"] or fail("Set the attribute postgresql.version for this release.")

package("postgresql-" + major)
conf = template("/etc/postgresql/%s/main/conf.d/simmer.conf" % major, source = "postgresql.conf.j2", mode = "0644")
service("postgresql", action = "enable")
cluster = service("postgresql@%s-main" % major, action = "start")

# At once, so that the applications after it never see it go away.
notify(conf, cluster, action = "restart", timing = "immediately")
