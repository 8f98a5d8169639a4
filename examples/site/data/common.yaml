lookup_options:
  ntp::peers: {merge: unique}
ntp::peers: ["%{mirror}"]
