package archive

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"simmer/internal/terminal"
	"simmer/internal/value"
	"simmer/providers"
	"simmer/providers/files"
	"simmer/providers/host"
)

// An extraction gathers what must happen for the destination to hold the archive.
type extraction struct {
	*archive
	meta      host.Meta // the owner and group of all entries
	overwrite bool
	ops       []host.Op
	written   []entry          // the files among ops
	files     map[string]*spot // by entry name; one that is to be written has no Info
	replaced  []string
}

func extract(ctx context.Context, t *providers.Turn) error {
	a, err := open(t)
	if err != nil {
		return err
	}
	meta, err := files.WantedMeta(ctx, t, "owner", "group", "mode")
	if err != nil {
		return err
	}
	spots, err := a.list(ctx)
	if err != nil {
		return err
	}
	x := &extraction{
		archive: a, meta: host.Meta{UID: meta.UID, GID: meta.GID}, files: map[string]*spot{},
		overwrite: !t.Props.Get("overwrite").Equal(value.Bool(false)),
	}
	for i := range spots {
		if err := x.align(&spots[i]); err != nil {
			return err
		}
	}
	if len(x.replaced) > 0 && !x.overwrite {
		// Adding only what is missing could leave a mix of two versions.
		t.Log(slog.LevelWarn, fmt.Sprintf("%s was not unpacked: %s differs from it. Set overwrite = True, or exclude what is changed on purpose.", a.path, terminal.List(x.replaced, 3)))
		return nil
	}
	if err := x.load(ctx); err != nil {
		return err
	}
	if !a.rootIs.Exists() {
		if err := files.MakeParents(t, a.root); err != nil {
			return err
		}
		t.Propose(providers.Change{Summary: "create folder " + a.root, Op: host.Mkdir{Path: a.root, Meta: meta}})
	}
	if len(x.ops) > 0 {
		change := providers.Change{Summary: fmt.Sprintf("unpack %s into %s", count(len(x.ops)), a.root), Op: host.Batch{Root: a.root, Ops: x.ops}}
		if len(x.replaced) > 0 {
			change.To = "replacing " + terminal.List(x.replaced, 3)
		}
		t.Propose(change)
	}
	return nil
}

// load unpacks the archive, if only its listing was read and its content is needed.
func (x *extraction) load(ctx context.Context) error {
	if x.bodies != nil || len(x.written) == 0 {
		return nil
	}
	entries, err := x.unpack(ctx)
	if err != nil {
		return err
	}
	hashes := map[[2]int64]string{}
	for _, e := range entries {
		if e.Hash != "" {
			hashes[[2]int64{e.Offset, e.Size}] = e.Hash
		}
	}
	if slices.ContainsFunc(x.written, func(e entry) bool { return hashes[[2]int64{e.Offset, e.Size}] != e.Hash }) {
		return x.fail(errors.New("it changed while it was being read"))
	}
	return nil
}

// ReadAt reads the scratch file, which load may make after the Ops that need it.
func (x *extraction) ReadAt(p []byte, offset int64) (int, error) { return x.bodies.ReadAt(p, offset) }

func (x *extraction) align(s *spot) error {
	meta, backups := x.meta, int(x.Props.Get("backup").Int())
	if s.Kind != host.Symlink {
		meta.Mode = &s.Mode
	}
	if s.have.Exists() && (s.have.Kind == host.Folder) != (s.Kind == host.Folder) {
		return x.fail(fmt.Errorf("its entry %q is a %s, and %s is a %s; remove that first", s.Name, s.Kind, s.path, s.have.Kind))
	}
	x.files[s.Name] = s
	same, err := x.holds(s)
	switch {
	case err != nil:
		return err
	case same:
		// A folder that is there may be shared, as /usr/local/bin is, so stays as it is.
		differs := func(want *uint32, have uint32) bool { return want != nil && *want != have }
		if x.overwrite && s.Kind != host.Folder && !s.Hard && (differs(meta.UID, s.have.UID) || differs(meta.GID, s.have.GID) || differs(meta.Mode, s.have.Mode)) {
			x.ops = append(x.ops, host.SetMeta{Path: s.path, Kind: s.Kind, Meta: meta})
		}
		return nil
	case s.Kind == host.Folder:
		x.ops = append(x.ops, host.Mkdir{Path: s.path, Meta: meta})
	case s.Kind == host.Symlink:
		x.ops = append(x.ops, host.Link{Path: s.path, Target: s.Target, Meta: meta, Backups: backups})
	case s.Hard:
		x.ops = append(x.ops, host.Link{Path: s.path, Target: x.files[s.Target].path, Hard: true, Backups: backups})
	default:
		x.written = append(x.written, s.entry)
		x.ops = append(x.ops, host.Write{
			Path: s.path, Content: providers.Section(x, s.Offset, s.Size, s.Hash), Meta: meta, Backups: backups, ModTime: time.Unix(s.ModTime, 0),
		})
	}
	if s.have.Exists() {
		x.replaced = append(x.replaced, s.path)
	}
	s.have = host.Info{}
	return nil
}

// holds reports whether what is at s is its entry, owner and mode aside.
func (x *extraction) holds(s *spot) (bool, error) {
	switch {
	case s.have.Kind != s.Kind:
		return false, nil
	case s.Kind == host.Folder:
		return true, nil
	case s.Kind == host.Symlink:
		target, err := x.Host.Readlink(s.path)
		return target == s.Target, err
	case s.Hard:
		source := x.files[s.Target].have
		return source.Exists() && source.SameFile(s.have), nil
	case s.have.Size != s.Size:
		return false, nil
	}
	hash, err := x.Host.Digest(x.Host.Content(s.path, s.Size))
	return hash == s.Hash, err
}
