package load

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/providers"
	"simmer/resources"
	"simmer/runner/cookbook"
	"simmer/runner/interp"
	"simmer/runner/nodedata"
)

// Providers holds the providers that a node knows, and chooses among them.
type Providers struct {
	// Registry holds the built-in ones, and the declared ones that have been linked.
	Registry *providers.Registry

	star    *interp.Interpreter
	errs    *interp.Reporter
	modules *modules
	props   *Props
	types   *Types
	facts   *nodedata.Facts

	builtIn  []*providers.Provider
	declared map[string]*DeclaredProvider
	unlinked []*DeclaredProvider
	chosen   map[*resources.Type]*providers.Provider
	usesOf   map[starlark.Value][]eval.Use
}

func (ps *Providers) builtins() []interp.Builtin {
	return []interp.Builtin{{
		Usage: `provider(name, provides = None, extends = None, when = None, extra = {}, expand = {}, actions = {}, always = [], doc = "")`,
		Doc: "Declares how one or more types are carried out. `expand` and `actions` map action names to functions of `ctx` and the resource `r`, " +
			"which has the type's properties and `name`, `id`, `type`, `action` and `extra`. " +
			"`dict(r)` has the properties that have a value, and `r.is_set(name)` tells one that was given from a default.\n\n" +
			"An `expand` function runs while compiling, and declares the resources that do the work. " +
			"An `actions` function runs at the resource's turn, inspects the machine and proposes changes. " +
			"Its file is carried in the plan and run again, so neither may use attributes, `lookup` or data bags. " +
			"After its changes it is called again, and the resource fails if it proposes more. " +
			"`always` names the actions that read the machine and still act in every run.\n\n" +
			"`extends` names a provider, built-in or not, whose types, actions and `extra` parameters it inherits. " +
			"`when` is a bool or a function of the facts. Unless a resource names its provider, it gets the last whose `when` holds. " +
			"With no `when`, a base provider always holds and a subclass is chosen only by name.",
		Example: "resource_type(\"web_root\")\n\ndef create(ctx, r):\n    directory(\"/srv/\" + r.name)\n\nprovider(\"plain_root\", provides = \"web_root\", expand = {\"create\": create})",
		In:      "providers/root.star",
		Where:   interp.InLibrary | interp.InDeclarations, Call: ps.provider,
	}}
}

// A DeclaredProvider is a provider as a cookbook declared it, and what the
// declaration returns.
type DeclaredProvider struct {
	interp.Handle
	Provider *providers.Provider
	extends  string
	Expand   map[string]starlark.Value
	actions  map[string]starlark.Value
	order    []string // the keys of both, as written
	module   *module
	place    diag.Pos // the line of the module's file that led to the declaration
	linked   bool
}

// ProviderName lets the declaration stand as the provider of a resource.
func (p *DeclaredProvider) ProviderName() string { return p.Name() }

func (ps *Providers) provider(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	p := &providers.Provider{Pos: ps.star.Caller(), Actions: map[string]providers.Action{}}
	var provides, when, always starlark.Value
	var extra, expand, actions *starlark.Dict
	var extends NameArgument
	err := eval.Unpack("provider", args, kwargs, "name", &p.Name, "provides??", &provides, "extends??", &extends, "when??", &when,
		"extra??", &extra, "expand??", &expand, "actions??", &actions, "doc?", &p.Doc, "always??", &always)
	if err == nil {
		p.Provides, err = typeNamesIn(provides)
	}
	if err == nil && len(p.Provides) == 0 && extends == "" {
		err = interp.InvalidCall(`Add provides = "TYPE" or extends = "PROVIDER".`, "Provider %s provides nothing.", p.Name)
	}
	if err == nil {
		err = ps.setWhen(p, when)
	}
	if err == nil {
		err = ps.claim(p)
	}
	if err != nil {
		return ps.errs.Abandon(p.Pos, err)
	}
	p.Extra = ps.props.Schema(p.Pos, "extra", extra)
	declared := &DeclaredProvider{
		Handle:   interp.NewHandle("provider", p.Name, "Pass it as extends, or its .name as provider."),
		Provider: p, extends: string(extends), module: ps.modules.loading[len(ps.modules.loading)-1], place: ps.star.Machine.TopLevel(),
	}
	declared.Expand = ps.functions(declared, "expand", expand)
	declared.actions = ps.functions(declared, "actions", actions)
	p.Always = ps.star.Words(p.Pos, "always", always)
	for _, action := range p.Always {
		if actions == nil || !slices.Contains(declared.order, action) || declared.Expand[action] != nil {
			ps.errs.ReportAt(p.Pos, "always", interp.InvalidCall("Name only those under actions.",
				"Provider %s has no function for %q that inspects the machine.", p.Name, action))
		}
	}
	ps.declared[p.Name] = declared
	ps.unlinked = append(ps.unlinked, declared)
	return declared, nil
}

func typeNamesIn(given starlark.Value) (names []string, err error) {
	items := []starlark.Value{given}
	if list, ok := given.(starlark.Iterable); ok {
		items = slices.Collect(starlark.Elements(list))
	}
	for i := 0; given != nil && i < len(items) && err == nil; i++ {
		var name NameArgument
		err = name.Unpack(items[i])
		names = append(names, string(name))
	}
	return names, err
}

func (ps *Providers) setWhen(p *providers.Provider, when starlark.Value) error {
	switch when := when.(type) {
	case nil:
	case starlark.Bool:
		p.WhenDoc = "its when is True"
		p.When = func(providers.Facts) (bool, error) { return bool(when), nil }
		if !when {
			p.WhenDoc += ", and it is False"
		}
	case starlark.Callable:
		p.WhenDoc = "its when function returns True"
		p.When = func(providers.Facts) (bool, error) {
			fits, err := ps.star.Callback(when, ps.star.Globals.Lookup("facts"))
			return err == nil && bool(fits.Truth()), err
		}
	default:
		return interp.InvalidCall(`Write when = lambda facts: facts["os"]["family"] == "Debian".`, "when must be a bool or a function, not a %s.", when.Type())
	}
	return nil
}

// claim takes a name for a provider, by the rule that Types.claim gives.
func (ps *Providers) claim(p *providers.Provider) error {
	earlier := ps.declared[p.Name]
	switch {
	case !cookbook.ValidName(p.Name):
		return interp.InvalidName("provider", fmt.Sprintf("%q", p.Name))
	case earlier != nil:
		return interp.Duplicate("provider", p.Name, p.Pos, earlier.Provider.Pos)
	case ps.Registry.Find(p.Name) != nil && ps.types.declared[ps.types.byName[p.Name]] == nil:
		ps.errs.ReportAt(p.Pos, "", shadows("provider", p.Name, p.Pos))
	}
	return nil
}

// functions reads expand or actions.
func (ps *Providers) functions(p *DeclaredProvider, argument string, given *starlark.Dict) map[string]starlark.Value {
	functions := map[string]starlark.Value{}
	if given == nil {
		return functions
	}
	for key, fn := range given.Entries() {
		action, _ := starlark.AsString(key)
		written, isFunction := fn.(*starlark.Function)
		var err error
		switch {
		case fn == eval.Broken:
			ps.errs.LoadingCutShort = true
			continue
		case !isFunction:
			err = interp.InvalidCall("Pass the function itself, without calling it.",
				"Action %s of provider %s must be a function, not a %s.", key, p.Name(), fn.Type())
		case written.NumParams() < 2 && !written.HasVarargs():
			err = interp.InvalidCall("Write def "+written.Name()+"(ctx, r).",
				"Action %s of provider %s must take ctx and the resource.", key, p.Name()).
				WithNote(eval.Position(fn), "it is defined here")
		case p.Expand[action] != nil:
			err = interp.InvalidCall("Keep one.", "Provider %s has action %s in both expand and actions.", p.Name(), key)
		}
		ps.errs.ReportAt(p.Provider.Pos, argument, err)
		if err != nil {
			ps.errs.LoadingCutShort = true
			continue
		}
		fn.Freeze()
		// Only that the provider has the action matters here. The plan's copy is what runs.
		functions[action], p.Provider.Actions[action], p.order = fn, providers.Expand, append(p.order, action)
	}
	return functions
}

// Find returns the named provider or nil, even before it is registered.
func (ps *Providers) Find(name string) *providers.Provider {
	if ps.declared[name] == nil && ps.Registry.Find(name) == nil {
		ps.types.Find(name) // a type that is built in as Starlark brings its provider
	}
	if declared := ps.declared[name]; declared != nil {
		return declared.Provider
	}
	return ps.Registry.Find(name)
}

// Declaration returns how a cookbook declared p, or nil if it is written in Go.
func (ps *Providers) Declaration(p *providers.Provider) *DeclaredProvider {
	if p == nil || p.Pos.File == "" {
		return nil
	}
	return ps.declared[p.Name]
}

func (ps *Providers) link(declared *DeclaredProvider, heirs []*DeclaredProvider) {
	if declared.linked {
		return
	}
	declared.linked = true
	p := declared.Provider
	if declared.extends != "" {
		ps.linkParent(declared, append(heirs, declared))
	}
	for _, name := range p.Provides {
		if t := ps.types.Find(name); t == nil {
			ps.errs.ReportAt(p.Pos, "provides", ps.types.Unknown(name, "resource type", ps.types.Names()))
			ps.errs.LoadingCutShort = true
		} else {
			ps.errs.ReportAt(p.Pos, "provides", ps.star.MayUse(t.Pos, p.Pos))
		}
	}
	ps.checkCarried(declared)
}

func (ps *Providers) linkParent(declared *DeclaredProvider, heirs []*DeclaredProvider) {
	p := declared.Provider
	parent := ps.Find(declared.extends)
	above := ps.Declaration(parent)
	var err error
	if i := slices.Index(heirs, above); i >= 0 {
		var circle []diag.Note
		for _, heir := range heirs[i:] {
			circle = append(circle, diag.Note{Pos: heir.Provider.Pos, Text: heir.Name()})
		}
		err = interp.InheritanceCycle(circle)
	} else if parent == nil {
		names := slices.AppendSeq(ps.Registry.Names(), maps.Keys(ps.declared))
		err = interp.UnlessEcho(ps.errs.LoadingCutShort, diag.New(p.Pos, "unknown provider",
			"%s extends %q, and there is no such provider.", p.Name, declared.extends).
			WithHint(diag.Suggest(declared.extends, names)).WithHint("If another cookbook declares it, add that cookbook to depends."))
	}
	ps.errs.ReportAt(p.Pos, "extends", err)
	if err != nil {
		ps.errs.LoadingCutShort = true
		return
	}
	if above != nil {
		ps.link(above, heirs)
	}
	ps.errs.ReportAt(p.Pos, "extends", ps.star.MayUse(parent.Pos, p.Pos))
	p.Parent = parent
}

// register adds providers in the order that decides between them: by cookbook
// order, then path, then line, however early a load pulled one forward.
func (ps *Providers) register(ready []*DeclaredProvider) {
	rank := func(p *DeclaredProvider) int {
		return slices.Index(ps.star.Cookbooks.Ordered, ps.star.Cookbooks.Of(p.place.File))
	}
	slices.SortStableFunc(ready, func(a, b *DeclaredProvider) int {
		return cmp.Or(rank(a)-rank(b), cmp.Compare(a.place.File, b.place.File), cmp.Compare(a.place.Line, b.place.Line))
	})
	for _, declared := range ready {
		ps.Registry.Add(declared.Provider)
		clear(ps.chosen)
		var known []string
		for _, name := range ps.types.Names() {
			if t := ps.types.byName[name]; t != nil && declared.Provider.Serves(t) {
				known = append(known, t.ActionNames()...)
			}
		}
		slices.Sort(known)
		for _, action := range declared.order {
			if len(known) > 0 && !slices.Contains(known, action) {
				pos := declared.Provider.Pos
				ps.errs.ReportAt(pos, "", diag.New(pos, "unknown action",
					"Provider %s has action %q, which its type lacks.", declared.Name(), action).
					WithHint(diag.Choices(action, slices.Compact(known))+" A resource_type that extends the type can add an action."))
			}
		}
	}
}
