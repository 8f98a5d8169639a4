package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// systemFolders are those that no machine survives, or that hold everybody's data.
// They are listed in docs/operating/undo.md.
const systemFolders = `/ /bin /boot /dev /etc /home /lib /lib32 /lib64 /libx32 /media /mnt /opt /proc /root /run
	/sbin /srv /sys /tmp /usr /usr/bin /usr/include /usr/lib /usr/lib32 /usr/lib64 /usr/libexec /usr/local /usr/sbin
	/usr/share /var /var/cache /var/lib /var/lib/dpkg /var/lib/rpm /var/log /var/run /var/spool /var/tmp`

var errMountPoint = errors.New("it is a mount point; unmount it first")

// Protect has every Remove refuse the state directory, what it holds apart from
// the folder cache, and the folders and links on the way to it.
func (m *Machine) Protect(stateDir, cache string) { m.stateDir, m.cacheDir = stateDir, cache }

// A purpose says what is to become of a tree.
type purpose struct{ remove, recursive, backup bool }

func (o Remove) purpose() purpose {
	return purpose{remove: true, recursive: o.Recursive, backup: o.Backups > 0}
}

// survey finds what would stop the removal or backup of p halfway, and what
// forbids it. It changes nothing, and a dry run makes it too.
func (a *act) survey(ctx context.Context, p place, why purpose) error {
	var spared map[fileID]error
	if p.info.Kind == Symlink || p.info.Kind == Folder && (why.recursive || !why.remove) {
		var err error
		if spared, err = a.spared(p); err != nil {
			return err
		}
	}
	if why.remove {
		if err := mayUnlinkIn(p.dir); err != nil {
			return fmt.Errorf("its folder: %w", err)
		}
	}
	var bytes int64
	paths := 0
	err := walkTree(ctx, p, func(entry place) error {
		if e := a.pending.get(entry.real); e != nil && (!e.info.Exists() || e.fresh) {
			return errSkipFolder // a dry run has removed it already
		}
		if err := spared[entry.info.id()]; err != nil {
			return err
		}
		paths++
		if entry.info.Kind == Regular {
			bytes += entry.info.stored()
		}
		return checkEntry(entry, why, entry.real == p.real)
	})
	copied := slices.ContainsFunc(a.backedUp, func(tree string) bool { return Within(p.real, tree) })
	if err != nil || !why.backup || copied { // a run keeps one copy of a path
		return err
	}
	if err := a.journal.Room(bytes, paths); err != nil {
		return err
	}
	if !why.remove {
		a.backedUp = append(a.backedUp, p.real)
	}
	return nil
}

// IsStateDir reports whether have describes the state directory, whose backups are for simmer alone.
func (v *View) IsStateDir(have Info) bool {
	if v.stateDir == "" || have.Kind != Folder {
		return false
	}
	_, info, err := v.walk(v.stateDir, true, func(Info) {})
	return err == nil && info.Exists() && info.id() == have.id()
}

// IsMountPoint reports whether something is mounted at path, which has no link in it. Where the
// kernel cannot tell, only a folder of another file system is noticed.
func (v *View) IsMountPoint(path string, have Info) bool {
	r, err := v.top.call(Call{Verb: CallAttributes, Name: path})
	if err != nil { // a dry run has only foreseen it
		return false
	}
	if r.Attributes.KnowsMounts {
		return r.Attributes.MountPoint
	}
	folder, _ := Split(path)
	parent, err := v.top.stat(folder)
	return err == nil && have.Kind == Folder && have.Dev != parent.Dev
}

func checkEntry(p place, why purpose, top bool) error {
	r, err := p.dir.call(Call{Verb: CallAttributes, Name: p.name})
	if err != nil {
		return err
	}
	mounted := r.Attributes.MountPoint
	if !r.Attributes.KnowsMounts {
		mounted = p.info.Kind == Folder && p.info.Dev != p.dirInfo.Dev
	}
	if mounted && (why.remove || !top) {
		return errMountPoint
	}
	user := uint32(os.Geteuid())
	if why.backup && p.info.Kind == Regular && user != 0 {
		if err := p.dir.do(Call{Verb: CallAccess, Name: p.name, Mode: unix.R_OK}); err != nil {
			return fmt.Errorf("cannot back it up: %w", err)
		}
	}
	switch {
	case !why.remove:
		return nil
	case r.Attributes.Locked:
		return errLocked
	case user != 0 && p.dirInfo.Mode&unix.S_ISVTX != 0 && p.dirInfo.UID != user && p.info.UID != user:
		return fmt.Errorf("it is another user's, in a sticky folder: %w", unix.EPERM)
	case top || user == 0: // survey has checked the folder of the top
		return nil
	}
	return p.dir.do(Call{Verb: CallAccess, Name: ".", Mode: unix.W_OK | unix.X_OK})
}

var errLocked = errors.New("it is immutable or append-only; clear that with chattr -ia")

// mayUnlinkIn fails if no name can be taken out of a folder.
func mayUnlinkIn(dir *File) error {
	r, err := dir.call(Call{Verb: CallAttributes, Name: "."})
	if err != nil {
		return err
	}
	if r.Attributes.Locked {
		return errLocked
	}
	return dir.do(Call{Verb: CallAccess, Name: ".", Mode: unix.W_OK | unix.X_OK})
}

// spared returns why each folder or link that no Remove may take is needed. It goes
// by inode, so that no link or bind mount hides one.
func (a *act) spared(p place) (map[fileID]error, error) {
	real := NewView(a.top.sys) // what a dry run has made up needs no protection
	if a.system == nil {
		system, err := real.systemFolders()
		if err != nil {
			return nil, err
		}
		a.system = system
	}
	spared := map[fileID]error{}
	if a.stateDir != "" {
		holds := fmt.Errorf("the state directory %s, with the backups, would go too; move that with --state-dir", a.stateDir)
		found, _, err := real.walk(a.stateDir, true, func(link Info) { spared[link.id()] = holds })
		if err != nil && !isAbsent(err) {
			return nil, err
		}
		cache := found + strings.TrimPrefix(a.cacheDir, a.stateDir)
		if Within(p.real, found) && p.real != found && !Within(p.real, cache) {
			return nil, errors.New("it is a part of the state directory")
		}
		for ; found != "/"; found, _ = Split(found) {
			info, err := real.Stat(found)
			if err != nil {
				return nil, err
			}
			if info.Exists() {
				spared[info.id()] = holds
			}
		}
	}
	for id, name := range a.system {
		spared[id] = systemFolderError(name)
	}
	return spared, nil
}

type systemFolderError string

func (e systemFolderError) Error() string {
	return "it is the system folder " + string(e) + ", which simmer never deletes; check the path"
}

// systemFolders returns the names of those that the machine has, and of the links
// on the way to them, such as /bin where /usr is merged.
func (v *View) systemFolders() (map[fileID]string, error) {
	found := map[fileID]string{}
	for _, path := range slices.Backward(strings.Fields(systemFolders)) {
		var links []Info
		real, info, err := v.walk(path, true, func(link Info) { links = append(links, link) })
		if err != nil && !isAbsent(err) && !errors.Is(err, unix.EACCES) {
			return nil, err
		}
		if info.Kind != Folder {
			continue
		}
		if found[info.id()] == "" || real == path {
			found[info.id()] = path
		}
		for _, link := range links {
			found[link.id()] = path
		}
	}
	return found, nil
}

// IsSystemFolder reports whether path leads to a folder that simmer never deletes.
func (v *View) IsSystemFolder(path string) (bool, error) {
	_, info, err := v.Follow(path)
	if err != nil || info.Kind != Folder {
		return false, err
	}
	system, err := NewView(v.top.sys).systemFolders()
	return system[info.id()] != "", err
}
