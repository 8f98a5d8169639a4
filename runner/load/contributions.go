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

	attributes *attributes
	reads      []laterRead
	writes     []laterWrite
}

// A laterRead is a read after the attribute files.
type laterRead struct {
	path   []string
	pos    diag.Pos
	reader any
	by     *derivation // the derived attribute that was being computed, or nil
}

type laterWrite struct {
	path   []string
	value  value.Value
	writer any
}

func (c *Contributions) noteRead(path []string) {
	if c.Reader == nil {
		return
	}
	r := laterRead{path: path, pos: c.attributes.star.Caller(), reader: c.Reader()}
	if computing := c.attributes.computing; len(computing) > 0 {
		r.reader, r.by = nil, computing[len(computing)-1]
	}
	c.reads = append(c.reads, r)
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
	given := v
	if !replace {
		if err := c.checkAgrees(keys, v, writer); err != nil {
			return err
		}
		merged.Get(keys, true) // so that what At returns is no longer on loan
		if old, found := merged.At(level, keys); found {
			v = value.Merge(old, v, joined)
		}
	}
	changing := c.outdate(keys, given, replace)
	// A recipe that reads an attribute in order to extend it has not been misled.
	watched := slices.DeleteFunc(slices.Clone(c.reads), func(r laterRead) bool {
		return r.by == nil && r.reader == writer || !overlapsAny(changing, r.path)
	})
	before := make([]value.Value, len(watched))
	for i, r := range watched {
		before[i], _ = merged.Get(r.path, true)
	}
	err := merged.Set(level, path, v)
	stale := c.attributes.rederive(changing)
	if err != nil {
		return err
	}
	c.writes = append(c.writes, laterWrite{keys, v, writer})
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
	for _, w := range slices.Backward(c.writes) {
		if !hasPrefix(keys, w.path) {
			continue
		}
		old, found := w.value.Dig(keys[len(w.path):]...)
		if !found || old.Origin != w.value.Origin && len(keys) > len(w.path) { // it was there before that contribution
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
