package state

import (
	"errors"
	"maps"
	"slices"

	"simmer/providers/host"
)

// stagingLog names the temporary files that a run may have left.
type stagingLog struct {
	log
	paths []Name
}

func (s *stagingLog) recover() (err error) {
	// A lost name costs only a stray file, which the next write of its target removes.
	quiet := *s.store
	quiet.damaged = func(string) {}
	s.paths, _, err = readLog[Name](&log{store: &quiet, name: s.name})
	if err != nil {
		return err
	}
	return s.sweep()
}

// sweep removes the files, and keeps the names of any that it cannot.
func (s *stagingLog) sweep() error {
	named := len(s.paths)
	s.paths = slices.DeleteFunc(s.paths, func(path Name) bool { return s.store.machine.Sweep(string(path)) == nil })
	if len(s.paths) == named {
		return nil
	}
	return rewriteLog(&s.log, s.paths)
}

// Staging implements host.Journal.
func (d *Dir) Staging(path string) error {
	d.staging.paths = append(d.staging.paths, Name(path))
	return appendLog(&d.staging.log, Name(path))
}

// A Creation is something that simmer put where nothing was, as it last left it.
type Creation struct {
	Path Name      `json:"path"`
	Kind host.Kind `json:"kind,omitempty"` // absent in the record of a removal
	Hash string    `json:"hash,omitempty"` // of a file's content or a link's target
	// Replaced marks a record that counts only if the path is already known.
	Replaced bool `json:"replaced,omitempty"`
}

// createdLog is not synced record by record. One that a power cut loses makes
// simmer take its own file for someone else's, which it then never prunes.
type createdLog struct {
	log
	outdated  bool                 // this run has outdated some record
	returning map[string]*Creation // see Returning
}

// compactFrom is the size below which outdated records cost less than a rewrite.
const compactFrom = 256 << 10

func (c *createdLog) compact() error {
	if !c.outdated || c.size < compactFrom {
		return c.sync()
	}
	made, err := c.read()
	if err != nil {
		return errors.Join(err, c.sync())
	}
	var records []Creation
	for _, path := range slices.Sorted(maps.Keys(made)) {
		records = append(records, made[path])
	}
	return rewriteLog(&c.log, records)
}

// Created returns what simmer has created and not removed, by path.
func (d *Dir) Created() (map[string]Creation, error) { return d.created.read() }

func (c *createdLog) read() (map[string]Creation, error) {
	records, _, err := readLog[Creation](&c.log)
	made := make(map[string]Creation, len(records))
	for _, r := range records {
		_, known := made[string(r.Path)]
		if r.Kind == host.Absent {
			delete(made, string(r.Path))
		} else if known || !r.Replaced {
			r.Replaced = false
			made[string(r.Path)] = r
		}
	}
	return made, err
}

// Returning says that an undo or a restore is about to put b back at path. What comes
// back is simmer's own work, which may be pruned, only if it was so when it was backed up.
func (d *Dir) Returning(path string, b Backup) {
	if d.created.returning == nil {
		d.created.returning = map[string]*Creation{}
	}
	d.created.returning[path] = b.Created
}

func (d *Dir) returned(path string) error {
	made := d.created.returning[path]
	if made == nil {
		return d.Gone(path)
	}
	d.created.outdated = true
	return appendLog(&d.created.log, *made)
}

// Creating implements host.Journal.
func (d *Dir) Creating(path string, kind host.Kind, hash string) error {
	if _, ok := d.created.returning[path]; ok {
		return d.returned(path)
	}
	return appendLog(&d.created.log, Creation{Path: Name(path), Kind: kind, Hash: hash})
}

// Replaced implements host.Journal.
func (d *Dir) Replaced(path string, kind host.Kind, hash string) error {
	if _, ok := d.created.returning[path]; ok {
		return d.returned(path)
	}
	d.created.outdated = true
	return appendLog(&d.created.log, Creation{Path: Name(path), Kind: kind, Hash: hash, Replaced: true})
}

// Gone implements host.Journal.
func (d *Dir) Gone(path string) error {
	d.created.outdated = true
	return appendLog(&d.created.log, Creation{Path: Name(path)})
}
