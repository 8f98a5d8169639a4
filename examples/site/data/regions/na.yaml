ntp::server: north-america.pool.ntp.org
