// Package hiera looks keys up in Hiera 5 data as Puppet does, and keeps account
// of where it looked. The repo's hiera.yaml is the upper layer, and a cookbook's
// answers below it for the keys that start with its name.
//
// Errors are diagnostics, and never hold a value, which may be sensitive.
package hiera

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/runner/cookbook"
	"simmer/runner/plan"
	"simmer/runner/repo"
)

// A Hiera answers lookups for one node. It reads nothing before the first, and
// each file once. It is for one goroutine at a time.
type Hiera struct {
	repo  *repo.Repo
	scope Scope

	layers  map[string]*layer       // by folder; nil where there is no hiera.yaml
	data    map[dataFile]*value.Map // the keys of each file
	options map[optionsKey]*options
	merged  map[mergedKey]*merged
	secrets map[string]plan.Secret // those that answers have named
}

// New returns a Hiera that reads r. If what scope shows changes after the
// first lookup, call Relocate.
func New(r *repo.Repo, scope Scope) *Hiera {
	return &Hiera{
		repo: r, scope: scope, layers: map[string]*layer{}, data: map[dataFile]*value.Map{},
		options: map[optionsKey]*options{}, merged: map[mergedKey]*merged{}, secrets: map[string]plan.Secret{},
	}
}

// Relocate has the next lookup work out anew which files the levels name.
func (h *Hiera) Relocate() {
	clear(h.layers)
	clear(h.options)
	clear(h.merged)
}

// SetScope is Relocate for another scope. The data files are not parsed again.
func (h *Hiera) SetScope(scope Scope) {
	h.scope = scope
	h.Relocate()
}

// An Answer is the outcome of a lookup.
type Answer struct {
	Key   string
	Value value.Value // each leaf has its origin; null is a value like any other
	Found bool
	Merge Merge // the one that was used

	// Sensitive is set if lookup_options convert the key, or one that its value
	// interpolates, to Sensitive, or if a file that has it is private. It holds for the values in Searched too.
	Sensitive bool

	// Searched lists every file of every level, the highest first.
	Searched []Candidate
}

// A Candidate is one file in which a key might be.
type Candidate struct {
	Level   string   // the level's name
	Pattern string   // the path or glob, as written
	Pos     diag.Pos // where that is written

	// File is relative to the repo, or absolute. For a glob that matches nothing it is the
	// glob, and for mapped_paths over nothing it is empty.
	File   string
	Exists bool
	astray bool // a variable has led it out of its folder

	Found bool        // whether the file has the key, up to its first dot
	Value value.Value // as written there, before interpolation
	Used  bool        // whether that went into the answer
}

// Lookup finds key, which may go on into the value with dots, as in "db.hosts.0".
// A nil merge leaves the choice to lookup_options. An absent key is no error.
func (h *Hiera) Lookup(key string, merge *Merge) (*Answer, error) {
	s := search{hiera: h, known: map[string]*Answer{}}
	a, err := s.lookup(key, merge, diag.Pos{})
	if err != nil {
		return nil, err
	}
	return a, nil
}

// Missing returns the error for an answer that was not found, without a
// position. It lists the files that were searched.
func (h *Hiera) Missing(a *Answer) *diag.Diagnostic {
	d := diag.New(diag.Pos{}, "unknown key", "Hiera has no value for %q.", a.Key)
	var keys []string
	for _, c := range a.Searched {
		keys = slices.Concat(keys, h.data[dataFile{c.File, false}].Keys(), h.data[dataFile{c.File, true}].Keys())
		switch {
		case c.Used:
			d = d.WithNote(c.Value.Origin, "this value has no such part")
		case c.Found:
			d = d.WithNote(c.Value.Origin, "this value is hidden by a higher one")
		case c.Exists:
			d = d.WithNote(c.Pos, "searched %s", c.File)
		case c.File != "":
			d = d.WithNote(c.Pos, "there is no %s", c.File)
		}
	}
	if a.Searched == nil {
		d.Hint = "Add a hiera.yaml that says where the data is."
	}
	return d.WithHint(diag.Suggest(a.Key, keys)).WithHint("Add it to one of these files.")
}

// A search is one call of Lookup, with all that its interpolations look up.
type search struct {
	hiera        *Hiera
	known        map[string]*Answer // what interpolations have looked up
	trail        []step             // the keys and variables being worked out
	items, bytes int                // what interpolations have put in
	variables    value.Map          // those that interpolations have read
	deepest      int                // the greatest length of trail
}

// A step is one link in a chain of interpolations.
type step struct {
	name string
	from diag.Pos
}

// longestTrail is listed in docs/reference/limits.md.
const longestTrail = 100

// enter notes that name is being worked out, until leave is called.
func (s *search) enter(name string, from diag.Pos) error {
	if len(s.trail) >= longestTrail {
		return diag.New(from, "limit exceeded", "Interpolations lead through more than %d keys, starting at %s.", longestTrail, s.trail[0].name).
			WithHint("Refer to the value more directly.")
	}
	first := slices.IndexFunc(s.trail, func(st step) bool { return st.name == name })
	if first < 0 {
		s.trail = append(s.trail, step{name, from})
		s.deepest = max(s.deepest, len(s.trail))
		return nil
	}
	d := diag.New(from, "interpolation loop", "").WithHint("Write one of them out. A key cannot use a part of itself, either.")
	for i, st := range s.trail[first:] {
		d.Detail += st.name + " -> "
		if i > 0 {
			d = d.WithNote(st.from, "%s is used here", st.name)
		}
	}
	d.Detail = fmt.Sprintf("A value needs itself: %s%s.", d.Detail, name)
	return d
}

func (s *search) leave() { s.trail = s.trail[:len(s.trail)-1] }

func (s *search) lookup(key string, merge *Merge, from diag.Pos) (*Answer, error) {
	parts, err := splitKey(key, from)
	if err != nil {
		return nil, err
	}
	root := parts[0].name
	a := &Answer{Key: key}
	if root == optionsName {
		return a, nil
	}
	if err := s.enter(root, from); err != nil {
		return nil, err
	}
	defer s.leave()

	owner, _, qualified := strings.Cut(root, "::")
	if !qualified || !cookbook.ValidName(owner) {
		owner = ""
	}
	own, err := s.optionsFor(root, optionsKey{owner, false})
	if err != nil {
		return nil, err
	}
	a.Merge, a.Sensitive = own.merge, own.sensitive
	if merge != nil {
		a.Merge = *merge
	}
	if err := s.find(a, parts, owner, false); err != nil || a.Found {
		return a, err
	}

	if levels, err := s.hierarchies(owner, true); err != nil || levels == nil {
		return a, err
	}
	if own, err = s.optionsFor(root, optionsKey{owner, true}); err != nil {
		return nil, err
	}
	a.Merge, a.Sensitive = own.merge, a.Sensitive || own.sensitive
	return a, s.find(a, parts, owner, true)
}

// hierarchies returns the levels of each layer that answers for owner's keys, or
// those of owner's default_hierarchy.
func (s *search) hierarchies(owner string, fallback bool) (all [][]level, err error) {
	dirs := []string{"."}
	if owner != "" {
		dirs = append(dirs, path.Join(cookbook.Root, owner))
	}
	for _, dir := range dirs {
		l, err := s.layer(dir)
		switch {
		case err != nil:
			return nil, err
		case l == nil:
		case !fallback:
			all = append(all, l.hierarchy)
		case l.fallback != nil:
			all = append(all, l.fallback)
		}
	}
	return all, nil
}

// find fills in a from the layers.
func (s *search) find(a *Answer, key []keyPart, owner string, fallback bool) error {
	whole, err := s.wholeValue(a.Key, mergedKey{key[0].name, a.Merge, optionsKey{owner, fallback}})
	if err != nil {
		return err
	}
	a.Sensitive, a.Searched = a.Sensitive || whole.Sensitive, append(a.Searched, whole.Searched...)
	if whole.Found {
		a.Value, a.Found, err = dig(whole.Value, key[1:], a.Key)
	}
	return err
}

// merge fills in a with the value of root. Like Puppet it merges the files of a level,
// then the levels of a layer, then the layers; knock-outs show the difference.
func (s *search) merge(a *Answer, root string, which optionsKey) error {
	layers, err := s.hierarchies(which.owner, which.fallback)
	if err != nil {
		return err
	}
	taken := false
	inFile := func(l level, c Candidate) (v value.Value, used bool, err error) {
		if c.Exists {
			var keys *value.Map
			keys, err = s.hiera.read(dataFile{c.File, l.json})
			c.Value, c.Found = keys.Lookup(root)
		}
		if c.Found && root != optionsName && s.hiera.repo.Private(c.File) {
			a.Sensitive = true
		}
		if c.Used = c.Found && (!taken || a.Merge.Strategy != First); c.Used {
			taken = true
			in := interpolator{search: s, answer: a, source: &eyamlSource{level: l, file: c.File}}
			v, err = in.within(root, c.Value, 0)
		}
		a.Searched = append(a.Searched, c)
		return v, c.Used, err
	}
	whole, found, err := fold(a.Merge, root, layers, func(levels []level) (value.Value, bool, error) {
		return fold(a.Merge, root, levels, func(l level) (value.Value, bool, error) {
			return fold(a.Merge, root, l.files, func(c Candidate) (value.Value, bool, error) { return inFile(l, c) })
		})
	})
	if err != nil || !found {
		return err
	}
	a.Value, a.Found = a.Merge.prepare(whole), true
	return nil
}
