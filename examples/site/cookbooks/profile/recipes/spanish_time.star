# ntp, with its server fixed. Its other parameters can still be given.
params({}, inherits = "ntp", bind = {"server": "es.pool.ntp.org"})
