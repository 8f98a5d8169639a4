#!/bin/sh
# Even a purge leaves /var/lib/simmer, which holds the only copies of replaced files.
if [ -d /run/systemd/system ]; then
	systemctl daemon-reload
fi
exit 0
