ntp::server: pool.ntp.org
