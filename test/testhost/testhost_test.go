//go:build system && linux

package testhost

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestRootKeepsItsOwnChanges(t *testing.T) {
	r := NewRoot(t)
	from := filepath.Join(t.TempDir(), "tool")
	check(t, os.WriteFile(from, []byte("#!/bin/sh\ncat /srv/a/b\n"), 0o755))
	r.CopyIn(from, "/usr/local/bin/tool")
	r.WriteFile("/srv/a/b", "text", 0o600)
	if got, want := r.Run(`tool; echo "$1" >&2; exit 3`, "a b"), (Result{"text", "a b\n", 3}); got != want {
		t.Errorf("got %v\nwant %v", got, want)
	}
	if got := r.Changed(func() { r.Must("tool >/dev/null") }); got != nil {
		t.Errorf("reading changed %v", got)
	}
	got := r.Changed(func() { r.Must("chmod 644 /srv/a/b; rm /etc/hosts") })
	if want := []string{"/etc", "/etc/hosts", "/srv/a/b"}; !slices.Equal(got, want) {
		t.Errorf("changed %v, want %v", got, want)
	}
	NewRoot(t).Must("test ! -e /srv/a; test -e /etc/hosts")
}

func TestRootInstallsGeneratedPackages(t *testing.T) {
	r := NewRoot(t)
	r.AddPackages(Package{Name: "demo", Version: "2:1.2-3"}, Package{Name: "demo-lib"}, Package{
		Name: "demo", Version: "1.0", Control: "Depends: demo-lib",
		Files: map[string]string{"/etc/demo.conf": "conf\n"}, Conffiles: []string{"/etc/demo.conf"},
		Scripts: map[string]string{"postinst": "echo configured >/srv/mark"},
	})
	got := r.Must(`apt-get install -y demo=1.0 >&2; dpkg-query -W demo demo-lib
		apt-get remove -y demo >&2; cat /etc/demo.conf /srv/mark
		apt-get install -y demo >&2; dpkg-query -W demo`)
	if want := "demo\t1.0\ndemo-lib\t1.0\nconf\nconfigured\ndemo\t2:1.2-3\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRootServesNginxOnLoopback(t *testing.T) {
	got := NewRoot(t).Must(`test ! -e /usr/sbin/nginx; apt-get install -y nginx-light >&2
		echo hello >/var/www/html/index.html; nginx; curl -fsS http://127.0.0.1/`)
	if got != "hello\n" {
		t.Errorf("got %q, want hello", got)
	}
}

func TestBootRunsSystemd(t *testing.T) {
	NeedLongTests(t) // TestSystemd boots the same way
	got := Boot(t, map[string]string{"/etc/systemd/system/demo.service": "[Service]\nExecStart=/bin/sleep 1000\n"},
		"cat /proc/1/comm; systemctl start demo; systemctl is-active demo; echo said >&2; exit 7")
	if want := (Result{"systemd\nactive\n", "said\n", 7}); got != want {
		t.Errorf("got %v\nwant %v", got, want)
	}
}
