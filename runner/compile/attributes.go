package compile

import (
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
	"simmer/runner/cookbook"
	"simmer/runner/node"
)

// attributes holds the node's attributes while attribute files build them up.
type attributes struct {
	c      *compiler
	merged *node.Attributes
	open   bool // attribute files have begun
	frozen bool // they have all ended

	derivations []*derivation
	derivedAt   []diag.Pos
	computing   []*derivation
	reads       []earlyRead
}

// A derivation is a derived attribute, which holds null until it is computed.
type derivation struct {
	level node.Level
	path  []value.Entry
	keys  []string
	fn    starlark.Value
	pos   diag.Pos
	done  bool
}

// An earlyRead is a read by an attribute file, which a later one may outdate.
type earlyRead struct {
	path  []string
	value value.Value
	found bool
	pos   diag.Pos
}

// attributeTree is what "node" reads.
type attributeTree struct{ c *compiler }

// Get implements eval.Tree.
func (t attributeTree) Get(path []string, whole bool) (value.Value, bool, error) {
	a := t.c.attributes
	t.c.noteDataRead("node")
	var err error
	if a == nil || !a.open && t.c.place != inAttributes {
		err = diag.New(diag.Pos{}, "attributes are not loaded yet", "%s cannot be read before the attribute files.", eval.Spell("node", path)).
			WithHint("Read it inside a function that a recipe calls.")
	} else {
		err = a.settle(path, whole)
	}
	if err != nil {
		t.c.report(err)
		return value.Value{}, false, eval.ErrReported
	}
	v, found := a.merged.Get(path, whole)
	if t.c.place == inAttributes && (whole || v.Kind() != value.MapKind) {
		a.reads = append(a.reads, earlyRead{path: path, value: v, found: found, pos: t.c.machine.Caller()})
	}
	if !found && t.c.loadingCutShort && diag.Nearest(path[len(path)-1], t.Keys(path[:len(path)-1])) == "" {
		return v, false, eval.ErrReported
	}
	return v, found, nil
}

// Keys implements eval.Tree.
func (t attributeTree) Keys(path []string) []string {
	v, _ := t.c.attributes.merged.Get(path, true)
	return v.Map().Keys()
}

func hasPrefix(path, prefix []string) bool {
	return len(path) >= len(prefix) && slices.Equal(path[:len(prefix)], prefix)
}

// settle computes the derived attributes that have a part in the value at path.
func (a *attributes) settle(path []string, whole bool) error {
	for _, d := range a.derivations {
		if !d.done && (hasPrefix(path, d.keys) || whole && hasPrefix(d.keys, path)) && a.merged.Shows(d.level, d.keys) {
			if err := a.compute(d); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a *attributes) compute(d *derivation) error {
	name := eval.Spell("node", d.keys)
	if !a.frozen {
		return diag.New(diag.Pos{}, "derived attribute is not known yet", "%s is computed after all attribute files.", name).
			WithHint("Make the attribute that reads it derived too.").WithNote(d.pos, "it is derived here")
	}
	if i := slices.Index(a.computing, d); i >= 0 {
		fault := diag.New(diag.Pos{}, "circular derived attributes", "").WithHint("Have one of them read a plain attribute.")
		for _, member := range a.computing[i:] {
			fault.Detail += eval.Spell("node", member.keys) + " -> "
			fault.WithNote(member.pos, "derives %s", eval.Spell("node", member.keys))
		}
		fault.Detail += name + "."
		return fault
	}
	a.computing = append(a.computing, d)
	defer a.c.enter(inDerived)()
	result, err := a.c.machine.Call(d.fn)
	a.computing, d.done = a.computing[:len(a.computing)-1], true
	var v value.Value
	if err == nil {
		v, err = eval.ToValue(result, d.pos)
	}
	if err == nil {
		err = a.merged.Set(d.level, d.path, v)
	}
	if err != nil {
		a.c.reportAt(d.pos, "", err)
		a.c.loadingCutShort = true
		return eval.ErrReported
	}
	return nil
}

// set writes one attribute for the code at pos.
func (a *attributes) set(level node.Level, path []value.Entry, v value.Value) error {
	keys := entryKeys(path)
	a.derivations = slices.DeleteFunc(a.derivations, func(d *derivation) bool { return d.level == level && hasPrefix(d.keys, keys) })
	for _, d := range a.derivations {
		if d.level == level && hasPrefix(keys, d.keys) {
			return diag.New(v.Origin, "derived attribute is not known yet", "%s is derived, so it has no keys to set.", eval.Spell(level.String(), d.keys)).
				WithHint("Set the key at a higher level, such as force_default.").WithNote(d.pos, "it is derived here")
		}
	}
	// A line that reads an attribute in order to extend it has not been misled.
	for i := len(a.reads) - 1; i >= 0 && a.reads[i].pos.File == v.Origin.File && a.reads[i].pos.Line >= v.Origin.Line; i-- {
		if slices.Equal(a.reads[i].path, keys) {
			a.reads = slices.Delete(a.reads, i, i+1)
		}
	}
	v, err := a.takeDerivations(level, path, v)
	if err != nil {
		return err
	}
	return a.merged.Set(level, path, v)
}

// takeDerivations returns v with each derived value in its maps set aside.
func (a *attributes) takeDerivations(level node.Level, path []value.Entry, v value.Value) (value.Value, error) {
	if !v.Holds(value.OpaqueKind) {
		return v, nil
	}
	if d, ok := v.Opaque().(*derivedValue); ok {
		a.derivations = append(a.derivations, &derivation{level: level, path: path, keys: entryKeys(path), fn: d.fn, pos: v.Origin})
		a.derivedAt = append(a.derivedAt, v.Origin)
		return value.Value{}.At(v.Origin), nil
	}
	if v.Kind() != value.MapKind {
		return v, misplaced(v)
	}
	m := value.NewMap(v.Map().Len())
	for _, e := range v.Map().Entries() {
		var err error
		if e.Value, err = a.takeDerivations(level, append(slices.Clip(path), e), e.Value); err != nil {
			return v, err
		}
		m.Put(e)
	}
	return m.Value().At(v.Origin), nil
}

func entryKeys(path []value.Entry) []string {
	keys := make([]string, len(path))
	for i, e := range path {
		keys[i] = e.Key
	}
	return keys
}

// fileEnded accepts a file's own additions to what it looked through or found
// absent, as in: if "port" not in node["web"]: default["web"]["port"] = 80.
func (a *attributes) fileEnded(file string) {
	for i := range a.reads {
		if r := &a.reads[i]; r.pos.File == file && (!r.found || r.value.Kind() == value.MapKind) {
			r.value, r.found = a.merged.Get(r.path, true)
		}
	}
}

// freeze computes what is derived, and warns of each read that turned out stale.
func (a *attributes) freeze() {
	a.frozen = true
	for _, d := range a.derivations {
		_ = a.settle(d.keys, false) // compute has reported it
	}
	a.derivations = nil
	for _, r := range a.reads {
		final, found := a.merged.Get(r.path, true)
		if found == r.found && final.Equal(r.value) || a.c.loadingCutShort {
			continue
		}
		show := func(v value.Value, found bool) string {
			if !found {
				return "absent"
			}
			return v.Brief()
		}
		d := diag.New(r.pos, "stale attribute read", "%s was %s when this line read it, but ends up %s.",
			eval.Spell("node", r.path), show(r.value, r.found), show(final, found)).
			WithHint("Use derived(lambda: ...), which is computed after all attribute files.").AsWarning()
		if found {
			d.WithNote(final.Origin, "it gets its final value here")
		}
		a.c.faults.Add(d)
	}
	a.reads = nil
}

// A derivedValue is what derived(...) returns.
type derivedValue struct {
	standIn
	fn starlark.Value
}

func (c *compiler) derived(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var fn starlark.Callable
	err := eval.Unpack("derived", args, kwargs, "function", &fn)
	return &derivedValue{standIn{"derived(...)", "Assign it to an attribute, or to a key of a dict that is assigned. For a list, derive the whole list."}, fn}, err
}

func (c *compiler) includeAttribute(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var name string
	if err := eval.Unpack("include_attribute", args, kwargs, "name", &name); err != nil {
		return nil, err
	}
	pos := c.machine.Caller()
	bookName, stem, qualified := strings.Cut(name, "::")
	if !qualified {
		stem = "default"
	}
	if bookName == "" {
		bookName, _ = cookbook.Split(pos.File)
	}
	book, err := c.use(bookName, pos)
	if err != nil {
		return nil, err
	}
	dir := book.Dir + "/" + string(cookbook.Attributes)
	if stems := c.repo.Stems(dir, ".star"); !slices.Contains(stems, stem) {
		return nil, diag.New(pos, "missing attribute file", "There is no %s/%s.star.", dir, stem).
			WithHint(diag.Choices(stem, stems)).WithHint("Remove this line.")
	}
	c.module(dir+"/"+stem+".star", pos)
	return starlark.None, nil
}
