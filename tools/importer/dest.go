package importer

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"simmer/internal/diag"
)

// RecordName is the file in which an import notes what it wrote.
const RecordName = ".simmer-import.json"

// A record tells a later import which files nobody has edited.
type record struct {
	Format int              `json:"format"`
	Files  map[string]entry `json:"files"`
}

type entry struct {
	Written string `json:"written"`          // the hash of what was written
	Source  string `json:"source,omitempty"` // the hash of what that was made of
}

// A Kept file has been edited or deleted since it was imported, and is left as it is.
type Kept struct {
	File string `json:"file"`
	// Changed names its source, if that has changed or gone since.
	Changed string `json:"changed_source,omitempty"`
}

// A Dest is a folder that an import may write to.
type Dest struct {
	dir    string
	record record
}

// OpenDest checks that dir is absent, empty or an earlier import's, and apart from source.
func OpenDest(dir, source string) (*Dest, error) {
	d := &Dest{dir: dir, record: record{Format: 1, Files: map[string]entry{}}}
	if overlap(dir, source) {
		return nil, diag.New(diag.Pos{}, "invalid destination", "One of %s and %s is inside the other, and the source is only read.", dir, source).
			WithHint("Import into a folder beside the source.")
	}
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return d, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot import into %s: %s", dir, cause(err))
	}
	name := filepath.Join(dir, RecordName)
	data, err := os.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return e.Name() != ".git" })
		if i < 0 {
			return d, nil
		}
		return nil, diag.New(diag.Pos{}, "invalid destination", "%s holds %s, which no import has written.", dir, entries[i].Name()).
			WithHint("Import into a new or empty folder.")
	}
	if err != nil || json.Unmarshal(data, &d.record) != nil || d.record.Format != 1 || d.record.Files == nil {
		return nil, diag.New(diag.Pos{File: name}, "invalid destination", "This record cannot be read, so edited files cannot be told from the others.").
			WithHint("Restore it from version control, or import into a new folder.")
	}
	return d, nil
}

func overlap(dir, source string) bool {
	top, _ := realPath(source) // reading it reports what is wrong
	absolute, _ := filepath.Abs(dir)
	for existing := absolute; top != ""; existing = filepath.Dir(existing) {
		if found, err := realPath(existing); err == nil {
			return within(found, top) || existing == absolute && within(top, found)
		}
	}
	return false
}

// Write stores files, which were made of sources, but for those that have been edited since the last
// import. It removes the unedited files whose source is gone, unless some could not be read.
func (d *Dest) Write(files, sources []File, prune bool) (kept []Kept, err error) {
	if err := os.MkdirAll(d.dir, 0o755); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(d.dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }() // it is only a handle on the folder
	if len(d.record.Files) == 0 {       // so that an import which is cut short can be repeated
		if err := d.save(root); err != nil {
			return nil, err
		}
	}
	hashes := map[string]string{}
	for _, f := range sources {
		hashes[f.Name] = f.hash()
	}
	stale := maps.Clone(d.record.Files)
	for _, f := range files {
		delete(stale, f.Name)
		stored, err := d.store(root, f, hashes[f.From])
		if err != nil {
			return nil, errors.Join(fmt.Errorf("cannot write %s: %s", filepath.Join(d.dir, f.Name), cause(err)), d.save(root))
		}
		if !stored && d.record.Files[f.Name].Source != hashes[f.From] {
			kept = append(kept, Kept{f.Name, f.From})
		} else if !stored {
			kept = append(kept, Kept{File: f.Name})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(stale)) {
		switch found, err := hashOf(root.Open(name)); {
		case !prune:
		case err != nil || found == stale[name].Written && root.Remove(name) == nil:
			delete(d.record.Files, name)
		default:
			kept = append(kept, Kept{name, "one that is gone"})
		}
	}
	return kept, d.save(root)
}

// store writes f, unless what is there is someone's work. It reports whether f is in place.
func (d *Dest) store(root *os.Root, f File, source string) (bool, error) {
	last, imported := d.record.Files[f.Name]
	now := entry{f.hash(), source}
	found, err := hashOf(root.Open(f.Name))
	switch {
	case err == nil && found == now.Written:
	case err == nil && found == last.Written, errors.Is(err, fs.ErrNotExist) && !imported:
		if err := replace(root, f); err != nil {
			return false, err
		}
	default:
		return false, nil
	}
	d.record.Files[f.Name] = now
	return true, nil
}

func (d *Dest) save(root *os.Root) error {
	data, _ := json.MarshalIndent(d.record, "", "  ") // it holds only text
	return replace(root, File{Name: RecordName, Data: append(data, '\n'), Mode: 0o644})
}

// replace writes f whole, or not at all.
func replace(root *os.Root, f File) error {
	temporary := path.Join(path.Dir(f.Name), ".simmer-import.tmp")
	if err := root.MkdirAll(path.Dir(f.Name), 0o755); err != nil {
		return err
	}
	_ = root.Remove(temporary) // one that was left would keep its mode
	if err := create(root, temporary, f); err != nil {
		return err
	}
	return root.Rename(temporary, f.Name)
}

func create(root *os.Root, name string, f File) error {
	from, err := f.open()
	if err != nil {
		return err
	}
	defer func() { _ = from.Close() }() // it is only read
	to, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, f.Mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}
