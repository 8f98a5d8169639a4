name: postgresql
version: 1.0.0
description: PostgreSQL, and the resource postgresql_database.
depends: [base]
