package push

import (
	"os/exec"
	"strings"
	"testing"
)

func TestTargets(t *testing.T) {
	for arg, want := range map[string]target{
		"web1":                     {"", "web1", "web1"},
		"ann@corp@web1":            {"", "ann@corp@web1", "web1"},
		"db=ssh://root@[::1]:2222": {"db", "ssh://root@[::1]:2222", "::1"},
		"fe80::1%eth0":             {"", "fe80::1%eth0", "fe80::1%eth0"},
	} {
		if got, err := parseTarget(arg); got != want || err != nil {
			t.Errorf("%s: got %+v and %v, want %+v", arg, got, err, want)
		}
	}
	for _, arg := range []string{"", "-V", "-oPort=22", "db=-V", "root@-V", "ssh://-V", "=web1", "db=", "root@", "a b", "a\nb", "a;b", "$a"} {
		if got, err := parseTarget(arg); err == nil {
			t.Errorf("%q was taken as %+v", arg, got)
		}
	}
}

func TestOnlyTheTypedNameIsVouchedFor(t *testing.T) {
	for _, c := range []struct {
		typed, claimed string
		want           bool
	}{
		{"web1", "web1", true}, {"WEB1", "web1.example.com", true}, {"web1.example.com", "web1", true},
		{"web1", "web10", false}, {"web1.test", "web1.test.live", false}, {"web1.test", "web1.live", false}, {"10.0.0.1", "db", false},
	} {
		if got := (target{hostname: c.typed}).vouchesFor(c.claimed); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestRemoteCommandsSuitAnyShell(t *testing.T) {
	for _, script := range []string{startScript, confirmScript} {
		line := SSH{SudoPassword: "sesame"}.remoteCommand(script, nil)
		if strings.ContainsAny(line, "!\\\n") || strings.Contains(line, "sesame") {
			t.Errorf("it has a password, or what csh or fish would misread:\n%s", line)
		}
		if out, err := exec.Command("sh", "-n", "-c", line).CombinedOutput(); err != nil {
			t.Errorf("%v: %s", err, out)
		}
	}
}
