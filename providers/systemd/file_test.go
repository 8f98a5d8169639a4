package systemd

import (
	"os"
	"strings"
	"testing"

	"simmer/providers/host"
	"simmer/test/testhost/standin"
)

func unitMachine(t *testing.T, properties string, files ...string) *standin.Machine {
	m := machine(t, properties, append(files, runtimeFolder+"/.keep", adminFolder+"/.keep")...)
	m.Type = "systemd_unit"
	m.Install(nil, "systemd-analyze")
	return m
}

func TestDecidesForUnits(t *testing.T) {
	const (
		file, dropIn = adminFolder + "/web.service", adminFolder + "/web.service.d"
		thenReread   = "; have systemd reread its units"
	)
	for _, c := range []struct{ action, unit, file, props, want string }{
		{action: "create", props: `"content": "x"`, want: "write " + file + thenReread},
		{action: "create", props: `"content": "x", "triggers_reload": false`, want: "write " + file},
		{action: "create", props: `"content": "x", "mode": "0755"`, file: file + " x"},
		{action: "create", props: `"content": "x"`, file: file + " x"},
		{action: "create", props: `"content": "x", "mode": "0644"`, file: file + " x", want: "change " + file},
		{action: "create", props: `"content": "x", "drop_in": "a.conf"`, want: "create " + dropIn + "; write " + dropIn + "/a.conf" + thenReread},
		{action: "delete"},
		{action: "delete", file: file, want: "remove " + file + thenReread},
		{action: "delete", file: file, props: `"drop_in": "a"`},
		{action: "revert", file: file},
		{action: "revert", file: file + "\n/lib/systemd/system/web.service", want: "remove " + file + thenReread},
		{action: "revert", file: dropIn + "/a.conf", want: "remove " + dropIn + thenReread},
		{action: "preset", unit: "UnitFilePreset=enabled", want: "preset web"},
		{action: "preset", unit: "UnitFilePreset=disabled"},
		{action: "preset", unit: "UnitFilePreset=enabled UnitFileState=static"},
		{action: "reenable", unit: "UnitFileState=enabled", want: "reenable web"},
		{action: "try_restart"},
		{action: "try_restart", unit: running, want: "try-restart web" + watched},
		{action: "reload_or_restart", want: "reload-or-restart web" + watched},
		{action: "reload_or_try_restart"},
		{action: "reload_or_try_restart", unit: running, want: "try-reload-or-restart web" + watched},
	} {
		m := unitMachine(t, c.unit, strings.FieldsFunc(c.file, func(r rune) bool { return r == '\n' })...)
		if got, err := m.Take(Providers()[0], c.action, "web", c.props); got != c.want || err != nil {
			t.Errorf("%+v: changes %q, error %v", c, got, err)
		}
	}
}

func TestWritesSections(t *testing.T) {
	m := unitMachine(t, "")
	_, err := m.Take(Providers()[0], "create", "each@", `"content": {"Service": {"ExecStart": ["", "/bin/a %i"], "Nice": 5, "User": null}, "Timer": {"Persistent": true}}`)
	text, _ := os.ReadFile(m.Path(adminFolder + "/each@.service"))
	if want := "\n\n[Service]\nExecStart=\nExecStart=/bin/a %i\nNice=5\n\n[Timer]\nPersistent=yes\n"; !strings.HasSuffix(string(text), want) || err != nil {
		t.Errorf("wrote %q, error %v", text, err)
	}
}

func TestAsksAboutEveryPlannedUnitAtOnce(t *testing.T) {
	m, p := unitMachine(t, ""), Providers()[0]
	m.Install(func(p *host.Process) (string, int) {
		var blocks []string
		for _, name := range p.Argv[4:] {
			state := map[bool]string{true: "inactive", false: "active"}[name == "b.service"]
			blocks = append(blocks, "Id=alias.service\nLoadState=loaded\nActiveState="+state+"\n")
		}
		return strings.Join(blocks, "\n"), 0
	}, "systemctl")
	for _, name := range []string{"c", "b", "a", "a.service", "template@"} {
		m.Plan(p, name, "")
	}
	m.Plan(p, "theirs", `"user": "other"`)
	for _, c := range [][2]string{{"start", "c"}, {"stop", "b"}, {"start", "a"}} {
		if got, err := m.Take(p, c[0], c[1], ""); got != "" || err != nil {
			t.Errorf("%q: changes %q, error %v", c, got, err)
		}
		if err := m.Apply(host.Write{Path: "/unrelated"}); err != nil {
			t.Fatal(err)
		}
	}
	if len(m.Started) != 1 || !strings.HasSuffix(m.Started[0], " -- a.service b.service c.service") {
		t.Errorf("started %q", m.Started)
	}
}
