package host_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"simmer/providers/host"
)

// fakeRoot returns a System whose root is a temporary folder with a merged /usr. All
// links in it are relative, and it counts the unlinks that are asked of it.
func fakeRoot(t *testing.T, unlinks *int) (host.System, string) {
	root := t.TempDir()
	for _, folder := range []string{"usr/bin", "usr/lib", "etc/app", "data/homes/ann", "data/other", "opt/app/sub"} {
		must(t, os.MkdirAll(filepath.Join(root, folder), 0o755))
		must(t, os.WriteFile(filepath.Join(root, folder, "file"), nil, 0o644))
	}
	for link, target := range map[string]string{"bin": "usr/bin", "home": "data/homes", "opt/up": "..", "opt/app/etc": "../../etc"} {
		must(t, os.Symlink(target, filepath.Join(root, link)))
	}
	return host.SystemFunc(func(c host.Call) (host.Reply, error) {
		if c.At == host.Top {
			c.Name = filepath.Join(root, c.Name)
		}
		if c.Verb == host.CallUnlink {
			*unlinks++
		}
		return host.OS().Do(c)
	}), root
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func machines(sys host.System) []*host.Machine {
	return []*host.Machine{host.NewDryMachine(sys), host.NewMachine(sys, "test")}
}

func TestSystemFoldersAreNeverDeleted(t *testing.T) {
	var unlinks int
	sys, _ := fakeRoot(t, &unlinks)
	for path, folder := range map[string]string{
		"/": "/", "/etc": "/etc", "/usr/bin": "/usr/bin", "/bin": "/bin", "/opt/up/etc": "/etc", "/opt/../usr": "/usr",
		"/data/homes": "/home", "/data": "/home", "/home": "/home",
	} {
		for _, m := range machines(sys) {
			for _, op := range []host.Op{host.Remove{Path: path, Recursive: true}, host.Backup{Path: path}} {
				_, err := m.Apply(t.Context(), op, host.NoJournal{}, nil)
				if err == nil || !strings.Contains(err.Error(), "the system folder "+folder+",") || unlinks > 0 {
					t.Fatalf("%+v: got %v after %d unlinks, want a refusal for %s", op, err, unlinks, folder)
				}
			}
		}
	}
}

func TestWhatSystemFoldersHoldIsDeleted(t *testing.T) {
	sys, root := fakeRoot(t, new(int))
	for _, path := range []string{"/opt/app", "/opt/up", "/etc/app", "/home/ann", "/bin/file", "/data/other"} {
		for _, m := range machines(sys) {
			_, err := m.Apply(t.Context(), host.Remove{Path: path, Recursive: true}, host.NoJournal{}, nil)
			must(t, err)
		}
		if _, err := os.Lstat(root + path); !os.IsNotExist(err) {
			t.Errorf("%s is still there: %v", path, err)
		}
	}
}

// TestDeleteChecksFirst hides each obstacle at the end of a tree.
func TestDeleteChecksFirst(t *testing.T) {
	for want, obstacle := range map[string]host.Attributes{
		"/opt/app/sub/file: it is immutable":     {Locked: true, KnowsMounts: true},
		"/opt/app/sub/file: it is a mount point": {MountPoint: true, KnowsMounts: true},
		"its folder: read-only file system":      {},
	} {
		var unlinks int
		sys, _ := fakeRoot(t, &unlinks)
		for _, m := range machines(host.SystemFunc(func(c host.Call) (host.Reply, error) {
			switch {
			case c.Verb == host.CallAttributes && c.Name == "file":
				return host.Reply{Attributes: obstacle}, nil
			case c.Verb == host.CallAccess && !obstacle.KnowsMounts:
				return host.Reply{}, unix.EROFS
			}
			return sys.Do(c)
		})) {
			_, err := m.Apply(t.Context(), host.Remove{Path: "/opt/app", Recursive: true}, host.NoJournal{}, nil)
			if err == nil || !strings.Contains(err.Error(), want) || unlinks > 0 {
				t.Errorf("got %v after %d unlinks, want %q", err, unlinks, want)
			}
		}
	}
}

// roomForOne is a Journal with room for one tree.
type roomForOne struct {
	host.NoJournal
	taken *bool
}

func (j roomForOne) Room(int64, int) error {
	if *j.taken {
		return unix.ENOSPC
	}
	*j.taken = true
	return nil
}

func TestWhatIsBackedUpNeedsNoMoreRoom(t *testing.T) {
	sys, _ := fakeRoot(t, new(int))
	for _, m := range machines(sys) {
		journal := roomForOne{taken: new(bool)}
		for _, op := range []host.Op{host.Backup{Path: "/opt/app"}, host.Remove{Path: "/opt/app/sub", Recursive: true, Backups: 1}} {
			_, err := m.Apply(t.Context(), op, journal, nil)
			must(t, err)
		}
		_, err := m.Apply(t.Context(), host.Remove{Path: "/data/other", Recursive: true, Backups: 1}, journal, nil)
		if !errors.Is(err, unix.ENOSPC) {
			t.Errorf("another tree: got %v, want no room", err)
		}
	}
}
