package chef

import (
	"slices"
	"strings"

	"simmer/runner/cookbook"
	"simmer/tools/importer/code"
	"simmer/tools/importer/ruby"
	"simmer/tools/importer/rubyast"
)

// A role says how a method is called.
type role uint8

const (
	mixin          role = iota // by its bare name
	local                      // by its bare name, in its own file
	singleton                  // on its module
	nodeMethod                 // on a node
	instanceMethod             // on an object of its class
	definition                 // like a resource
)

// A function is a method that the repo defines.
type function struct {
	rubyName string
	name     string
	role     role
	owner    string // the module or class that holds it
	def      *rubyast.Node
	file     *source

	takesResource bool       // it needs new_resource
	readsMachine  bool       // it asks about files
	gives         code.Kinds // as far as its translation has shown
	filter        string     // its name in templates, if one calls it
}

// A defKey names a method. One in a partial is a method of each file that uses that.
type defKey struct {
	file *source
	def  *rubyast.Node
}

// A constant is one that a library defines.
type constant struct {
	path, name string
	file       *source
	value      *rubyast.Node
}

// An index holds what the whole repo defines.
type index struct {
	repo      *repository
	functions map[string][]*function // by Ruby's name
	byDef     map[defKey]*function
	constants []*constant
	readers   map[string][]string // by class, the fields that attr_reader shows
	types     map[string]*resourceType
	typeOf    map[*source]*resourceType
	parts     map[*source][]part
	provided  map[string]translation // the functions of Chef's own
	// lateWrites holds the attributes that recipes and resources set, as far as their keys are literal.
	lateWrites [][]string

	modules     map[string]bool // the last parts of the names of all that are defined
	nodeModules []string        // those that are mixed into Chef::Node
	patches     []string        // those that are mixed into others of Chef's classes
}

func newIndex(r *repository) *index {
	x := &index{
		repo: r, functions: map[string][]*function{}, byDef: map[defKey]*function{},
		typeOf: map[*source]*resourceType{}, parts: map[*source][]part{}, provided: chefFunctions(),
		readers: map[string][]string{}, modules: map[string]bool{}, types: builtinTypes(), nodeModules: []string{"Chef::Node"},
	}
	parsed := slices.DeleteFunc(slices.Clone(r.sources), func(s *source) bool { return s.tree == nil })
	for _, s := range parsed {
		x.noteUses(s)
	}
	for _, s := range parsed {
		if s.segment == cookbook.Libraries {
			x.addModule(s, "", s.tree.Body, mixin)
		}
	}
	for _, s := range parsed {
		switch s.segment {
		case cookbook.Resources:
			x.addResource(s)
		case cookbook.Definitions:
			x.addDefinitions(s)
		}
		if s.segment != cookbook.Libraries && s.segment != templates && !s.isPartial() {
			x.addLocals(s)
		}
	}
	x.spreadNeeds()
	return x
}

// noteUses finds where s mixes a module into one of Chef's classes, what attributes it sets, and what constants it has.
func (x *index) noteUses(s *source) {
	for n := range rubyast.Walk(s.tree.Body...) {
		if n.Is(rubyast.Constant) && !slices.Contains(s.constants, n.Name) {
			s.constants = append(s.constants, n.Name)
		}
		if n.Is(rubyast.Module) {
			x.modules[lastName(n.Name)] = true
		}
		into, module := mixing(n)
		switch {
		case into == "Chef::Node":
			x.nodeModules = append(x.nodeModules, module)
		case into != "" && !isRecipeDSL(into):
			x.patches = append(x.patches, module)
		case n.Is(rubyast.Class) && n.Name == "Node", n.Is(rubyast.Class) && n.Name == "Chef::Node":
			for _, inner := range n.Body {
				if inner.Calls("include") && len(inner.Args) > 0 {
					x.nodeModules = append(x.nodeModules, inner.Args[0].Name)
				}
			}
		}
		if w := attributeOf(n.Receiver, false); w != nil && s.segment != cookbook.Attributes && (!n.Is(rubyast.Call) || n.Name != "[]") {
			x.lateWrites = append(x.lateWrites, ruby.LiteralKeys(w.keys))
		}
	}
}

// mixing reads "Class.include(Module)", in any of its spellings.
func mixing(n *rubyast.Node) (into, module string) {
	if !n.Is(rubyast.Call) || !n.Receiver.Is(rubyast.Constant) || len(n.Args) == 0 {
		return "", ""
	}
	how, last := n.Name, n.Args[len(n.Args)-1]
	if how == "send" {
		how = n.Args[0].Word()
	}
	if !last.Is(rubyast.Constant) || how != "include" && how != "prepend" && how != "extend" {
		return "", ""
	}
	return n.Receiver.Name, last.Name
}

// isRecipeDSL reports whether methods that are added to the class can be called from all recipes or resources.
func isRecipeDSL(class string) bool {
	return strings.HasPrefix(class, "Chef::DSL::") || slices.Contains([]string{"Chef::Recipe", "Chef::Resource", "Chef::Provider"}, class)
}

// names reports whether a constant as it is written may mean the one with a full path.
func names(written, full string) bool {
	return full == written || strings.HasSuffix(full, "::"+written)
}

func inner(module, name string) string { return strings.TrimPrefix(module+"::"+name, "::") }

// isPatch reports whether a module or class changes how Chef itself works, or extends one of its classes.
func (x *index) isPatch(full string, n *rubyast.Node) bool {
	ofChef := strings.HasPrefix(full, "Chef::Provider::") || strings.HasPrefix(full, "Chef::Resource::")
	ofRuby := slices.Contains([]string{"String", "Array", "Hash", "Object", "Kernel", "Integer", "Symbol", "NilClass"}, full)
	return ofChef && n.Is(rubyast.Class) || ofRuby || len(n.Args) > 0 ||
		slices.ContainsFunc(x.patches, func(module string) bool { return names(module, full) })
}

// addModule indexes the body of a library's module or class.
func (x *index) addModule(s *source, owner string, body []*rubyast.Node, plain role) {
	for _, n := range unguarded(body) {
		switch full := inner(owner, n.Name); {
		case n.Is(rubyast.Module, rubyast.Class) && !x.isPatch(full, n):
			x.addModule(s, full, n.Body, x.roleIn(full, n))
		case n.Is(rubyast.Singleton):
			x.addModule(s, owner, n.Body, singleton)
		case n.Is(rubyast.Def) && n.Receiver != nil:
			x.add(s, owner, n, singleton)
		case n.Is(rubyast.Def):
			x.add(s, owner, n, plain)
		case n.Is(rubyast.Assign, rubyast.Update) && n.Receiver.Is(rubyast.Constant):
			c := &constant{inner(owner, n.Receiver.Name), n.Receiver.Name, s, n.Args[0]}
			if slices.ContainsFunc(x.constants, func(other *constant) bool { return other.file == s && other.name == c.name }) {
				c.name = lastName(owner) + "_" + c.name
			}
			x.constants = append(x.constants, c)
		}
	}
}

func lastName(full string) string { return full[strings.LastIndex(full, ":")+1:] }

// roleIn returns that of the plain methods of a module or class.
func (x *index) roleIn(full string, n *rubyast.Node) role {
	switch {
	case slices.ContainsFunc(x.nodeModules, func(module string) bool { return names(module, full) }):
		return nodeMethod
	case n.Is(rubyast.Module) || isRecipeDSL(full):
		return mixin
	}
	x.addReaders(full, n)
	return instanceMethod
}

func (x *index) add(s *source, owner string, def *rubyast.Node, r role) *function {
	f := &function{rubyName: def.Name, name: ruby.Identifier(def.Name), role: r, owner: owner, def: def, file: s, gives: code.Any}
	switch {
	case r == instanceMethod && def.Name == "initialize":
		f.name = lastName(owner)
	case r == instanceMethod:
		f.name = lastName(owner) + "_" + f.name
	}
	for x.nameTaken(f) {
		f.name += "_"
	}
	x.functions[f.rubyName], x.byDef[defKey{s, def}] = append(x.functions[f.rubyName], f), f
	return f
}

// recipeNames lists those of simmer's names that only the translation of Chef's own functions relies on.
const recipeNames = "node platform search exists derived contribute replace amend default override cache_dir " +
	"prop provider resource_type include_recipe shell_quote ohai"

// nameTaken reports whether f's name would hide something that its file may need.
func (x *index) nameTaken(f *function) bool {
	for _, other := range x.byDef {
		if other.file == f.file && other.name == f.name {
			return true
		}
	}
	return ruby.IsReserved(f.name) || slices.Contains(strings.Fields(recipeNames), f.name) || x.types[f.name] != nil && f.role != definition
}

// addLocals indexes the methods of a file that is no library.
func (x *index) addLocals(s *source) {
	for n := range rubyast.Walk(s.tree.Body...) {
		if n.Is(rubyast.Def) && n.Receiver == nil && x.byDef[defKey{s, n}] == nil {
			x.add(s, "", n, local).takesResource = s.segment == cookbook.Resources || s.segment == cookbook.Providers
		}
	}
}

func (x *index) addDefinitions(s *source) {
	for _, n := range s.tree.Body {
		if n.Calls("define") && len(n.Args) > 0 && n.Args[0].Word() != "" && n.Block.Is(rubyast.Block) {
			f := x.add(s, "", &rubyast.Node{Kind: rubyast.Def, Name: n.Args[0].Word(), Body: n.Block.Body}, definition)
			x.types[f.rubyName] = &resourceType{name: f.name, file: s, definition: f}
		}
	}
}

// spreadNeeds works out which functions need new_resource or read the machine, through their callees too.
func (x *index) spreadNeeds() {
	for changed := true; changed; {
		changed = false
		for _, f := range x.byDef {
			resource, machine := f.takesResource, f.readsMachine
			for n := range rubyast.Walk(f.def) {
				resource = resource || f.role == mixin && (n.Calls("new_resource") || n.Calls("property_is_set?") || x.readsOwnProperty(n, f.file))
				machine = machine || readsMachine(n)
				if callee := x.bare(n, f.file); callee != nil {
					resource = resource || f.role == mixin && callee.takesResource
					machine = machine || callee.readsMachine
				}
			}
			changed = changed || resource != f.takesResource || machine != f.readsMachine
			f.takesResource, f.readsMachine = resource, machine
		}
	}
}

// isProperty reports whether a type of the file's cookbook has a property of that name.
func (x *index) isProperty(name string, from *source) bool {
	for s, typ := range x.typeOf {
		if s.book == from.book && typ.property(name) != nil {
			return true
		}
	}
	return false
}

// readsOwnProperty reports whether n, in a library's method, can only be a property of the resource that includes it.
func (x *index) readsOwnProperty(n *rubyast.Node, from *source) bool {
	isBare := n.Calls(n.Name) && len(n.Args) == 0 && n.Block == nil
	return isBare && x.isProperty(n.Name, from) && x.bare(n, from) == nil && !x.provides(n.Name)
}

func readsMachine(n *rubyast.Node) bool {
	onFiles := n.Is(rubyast.Call) && n.Receiver.Is(rubyast.Constant) && slices.Contains([]string{"File", "Dir", "IO"}, n.Receiver.Name)
	return n.Is(rubyast.Command) || onFiles && !slices.Contains([]string{"join", "basename", "dirname", "extname"}, n.Name)
}

// bare returns the function that a call without a receiver means in a file, or nil.
func (x *index) bare(n *rubyast.Node, from *source) *function {
	if !n.Is(rubyast.Call) || n.Receiver != nil {
		return nil
	}
	return x.nearest(n.Name, from, func(f *function) bool { return f.role == mixin || f.role == local && f.file == from })
}

// nearest returns the fitting function of a name: the one in the same file, else in a module that the file
// names, else in the same cookbook, else in a dependency, else anywhere. Where several are as near, it returns nil.
func (x *index) nearest(name string, from *source, fits func(*function) bool) *function {
	candidates := slices.DeleteFunc(slices.Clone(x.functions[name]), func(f *function) bool { return !fits(f) })
	for _, near := range []func(*function) bool{
		func(f *function) bool { return f.file == from },
		func(f *function) bool { return len(candidates) > 1 && mentions(from, f.owner) },
		func(f *function) bool { return f.file.book == from.book },
		func(f *function) bool { return x.repo.reaches(from.book, f.file.book.name, map[*book]bool{}) },
		func(*function) bool { return true },
	} {
		found := slices.DeleteFunc(slices.Clone(candidates), func(f *function) bool { return !near(f) })
		switch {
		case len(found) == 1, len(found) > 1 && found[0].file == from && found[0].owner == found[len(found)-1].owner:
			return found[len(found)-1]
		case len(found) > 1:
			return nil
		}
	}
	return nil
}

func mentions(s *source, module string) bool {
	return slices.ContainsFunc(s.constants, func(written string) bool { return names(written, module) })
}

// constant returns the one that a name means inside a module, or nil.
func (x *index) constant(written, module string) *constant {
	for ; module != ""; module = strings.TrimSuffix(strings.TrimSuffix(module, lastName(module)), "::") {
		if i := slices.IndexFunc(x.constants, func(c *constant) bool { return c.path == inner(module, written) }); i >= 0 {
			return x.constants[i]
		}
	}
	found := slices.DeleteFunc(slices.Clone(x.constants), func(c *constant) bool { return !names(written, c.path) })
	if len(found) != 1 {
		return nil
	}
	return found[0]
}

// writtenLate reports whether some recipe or resource may set the attribute, or a part of it.
func (x *index) writtenLate(keys []string) bool {
	return slices.ContainsFunc(x.lateWrites, func(written []string) bool {
		shared := min(len(keys), len(written))
		return slices.Equal(keys[:shared], written[:shared])
	})
}

// provides reports whether Chef or Ruby has a function of that name.
func (x *index) provides(name string) bool { return x.provided[name] != nil || ruby.HasFunction(name) }
