ntp::server: europe.pool.ntp.org
