package initscript

import (
	"strings"
	"testing"
	"testing/synctest"

	"simmer/internal/value"
	"simmer/providers/host"
	"simmer/test/testhost/standin"
)

func TestCommands(t *testing.T) { synctest.Test(t, testCommands) }

func testCommands(t *testing.T) {
	const sysv, openrc = 0, 1
	for _, c := range []struct {
		provider, status          int
		action, file, props, want string
	}{
		{provider: sysv, status: 3, action: "start", want: "/etc/init.d/web start"},
		{provider: sysv, action: "start"},
		{provider: sysv, status: 3, action: "restart", want: "error: web does not run"},
		{provider: sysv, status: 4, action: "restart", want: "/etc/init.d/web restart"},
		{provider: openrc, status: 32, action: "restart", want: "error: web does not run"},
		{provider: sysv, status: 4, action: "start", want: "error: set status_command"},
		{provider: sysv, action: "start", props: `"supports": {"status": false}`, want: "error: set status_command"},
		{provider: sysv, action: "start", props: `"user": "me"`, want: "error: only the system's services"},
		{provider: sysv, action: "start", props: `"service_name": "../web"`, want: "error: cannot use service_name"},
		{provider: sysv, status: 1, action: "stop"},
		{provider: sysv, action: "restart", props: `"supports": {"restart": false}`, want: "/etc/init.d/web stop; /etc/init.d/web start"},
		{provider: sysv, status: 3, action: "try_restart"},
		{provider: sysv, action: "try_restart", want: "/etc/init.d/web restart"},
		{provider: sysv, action: "enable", want: "chkconfig --add web; chkconfig web on"},
		{provider: sysv, action: "enable", file: "/etc/rc3.d/S20web"},
		{provider: sysv, action: "enable", file: "/etc/rc3.d/S20web", props: `"run_levels": [2, 5]`, want: "chkconfig --level 25 web on; chkconfig --level 3 web off"},
		{provider: sysv, action: "enable", props: `"run_levels": [6]`, want: "error: levels 2 to 5"},
		{provider: sysv, action: "disable", file: "/etc/rc3.d/K20web"},
		{provider: sysv, action: "disable", file: "/etc/rc3.d/S20web", want: "chkconfig --level 3 web off"},
		{provider: openrc, status: 32, action: "start", want: "rc-service web restart"},
		{provider: openrc, status: 32, action: "stop", want: "rc-service web stop"},
		{provider: openrc, status: 32, action: "reload"},
		{provider: openrc, status: 16, action: "start"},
		{provider: openrc, status: 1, action: "stop", want: "error: cannot ask OpenRC"},
	} {
		m := standin.New(t, nil)
		var ran []string
		m.Install(func(p *host.Process) (string, int) {
			if p.Argv[len(p.Argv)-1] == "status" {
				return "", c.status
			}
			ran = append(ran, strings.Join(p.Argv, " "))
			if c.action != "restart" {
				c.status = 0
			}
			return "", 0
		}, "web", "chkconfig", "rc-service")
		for _, file := range strings.Fields("/etc/init.d/web " + c.file) {
			m.Write(file, "")
		}
		_, err := m.Take(Providers()[c.provider], c.action, "web", c.props)
		if fault, refused := strings.CutPrefix(c.want, "error: "); refused && err != nil && strings.Contains(err.Error(), fault) {
			continue
		}
		if got := strings.Join(ran, "; "); got != c.want || err != nil {
			t.Errorf("%+v: ran %q, error %v", c, got, err)
		}
	}
}

func TestProvidersAreChosenByFacts(t *testing.T) {
	for _, c := range [][3]string{{"Debian", "", ""}, {"Devuan", "", "sysv"}, {"Alpine", "", "openrc"}, {"Gentoo", "systemd", ""}, {"Debian", "openrc", "openrc"}, {"Alpine", "sysv", "sysv"}} {
		got := ""
		for _, p := range Providers() {
			if fits, _ := p.When(func(path ...string) (value.Value, error) {
				if path[0] == "os" {
					return value.String(c[0]), nil
				} else if c[1] != "" {
					return value.String(c[1]), nil
				}
				return value.Value{}, nil
			}); fits {
				got += p.Name
			}
		}
		if got != c[2] {
			t.Errorf("%q: got %q", c, got)
		}
	}
}
