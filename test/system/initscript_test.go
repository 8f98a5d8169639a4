//go:build system && linux

package system

import (
	"fmt"
	"testing"
)

// A root's processes end with each script, so a file stands for the daemon.
const (
	sysvScript = `#!/bin/sh
### BEGIN INIT INFO
# Provides: web
# Required-Start:
# Required-Stop:
# Default-Start: 2 3 4 5
# Default-Stop: 0 1 6
### END INIT INFO
case $1 in
start) touch /srv/up; sleep 1000 & ;;
stop) rm /srv/up ;;
status) test -e /srv/up || exit 3 ;;
restart | reload) echo "$1" >>/srv/verbs ;;
esac
`
	openrcScript = `#!/sbin/openrc-run
extra_started_commands=reload
start() { touch /srv/up; }
stop() { rm /srv/up; }
reload() { echo reload >>/srv/verbs; }
`
	upState = "; test -e /srv/up && echo up || echo down"
)

func initSystem(m machine, provider, script string, c contract) {
	call := `service("web", provider = "` + provider + `", %s)`
	c.recipe = fmt.Sprintf("file('/etc/init.d/web', content = %q, mode = '0755')\n"+call, script, `action = ["enable", "start"]`)
	c.remove = fmt.Sprintf(call, `action = ["stop", "disable"]`)
	c.scratch = append(c.scratch, "/srv/up") // the script's own mark
	m.honours(c)
	m.settles(fmt.Sprintf(call, `action = "reload"`))
	m.recipe(fmt.Sprintf(call, `action = ["start", "reload"]`))
	m.changed(m.converge(""), "start service[web]", "reload service[web]")
	m.prints("cat /srv/verbs", "reload")
	m.settles(`service("nosuch", provider = "` + provider + `", action = ["stop", "disable"])`)
	m.fails(`service("nosuch", provider = "`+provider+`", action = "start")`, "cannot find file /etc/init.d/nosuch")
}

func TestSysV(t *testing.T) {
	m := withTools(t)
	const levels = "ls /etc/rc?.d/S*web 2>/dev/null | cut -c8 | xargs"
	initSystem(m, "sysv", sysvScript, contract{
		state: levels + upState, want: "2 3 4 5\nup", drift: "update-rc.d web disable; rm /srv/up", gone: "down",
	})
	m.walks(`service("web", provider = "sysv", action = "enable", %s)`, levels,
		[2]string{"run_levels = [2, 3]", "2 3"}, [2]string{"run_levels = [3, 5]", "3 5"}, [2]string{"", "3 5"})
	m.sh("update-rc.d web remove")
	m.walks(`service("web", provider = "sysv", action = "enable", %s)`, levels, [2]string{"run_levels = [4]", "4"})
	m.fails(`service("web", provider = "openrc", action = "enable")`, "install the package openrc")
}

func TestOpenRC(t *testing.T) {
	m := withManagers(t)
	const levels = "ls -d /etc/runlevels/*/web 2>/dev/null | cut -d/ -f4 | xargs"
	initSystem(m, "openrc", openrcScript, contract{
		// Nothing else is left to start, since the kernel is not the root's own.
		setup: "rm -f /etc/init.d/* /etc/runlevels/*/*; touch /run/openrc/softlevel",
		state: levels + upState, want: "default\nup", drift: "rc-update del web default; rc-service web stop", gone: "down",
		scratch: []string{"/run/openrc"},
	})
	m.walks(`service("web", provider = "openrc", action = "enable", %s)`, levels,
		[2]string{`run_levels = ["boot", "default"]`, "boot default"}, [2]string{`run_levels = ["boot"]`, "boot"}, [2]string{"", "boot"})
	m.fails(`service("web", provider = "openrc", action = "enable", run_levels = ["nosuch"])`, "cannot find run level nosuch")
}
