package system

import (
	"slices"
	"strings"
	"testing"
)

// In these tables, "|" parts the lines of a file.

func TestFstabKeepsWhatIsUnsetAndWhatIsAnothers(t *testing.T) {
	const point, spelled = "/a b", `/a\040b`
	for _, x := range []struct {
		table  string
		want   fstabEntry
		remove bool
		result string
	}{
		{"# x " + spelled + " y", fstabEntry{"LABEL=x", point}, false, "# x " + spelled + " y|LABEL=x " + spelled + " auto defaults 0 2"},
		{"", fstabEntry{"nas:/x", "/a", "nfs"}, false, "|nas:/x /a nfs defaults 0 0"},
		{"/dev/c /a/b xfs ro", fstabEntry{"/x", "/a", "", "bind"}, false, "/x /a auto bind 0 0|/dev/c /a/b xfs ro"},
		{"c /a/b xfs|z /z xfs|x /a ext4", fstabEntry{"x", "/a"}, false, "x /a ext4|c /a/b xfs|z /z xfs"},
		{"/a/www /www none bind", fstabEntry{"x", "/a"}, false, "x /a auto defaults 0 0|/a/www /www none bind"},
		{"proc /proc proc|x / ext4", fstabEntry{"x", "/"}, false, "proc /proc proc|x / ext4"},
		{"x  /a/\text4  ro  1 1 # why", fstabEntry{"x", "/a", "", "rw"}, false, "x  /a/\text4  rw  1 1 # why"},
		{"x /a ext4 ro # why", fstabEntry{"y", "/a", colPass: "2"}, false, "y /a ext4 ro 0 2 # why"},
		{"x   /a  ext4", fstabEntry{"x", "/a", colOptions: "defaults", colPass: "0"}, false, "x   /a  ext4"},
		{"y /a udf noauto|x /a ext4 ro 0 0|x /a xfs", fstabEntry{"x", "/a", "", "rw"}, false, "y /a udf noauto|x /a ext4 rw 0 0"},
		{"x /a ext4|y /a ext4", fstabEntry{"x", "/a"}, false, "cannot edit /etc/fstab: line 2"},
		{"x /a ext4|y /a ext4", fstabEntry{"x", "/a"}, true, "y /a ext4"},
		{"x /a ext4|y /a ext4|z /a/b ext4", fstabEntry{"", "/a"}, true, "z /a/b ext4"},
		{"/s swap swap sw,pri=9", fstabEntry{"/s", "", "swap"}, false, "/s swap swap sw,pri=9"},
		{"/s none swap|/t none swap|/s /m none bind", fstabEntry{"/s", "", "swap"}, true, "/t none swap|/s /m none bind"},
	} {
		edit := fstabEdit{want: x.want, fallback: newEntry(x.want), present: !x.remove}
		edit.sameDevice = func(device string) bool { return device == x.want[colDevice] }
		for _, table := range []string{x.table, x.result} {
			lines, err := edit.apply(strings.Split(table, "|"))
			if err != nil && strings.HasPrefix(err.Error(), x.result) {
				break
			}
			if got := strings.Join(lines, "|"); err != nil || got != x.result {
				t.Errorf("%q with %q became %q, %v; want %q", table, x.want, got, err, x.result)
			}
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

func TestMountComparesOptionsAsTheKernelShowsThem(t *testing.T) {
	for _, x := range [][4]string{
		{"tmpfs", "size=1048576k,mode=755,uid=5", "size=1G,mode=0755,uid=5,gid=0,nofail", ""},
		{"tmpfs", "size=1024k", "size=1m,size=2m,mode=700,uid=ann", "size=2m,mode=700"},
		{"tmpfs", "size=1024k", "size=2m,bind", ""},
		{"ext4", "errors=remount-ro", "errors=panic,commit=5,sync", "sync,errors=panic"},
		{"nfs4", "vers=4.2,rsize=1024,hard", "vers=4,rsize=9999,hard", ""},
		{"nfs4", "vers=4.2,hard", "nfsvers=3,soft", "soft,nfsvers=3"},
	} {
		m := mounted{fstype: x[0], options: strings.Split(x[1], ",")}
		if got := strings.Join(m.lacks(strings.Split(x[2], ",")), ","); got != x[3] {
			t.Errorf("%q: it lacks %q", x, got)
		}
	}
}

func TestLocaleMayBeNamedWithItsCharset(t *testing.T) {
	for name, line := range map[string]string{"sr_RS.utf8@latin": "sr_RS@latin UTF-8", "de_DE.ISO-8859-1": "de_DE ISO-8859-1"} {
		if !generates(line, name) || generates(line, "de_DE.UTF-8") {
			t.Errorf("%q does not make just %s", line, name)
		}
	}
}

func TestHostsMovesOnlyTheNamesGiven(t *testing.T) {
	for _, x := range []struct {
		table, want string
		edit        hostsEdit
		result      string
	}{
		{"127.0.0.1  a a localhost", "10.0.0.2 a", hostsEdit{present: true}, "127.0.0.1  localhost|10.0.0.2\ta"},
		{"10.0.0.1\tb  a c # why", "10.0.0.2 a", hostsEdit{present: true}, "10.0.0.1\tb c # why|10.0.0.2\ta"},
		{"10.0.0.1 a # why|::1 a", "10.0.0.2 a", hostsEdit{present: true}, "10.0.0.2\ta # why|::1 a"},
		{"10.0.0.1 a b c", "10.0.0.2 a b", hostsEdit{present: true, setsAliases: true}, "10.0.0.1 c|10.0.0.2\ta b"},
		{"10.0.0.1 old B|10.0.0.3 b||::1 b", "10.0.0.2 a b", hostsEdit{present: true, setsAliases: true}, "10.0.0.1 old||::1 b|10.0.0.2\ta b"},
		{"10.0.0.2  b a", "10.0.0.2 a", hostsEdit{present: true}, "10.0.0.2  b a"},
		{"10.0.0.2  b a", "10.0.0.2 a", hostsEdit{present: true, canonical: true}, "10.0.0.2  b|10.0.0.2\ta"},
		{"fd00:0::1  a b # why", "fd00::1 a", hostsEdit{present: true}, "fd00:0::1  a b # why"},
		{"10.0.0.2 a b", "10.0.0.2 a c", hostsEdit{present: true, setsAliases: true}, "10.0.0.2\ta c"},
		{"127.0.0.1 a localhost", "127.0.0.1 a", hostsEdit{present: true, setsAliases: true}, "127.0.0.1 localhost|127.0.0.1\ta"},
		{"10.0.0.1 a b # why|10.0.0.1 A|10.0.0.2 a|::1 a", "10.0.0.1 a", hostsEdit{}, "10.0.0.1 b # why|10.0.0.2 a|::1 a"},
	} {
		x.edit.want = parseHostsLine(x.want)
		for _, table := range []string{x.table, x.result} {
			if got := strings.Join(x.edit.apply(strings.Split(table, "|")), "|"); got != x.result {
				t.Errorf("%q with %q became %q, want %q", table, x.want, got, x.result)
			}
		}
	}
}

func TestANewHostNameLeavesTheOldOnesNeighbours(t *testing.T) {
	got := withoutOwnNames([]string{"127.0.1.1 old.example.com old wiki", "127.0.1.1 old", "10.0.0.1 old"}, "new", "old", "new")
	if want := []string{"127.0.1.1 wiki", "10.0.0.1 old"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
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
