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
	"simmer/resources"
)

// usualMode is the default of the property "mode".
const usualMode = 0o755

// An extraction gathers what must happen for the destination to hold the archive.
type extraction struct {
	*archive
	meta      host.Meta // the owner and group of all entries
	overwrite bool
	next      *manifest
	ops       []host.Op
	metaOps   []host.Op
	written   []entry          // the files among ops
	files     map[string]*spot // by entry name; one that is to be written has no Info
	replaced  []string
	edited    []string // files that stay as somebody left them, since the archive's has not changed
	inTheWay  []string // files that simmer did not write, where the archive has something new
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
	x := &extraction{
		archive: a, meta: host.Meta{UID: meta.UID, GID: meta.GID}, files: map[string]*spot{},
		overwrite: !t.Props.Get("overwrite").Equal(value.Bool(false)),
	}
	if err := x.compare(ctx); err != nil {
		return err
	}
	if len(x.inTheWay) > 0 {
		// Writing only the rest would leave a mix of two versions.
		return x.fail(fmt.Errorf("it would replace %s, which simmer did not write like that; "+
			"set overwrite = True, or exclude what is changed on purpose", terminal.List(x.inTheWay, 3)))
	}
	if len(x.edited) > 0 {
		t.Log(slog.LevelWarn, fmt.Sprintf("%s was changed after it was unpacked, and stays so. "+
			"Set overwrite = True, or exclude what is changed on purpose.", terminal.List(x.edited, 3)))
	}
	if err := x.load(ctx); err != nil {
		return err
	}
	if err := x.alignRoot(meta); err != nil {
		return err
	}
	a.saveLedger(x.next)

	replacing := ""
	if len(x.replaced) > 0 {
		replacing = "replacing " + terminal.List(x.replaced, 3)
	}
	x.propose("delete %s that the archive no longer has from %s", "", a.stale)
	x.propose("unpack %s into %s", replacing, x.ops)
	x.propose("set the owner or mode of %s in %s", "", x.metaOps)
	return nil
}

// propose takes a summary with places for the number of entries and the destination.
func (x *extraction) propose(summary, to string, ops []host.Op) {
	if len(ops) > 0 {
		x.Propose(providers.Change{Summary: fmt.Sprintf(summary, count(len(ops)), x.root), To: to, Op: host.Batch{Root: x.root, Ops: ops}})
	}
}

// compare goes through the archive's entries, and what an older version left.
func (x *extraction) compare(ctx context.Context) error {
	entries, err := x.list(ctx)
	if err != nil {
		return err
	}
	x.readLedger(ctx, entries)
	left, err := x.findStale(entries)
	if err != nil {
		return err
	}
	spots, err := x.locate(entries)
	if err != nil {
		return err
	}
	if x.ledger.own == nil {
		if x.ledger.own, err = x.adopt(spots); err != nil {
			return err
		}
	}
	x.next = &manifest{Archive: x.path, Items: left}
	for i := range spots {
		if err := x.align(&spots[i]); err != nil {
			return err
		}
	}
	return nil
}

func (a *archive) declaredMode() uint32 {
	mode, _ := resources.ModeBits(a.Props.Get("mode")) // it has a default
	return mode
}

// alignRoot makes the destination, or keeps one that simmer made as it is declared. The
// default mode is only for a new one, so that it never opens a folder that somebody has closed.
func (x *extraction) alignRoot(meta host.Meta) error {
	mode := x.declaredMode()
	x.next.Mode = mode
	if !x.rootIs.Exists() {
		x.next.MadeRoot = true
		if err := files.MakeParents(x.Turn, x.root); err != nil {
			return err
		}
		x.Propose(providers.Change{Summary: "create folder " + x.root, Op: host.Mkdir{Path: x.root, Meta: meta}})
		return nil
	}
	old := x.ledger.own
	if old == nil {
		return nil
	}
	x.next.MadeRoot = old.MadeRoot
	redeclared := old.Mode != mode && x.rootIs.Mode != mode
	if redeclared && !old.MadeRoot {
		return fmt.Errorf("cannot apply mode to %s in place: simmer did not make that folder, and others may share it; "+
			"declare it with directory(...)", x.root)
	}
	if redeclared {
		x.next.Mode = old.Mode
	} else if mode == usualMode {
		meta.Mode = nil
	}
	if old.MadeRoot && len(x.ledger.all) == 0 {
		x.alignMeta(x.root, x.rootIs, meta)
	}
	return nil
}

func (x *extraction) alignMeta(path string, have host.Info, meta host.Meta) {
	differs := func(want *uint32, have uint32) bool { return want != nil && *want != have }
	if differs(meta.UID, have.UID) || differs(meta.GID, have.GID) || differs(meta.Mode, have.Mode) {
		x.metaOps = append(x.metaOps, host.SetMeta{Path: path, Kind: have.Kind, Meta: meta})
	}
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
	if s.have.Exists() && (s.have.Kind == host.Folder) != (s.Kind == host.Folder) {
		return x.fail(fmt.Errorf("its entry %q is a %s, and %s is a %s; remove that first", s.Name, s.Kind, s.path, s.have.Kind))
	}
	x.files[s.Name] = s
	if s.Kind == host.Folder {
		x.alignFolder(s)
		return nil
	}
	sum, err := x.sumAt(s.path, s.have)
	if err != nil {
		return err
	}
	old := x.ledger.item(s.path)
	next := item{Name: rawText(s.Name), Sums: []string{s.sum}, Made: old.Made}
	ours := sum == s.sum || slices.Contains(old.Sums, sum)
	switch {
	case sum == s.sum && x.isLinked(s):
		x.alignFile(s, old)
	case !ours && slices.Contains(old.Sums, s.sum) && s.have.Exists() && (x.Yields(s.path) || x.isOverlaid(s.path, sum)):
		// A later step has made its own of this very version.
	case !s.have.Exists(), ours, x.overwrite, x.Yields(s.path):
		next.Made = true
		if ours {
			next.Sums = slices.Compact([]string{sum, s.sum})
		}
		x.write(s)
	case slices.Contains(old.Sums, s.sum):
		x.edited = append(x.edited, s.path)
	default:
		x.inTheWay = append(x.inTheWay, s.path)
	}
	x.note(s.path, next)
	return nil
}

// note puts an item into the next manifest, in place of one of another kind that is about to go.
func (x *extraction) note(path string, it item) { x.next.Items[path] = it }

// isOverlaid reports whether sum at path is from an archive that the plan unpacks later.
func (x *extraction) isOverlaid(path, sum string) bool {
	if !x.ledger.shared(path) {
		return false
	}
	for _, peer := range slices.Backward(x.Peers()) {
		if peer.ID == x.ID {
			break
		}
		if later := x.ledger.all[peer.ID]; later != nil && slices.Contains(later.Items[path].Sums, sum) {
			return true
		}
	}
	return false
}

// isLinked is false for a hard link that is not yet another name of its file.
func (x *extraction) isLinked(s *spot) bool {
	if !s.Hard {
		return true
	}
	source := x.files[s.Target].have
	return source.Exists() && source.SameFile(s.have)
}

// alignFolder leaves alone a folder that simmer did not make, or that another archive has too.
// It may be shared, as /usr/local/bin is.
func (x *extraction) alignFolder(s *spot) {
	made := x.ledger.item(s.path).Made || !s.have.Exists()
	x.note(s.path, item{Name: rawText(s.Name), Folder: true, Made: made})
	switch {
	case !s.have.Exists():
		x.ops = append(x.ops, host.Mkdir{Path: s.path, Meta: x.metaOf(s)})
	case made && !x.ledger.shared(s.path):
		x.alignMeta(s.path, s.have, x.meta)
	}
}

// alignFile sees to the owner and mode of a file or link that has the right content.
func (x *extraction) alignFile(s *spot, old item) {
	switch {
	case s.Hard, x.isOverlaid(s.path, s.sum):
	case x.overwrite:
		x.alignMeta(s.path, s.have, x.metaOf(s))
	case old.Made:
		x.alignMeta(s.path, s.have, x.meta)
	}
}

func (x *extraction) metaOf(s *spot) host.Meta {
	meta := x.meta
	if s.Kind != host.Symlink {
		meta.Mode = &s.Mode
	}
	return meta
}

func (x *extraction) write(s *spot) {
	backups := int(x.Props.Get("backup").Int())
	switch {
	case s.Kind == host.Symlink:
		x.ops = append(x.ops, host.Link{Path: s.path, Target: s.Target, Meta: x.metaOf(s), Backups: backups})
	case s.Hard:
		x.ops = append(x.ops, host.Link{Path: s.path, Target: x.files[s.Target].path, Hard: true, Backups: backups})
	default:
		x.written = append(x.written, s.entry)
		x.ops = append(x.ops, host.Write{
			Path: s.path, Content: providers.Section(x, s.Offset, s.Size, s.Hash),
			Meta: x.metaOf(s), Backups: backups, ModTime: time.Unix(s.ModTime, 0),
		})
	}
	if s.have.Exists() {
		x.replaced = append(x.replaced, s.path)
	}
	s.have = host.Info{}
}
