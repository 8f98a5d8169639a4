#!/bin/sh
# apk does not call this in an upgrade. It signals the agent and does not wait, since
# this script may be part of one of its runs.
if command -v rc-service >/dev/null; then
	rc-update --quiet --all delete simmer 2>/dev/null
	start-stop-daemon --stop --quiet --pidfile /run/simmer.pid 2>/dev/null
fi
exit 0
