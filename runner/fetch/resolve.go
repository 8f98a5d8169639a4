package fetch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"simmer/internal/diag"
	"simmer/runner/cookbook"
	"simmer/runner/repo"
)

// maxTries bounds the search, which some sets of constraints make endless in practice.
const maxTries = 10_000

// A resolver chooses one version of each cookbook. It tries the newest first, and goes
// back on a choice that leaves another cookbook with none.
type resolver struct {
	source *Source
	old    *Lock
	wanted map[string]wanted
	local  map[string]*cookbook.Cookbook

	tags     map[string][]Locked // by source
	fetched  map[Locked]*pick
	chosen   map[string]*pick
	tries    int
	conflict error // the first, which is about the newest versions
}

// A pick is one version of a cookbook, fetched.
type pick struct {
	Locked
	book    *cookbook.Cookbook
	sources []wanted // those that its own simmer.yaml names
}

// Resolve returns the lock for the repo in dir. It keeps what old pins wherever that still fits.
func (s *Source) Resolve(ctx context.Context, dir string, old *Lock) (*Lock, error) {
	n, err := readNeeds(dir)
	if err != nil {
		return nil, err
	}
	r := &resolver{
		source: s, old: old, wanted: map[string]wanted{}, local: map[string]*cookbook.Cookbook{},
		tags: map[string][]Locked{}, fetched: map[Locked]*pick{}, chosen: map[string]*pick{},
	}
	files := repo.New(os.DirFS(dir))
	for _, name := range cookbook.Names(files) {
		if r.local[name], err = cookbook.Read(files, name); err != nil {
			return nil, err
		}
	}
	var pending []cookbook.Dependency
	for _, w := range n.cookbooks {
		if r.local[w.name] != nil {
			return nil, twice(w.name, w.pos)
		}
		r.wanted[w.name], pending = w, append(pending, cookbook.Dependency{Name: w.name, Pos: w.pos})
	}
	switch solved, err := r.solve(ctx, pending); {
	case err != nil:
		return nil, err
	case !solved:
		return nil, r.conflict
	}
	lock := &Lock{Format: format, Cookbooks: []Locked{}}
	for _, name := range slices.Sorted(maps.Keys(r.chosen)) {
		lock.Cookbooks = append(lock.Cookbooks, r.chosen[name].Locked)
	}
	return lock, nil
}

// solve extends the choices made so far to the pending dependencies, or leaves them as they are.
func (r *resolver) solve(ctx context.Context, pending []cookbook.Dependency) (bool, error) {
	if len(pending) == 0 {
		return true, nil
	}
	need, rest := pending[0], pending[1:]
	book := r.local[need.Name]
	if p := r.chosen[need.Name]; p != nil {
		book = p.book
	}
	if book != nil {
		if !allows(need.Constraints, book.Version) {
			return r.fail(need, r.constraints(wanted{name: need.Name}), []string{book.Version.String()}), nil
		}
		return r.solve(ctx, rest)
	}
	w, err := r.sourceOf(need)
	if err != nil {
		return false, err
	}
	constraints := r.constraints(w)
	var seen []string
	for candidate, err := range r.candidates(ctx, w) {
		if err != nil {
			return false, err
		}
		if v, known := cookbook.ParseVersion(candidate.Version); known && !allows(constraints, v) {
			seen = append(seen, candidate.Version)
			continue
		}
		p, err := r.fetch(ctx, w, candidate)
		if err != nil {
			return false, err
		}
		seen = append(seen, p.Version)
		if !allows(constraints, p.book.Version) {
			continue
		}
		r.chosen[need.Name] = p
		if solved, err := r.solve(ctx, slices.Concat(rest, p.book.Depends)); solved || err != nil {
			return solved, err
		}
		delete(r.chosen, need.Name)
	}
	return r.fail(need, constraints, seen), nil
}

// constraints returns all that the repo and the chosen cookbooks ask of one.
func (r *resolver) constraints(w wanted) []cookbook.Constraint {
	all := slices.Clone(w.constraints)
	books := maps.Clone(r.local)
	for name, p := range r.chosen {
		books[name] = p.book
	}
	for _, name := range slices.Sorted(maps.Keys(books)) {
		for _, d := range books[name].Depends {
			if d.Name == w.name {
				all = append(all, d.Constraints...)
			}
		}
	}
	return all
}

func (r *resolver) fail(need cookbook.Dependency, constraints []cookbook.Constraint, seen []string) bool {
	if r.conflict == nil {
		d := diag.New(need.Pos, "no version fits", "Cookbook %s is to be had as %s.", need.Name, strings.Join(slices.Compact(seen), ", ")).
			WithHint("Loosen one of the constraints.")
		for _, c := range constraints {
			d.WithNote(c.Pos, "this asks for %s", c.Text)
		}
		r.conflict = d
	}
	return false
}

// sourceOf prefers the repo's own word on where a cookbook is to that of a fetched cookbook.
func (r *resolver) sourceOf(need cookbook.Dependency) (wanted, error) {
	if w, ok := r.wanted[need.Name]; ok {
		return w, nil
	}
	const hint = "Name it under cookbooks in the repo's simmer.yaml."
	for _, name := range slices.Sorted(maps.Keys(r.chosen)) {
		p := r.chosen[name]
		i := slices.IndexFunc(p.sources, func(w wanted) bool { return w.name == need.Name })
		if i < 0 {
			continue
		}
		w := p.sources[i]
		if a := w.address; a.user != nil || a.query != "" || a.local() != "" && (address{place: p.Source}).local() == "" {
			return w, diag.New(need.Pos, "invalid source", "%s names a source for %s that has credentials, or is a file of this machine.", name, need.Name).WithHint(hint)
		}
		return w, nil
	}
	return wanted{}, diag.New(need.Pos, "missing cookbook", "Nothing says where %s comes from.", need.Name).WithHint(hint)
}

// candidates yields what the old lock has, and only then asks the source what else there is.
func (r *resolver) candidates(ctx context.Context, w wanted) func(yield func(Locked, error) bool) {
	return func(yield func(Locked, error) bool) {
		if old := r.old.find(w.name); w.metBy(old) && !yield(*old, nil) {
			return
		}
		key := w.name + " " + w.address.String()
		if r.tags[key] == nil {
			var err error
			if r.tags[key], err = r.source.at(w.address).versions(ctx, w.name); err != nil {
				yield(Locked{}, fmt.Errorf("cannot fetch cookbook %s from %s: %w", w.name, w.address, err))
				return
			}
		}
		for _, c := range r.tags[key] {
			if !yield(c, nil) {
				return
			}
		}
	}
}

// versions lists a git repository's version tags, newest first. Any other source, and one
// without such tags, has a single version.
func (s *Source) versions(ctx context.Context, name string) ([]Locked, error) {
	only := Locked{Name: name, Source: s.String()}
	var out string
	if s.address.kind == gitKind && s.address.ref == "" {
		err := s.with(ctx, func(ctx context.Context, _ *memory) (err error) {
			if err = s.initGit(ctx); err == nil {
				out, err = s.git(ctx, "ls-remote", "--tags", "--refs", "--", s.address.place)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	var own, general []Locked
	for line := range strings.Lines(out) {
		c := only
		_, c.Tag, _ = strings.Cut(strings.TrimSpace(line), "refs/tags/")
		text, list := c.Tag, &general
		if rest, ok := strings.CutPrefix(text, name); ok && rest != "" && (rest[0] == '-' || rest[0] == '/') {
			text, list = rest[1:], &own
		}
		if v, ok := cookbook.ParseVersion(strings.TrimPrefix(text, "v")); ok {
			c.Version = v.String()
			*list = append(*list, c)
		}
	}
	if own == nil {
		own = general
	}
	if own == nil {
		return []Locked{only}, nil
	}
	slices.SortStableFunc(own, func(a, b Locked) int {
		x, _ := cookbook.ParseVersion(a.Version)
		y, _ := cookbook.ParseVersion(b.Version)
		return slices.Compare(y[:], x[:])
	})
	return own, nil
}

func (r *resolver) fetch(ctx context.Context, w wanted, c Locked) (*pick, error) {
	r.tries++
	if r.tries > maxTries {
		return nil, errors.Join(fmt.Errorf("cannot meet the version constraints in %d tries; narrow some", maxTries), r.conflict)
	}
	if p := r.fetched[c]; p != nil {
		return p, nil
	}
	p := &pick{Locked: c}
	if c.Hash == "" || !touch(r.source.cookbookFolder(c.Hash)) {
		if err := r.source.at(w.address).fetchCookbook(ctx, &p.Locked); err != nil {
			return nil, err
		}
	}
	dir := r.source.cookbookFolder(p.Hash)
	n, err := readNeeds(dir)
	if err == nil {
		p.book, err = cookbook.Read(repo.New(repo.Overlay(os.DirFS(dir), cookbook.Root, map[string]string{c.Name: dir})), c.Name)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use cookbook %s from %s:\n%s", c.Name, strings.TrimSpace(c.Source+" "+c.Tag), err.Error())
	}
	p.Version, p.sources, r.fetched[c] = p.book.Version.String(), n.cookbooks, p
	return p, nil
}

// Without returns the lock less the named cookbooks, so that Resolve chooses those afresh.
func (l *Lock) Without(names ...string) (*Lock, error) {
	var have []string
	rest := &Lock{Format: format}
	for _, c := range l.Cookbooks {
		have = append(have, c.Name)
		if !slices.Contains(names, c.Name) {
			rest.Cookbooks = append(rest.Cookbooks, c)
		}
	}
	for _, name := range names {
		if !slices.Contains(have, name) {
			return nil, diag.New(diag.Pos{File: LockFile}, "missing cookbook", "It pins no cookbook %q.", name).WithHint(diag.Choices(name, have))
		}
	}
	return rest, nil
}

// Changes describes how l differs from old, a line for each cookbook.
func (l *Lock) Changes(old *Lock) (lines []string) {
	for _, c := range l.Cookbooks {
		switch was := old.find(c.Name); {
		case was == nil:
			lines = append(lines, fmt.Sprintf("+ %s %s from %s", c.Name, c.Version, c.Source))
		case *was != c:
			lines = append(lines, fmt.Sprintf("~ %s %s -> %s from %s", c.Name, was.Version, c.Version, c.Source))
		}
	}
	for _, c := range old.Cookbooks {
		if l.find(c.Name) == nil {
			lines = append(lines, fmt.Sprintf("- %s %s", c.Name, c.Version))
		}
	}
	return lines
}
