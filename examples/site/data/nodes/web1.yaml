ntp::peers: [web2.example.com]
