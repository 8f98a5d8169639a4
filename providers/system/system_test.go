package system

import (
	"slices"
	"strings"
	"testing"
)

func TestWithEntry(t *testing.T) {
	want := []string{"LABEL=x", "/a b", "ext4", "ro", "0", "0"}
	const line = `LABEL=x /a\040b ext4 ro 0 0`
	for table, expected := range map[string]string{
		"# " + line:                      "# " + line + "|" + line,
		`LABEL=x   /a\040b  ext4  ro`:    `LABEL=x   /a\040b  ext4  ro`,
		`a /a\040b/ x|b / y|c /a\040b z`: line + "|b / y",
	} {
		if got := strings.Join(withEntry(strings.Split(table, "|"), colPoint, "/a b", want), "|"); got != expected {
			t.Errorf("%q became %q, want %q", table, got, expected)
		}
	}
}

func TestMountedAtFindsTheTopmost(t *testing.T) {
	const table = `30 1 8:1 / /a\040b rw shared:1 - ext4 /dev/sda1 rw
31 30 0:5 / /a\040b ro,noexec - tmpfs scratch rw
32 1 0:6 / /auto rw - autofs systemd-1 rw
`
	m := mountedAt(table, "/a b")
	if m == nil || m.source != "scratch" || mountedAt(table, "/auto") != nil {
		t.Fatalf("found %+v, and %+v", m, mountedAt(table, "/auto"))
	}
	if got := m.lacks([]string{"ro", "rw", "noexec", "nodev", "size=1m"}); !slices.Equal(got, []string{"rw", "nodev"}) {
		t.Errorf("it lacks %q, want rw and nodev", got)
	}
}

func TestWithHostSparesLocalhost(t *testing.T) {
	want := hostsLine{address: "10.0.0.1", names: []string{"web1"}}
	got := withHost([]string{"127.0.0.1 web1 localhost"}, want, true, func(hostsLine) hostsLine { return want })
	if !slices.Equal(got, []string{"127.0.0.1\tlocalhost", "10.0.0.1\tweb1"}) {
		t.Errorf("got %q", got)
	}
}

func TestParseLinkGroupInRedHatsWords(t *testing.T) {
	g := parseLinkGroup("java", `java - status is manual.
 link currently points to /opt/a - b/java
/opt/a - b/java - family jdk.x86_64 priority 1700
 slave jre: /opt/jre
Current `+"`best'"+` version is /opt/a - b/java.
`)
	if g.auto || g.current != "/opt/a - b/java" || g.priorities[g.current] != "1700" {
		t.Errorf("got %+v", g)
	}
}
