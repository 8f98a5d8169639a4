#!/bin/sh
# Follows an install or an upgrade, and starts nothing. A running agent is only told to
# look at its binary, which it does between runs: this script may be part of one.
if [ -d /run/systemd/system ]; then
	systemctl daemon-reload
	if systemctl --quiet is-active simmer.service; then
		systemctl --no-block reload simmer.service
	fi
fi
exit 0
