package systemd

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"simmer/providers/host"
	"simmer/test/testhost/standin"
)

const (
	running = "ActiveState=active "
	masked  = "LoadState=masked UnitFileState=masked "
	absent  = "LoadState=not-found UnitFileState= FragmentPath= "
	watched = "; see that web runs"
	reread  = "have systemd reread its units; "
)

// machine has one unit: stopped and disabled, but for the given properties, until it is started.
// Its shell succeeds at everything but "false", and "test" only between "up" and "down".
func machine(t *testing.T, properties string, files ...string) *standin.Machine {
	m := standin.New(t, nil)
	for _, file := range files {
		path, content, _ := strings.Cut(file, " ")
		m.Write(path, content)
	}
	shown := "Id=web.service LoadState=loaded ActiveState=inactive UnitFileState=disabled FragmentPath=/lib/systemd/system/web.service " + properties
	m.Install(func(*host.Process) (string, int) { return strings.Join(strings.Fields(shown), "\n"), 0 }, "systemctl")
	up := strings.Contains(properties, running)
	m.Install(func(p *host.Process) (string, int) {
		switch script := p.Argv[2]; {
		case script == "systemctl" && strings.HasSuffix(p.Argv[3], "start"):
			shown += " ActiveState=active SubState=exited"
		case script == "up" || script == "down":
			up = script == "up"
		case script == "false" || script == "test" && !up:
			return "", 1
		}
		return "", 0
	}, "sh")
	return m
}

func TestDecides(t *testing.T) {
	const script = "UnitFileState=generated SourcePath=/etc/init.d/web"
	for _, c := range []struct{ action, unit, file, props, want string }{
		{action: "start", want: "start web" + watched},
		{action: "start", unit: running},
		{action: "start", unit: running + masked},
		{action: "start", unit: "ActiveState=activating SubState=start"},
		{action: "start", unit: "ActiveState=activating SubState=auto-restart", want: "start web" + watched},
		{action: "start", unit: "ActiveState=failed NeedDaemonReload=yes", want: reread + "start web" + watched},
		{action: "start", unit: absent, file: "/etc/init.d/web", want: reread + "start web" + watched},
		{action: "stop", unit: running + masked, want: "stop web"},
		{action: "stop", unit: "ActiveState=activating SubState=auto-restart", want: "stop web"},
		{action: "stop", unit: "ActiveState=failed"},
		{action: "stop", unit: masked},
		{action: "stop", unit: absent},
		{action: "restart", want: "restart web" + watched},
		{action: "restart", unit: "NeedDaemonReload=yes", want: reread + "restart web" + watched},
		{action: "restart", file: adminFolder + "/web.service x", want: reread + "restart web" + watched},
		{action: "restart", file: adminFolder + "/web.service.d/a.conf", want: reread + "restart web" + watched},
		{action: "restart", file: adminFolder + "/web.service.d/a.conf", unit: "DropInPaths=" + adminFolder + "/web.service.d/a.conf", want: "restart web" + watched},
		{action: "restart", unit: running, props: `"supports": {"restart": false}`, want: "stop web; start web" + watched},
		{action: "restart", props: `"supports": {"restart": false}`, want: "start web" + watched},
		{action: "reload", unit: running, want: "reload web"},
		{action: "reload"},
		{action: "reload", unit: masked},
		{action: "reload", props: `"reload_command": "hup"`},
		{action: "enable", want: "enable web"},
		{action: "enable", unit: "UnitFileState=enabled"},
		{action: "enable", unit: "UnitFileState=static"},
		{action: "enable", unit: "UnitFileState=indirect"},
		{action: "enable", unit: "UnitFileState=generated"},
		{action: "enable", unit: "UnitFileState=linked", file: "/lib/systemd/system/web.service [Service]"},
		{action: "enable", unit: "UnitFileState=enabled-runtime", file: "/lib/systemd/system/web.service WantedBy=a", want: "enable web"},
		{action: "enable", unit: script, file: "/etc/rc2.d/K01web", want: "enable web"},
		{action: "enable", unit: script, file: "/etc/rc2.d/S01web"},
		{action: "disable", unit: script, file: "/etc/rc2.d/S01web", want: "disable web"},
		{action: "disable", unit: "UnitFileState=enabled", want: "disable web"},
		{action: "disable", unit: "UnitFileState=static"},
		{action: "disable", unit: "UnitFileState=indirect"},
		{action: "disable", unit: "UnitFileState=enabled-runtime"},
		{action: "disable", unit: masked},
		{action: "disable", unit: absent},
		{action: "mask", unit: absent, want: "mask web"},
		{action: "mask", unit: masked},
		{action: "mask", unit: masked + "UnitFileState=masked-runtime", want: "mask web"},
		{action: "unmask"},
		{action: "unmask", unit: masked, file: adminFolder + "/web.service", want: "unmask web"},
	} {
		m := machine(t, c.unit, strings.FieldsFunc(c.file, func(r rune) bool { return r == '\n' })...)
		if got, err := m.Take(Providers()[0], c.action, "web", c.props); got != c.want || err != nil {
			t.Errorf("%+v: changes %q, error %v", c, got, err)
		}
	}
}

func TestRefuses(t *testing.T) {
	for _, c := range []struct{ action, name, unit, props, want string }{
		{"start", "web", absent, "", "cannot find unit web.service"},
		{"restart", "web", absent, "", "cannot find unit web.service"},
		{"reload", "web", absent, "", "cannot find unit web.service"},
		{"enable", "web", absent, "", "cannot find unit web.service"},
		{"start", "web", masked, "", "it is masked"},
		{"enable", "web", masked, "", "it is masked"},
		{"enable", "web", "UnitFileState=bad", "", "cannot read its file"},
		{"unmask", "web", masked, "", "a package or generator masks it"},
		{"reload", "web", running, `"supports": {"reload": false}`, "supports says that it cannot"},
		{"stop", "web", "LoadState=", "", "it is not running here"},
		{"stop", "we*", "", "", "as a unit's name"},
		{"start", "getty@", "", "", "name an instance, as in getty@main"},
	} {
		got, err := machine(t, c.unit).Take(Providers()[0], c.action, c.name, c.props)
		_, missing := errors.AsType[*host.MissingError](err)
		if got != "" || err == nil || !strings.Contains(err.Error(), c.want) || missing != (c.unit == absent) {
			t.Errorf("%+v: changes %q, error %v", c, got, err)
		}
	}
}

func TestOwnCommandsNeedNoSystemd(t *testing.T) {
	const own = `"start_command": "up", "stop_command": "down", "reload_command": "hup", `
	for _, c := range [][4]string{
		{"start", "", `"status_command": "test"`, "test up test test"},
		{"start", running, `"status_command": "test"`, "test"},
		{"stop", running, `"status_command": "test"`, "test down"},
		{"reload", running, `"status_command": "test"`, "test hup"},
		{"reload", "", `"status_command": "test"`, "test"},
		{"restart", running, `"status_command": "test"`, "test down up test test"},
		{"restart", "", `"status_command": "test"`, "test up test test"},
		{"restart", "", `"restart_command": "again"`, "again"},
		{"try_restart", "", `"status_command": "test"`, "test"},
		{"try_restart", running, `"status_command": "test"`, "test test down up test test"},
	} {
		synctest.Test(t, func(t *testing.T) {
			m := machine(t, c[1])
			_, err := m.Take(Providers()[0], c[0], "web", own+c[2])
			if got := strings.ReplaceAll(strings.Join(m.Started, " "), "/bin/sh -c ", ""); got != c[3] || err != nil {
				t.Errorf("%q: ran %q, error %v", c, got, err)
			}
		})
	}
}

func TestOwnCommandsMustLeaveItRunning(t *testing.T) {
	for _, c := range []struct {
		action, props string
		from, until   time.Duration // when status_command says that it runs
		want          string
	}{
		{"start", "", 3 * time.Second, time.Hour, "<nil>"},
		{"start", "", time.Minute, time.Hour, "web does not run, 10s after it was started"},
		{"start", `, "start_timeout": "2m"`, time.Minute, time.Hour, "<nil>"},
		{"restart", "", 0, time.Second / 2, "web stopped again"},
	} {
		synctest.Test(t, func(t *testing.T) {
			m, began := machine(t, ""), time.Now()
			m.Install(func(p *host.Process) (string, int) {
				if age := time.Since(began); p.Argv[2] == "status" && (age < c.from || age > c.until) {
					return "", 1
				}
				return "", 0
			}, "sh")
			_, err := m.Take(Providers()[0], c.action, "web", `"start_command": "a", "restart_command": "b", "status_command": "status"`+c.props)
			if !strings.Contains(fmt.Sprint(err), c.want) {
				t.Errorf("%+v: error %v", c, err)
			}
		})
	}
}

func TestInstallLinks(t *testing.T) {
	in := install{}
	in.read("[Unit]\nAlias=no.service\n[Install]\r\nWantedBy = old.target\n# RequiredBy=no\nAlias=b@.service \\\n c.socket\n[Service]\nAlso=no")
	in.read("[Install]\nWantedBy=\nWantedBy=%p-%i.target x.target\nRequiredBy=%H.target")
	got, all := in.links("a@one.service")
	if want := "a-one.target.wants/a@one.service x.target.wants/a@one.service b@one.service"; strings.Join(got, " ") != want || all {
		t.Errorf("got %q and %v, want %s and false", got, all, want)
	}
}

func TestAsksOnceUntilSomethingChanges(t *testing.T) {
	m := machine(t, running+"UnitFileState=enabled")
	take := func(action, want string) {
		t.Helper()
		if got, err := m.Take(Providers()[0], action, "web", ""); got != want || err != nil {
			t.Fatalf("%s: changes %q, error %v, want %q", action, got, err, want)
		}
	}
	for _, action := range []string{"unmask", "enable", "start"} {
		take(action, "")
	}
	if len(m.Started) != 1 {
		t.Errorf("started %q", m.Started)
	}
	// systemd does not notice this one by itself.
	if err := errors.Join(os.MkdirAll(m.Path(runtimeFolder), 0o755), m.Apply(host.Write{Path: runtimeFolder + "/web.service"})); err != nil {
		t.Fatal(err)
	}
	take("restart", reread+"restart web"+watched)
	take("restart", "restart web"+watched)
}

func TestUnitName(t *testing.T) {
	for name, want := range map[string]string{"web": "web.service", "php8.2-fpm": "php8.2-fpm.service", "a.timer": "a.timer", "getty@tty1": "getty@tty1.service"} {
		if got, err := unitName(name); got != want || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}
