shop::server_name: staging.shop.example.com
shop::report_schedule: daily
