//go:build system && linux

package system

import (
	"fmt"
	"strings"
)

func serviceContract(m machine) {
	m.write(packaged+"plain.service", sleeper+installed)
	m.honours(contract{
		recipe: `service("plain", action = ["enable", "start"])`,
		state:  "systemctl is-enabled plain || true; systemctl is-active plain || true", want: "enabled\nactive",
		drift:  "systemctl disable --now plain",
		remove: `service("plain", action = ["stop", "disable"])`, gone: "disabled\ninactive",
	})
}

func timerWithADropIn(m machine) {
	m.honours(contract{
		recipe: `systemd_unit("job@.service", action = "create", content = {"Service": {"Type": "oneshot", "ExecStart": "/bin/true %i"}})
systemd_unit("job.timer", action = ["create", "enable", "start"], content = {
    "Timer": {"OnCalendar": "yearly", "Unit": "job@a.service"}, "Install": {"WantedBy": "timers.target"}})
systemd_unit("job.timer", drop_in = "late", action = "create", content = {"Timer": {"Persistent": True}})`,
		state: "systemctl show --value --property=ActiveState,UnitFileState,Persistent job.timer | sort | xargs", want: "active enabled yes",
		drift: "rm " + units + "job.timer.d/late.conf; systemctl daemon-reload",
		remove: `systemd_unit("job.timer", drop_in = "late", action = "delete")
systemd_unit("job.timer", action = ["stop", "disable", "delete"])`, gone: "inactive no",
	})
	m.fails(`systemd_unit("job@.service", action = "create", content = {"Service": {"ExecStart": "/no/such"}})`, "cannot find program /no/such")
	m.prints("grep -c /bin/true "+units+"job@.service", "1")
}

func userUnits(m machine) {
	m.sh("useradd --create-home --uid 1500 app")
	m.fails(`service("mine", user = "app", action = "start")`, "linger")
	m.honours(contract{
		recipe: fmt.Sprintf(`systemd_unit("mine.service", user = "app", action = ["create", "enable", "start"], extra = {"systemd": {"linger": True}}, content = %q)`,
			"[Service]\nExecStart=/bin/sleep 1234\n[Install]\nWantedBy=default.target\n"),
		state:  `ls /home/app/.config/systemd/user/default.target.wants 2>/dev/null || true; grep -als 'slee[p].1234' /proc/[0-9]*/cmdline | xargs -r stat -c %U`,
		want:   "mine.service\napp",
		drift:  "runuser -u app -- env XDG_RUNTIME_DIR=/run/user/1500 systemctl --user stop mine",
		remove: `systemd_unit("mine.service", user = "app", action = ["stop", "disable", "delete"])`,
	})
}

func processCount(m machine) {
	m.write(packaged+"many@.service", "[Service]\nType=oneshot\nRemainAfterExit=yes\nExecStart=/bin/true\n"+installed)
	m.sh("systemctl enable --now $(seq -f many@%g 0 29)")
	// The base root has fewer than 200 packages, so some are declared twice.
	names := strings.Fields(m.sh(`dpkg-query -W -f '${Package}\n'`))
	m.sh("apt-mark manual $(apt-mark showauto)") // or the first run would do so, for those that it declares
	recipe := "[service('many@%d' % i, action = ['enable', 'start']) for i in range(30)]\n"
	for i := range 200 {
		recipe += fmt.Sprintf("package(%q)\n", names[i%len(names)])
	}
	m.recipe(recipe)
	started := m.started("systemctl", "dpkg", "dpkg-query", "apt-get", "apt-cache", "apt-mark")
	if len(started) != 1 || !strings.HasPrefix(started[0], "systemctl show") {
		m.Errorf("with nothing to change, it started %q", started)
	}
}

func stopOfAUnitThatIsYetToCome(m machine) {
	m.recipe(fmt.Sprintf(`execute("bring", command = "printf '%s' >%scoming.service; systemctl start coming")
service("coming", action = "stop")`, strings.ReplaceAll(sleeper, "\n", `\\n`), packaged))
	for _, flags := range [][]string{{"--dry-run"}, nil} {
		m.changed(m.converge("", flags...), "run execute[bring]", "stop service[coming]")
	}
}
