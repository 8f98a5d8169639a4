//go:build system && linux

package system

import "fmt"

// These are parts of TestSystemd, for what systemctl does that its exit status does not tell.
// An emulated systemd takes seconds to reread its units, so they share runs where they can.

func stopAfterDisablingAnAlias(m machine) {
	m.write(packaged+"named.service", sleeper+installed+"Alias=nick.service\n")
	m.sh("systemctl enable --now named")
	m.settles(`service("nick", action = ["disable", "stop"])`, "disable service[nick]", "stop service[nick]")
	m.prints("systemctl is-active named || true", "inactive")
}

func enableMakesEveryLink(m machine) {
	m.write(packaged+"pair.service", sleeper+installed+"Also=pair.timer\n")
	m.write(packaged+"pair.timer", "[Timer]\nOnCalendar=yearly\n[Install]\nWantedBy=timers.target\n")
	m.write(packaged+"moved.service", sleeper+"[Install]\nWantedBy=graphical.target\n")
	m.write(packaged+"lone.service", sleeper+installed+"Alias=lonely.service\n")
	m.sh(`cd ` + units + `; ln -s ` + packaged + `pair.service ` + packaged + `moved.service multi-user.target.wants
		ln -s ` + packaged + `lone.service lonely.service`)
	m.settles("[service(name, action = 'enable') for name in ['pair', 'moved', 'lone']]",
		"enable service[pair]", "enable service[moved]", "enable service[lone]")
	m.prints("cd "+units+"; ls -d */pair.* */moved.* */lone.* | xargs", "graphical.target.wants/moved.service "+
		"multi-user.target.wants/lone.service multi-user.target.wants/pair.service timers.target.wants/pair.timer")
	m.settles("service('pair.timer', action = 'disable')\nservice('pair', action = 'enable')", "disable service[pair.timer]")
}

func startAfterTheStartLimit(m machine) {
	m.write(packaged+"limited.service", "[Unit]\nStartLimitBurst=1\nStartLimitIntervalSec=1h\n"+sleeper)
	m.sh("systemctl start limited; ! systemctl restart limited")
	m.settles(`service("limited", action = "start")`, "start service[limited]")
	m.recipe(`service("limited", action = "restart")`)
	m.changed(m.converge(""), "restart service[limited]")
}

func startsThatDoNotLast(m machine) {
	const unmet = "[Unit]\nConditionPathExists=/no/such\n"
	const job = "[Service]\nType=oneshot\nExecStart=/bin/true\n"
	m.write(packaged+"unmet.service", unmet+sleeper)
	m.write(packaged+"unmetjob.service", unmet+job)
	m.write(packaged+"done.service", job)
	m.write(packaged+"dies.service", "[Service]\nExecStart=/bin/sh -c 'echo bad config; sleep 0.3; exit 1'\n")
	m.write(packaged+"loops.service", "[Unit]\nStartLimitIntervalSec=0\n[Service]\nRestart=always\nExecStart=/bin/sleep 0.5\n")
	m.fails(`service("unmet", action = "start")`, "conditions does not hold", "/no/such")
	m.fails(`service("unmetjob", action = "start")`, "conditions does not hold")
	m.fails(`service("dies", action = "restart")`, "stopped right after it was started", "bad config")
	m.fails(`service("loops", action = "start")`, "stopped right after it was started")
	m.recipe("service('loops', action = 'stop')\nservice('done', action = 'start')")
	m.changed(m.converge(""), "stop service[loops]", "start service[done]")
}

func freshStartIsNotRepeated(m machine) {
	m.write(packaged+"once.service", sleeper+"ExecStartPre=/bin/sh -c 'echo started >>/srv/once'\n")
	m.settles("file('/srv/once.conf', notifies = [('restart', 'service[once]')])\nservice('once', action = 'start')",
		"create file[/srv/once.conf]", "start service[once]")
	m.prints("cat /srv/once", "started")
}

// These are the actions that Puppet's type service becomes.
func tryRestartInOrder(m machine) {
	m.write(packaged+"tried.service", sleeper+"ExecStartPre=/bin/sh -c 'echo started >>/srv/tried'\n"+installed)
	m.sh("systemctl mask tried")
	run := func(content, actions string, want ...string) {
		m.Helper()
		m.recipe("file('/srv/tried.conf', content = '" + content + "', notifies = [('try_restart', 'service[tried]', 'in_order')])\n" +
			"service('tried', action = " + actions + ")")
		m.changed(m.converge(""), append([]string{"create file[/srv/tried.conf]"}, want...)...)
	}
	const running = "['unmask', 'start', 'enable']"
	run("1", running, "unmask service[tried]", "start service[tried]", "enable service[tried]")
	run("2", running, "try_restart service[tried]")
	run("3", "['stop', 'disable', 'mask']", "stop service[tried]", "disable service[tried]", "mask service[tried]")
	m.prints("cat /srv/tried", "started\nstarted")
}

func stopTakesTheSocket(m machine) {
	m.write(packaged+"asked.service", sleeper)
	m.write(packaged+"asked.socket", "[Socket]\nListenStream=/run/asked\n")
	m.sh("systemctl start asked.socket asked")
	const state = "systemctl is-active asked.socket asked | xargs"
	m.recipe(`service("asked", action = "stop")
service("again", service_name = "asked", action = "nothing", subscribes = [("start", "service[asked]")])`)
	m.changed(m.converge(""), "stop service[asked]", "start service[again]")
	m.prints(state, "active active")
	m.settles("service('asked.socket', action = 'start')\nservice('asked', action = 'stop')", "stop service[asked]")
	m.settles(`service("asked", action = "stop")`, "stop service[asked]")
	m.prints(state, "inactive inactive")
}

func disableAfterDelete(m machine) {
	m.write(units+"gone.service", sleeper+installed+"Alias=went.service\n")
	m.sh("systemctl enable --now gone")
	m.settles(`systemd_unit("gone.service", action = ["delete", "disable", "stop"])`,
		"delete systemd_unit[gone.service]", "disable systemd_unit[gone.service]", "stop systemd_unit[gone.service]")
	m.prints("find "+units+" -name 'gone.*' -o -name 'went.*'", "")
}

func maskOfAnOwnUnit(m machine) {
	const recipe = `systemd_unit("own.service", action = %s, content = %q)`
	m.settles(fmt.Sprintf(recipe, `["create", "mask"]`, sleeper), "create systemd_unit[own.service]", "mask systemd_unit[own.service]")
	m.prints("systemctl is-enabled own || true", "masked")
	m.recipe(`service("own", action = ["unmask", "start"])`)
	for _, flags := range [][]string{{"--dry-run"}, nil} {
		m.changed(m.converge("", flags...), "unmask service[own]", "start service[own]")
	}
	m.prints("cat "+units+"own.*; echo end", sleeper+"end")
}

// kernelSpellings is here since TestBootedServer is too slow for every landing.
func kernelSpellings(m machine) {
	const recipe = `sysctl("net.ipv4.tcp_fastopen", value = "0x403")
sysctl("net.ipv4.ip_local_reserved_ports", value = "8081,8080,9000")
sysctl("net.ipv4.tcp_rmem", value = 8192)
sysctl("net.core.flow_limit_cpu_bitmap", value = "01")`
	m.sh("echo net.ipv4.tcp_fastopen=1 >>/etc/sysctl.conf")
	m.settles(recipe, "apply sysctl[net.ipv4.tcp_fastopen]", "apply sysctl[net.ipv4.ip_local_reserved_ports]",
		"apply sysctl[net.ipv4.tcp_rmem]", "apply sysctl[net.core.flow_limit_cpu_bitmap]")
	m.prints("sysctl --system >/dev/null; sysctl -n net.ipv4.tcp_fastopen net.ipv4.ip_local_reserved_ports", "1027\n8080-8081,9000")
}

func optionsOfALoadedModule(m machine) {
	m.write("/etc/modprobe.d/zz.conf", "options nbd nbds_max=3 max_part=0\n")
	m.settles(`kernel_module("nbd", options = ["nbds_max=0x1"])`, "install kernel_module[nbd]")
	m.prints("cd /sys/module/nbd/parameters; cat nbds_max max_part", "1\n0")
	m.fails(`kernel_module("nbd", options = ["nbds_max=2"])`, "in place", "nbds_max=1")
	m.sh("mkdir -p /run/modules-load.d /run/modprobe.d")
	const moved = `kernel_module("nbd", options = ["nbds_max=1"], load_dir = "/run/modules-load.d"`
	m.settles(moved+`)`, "install kernel_module[nbd]")
	m.settles(moved+`, unload_dir = "/run/modprobe.d")`, "install kernel_module[nbd]")
	m.sh("modprobe -r nbd; modprobe nbd")
	m.changed(m.converge(""))
}
