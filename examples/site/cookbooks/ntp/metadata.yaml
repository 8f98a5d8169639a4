name: ntp
version: 1.0.0
description: Time servers.
depends: [base]
