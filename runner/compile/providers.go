package compile

import (
	"cmp"
	"fmt"
	"slices"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/manual"
	"simmer/providers"
	"simmer/resources"
	"simmer/runner/cookbook"
)

func providerBuiltins() []builtin {
	return []builtin{{
		Entry: manual.Entry{
			Name: "provider", Usage: `provider(name, provides = None, extends = None, when = None, extra = {}, expand = {}, actions = {}, doc = "")`,
			Doc: "Declares how one or more types are carried out. `expand` and `actions` map action names to functions of `ctx` and the resource `r`, " +
				"which has the type's properties and `name`, `id`, `type`, `action` and `extra`.\n\n" +
				"An `expand` function runs while compiling, and declares the resources that do the work. " +
				"An `actions` function runs at the resource's turn, inspects the machine and proposes changes. " +
				"Its file is carried in the plan and run again, so neither may use attributes, `lookup` or data bags.\n\n" +
				"`extends` names a provider, built-in or not, whose types, actions and `extra` parameters it inherits. " +
				"`when` is a bool or a function of the facts. Unless a resource names its provider, it gets the last whose `when` holds. " +
				"With no `when`, a base provider always holds and a subclass is chosen only by name.",
			Example: "resource_type(\"web_root\")\n\ndef create(ctx, r):\n    directory(\"/srv/\" + r.name)\n\nprovider(\"plain_root\", provides = \"web_root\", expand = {\"create\": create})",
			In:      "providers/root.star",
		},
		where: inLibrary | inDeclarations, call: (*compiler).provider,
	}}
}

// A declaredProvider is a provider as a cookbook declared it, and what the
// declaration returns.
type declaredProvider struct {
	handle
	provider *providers.Provider
	extends  string
	expand   map[string]starlark.Value
	actions  map[string]starlark.Value
	order    []string // the keys of both, as written
	module   *module
	place    diag.Pos // the line of the module's file that led to the declaration
	linked   bool
}

func (c *compiler) provider(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	p := &providers.Provider{Pos: c.machine.Caller(), Actions: map[string]providers.Action{}}
	var provides, when starlark.Value
	var extra, expand, actions *starlark.Dict
	var extends nameArgument
	err := eval.Unpack("provider", args, kwargs, "name", &p.Name, "provides??", &provides, "extends??", &extends, "when??", &when,
		"extra??", &extra, "expand??", &expand, "actions??", &actions, "doc?", &p.Doc)
	if err == nil {
		p.Provides, err = typeNamesIn(provides)
	}
	if err == nil && len(p.Provides) == 0 && extends == "" {
		err = invalidCall(`Add provides = "TYPE" or extends = "PROVIDER".`, "Provider %s provides nothing.", p.Name)
	}
	if err == nil {
		err = c.setWhen(p, when)
	}
	if err == nil {
		err = c.claimProvider(p)
	}
	if err != nil {
		return c.abandon(p.Pos, err)
	}
	p.Extra = c.schema(p.Pos, "extra", extra)
	declared := &declaredProvider{
		handle:   handle{standIn{"provider " + p.Name, "Pass it as extends, or its .name as provider."}, p.Name},
		provider: p, extends: string(extends), module: c.loading[len(c.loading)-1], place: c.machine.TopLevel(),
	}
	declared.expand = c.functions(declared, "expand", expand)
	declared.actions = c.functions(declared, "actions", actions)
	c.declaredProviders[p.Name] = declared
	c.unlinkedProviders = append(c.unlinkedProviders, declared)
	return declared, nil
}

func typeNamesIn(given starlark.Value) (names []string, err error) {
	items := []starlark.Value{given}
	if list, ok := given.(starlark.Iterable); ok {
		items = slices.Collect(starlark.Elements(list))
	}
	for i := 0; given != nil && i < len(items) && err == nil; i++ {
		var name nameArgument
		err = name.Unpack(items[i])
		names = append(names, string(name))
	}
	return names, err
}

func (c *compiler) setWhen(p *providers.Provider, when starlark.Value) error {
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
			fits, err := c.callback(when, c.Lookup("facts"))
			return err == nil && bool(fits.Truth()), err
		}
	default:
		return invalidCall(`Write when = lambda facts: facts["os"]["family"] == "Debian".`, "when must be a bool or a function, not a %s.", when.Type())
	}
	return nil
}

func (c *compiler) claimProvider(p *providers.Provider) error {
	earlier := c.declaredProviders[p.Name]
	switch {
	case !cookbook.ValidName(p.Name):
		return invalidName("provider", fmt.Sprintf("%q", p.Name))
	case earlier != nil:
		return duplicate("provider", p.Name, p.Pos, earlier.provider.Pos)
	case resources.Reserved(p.Name) && c.providers.Find(p.Name) != nil:
		return duplicate("provider", p.Name, p.Pos, diag.Pos{})
	case c.providers.Find(p.Name) != nil && c.declaredTypes[c.types[p.Name]] == nil:
		c.reportAt(p.Pos, "", shadows("provider", p.Name, p.Pos))
	}
	return nil
}

// functions reads expand or actions.
func (c *compiler) functions(p *declaredProvider, argument string, given *starlark.Dict) map[string]starlark.Value {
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
			c.loadingCutShort = true
			continue
		case !isFunction:
			err = invalidCall("Pass the function itself, without calling it.", "Action %s of provider %s must be a function, not a %s.", key, p.name, fn.Type())
		case written.NumParams() < 2 && !written.HasVarargs():
			err = invalidCall("Write def "+written.Name()+"(ctx, r).", "Action %s of provider %s must take ctx and the resource.", key, p.name).
				WithNote(eval.Position(fn), "it is defined here")
		case p.expand[action] != nil:
			err = invalidCall("Keep one.", "Provider %s has action %s in both expand and actions.", p.name, key)
		}
		c.reportAt(p.provider.Pos, argument, err)
		if err != nil {
			c.loadingCutShort = true
			continue
		}
		fn.Freeze()
		// Only that the provider has the action matters here. The plan's copy is what runs.
		functions[action], p.provider.Actions[action], p.order = fn, providers.Expand, append(p.order, action)
	}
	return functions
}

// findProvider returns the named provider or nil, even before it is registered.
func (c *compiler) findProvider(name string) *providers.Provider {
	if c.declaredProviders[name] == nil && c.providers.Find(name) == nil {
		c.findType(name) // a type that is built in as Starlark brings its provider
	}
	if declared := c.declaredProviders[name]; declared != nil {
		return declared.provider
	}
	return c.providers.Find(name)
}

// declaration returns how a cookbook declared p, or nil if it is written in Go.
func (c *compiler) declaration(p *providers.Provider) *declaredProvider {
	if p == nil || p.Pos.File == "" {
		return nil
	}
	return c.declaredProviders[p.Name]
}

func (c *compiler) linkProvider(declared *declaredProvider, heirs []*declaredProvider) {
	if declared.linked {
		return
	}
	declared.linked = true
	p := declared.provider
	if declared.extends != "" {
		c.linkParent(declared, append(heirs, declared))
	}
	for _, name := range p.Provides {
		if t := c.findType(name); t == nil {
			c.reportAt(p.Pos, "provides", c.unknownType(name, "resource type", c.typeNames()))
			c.loadingCutShort = true
		} else {
			c.reportAt(p.Pos, "provides", c.mayUse(t.Pos, p.Pos))
		}
	}
	c.checkCarried(declared)
}

func (c *compiler) linkParent(declared *declaredProvider, heirs []*declaredProvider) {
	p := declared.provider
	parent := c.findProvider(declared.extends)
	above := c.declaration(parent)
	var err error
	if i := slices.Index(heirs, above); i >= 0 {
		var circle []diag.Note
		for _, heir := range heirs[i:] {
			circle = append(circle, diag.Note{Pos: heir.provider.Pos, Text: heir.name})
		}
		err = inheritanceCycle(circle)
	} else if parent == nil {
		names := c.providers.Names()
		for name := range c.declaredProviders {
			names = append(names, name)
		}
		err = unlessEcho(c.loadingCutShort, diag.New(p.Pos, "unknown provider", "%s extends %q, and there is no such provider.", p.Name, declared.extends).
			WithHint(diag.Suggest(declared.extends, names)).WithHint("If another cookbook declares it, add that cookbook to depends."))
	}
	c.reportAt(p.Pos, "extends", err)
	if err != nil {
		c.loadingCutShort = true
		return
	}
	if above != nil {
		c.linkProvider(above, heirs)
	}
	c.reportAt(p.Pos, "extends", c.mayUse(parent.Pos, p.Pos))
	p.Parent = parent
}

// register adds providers in the order that decides between them: by cookbook
// order, then path, then line, however early a load pulled one forward.
func (c *compiler) register(ready []*declaredProvider) {
	rank := func(p *declaredProvider) int { return slices.Index(c.books.Ordered, c.books.Of(p.place.File)) }
	slices.SortStableFunc(ready, func(a, b *declaredProvider) int {
		return cmp.Or(rank(a)-rank(b), cmp.Compare(a.place.File, b.place.File), cmp.Compare(a.place.Line, b.place.Line))
	})
	for _, declared := range ready {
		c.providers.Add(declared.provider)
		clear(c.chosen)
		var known []string
		for _, name := range c.typeNames() {
			if t := c.types[name]; t != nil && declared.provider.Serves(t) {
				known = append(known, t.ActionNames()...)
			}
		}
		slices.Sort(known)
		for _, action := range declared.order {
			if len(known) > 0 && !slices.Contains(known, action) {
				pos := declared.provider.Pos
				c.reportAt(pos, "", diag.New(pos, "unknown action", "Provider %s has action %q, which its type lacks.", declared.name, action).
					WithHint(diag.Choices(action, slices.Compact(known))+" A resource_type that extends the type can add an action."))
			}
		}
	}
}
