package files

import (
	"context"
	"fmt"

	"simmer/providers"
	"simmer/providers/host"
)

func isHard(t *providers.Turn) bool { return t.Props.Get("link_type").Str() == "hard" }

func createLink(ctx context.Context, t *providers.Turn) error {
	path, have, err := inspect(t, "target_file")
	if err != nil {
		return err
	}
	if have.Kind == host.Folder {
		return inTheWay(path, have, host.Symlink, `remove it first with directory(..., action = "delete")`)
	}
	link := host.Link{Path: path, Target: t.Props.Get("to").Str(), Hard: isHard(t), Backups: host.DefaultBackups}
	if link.Target == "" {
		return fmt.Errorf(`cannot link %s: "to" is empty`, path)
	}
	change := providers.Change{Summary: "link " + path, To: link.Target}
	if have.Kind == host.Symlink {
		if change.From, err = t.Host.Readlink(path); err != nil {
			return err
		}
	} else if have.Exists() {
		change.From = "a " + string(have.Kind)
	}
	if link.Hard {
		var source host.Info
		if link.Target, source, err = hardSource(t, path); err != nil || source.SameFile(have) {
			return err
		}
		if !source.Exists() {
			return &host.MissingError{Need: host.NeedFile, Name: link.Target}
		}
		change.Summary = "hard " + change.Summary
	} else {
		if link.Meta, err = WantedMeta(ctx, t, "owner", "group", ""); err != nil {
			return err
		}
		if have.Kind == host.Symlink && change.From == link.Target {
			alignMeta(t, path, have, link.Meta)
			return nil
		}
	}
	change.Op = link
	t.Propose(change)
	return nil
}

// hardSource returns the file that a hard link at path is to be a name of.
func hardSource(t *providers.Turn, path string) (string, host.Info, error) {
	folder, _ := host.Split(path)
	source := host.Join(folder, t.Props.Get("to").Str())
	info, err := t.Host.Stat(source)
	return source, info, err
}

func deleteLink(_ context.Context, t *providers.Turn) error {
	path, have, err := inspect(t, "target_file")
	if err != nil || !have.Exists() {
		return err
	}
	ours := have.Kind == host.Symlink
	if isHard(t) {
		ours = have.Kind == host.Regular && have.Links > 1
		if !t.Props.Get("to").IsNull() {
			_, source, err := hardSource(t, path)
			if err != nil {
				return err
			}
			ours = have.Kind == host.Regular && source.SameFile(have)
		}
	}
	if !ours {
		return fmt.Errorf("cannot delete link %s: it is a %s, not that %s link", path, have.Kind, t.Props.Get("link_type").Str())
	}
	t.Propose(providers.Change{Summary: "delete link " + path, Op: host.Remove{Path: path, Backups: host.DefaultBackups}})
	return nil
}
