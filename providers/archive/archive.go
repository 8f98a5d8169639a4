// Package archive provides archive_file. It reads and checks all of an archive
// before it proposes anything, so that a bad one changes nothing.
package archive

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"unicode/utf8"

	"simmer/internal/archives"
	"simmer/providers"
	"simmer/providers/files"
	"simmer/providers/host"
)

// Providers returns fresh values of this package's providers.
func Providers() []*providers.Provider {
	return []*providers.Provider{{
		Name: "archive_file", Provides: []string{"archive_file"},
		Doc:     "Unpacks by itself, with no `tar` or `unzip`, and writes each file atomically.",
		Actions: map[string]providers.Action{"extract": extract, "delete": remove},
	}}
}

// An archive is one turn of an archive_file.
type archive struct {
	*providers.Turn
	path    string
	content host.Content
	root    string // the destination, without links
	rootIs  host.Info
	bodies  providers.ScratchFile // nil until the archive has been unpacked
	plain   archives.Member       // what the archive stands for if it is only a compressed file

	ledger ledger
	stale  []host.Op       // the removals of what an older version left
	gone   map[string]bool // their paths
}

// A listing saves a run that changes nothing from decompressing the archive.
type listing struct {
	Hash    string
	Entries []entry
}

func open(t *providers.Turn) (*archive, error) {
	a := &archive{Turn: t, gone: map[string]bool{}}
	var err error
	if a.path, err = files.PathProp(t, "path"); err != nil {
		return nil, err
	}
	destination, err := files.PathProp(t, "destination")
	if err != nil {
		return nil, err
	}
	if a.root, a.rootIs, err = t.Host.FollowSafely(destination); err != nil {
		return nil, err
	}
	if a.rootIs.Exists() && a.rootIs.Kind != host.Folder {
		return nil, fmt.Errorf("cannot use the destination %s: it is a %s, not a folder", destination, a.rootIs.Kind)
	}
	return a, nil
}

// list returns the archive's entries, under the names that they get in the destination.
func (a *archive) list(ctx context.Context) ([]entry, error) {
	found, info, err := a.Host.Follow(a.path)
	if err != nil {
		return nil, err
	}
	if info.Kind != host.Regular {
		return nil, &host.MissingError{Need: host.NeedFile, Name: a.path, Hint: "fetch it earlier with remote_file(...) or cookbook_file(...)"}
	}
	a.content = a.Host.Content(found, info.Size)
	a.plain = archives.Member{Name: archives.PlainName(a.path), Mode: 0o644, Modified: info.ModTime}
	hash, err := a.Host.Digest(a.content)
	if err != nil {
		return nil, err
	}
	key := "archive_file " + a.path
	var known listing
	if json.Unmarshal(a.Scratch.Recall(key), &known) != nil || known.Hash != hash || len(known.Entries) == 0 {
		if known.Entries, err = a.unpack(ctx); err != nil {
			return nil, err
		}
		// JSON cannot keep names that are not UTF-8.
		known.Hash = hash
		if !slices.ContainsFunc(known.Entries, func(e entry) bool { return !utf8.ValidString(e.Name + " " + e.Target) }) {
			note, _ := json.Marshal(known)
			a.Scratch.Remember(key, note)
		}
	}
	entries, err := layOut(known.Entries, int(a.Props.Get("strip_components").Int()), a.Props.Get("exclude"))
	return entries, a.fail(err)
}

func (a *archive) unpack(ctx context.Context) ([]entry, error) {
	file, err := a.content.Open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	r := &reader{ctx: ctx, scratch: a.Scratch, plain: a.plain}
	if err = r.read(file); errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("it is cut off; fetch it again")
	}
	a.bodies = r.bodies
	return r.entries, a.fail(err)
}

func (a *archive) fail(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot unpack %s: %w", a.path, err)
}

// A spot is an entry's place on the machine.
type spot struct {
	entry
	path   string // has no links in it
	have   host.Info
	linked bool   // a link on the machine led here
	sum    string // of the entry, as sumAt would give it
}

// locate finds each entry's spot. A link that is already in the destination may
// stand for a folder, as /usr/local/man does, so long as it leads to one inside.
func (a *archive) locate(entries []entry) ([]spot, error) {
	folders := map[string]spot{".": {path: a.root, have: a.rootIs}}
	taken := map[string]entry{}
	sums := map[string]string{}
	var spots []spot
	for _, e := range entries {
		parent := folders[path.Dir(e.Name)]
		s := spot{entry: e, path: host.Join(parent.path, path.Base(e.Name))}
		var err error
		s.sum = e.Hash
		switch {
		case e.Hard:
			s.sum = sums[e.Target]
		case e.Kind == host.Symlink:
			s.sum = fmt.Sprintf("%ssha256:%x", linkMark, sha256.Sum256([]byte(e.Target)))
		}
		sums[e.Name] = s.sum
		if parent.have.Kind == host.Folder && !a.gone[s.path] {
			if s.have, err = a.Host.Stat(s.path); err != nil {
				return nil, err
			}
		}
		link := s.path
		if e.Kind == host.Folder && s.have.Kind == host.Symlink {
			if s.path, s.have, err = a.Host.FollowSafely(link); err != nil {
				return nil, err
			}
			s.linked = true
			if s.have.Kind != host.Folder || !host.Within(s.path, a.root) {
				return nil, a.fail(fmt.Errorf("its entry %q would land outside the destination's folders, through the link %s", e.Name, link))
			}
		}
		if e.Kind == host.Folder {
			folders[e.Name] = s
		}
		other, twice := taken[s.path]
		switch {
		case twice && (e.Kind != host.Folder || other.Kind != host.Folder):
			return nil, a.fail(fmt.Errorf("its entries %q and %q both lead to %s", other.Name, e.Name, s.path))
		case !twice:
			taken[s.path], spots = e, append(spots, s)
		}
	}
	return spots, nil
}

func remove(ctx context.Context, t *providers.Turn) error {
	a, err := open(t)
	if err != nil || !a.rootIs.Exists() {
		return err
	}
	entries, err := a.list(ctx)
	if err != nil {
		return err
	}
	a.readLedger(ctx, entries)
	left, err := a.findStale(entries)
	if err != nil {
		return err
	}
	spots, err := a.locate(entries)
	if err != nil {
		return err
	}
	batch := host.Batch{Root: a.root, Ops: a.stale}
	for _, s := range slices.Backward(spots) {
		if s.have.Kind != s.Kind || s.linked {
			continue
		}
		left[s.path] = a.ledger.item(s.path)
		if s.Kind == host.Folder {
			emptied, err := a.isEmptied(s.path)
			if err != nil {
				return err
			}
			if !emptied || t.Manages(ctx, s.path) {
				continue
			}
		}
		a.gone[s.path] = true
		batch.Ops = append(batch.Ops, host.Remove{Path: s.path, Backups: int(t.Props.Get("backup").Int())})
	}
	if own := a.ledger.own; own != nil {
		maps.DeleteFunc(own.Items, func(path string, _ item) bool { return left[path].Name == "" })
		a.saveLedger(own)
	}
	if len(batch.Ops) > 0 {
		t.Propose(providers.Change{Summary: fmt.Sprintf("delete %s from %s", count(len(batch.Ops)), a.root), Op: batch})
	}
	return nil
}

func count(entries int) string {
	if entries == 1 {
		return "1 entry"
	}
	return fmt.Sprintf("%d entries", entries)
}
