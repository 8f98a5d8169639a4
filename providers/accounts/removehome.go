package accounts

import (
	"fmt"
	"log/slog"
	"strconv"

	"simmer/providers"
	"simmer/providers/etc"
	"simmer/providers/host"
)

// skeleton holds the files that useradd copies into a new home.
const skeleton = "/etc/skel"

// removeWithHome proposes userdel, and the removal of the account's home and mailbox.
func removeWithHome(t *providers.Turn, account []string, userdel func() error) error {
	h, err := inspectHome(t, account)
	if err != nil {
		return err
	}
	goes := h.exists && h.foreign == "" && h.holds == ""
	switch {
	case goes:
		// This comes first, so that with no room for it the account stays too.
		t.Propose(providers.Change{Summary: "back up the home " + h.path, Op: host.Backup{Path: h.path}, Incidental: true})
	case h.foreign != "":
		t.Log(slog.LevelWarn, fmt.Sprintf("the home %s stays: %s", h.path, h.foreign))
	case h.holds != "":
		t.Log(slog.LevelWarn, fmt.Sprintf("the home %s stays: it holds %s", h.path, h.holds))
	}
	if err := userdel(); err != nil {
		return err
	}
	if err := removeMailbox(t, account); err != nil || !goes {
		return err
	}
	return removeHome(t, h.path)
}

// removeHome leaves to rm only what useradd copied from the skeleton. All else is a
// host.Remove, which a prune refuses unless simmer created it.
func removeHome(t *providers.Turn, path string) error {
	added, err := addedFiles(t, path, skeleton)
	if err != nil {
		return err
	}
	if len(added) > 0 {
		t.Propose(providers.Change{Summary: "delete the files in " + path, Op: host.Batch{Root: path, Ops: added}})
	}
	return rm().Propose(t, providers.Change{Summary: "delete the home " + path}, "-rf", "--", path)
}

// addedFiles returns the removal of all in a folder that is not as in the folder model.
func addedFiles(t *providers.Turn, folder, model string) (removals []host.Op, err error) {
	names, err := t.Host.List(folder)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		path, original := host.Join(folder, name), host.Join(model, name)
		kind, same, err := compareEntries(t.Host, path, original)
		switch {
		case err != nil:
			return nil, err
		case !same:
			removals = append(removals, host.Remove{Path: path, Recursive: true, Backups: host.DefaultBackups})
		case kind == host.Folder:
			inner, err := addedFiles(t, path, original)
			if err != nil {
				return nil, err
			}
			removals = append(removals, inner...)
		}
	}
	return removals, nil
}

// compareEntries reports whether two paths are both folders, or equal files or links.
func compareEntries(view *host.View, path, original string) (kind host.Kind, same bool, err error) {
	have, err := view.Stat(path)
	if err != nil {
		return kind, false, err
	}
	want, err := view.Stat(original)
	if err != nil || have.Kind != want.Kind {
		return have.Kind, false, err
	}
	switch have.Kind {
	case host.Regular:
		same, err = view.Holds(path, view.Content(original, want.Size))
	case host.Symlink:
		target, _ := view.Readlink(path) // one that cannot be read counts as changed
		originalTarget, _ := view.Readlink(original)
		same = target != "" && target == originalTarget
	default:
		same = have.Kind == host.Folder
	}
	return have.Kind, same, err
}

func removeMailbox(t *providers.Turn, account []string) error {
	for _, spool := range []string{"/var/mail", "/var/spool/mail"} {
		folder, _, err := t.Host.Follow(spool)
		if err != nil {
			return err
		}
		path := host.Join(folder, account[colName])
		info, err := t.Host.Stat(path)
		if err != nil {
			return err
		}
		if info.Kind != host.Regular || strconv.FormatUint(uint64(info.UID), 10) != account[colID] {
			continue
		}
		change := providers.Change{Summary: "delete the mailbox " + path}
		if info.Size == 0 { // as useradd makes it, on some systems
			return rm().Propose(t, change, "-f", "--", path)
		}
		change.Op = host.Remove{Path: path, Backups: host.DefaultBackups}
		t.Propose(change)
		return nil
	}
	return nil
}

func rm() etc.Tool { return etc.Tool{Name: "rm", Package: "coreutils"} }
