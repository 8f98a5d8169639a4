package files

import (
	"context"
	"fmt"

	"simmer/providers"
	"simmer/providers/host"
)

// Locate returns the path of a resource's file and what is there, through a link
// if the resource asks for that.
func Locate(t *providers.Turn) (string, host.Info, error) {
	path, have, err := inspect(t, "path")
	if err == nil && have.Kind == host.Symlink && t.Props.Get("manage_symlink_source").Bool() {
		return t.Host.FollowSafely(path)
	}
	return path, have, err
}

func checkReplaceable(t *providers.Turn, path string, have host.Info) error {
	switch {
	case have.Kind == host.Absent || have.Kind == host.Regular:
		return nil
	case have.Kind == host.Folder:
		return inTheWay(path, have, host.Regular, `remove it first with directory(..., action = "delete")`)
	case t.Props.Get("force_unlink").Bool():
		return nil
	case have.Kind == host.Symlink:
		return inTheWay(path, have, host.Regular,
			"set force_unlink = True to replace the link, or manage_symlink_source = True to manage what it points to")
	}
	return inTheWay(path, have, host.Regular, "set force_unlink = True to replace it")
}

// A Source returns the content that the file at path should have, given what is
// there now. For a regular file, nil keeps the content that it has.
type Source func(path string, have host.Info) (*host.Content, error)

func createFile(ctx context.Context, t *providers.Turn) error {
	return Create(ctx, t, func(path string, have host.Info) (*host.Content, error) {
		given := t.Props.Get("content")
		if given.IsNull() && have.Kind == host.Regular {
			return nil, checkSum(t, path, t.Host.Content(path, have.Size))
		}
		content := t.Content(given)
		return &content, checkSum(t, path, content)
	})
}

// Create takes the actions create, create_if_missing and touch for any resource
// that has the properties of a file, with content from source.
func Create(ctx context.Context, t *providers.Turn, source Source) error {
	path, have, err := Locate(t)
	if err != nil || have.Exists() && t.Action == "create_if_missing" {
		return err
	}
	if err := checkReplaceable(t, path, have); err != nil {
		return err
	}
	meta, err := WantedMeta(ctx, t, "owner", "group", "mode")
	if err != nil {
		return err
	}
	content, err := source(path, have)
	if err != nil {
		return err
	}
	meta, symbolic := withSymbolicMode(t, meta, have, host.Regular)
	write := host.Write{
		Path: path, Meta: meta,
		Backups: int(t.Props.Get("backup").Int()), Verify: t.Props.Get("verify").Strings(),
	}
	if atomic := t.Props.Get("atomic_update"); atomic.Bool() {
		write.Atomicity = host.AtomicOnly
	} else if !atomic.IsNull() {
		write.Atomicity = host.InPlace
	}
	wrote := false
	switch {
	case content == nil:
		alignMeta(t, path, have, meta)
	case symbolic && have.Kind != host.Regular:
		write.Content, wrote = *content, true
		writeWithSymbolicMode(t, have, write)
	default:
		write.Content = *content
		if wrote, err = alignFile(t, have, write); err != nil {
			return err
		}
	}
	if t.Action == "touch" && !wrote {
		t.Propose(providers.Change{Summary: "touch " + path, Op: host.SetMeta{Path: path, Kind: host.Regular, Touch: true}})
	}
	return nil
}

// writeWithSymbolicMode makes a new file. One that holds a secret starts from 0600, which only the runner can tell, so the mode is applied again afterwards.
func writeWithSymbolicMode(t *providers.Turn, have host.Info, write host.Write) {
	change := writeChange(t, have, write)
	change.UsualMode = true
	t.Propose(change)
	t.Next(func(_ context.Context, t *providers.Turn) error {
		made, err := t.Host.Stat(write.Path)
		meta, _ := withSymbolicMode(t, host.Meta{}, made, host.Regular)
		if made.Kind == host.Regular {
			alignMeta(t, write.Path, made, meta)
		}
		return err
	})
}

func checkSum(t *providers.Turn, path string, content host.Content) error {
	want := ParseChecksum(t.Props.Get("checksum").Str())
	if want == "" {
		return nil
	}
	have, err := want.Of(t.Host, content)
	if err == nil && have != want {
		err = fmt.Errorf("cannot use the content for %s: its checksum is %s, not %s", path, have, want)
	}
	return err
}

// alignFile proposes the least change that leaves the file as write would, and
// reports whether that is write itself.
func alignFile(t *providers.Turn, have host.Info, write host.Write) (bool, error) {
	if have.Kind == host.Regular {
		same, err := t.Host.Holds(write.Path, write.Content)
		if err != nil {
			return false, err
		}
		if same {
			alignMeta(t, write.Path, have, write.Meta)
			return false, nil
		}
	}
	t.Propose(writeChange(t, have, write))
	return true, nil
}

// writeChange describes a write in place of have.
func writeChange(t *providers.Turn, have host.Info, write host.Write) providers.Change {
	summary := "create "
	switch have.Kind {
	case host.Absent:
	case host.Regular:
		summary = "update "
	default:
		summary, have = "put a file in place of the "+string(have.Kind)+" ", host.Info{}
	}
	from, to := drift(t.Host, have, write.Meta)
	return providers.Change{Summary: summary + write.Path, From: from, To: to, Op: write}
}

// Delete takes the action delete for any resource that has the properties of a file.
func Delete(_ context.Context, t *providers.Turn) error {
	path, have, err := Locate(t)
	if err != nil || !have.Exists() {
		return err
	}
	// Removing a link loses nothing, so as in Chef it needs no force_unlink.
	if have.Kind != host.Symlink {
		if err := checkReplaceable(t, path, have); err != nil {
			return err
		}
	}
	t.Propose(providers.Change{Summary: "delete " + path, Op: host.Remove{Path: path, Backups: int(t.Props.Get("backup").Int())}})
	return nil
}
