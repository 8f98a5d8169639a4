package accounts

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"

	"simmer/providers"
	"simmer/providers/etc"
	"simmer/providers/files"
	"simmer/providers/host"
)

// A home is the folder that an account's line in /etc/passwd names.
type home struct {
	path   string // with the links among its parents followed
	exists bool
	// foreign says why the folder is not the account's own, and holds says what it has
	// inside that is not. Only if both are empty may it be moved or deleted.
	foreign, holds string
}

func inspectHome(t *providers.Turn, account []string) (home, error) {
	given := host.Join("/", account[colHome])
	itself, err := t.Host.Stat(host.Join("/", strings.TrimRight(given, "/")))
	if err != nil {
		return home{}, err
	}
	path, info, err := t.Host.Follow(given)
	if err != nil || !info.Exists() {
		return home{path: given}, err
	}
	system, err := t.Host.IsSystemFolder(path)
	if err != nil {
		return home{}, err
	}
	h := home{path: path, exists: true}
	switch {
	case itself.Kind != host.Folder:
		h.path, h.foreign = given, fmt.Sprintf("it is a %s", itself.Kind)
	case strconv.FormatUint(uint64(info.UID), 10) != account[colID]:
		h.foreign = "it belongs to " + t.Host.UserName(info.UID)
	case system:
		h.foreign = "it is a system folder"
	default:
		if err = h.findMounts(t); err == nil {
			err = h.findOtherHomes(t, account[colName])
		}
	}
	return h, err
}

func (h *home) findOtherHomes(t *providers.Turn, owner string) error {
	accounts, err := readTable(t.Host, "/etc/passwd", passwdColumns)
	for _, other := range accounts {
		if other[colName] == owner || removedEarlier(t, other[colName]) {
			continue
		}
		given := host.Join("/", other[colHome])
		path, info, _ := t.Host.Follow(given) // what cannot be reached is judged by its name
		switch {
		case path == h.path:
			h.foreign = "it is the home of " + other[colName] + " too"
		case info.Exists() && (host.Within(path, h.path) || host.Within(given, h.path)):
			h.holds = "the home of " + other[colName]
		}
	}
	return err
}

// removedEarlier reports whether this run has removed an account, which /etc/passwd does
// not show in a dry run.
func removedEarlier(t *providers.Turn, name string) bool {
	for _, op := range slices.Backward(t.History()) {
		run, ok := op.(host.Run)
		if ok && run.Argv[len(run.Argv)-1] == name && (run.Argv[0] == "userdel" || run.Argv[0] == "useradd") {
			return run.Argv[0] == "userdel"
		}
	}
	return false
}

// findMounts asks the kernel, since a bind mount may have the device of its parent.
func (h *home) findMounts(t *providers.Turn) error {
	table, err := etc.Read(t.Host, "/proc/self/mountinfo")
	unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)
	for line := range strings.Lines(table) {
		fields := strings.Split(line, " ")
		if len(fields) > 4 && host.Within(unescape.Replace(fields[4]), h.path) {
			h.holds = "a mount at " + unescape.Replace(fields[4])
		}
	}
	return err
}

// prepareMove reports whether usermod is to move the account's home to the declared one,
// and if so proposes its backup. A folder that is not the account's own stays.
func prepareMove(t *providers.Turn, account []string) (bool, error) {
	target := t.Props.Get("home").Str()
	old, err := inspectHome(t, account)
	if err != nil || !old.exists {
		return false, err
	}
	// usermod fails on a new home that is there, but only after changing the account.
	found, info, err := t.Host.Follow(target)
	switch {
	case err != nil, info.Exists() && found == old.path:
		return false, err
	case old.foreign != "":
		t.Log(slog.LevelInfo, fmt.Sprintf("the old home %s stays: %s", old.path, old.foreign))
		return false, nil
	case old.holds != "" && info.Exists():
		t.Log(slog.LevelInfo, fmt.Sprintf("the old home %s stays: it holds %s", old.path, old.holds))
		return false, nil
	case old.holds != "":
		return false, fmt.Errorf("cannot move the home %s: it holds %s; make %s yourself, and move the account's own files there",
			old.path, old.holds, target)
	case info.Exists():
		return false, fmt.Errorf("cannot move the home %s to %s, which is there already; remove one, or unset manage_home", old.path, target)
	case host.Within(found, old.path):
		return false, fmt.Errorf("cannot move the home %s into itself, to %s; name a folder outside it", old.path, target)
	}
	t.Propose(providers.Change{Summary: "back up the home " + old.path, Op: host.Backup{Path: old.path}, Incidental: true})
	return true, files.MakeParents(t, target)
}

// restoreHome makes the home of an account that is there, if it has none.
func restoreHome(ctx context.Context, t *providers.Turn, have []string) error {
	home := have[colHome]
	if given := t.Props.Get("home"); !given.IsNull() {
		home = given.Str()
	}
	if !t.Props.Get("manage_home").Bool() || !strings.HasPrefix(home, "/") {
		return nil
	}
	info, err := t.Host.Stat(home)
	if err != nil {
		return err
	}
	if info.Exists() {
		return adoptHome(ctx, t, have[colName], have[colID], home)
	}
	u, err := t.Host.User(ctx, have[colName])
	if err != nil {
		return err
	}
	meta, err := files.WantedMeta(ctx, t, "uid", "gid", "")
	if err != nil {
		return err
	}
	if meta.UID == nil {
		meta.UID = &u.UID
	}
	if meta.GID == nil {
		meta.GID = &u.GID
	}
	meta.Mode = new(uint32(0o700))
	err = files.MakeParents(t, home)
	t.Propose(providers.Change{Summary: "make the home " + home, Op: host.Mkdir{Path: home, Meta: meta}})
	return err
}
