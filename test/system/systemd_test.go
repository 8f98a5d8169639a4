//go:build system && linux

package system

import (
	"fmt"
	"testing"

	"simmer/test/testhost"
)

const (
	units     = "/etc/systemd/system/"
	packaged  = "/usr/lib/systemd/system/"
	sleeper   = "[Service]\nExecStart=/bin/sleep 1000\n"
	installed = "[Install]\nWantedBy=multi-user.target\n"
)

func TestSystemd(t *testing.T) {
	testhost.InParallelGuest(t, func() {
		for _, c := range []struct {
			name string
			test func(machine)
		}{
			{"lifecycle", lifecycle},
			{"units_that_cannot_be_enabled", unitsThatCannotBeEnabled},
			{"other_sorts_of_unit", otherSortsOfUnit},
			{"changed_unit_files", changedUnitFiles},
			{"reload_of_a_stopped_service", reloadOfAStoppedService},
			{"failures", failures},
			{"contract", serviceContract},
			{"timer_with_a_drop_in", timerWithADropIn},
			{"user_units", userUnits},
			{"process_count", processCount},
			{"stop_of_a_unit_that_is_yet_to_come", stopOfAUnitThatIsYetToCome},
			{"nginx", nginx},
			{"stop_after_disabling_an_alias", stopAfterDisablingAnAlias},
			{"enable_makes_every_link", enableMakesEveryLink},
			{"start_after_the_start_limit", startAfterTheStartLimit},
			{"starts_that_do_not_last", startsThatDoNotLast},
			{"a_fresh_start_is_not_repeated", freshStartIsNotRepeated},
			{"try_restart_in_order", tryRestartInOrder},
			{"stop_takes_the_socket", stopTakesTheSocket},
			{"disable_after_delete", disableAfterDelete},
			{"mask_of_an_own_unit", maskOfAnOwnUnit},
			{"kernel_spellings", kernelSpellings},
			{"options_of_a_loaded_module", optionsOfALoadedModule},
			{"trials", trials},
			{"firewall", firewallUnderSystemd},
			{"swap_device", swapDevice},
			{"drift", driftUnderSystemd},
		} {
			t.Run(c.name, func(t *testing.T) { c.test(machine{t, testhost.NewGuest(t)}) })
		}
	}, "libpam-systemd", "nftables", "procps")
}

func lifecycle(m machine) {
	recipe := fmt.Sprintf("file('%slife.service', content = %q)\nservice('life', action = ['enable', 'start'])", units, sleeper+installed)
	first := []string{"create file[" + units + "life.service]", "enable service[life]", "start service[life]"}
	m.recipe(recipe)
	m.changed(m.converge("", "--dry-run"), first...)
	m.settles(recipe, first...)
	const state = "systemctl is-enabled life || true; systemctl is-active life || true"
	m.prints(state, "enabled\nactive")
	m.settles(`service("life", action = ["stop", "disable"])`, "stop service[life]", "disable service[life]")
	m.prints(state, "disabled\ninactive")
}

func unitsThatCannotBeEnabled(m machine) {
	m.write(packaged+"static.service", sleeper)
	m.write(packaged+"indirect.service", sleeper+"[Install]\nAlso=masked.service\n")
	m.write(packaged+"masked.service", sleeper+installed)
	m.prints("systemctl is-enabled static indirect; systemctl start masked", "static\nindirect")
	m.settles("service('static', action = 'enable')\nservice('indirect', action = 'enable')", "enable service[indirect]")
	m.settles("service('static', action = 'disable')\nservice('indirect', action = 'disable')", "disable service[indirect]")
	m.settles(`service("masked", action = ["mask", "stop", "disable"])`, "mask service[masked]", "stop service[masked]")
	m.fails(`service("masked", action = "start")`, "it is masked")

	back := []string{"unmask service[masked]", "enable service[masked]", "start service[masked]"}
	const recipe = `service("masked", action = ["unmask", "enable", "start"])`
	m.recipe(recipe)
	m.changed(m.converge("", "--dry-run"), back...)
	m.settles(recipe, back...)
}

func otherSortsOfUnit(m machine) {
	m.write(packaged+"each@.service", sleeper+installed)
	m.write(packaged+"real.service", sleeper+installed)
	m.write("/etc/init.d/old", "#!/bin/sh\n### BEGIN INIT INFO\n# Provides: old\n# Required-Start:\n# Required-Stop:\n"+
		"# Default-Start: 2 3 4 5\n# Default-Stop: 0 1 6\n### END INIT INFO\n")
	m.sh("chmod +x /etc/init.d/old; ln -s real.service " + packaged + "alias.service")
	const recipe = "[service(name, action = %s) for name in ['old', 'each@one', 'alias']]"
	m.settles(fmt.Sprintf(recipe, "['enable', 'start']"), "enable service[old]", "start service[old]",
		"enable service[each@one]", "start service[each@one]", "enable service[alias]", "start service[alias]")
	m.settles(fmt.Sprintf(recipe, "'disable'"), "disable service[old]", "disable service[each@one]", "disable service[alias]")
}

func changedUnitFiles(m machine) {
	says := func(word string) string { return "[Service]\nEnvironment=WORD=" + word + "\n" }
	const body = "ExecStartPre=/bin/sh -c 'echo $WORD >/srv/word'\nExecStart=/bin/sleep 1000\n"
	m.write(packaged+"word.service", says("packaged")+body)
	m.sh("mkdir " + units + "word.service.d; systemctl start word")
	for _, c := range [][3]string{
		{"word.service", "override", body}, {"word.service", "edited", body}, {"word.service.d/a.conf", "dropped"},
	} {
		m.settles(fmt.Sprintf("file(%q, content = %q, notifies = [('restart', 'service[word]')])\nservice('word', action = 'start')", units+c[0], says(c[1])+c[2]),
			"create file["+units+c[0]+"]", "restart service[word]")
		m.prints("cat /srv/word", c[1])
	}
	// As when the restart is owed from a run that died.
	m.write(units+"word.service.d/b.conf", says("owed"))
	m.recipe(`service("word", action = "restart")`)
	m.changed(m.converge(""), "restart service[word]")
	m.prints("cat /srv/word", "owed")
}

func reloadOfAStoppedService(m machine) {
	m.write(packaged+"calm.service", sleeper+"ExecReload=/bin/sh -c 'echo reloaded >>/srv/reloads'\n")
	const recipe = "file('/srv/calm.conf', content = %q, notifies = [('reload', 'service[calm]')])\nservice('calm', action = %[1]q)"
	m.settles(fmt.Sprintf(recipe, "start"), "create file[/srv/calm.conf]", "start service[calm]", "reload service[calm]")
	m.settles(fmt.Sprintf(recipe, "stop"), "create file[/srv/calm.conf]", "stop service[calm]")
	m.prints("cat /srv/reloads; systemctl is-active calm || true", "reloaded\ninactive")
}

func failures(m machine) {
	m.write(packaged+"bad.service", "[Service]\nType=oneshot\nExecStart=/bin/sh -c 'echo port 80 is taken; sleep 1; exit 1'\n")
	m.fails(`service("bad", action = "start")`, "port 80 is taken")
	m.settles("service('bad', action = 'stop')\nservice('nosuch', action = ['stop', 'disable'])")
	m.fails(`service("nosuch", action = "start")`, "cannot find unit nosuch.service")
	m.failed(m.converge("", "--dry-run"), "cannot find unit nosuch.service")
}

func nginx(m machine) {
	const site = "/etc/nginx/conf.d/site.conf"
	m.write(m.cookbook()+"/templates/site.conf.j2", "server {\n  listen 127.0.0.1:{{ port }};\n  return 200 '{{ greeting }}';\n}\n")
	const recipe = `package("nginx-light")
conf = template("` + site + `", source = "site.conf.j2", variables = {"port": 8080, "greeting": %q})
notify(conf, service("nginx", action = ["enable", "start"]), action = "restart")
`
	m.recipe(fmt.Sprintf(recipe, "hello"))
	m.changed(m.converge("", "--dry-run"),
		"install package[nginx-light]", "create template["+site+"]", "enable service[nginx]", "start service[nginx]", "restart service[nginx]")
	m.sh("test ! -e /etc/nginx")

	m.settles(`package("nginx-light", extra = {"apt": {"start_services": False}})`, "install package[nginx-light]")
	m.prints("simmer resource service nginx", `service("nginx", action = ["enable", "stop"])`)
	m.sh("dpkg --purge nginx-light nginx nginx-common libnginx-mod-http-echo")

	// The package enables and starts its own service.
	m.settles(fmt.Sprintf(recipe, "hello"), "install package[nginx-light]", "create template["+site+"]", "restart service[nginx]")
	m.prints("curl -fsS http://127.0.0.1:8080/", "hello")
	m.settles(fmt.Sprintf(recipe, "again"), "create template["+site+"]", "restart service[nginx]")
	m.prints("curl -fsS http://127.0.0.1:8080/", "again")
}
