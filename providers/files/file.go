package files

import (
	"context"
	"fmt"
	"strings"

	"simmer/providers"
	"simmer/providers/host"
)

// inspectFile is inspect, through a link if the resource asks for that.
func inspectFile(t *providers.Turn) (string, host.Info, error) {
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

func createFile(ctx context.Context, t *providers.Turn) error {
	path, have, err := inspectFile(t)
	if err != nil || have.Exists() && t.Action == "create_if_missing" {
		return err
	}
	if err := checkReplaceable(t, path, have); err != nil {
		return err
	}
	meta, err := wantedMeta(ctx, t, "owner", "group", "mode")
	if err != nil {
		return err
	}
	content := t.Props.Get("content")
	write := host.Write{
		Path: path, Content: t.Content(content), Meta: meta,
		Backups: int(t.Props.Get("backup").Int()), Verify: t.Props.Get("verify").Strings(),
	}
	if atomic := t.Props.Get("atomic_update"); atomic.Bool() {
		write.Atomicity = host.AtomicOnly
	} else if !atomic.IsNull() {
		write.Atomicity = host.InPlace
	}
	keepContent := content.IsNull() && have.Kind == host.Regular
	if keepContent {
		write.Content = t.Host.Content(path, have.Size)
	}
	if err := checkSum(t, write); err != nil {
		return err
	}
	wrote := false
	if keepContent {
		alignMeta(t, path, have, meta)
	} else if wrote, err = alignFile(t, have, write); err != nil {
		return err
	}
	if t.Action == "touch" && !wrote {
		t.Propose(providers.Change{Summary: "touch " + path, Op: host.SetMeta{Path: path, Kind: host.Regular, Touch: true}})
	}
	return nil
}

func checkSum(t *providers.Turn, write host.Write) error {
	want := strings.ToLower(t.Props.Get("checksum").Str())
	if want == "" {
		return nil
	}
	have, err := t.Host.Digest(write.Content)
	if have = strings.TrimPrefix(have, "sha256:"); err == nil && have != want {
		err = fmt.Errorf("cannot use the content for %s: its checksum is %s, not %s", write.Path, have, want)
	}
	return err
}

// alignFile proposes the least change that leaves the file as write would, and
// reports whether that is write itself.
func alignFile(t *providers.Turn, have host.Info, write host.Write) (bool, error) {
	summary := "create "
	switch have.Kind {
	case host.Absent:
	case host.Regular:
		same, err := t.Host.Holds(write.Path, write.Content)
		if err != nil {
			return false, err
		}
		if summary = "update "; same {
			alignMeta(t, write.Path, have, write.Meta)
			return false, nil
		}
	default:
		summary, have = "put a file in place of the "+string(have.Kind)+" ", host.Info{}
	}
	from, to := drift(t.Host, have, write.Meta)
	t.Propose(providers.Change{Summary: summary + write.Path, From: from, To: to, Op: write})
	return true, nil
}

func deleteFile(_ context.Context, t *providers.Turn) error {
	path, have, err := inspectFile(t)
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
