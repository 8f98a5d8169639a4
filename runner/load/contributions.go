package load

import (
	"maps"
	"slices"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
	"simmer/runner/node"
)

// Contributions are what recipes add to the node's attributes. Code that has read an
// attribute must not have been misled by then, so every read is kept.
type Contributions struct {
	// Reader returns the recipe that is running, or nil.
	Reader func() any

	attributes   *attributes
	reads        pathIndex[*laterRead]
	derivedReads pathIndex[*laterRead] // those of derived attributes again, by the path of that
	writes       pathIndex[laterWrite]
}

// A laterRead is a read after the attribute files.
type laterRead struct {
	path   []string
	pos    diag.Pos
	reader any
	by     *derivation // the derived attribute that was being computed, or nil
	round  int         // of that
}

// forgotten reports whether the read was for a value that has been outdated since.
func (r *laterRead) forgotten() bool { return r.by != nil && r.round != r.by.round }

type laterWrite struct {
	path   []string
	value  value.Value
	writer any
}

func (c *Contributions) noteRead(path []string) {
	if c.Reader == nil {
		return
	}
	r := &laterRead{path: path, pos: c.attributes.star.Caller(), reader: c.Reader()}
	if computing := c.attributes.computing; len(computing) > 0 {
		r.reader, r.by = nil, computing[len(computing)-1]
		r.round = r.by.round
		c.derivedReads.add(r.by.keys, r)
	}
	c.reads.add(path, r)
}

// Add merges v into the named level at path: dicts key by key, and lists joined. With replace, it takes
// the place of what is there.
func (c *Contributions) Add(levelName string, path []value.Entry, v value.Value, replace bool) error {
	levels := map[string]node.Level{
		"default": node.Default, "force_default": node.ForceDefault, "normal": node.Normal,
		"override": node.Override, "force_override": node.ForceOverride,
	}
	level, known := levels[levelName]
	if !known {
		return diag.New(diag.Pos{}, "invalid call", "There is no level %q.", levelName).WithHint(diag.Choices(levelName, slices.Sorted(maps.Keys(levels))))
	}
	keys, writer, merged := entryKeys(path), c.Reader(), c.attributes.merged
	if !replace {
		if err := c.checkAgrees(keys, v, writer); err != nil {
			return err
		}
	}
	changing := c.outdate(keys, v, replace)
	// A recipe that reads an attribute in order to extend it has not been misled.
	watched := slices.DeleteFunc(c.reads.overlapping(changing...), func(r *laterRead) bool {
		return r.by == nil && r.reader == writer || r.forgotten()
	})
	before := make([]value.Value, len(watched))
	for i, r := range watched {
		before[i], _ = merged.Get(r.path, true)
	}
	err := c.write(level, path, laterWrite{keys, v, writer}, replace)
	stale := c.attributes.rederive(changing)
	if err != nil {
		return err
	}
	for i, r := range watched {
		if now, _ := merged.Get(r.path, true); !now.Equal(before[i]) {
			hint := "Read it in derived(lambda: ...) or in a template, or run that recipe first."
			if r.by != nil {
				hint = eval.Spell("node", r.by.keys) + " has a contribution of its own, so it cannot be derived again. Contribute to only one of the two."
			}
			return diag.New(r.pos, "stale attribute read", "This line has read %s, which a later recipe changes.", eval.Spell("node", r.path)).
				WithHint(hint).WithNote(v.Origin, "it is changed here")
		}
	}
	return stale.Err()
}

// write sets or merges the value of w.
func (c *Contributions) write(level node.Level, path []value.Entry, w laterWrite, replace bool) error {
	merged := c.attributes.merged
	set := func(path []value.Entry, v value.Value) error {
		keys := entryKeys(path)
		if _, found := merged.At(level, keys); found && !replace {
			merged.Get(keys, true) // so that what At returns is no longer on loan
			old, _ := merged.At(level, keys)
			v = value.Merge(old, v, joined)
		}
		err := merged.Set(level, path, v)
		if err == nil {
			c.writes.add(keys, w)
		}
		return err
	}
	if old, _ := merged.At(level, w.path); replace || old.Kind() != value.MapKind || w.value.Map().Len() == 0 {
		return set(path, w.value)
	}
	// Key by key, since a copy of the whole dict for each contribution would be quadratic.
	for _, e := range w.value.Map().Entries() {
		if err := set(append(slices.Clip(path), e), e.Value); err != nil {
			return err
		}
	}
	return nil
}

func joined(low, high value.Value) value.Value {
	if low.Kind() == value.ListKind && high.Kind() == value.ListKind {
		return value.List(slices.Concat(low.List(), high.List())...).At(high.Origin)
	}
	return high
}

// checkAgrees refuses a value that another recipe has contributed differently.
func (c *Contributions) checkAgrees(keys []string, v value.Value, writer any) error {
	for key, inner := range v.Map().All() {
		if err := c.checkAgrees(append(slices.Clip(keys), key), inner, writer); err != nil {
			return err
		}
	}
	if v.Kind() == value.MapKind || v.Kind() == value.ListKind {
		return nil
	}
	for _, w := range slices.Backward(c.writes.above(keys)) {
		old, found := w.value.Dig(keys[len(w.path):]...)
		if !found || old.Origin != w.value.Origin && len(keys) > len(w.path) { // another line wrote it
			continue
		}
		if w.writer == writer || old.Equal(v) {
			return nil
		}
		return diag.New(v.Origin, "contributions conflict", "%s is %s here, and was %s.", eval.Spell("node", keys), v.Brief(), old.Brief()).
			WithHint("Make them agree, or contribute replace(...).").WithNote(old.Origin, "it was first contributed here")
	}
	return nil
}
