#!/bin/sh
# dpkg says "remove", and rpm counts the versions that will be left. Both also call this
# in an upgrade, which must leave the agent running.
case $1 in
remove | 0) ;;
*) exit 0 ;;
esac
if command -v systemctl >/dev/null; then
	systemctl --quiet --no-reload disable simmer.service simmer-converge.timer
fi
if [ -d /run/systemd/system ]; then
	# A run that removes simmer would wait for this script, and the script for the run.
	if grep -Eq '/simmer(-converge)?\.service$' /proc/self/cgroup; then
		systemctl --no-block stop simmer.service simmer-converge.timer
	else
		systemctl stop simmer.service simmer-converge.timer simmer-converge.service
	fi
fi
exit 0
