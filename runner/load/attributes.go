package load

import (
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
	"simmer/runner/cookbook"
	"simmer/runner/interp"
	"simmer/runner/node"
)

// attributes holds the node's attributes while attribute files build them up.
type attributes struct {
	star    *interp.Interpreter
	errs    *interp.Reporter
	modules *modules
	names   func() (name, environment string)

	merged *node.Attributes
	open   bool // attribute files have begun
	frozen bool // they have all ended

	derivations pathIndex[*derivation] // those to be computed
	derivedAt   []diag.Pos
	computing   []*derivation
	early       earlyReads

	contributions Contributions
	fields        starlark.StringDict // of node
}

func (a *attributes) builtins() []interp.Builtin {
	writer := func(level node.Level, doc string) interp.Builtin {
		name := level.String()
		return interp.Builtin{
			Usage: name + `["a"]["b"] = value`, Doc: doc, Example: name + `["web"]["port"] = 8080`, In: "attributes/default.star",
			Where: interp.InAttributes, Value: func() starlark.Value { return &attributeWriter{attributes: a, level: level} },
		}
	}
	return []interp.Builtin{
		{
			Usage: `node["a"]["b"]`,
			Doc: "The node's merged attributes, as a read-only dict. A missing key is an error, unless read with `in`, `.get(key, default)` or " +
				"`.dig(key, ..., default = x)`.\n\n`node.name` and `node.environment` can be read everywhere; attributes, from attribute files on. " +
				"`node.roles` and `node.recipes` are the expanded run list, with each recipe as `cookbook::recipe`. `site.star` cannot read those.",
			Example: `log(node.name + " listens on " + str(node.dig("web", "port", default = 80)))`,
			Where:   interp.Anywhere, Value: func() starlark.Value {
				name, environment := a.names()
				a.fields["name"], a.fields["environment"] = starlark.String(name), starlark.String(environment)
				return eval.NewView("node", attributeTree{a}, a.fields)
			},
		},
		writer(node.Default, "Sets an attribute at the lowest level, which environments, roles and node files override. The dicts along the path are made as needed."),
		writer(node.ForceDefault, "Sets an attribute above the defaults of environments and roles, and below the node file."),
		writer(node.Override, "Sets an attribute above the node file, and below the overrides of roles and environments."),
		writer(node.ForceOverride, "Sets an attribute above all others."),
		{
			Usage: "derived(function)",
			Doc: "An attribute that is computed after all attribute files, so that it follows what a wrapper cookbook overrides, and again when a recipe contributes to what it reads. The function takes no arguments, and may read other derived attributes.\n\n" +
				"As a resource's property or guard it is computed after the last recipe, like Chef's `lazy`, and sees all that is contributed.",
			Example: "default[\"app\"][\"version\"] = \"1.4\"\ndefault[\"app\"][\"home\"] = derived(lambda: \"/opt/app-\" + node[\"app\"][\"version\"])", In: "attributes/default.star",
			Where: interp.InAttributes | interp.InRecipe | interp.InExpansion, Call: a.derived,
		}, {
			Usage:   `include_attribute("cookbook::file")`,
			Doc:     "Loads an attribute file now, unless it has begun already. Without `::file` it is the cookbook's `default.star`.",
			Example: `include_attribute("base")`, In: "attributes/default.star",
			Where: interp.InAttributes, Call: a.includeAttribute,
		},
	}
}

// A derivation is a derived attribute, which holds null until it is computed.
type derivation struct {
	level node.Level
	path  []value.Entry
	keys  []string
	fn    eval.Closure
	pos   diag.Pos
	done  bool
	round int // how often it has been outdated

	overwritten   bool // a later write has taken its place
	contributedTo bool // a recipe has added to its value
}

// attributeTree is what "node" reads.
type attributeTree struct{ attributes *attributes }

// Get implements eval.Tree.
func (t attributeTree) Get(path []string, whole bool) (value.Value, bool, error) {
	return t.read(path, whole, readValue)
}

// Has implements eval.Outline.
func (t attributeTree) Has(path []string) (bool, error) {
	_, found, err := t.read(path, false, readPresence)
	return found, err
}

// Entries implements eval.Outline.
func (t attributeTree) Entries(path []string) []value.Entry {
	v, _, _ := t.read(path, true, readKeys) // it has reported its error
	return v.Map().Entries()
}

// Hint implements eval.Outline.
func (t attributeTree) Hint(path []string) string { return ohaiHint(path) }

func (t attributeTree) read(path []string, whole bool, kind readKind) (value.Value, bool, error) {
	a := t.attributes
	a.star.NoteDataRead("node")
	var err error
	if !a.open && a.star.Place != interp.InAttributes {
		err = diag.New(diag.Pos{}, "attributes are not loaded yet", "%s cannot be read before the attribute files.", eval.Spell("node", path)).
			WithHint("Read it inside a function that a recipe calls.")
	} else if kind == readValue || a.frozen {
		err = a.computeDerived(path, whole)
	}
	if err != nil {
		a.errs.Report(err)
		return value.Value{}, false, eval.ErrReported
	}
	v, found := a.merged.Get(path, whole)
	if a.frozen && a.star.Place != interp.InTemplate && (whole || v.Kind() != value.MapKind) {
		a.contributions.noteRead(path)
	}
	if a.star.Place == interp.InAttributes && (whole || v.Kind() != value.MapKind) {
		a.early.noteRead(path, kind, v, found)
	}
	if !found && a.errs.LoadingCutShort && diag.Nearest(path[len(path)-1], t.Keys(path[:len(path)-1])) == "" {
		return v, false, eval.ErrReported
	}
	return v, found, nil
}

// Keys implements eval.Tree.
func (t attributeTree) Keys(path []string) []string {
	v, _ := t.attributes.merged.Get(path, true)
	return v.Map().Keys()
}

func hasPrefix(path, prefix []string) bool {
	return len(path) >= len(prefix) && slices.Equal(path[:len(prefix)], prefix)
}

// computeDerived computes the derived attributes that have a part in the value at path.
func (a *attributes) computeDerived(path []string, whole bool) error {
	found := a.derivations.above(path)
	if whole {
		found = a.derivations.overlapping(path)
	}
	for _, d := range found {
		if !d.done && !d.overwritten && a.merged.Shows(d.level, d.keys) {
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
	defer a.star.Enter(interp.InDerived)()
	result, err := a.star.CallLater(d.fn)
	a.computing, d.done = a.computing[:len(a.computing)-1], true
	var v value.Value
	if err == nil {
		v, err = eval.ToValue(result, d.pos)
	}
	if err == nil {
		err = a.merged.Set(d.level, d.path, v)
	}
	if err != nil {
		a.errs.ReportAt(d.pos, "", err)
		a.errs.LoadingCutShort = true
		return eval.ErrReported
	}
	return nil
}

// set writes one attribute for the code at pos.
func (a *attributes) set(level node.Level, path []value.Entry, v value.Value) error {
	keys := entryKeys(path)
	for _, d := range a.derivations.overlapping(keys) {
		switch {
		case d.level != level || d.overwritten:
		case hasPrefix(d.keys, keys):
			d.overwritten = true
		default:
			return diag.New(v.Origin, "derived attribute is not known yet",
				"%s is derived, so it has no keys to set.", eval.Spell(level.String(), d.keys)).
				WithHint("Set the key at a higher level, such as force_default.").WithNote(d.pos, "it is derived here")
		}
	}
	old, _ := a.merged.At(level, keys)
	a.early.noteWrite(node.Write{Level: level, Path: keys, Value: v}, old)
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
	if d, ok := v.Opaque().(*Derived); ok {
		keys := entryKeys(path)
		a.derivations.add(keys, &derivation{level: level, path: path, keys: keys, fn: d.Closure, pos: v.Origin})
		a.derivedAt = append(a.derivedAt, v.Origin)
		return value.Value{}.At(v.Origin), nil
	}
	if v.Kind() != value.MapKind {
		return v, interp.Misplaced(v)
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

// freeze computes what is derived, and reports each read that turned out stale.
func (a *attributes) freeze() {
	a.frozen = true
	a.computeAllDerived()
	if !a.errs.LoadingCutShort {
		a.errs.Report(a.early.stale(a.merged).Err())
	}
}

func (a *attributes) computeAllDerived() {
	for _, d := range a.derivations.all {
		if !d.overwritten {
			_ = a.computeDerived(d.keys, false) // compute has reported it
			d.done = true
		}
	}
	a.derivations = pathIndex[*derivation]{}
}

// A Derived is what derived(...) returns.
type Derived struct {
	interp.StandIn
	Closure eval.Closure
}

func (a *attributes) derived(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var fn starlark.Callable
	err := eval.Unpack("derived", args, kwargs, "function", &fn)
	return &Derived{interp.NewStandIn("derived(...)",
		"Give it to a property, or assign it to an attribute or a key of one. For a list, derive the whole list."), eval.NewClosure(fn)}, err
}

func (a *attributes) includeAttribute(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var name string
	if err := eval.Unpack("include_attribute", args, kwargs, "name", &name); err != nil {
		return nil, err
	}
	pos := a.star.Caller()
	bookName, stem, qualified := strings.Cut(name, "::")
	if !qualified {
		stem = "default"
	}
	if bookName == "" {
		bookName, _ = cookbook.Split(pos.File)
	}
	book, err := a.star.Use(bookName, pos)
	if err != nil {
		return nil, err
	}
	dir := book.Dir + "/" + string(cookbook.Attributes)
	if stems := a.star.Files.Repo.Stems(dir, ".star"); !slices.Contains(stems, stem) {
		return nil, diag.New(pos, "missing attribute file", "There is no %s/%s.star.", dir, stem).
			WithHint(diag.Choices(stem, stems)).WithHint("Remove this line.")
	}
	a.modules.run(dir+"/"+stem+".star", pos)
	return starlark.None, nil
}
