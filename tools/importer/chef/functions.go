package chef

import (
	"maps"
	"slices"
	"strings"

	"simmer/runner/cookbook"
	"simmer/tools/importer/code"
	"simmer/tools/importer/ruby"
	"simmer/tools/importer/rubyast"
)

// A translation is that of one of Chef's functions.
type translation func(t *translator, n *rubyast.Node) code.Expr

// plain adapts a translation that needs nothing of Chef's.
func plain(translate ruby.Translation) translation {
	return func(t *translator, n *rubyast.Node) code.Expr { return translate(t.Translator, n) }
}

func asForm(least, most int, form string, gives code.Kinds) translation {
	return plain(ruby.AsForm(least, most, form, gives))
}

func asCall(name string, gives code.Kinds) translation { return plain(ruby.AsCall(name, gives)) }

// ignored translates what has no effect on the plan.
func ignored(t *translator, _ *rubyast.Node) code.Expr { return t.None() }

func refused(why string) translation {
	return func(*translator, *rubyast.Node) code.Expr { panic(ruby.Refusal(why)) }
}

func theNode(t *translator, _ *rubyast.Node) code.Expr { return t.Global("node").Giving(code.Dict) }

func always(b bool) translation {
	return func(t *translator, _ *rubyast.Node) code.Expr { return t.Bool(b) }
}

// chefFunctions are the functions that need no receiver, and those of modules.
func chefFunctions() map[string]translation {
	table := map[string]translation{
		"node":                      theNode,
		"platform?":                 asCall("platform.named", code.Bool),
		"platform_family?":          asCall("platform.in_family", code.Bool),
		"value_for_platform":        asForm(1, 1, "chef_value_for_platform", code.Any),
		"value_for_platform_family": valueForFamily,
		"data_bag":                  asForm(1, 1, "data_bag($0)", code.List),
		"data_bag_item":             asForm(2, 2, "data_bag_item($0, $1)", code.Dict),
		"search":                    search,
		"tagged?":                   asForm(1, 1, "tagged($0)", code.Bool),
		"include_recipe":            include,
		"include_attribute":         include,
		"lazy":                      lazy,
		"cookbook_name":             func(t *translator, n *rubyast.Node) code.Expr { return ownName(t, n, 0) },
		"recipe_name":               func(t *translator, n *rubyast.Node) code.Expr { return ownName(t, n, 1) },
		"declare_resource":          declareByName,
		"edit_resource":             editResource,
		"edit_resource!":            editResource,
		"resources":                 reference,
		"property_is_set?":          resourceCall,
		"action":                    resourceCall,
		"name":                      resourceCall,
		"kitchen?":                  always(false),
		"ci?":                       always(false),
		"windows?":                  always(false),
		"macos?":                    always(false),
		"linux?":                    asForm(0, 0, `facts["kernel"] == "Linux"`, code.Bool),
		"docker?":                   asForm(0, 0, `facts["virtual"] == "docker"`, code.Bool),
		"systemd?":                  asForm(0, 0, `machine.exists("/run/systemd/system")`, code.Bool),
		"_64_bit?":                  asForm(0, 0, `"64" in facts["os"]["hardware"]`, code.Bool),
		"intel?":                    asForm(0, 0, `facts["os"]["hardware"] in ["i386", "i686", "x86_64", "amd64"]`, code.Bool),
		"arm?":                      asForm(0, 0, `facts["os"]["hardware"].startswith(("arm", "aarch"))`, code.Bool),
		"ruby_block":                refused("a ruby_block runs Ruby at its turn; use execute, or a provider with actions"),
		"current_resource":          currentResource,
		"with_run_context":          withRunContext,
		"find_resource!":            findResource,
		"new_resource":              newResource,
		"respond_to?":               respondTo,
		"centos_stream_platform?":   asForm(0, 0, `"Stream" in facts["os"].dig("distro", "description", default = "")`, code.Bool),
		"platform_version":          asForm(0, 0, "platform.version", code.Str),
		"ohai":                      refused("facts are read once; put a plugin's data in facts.d"),
		"chef_gem":                  refused("simmer runs no Ruby, so it needs no gems"),
	}
	for _, name := range []string{"shell_out", "shell_out!", "system"} {
		table[name] = refused("compiling runs no command; use deferred([...]), a guard, or ctx.query in a provider with actions")
	}
	for _, family := range []string{"debian", "rhel", "fedora", "amazon", "suse", "arch", "gentoo"} {
		table[family+"?"] = asForm(0, 0, `platform.in_family("`+family+`")`, code.Bool)
	}
	for _, name := range []string{"debian", "ubuntu", "redhat", "centos", "fedora", "amazon", "oracle", "rocky"} {
		table[name+"_platform?"] = asForm(0, 0, `platform.named("`+name+`")`, code.Bool)
	}
	table["ubuntu?"], table["centos?"] = table["ubuntu_platform?"], table["centos_platform?"]
	maps.Copy(table, moduleFunctions())
	return table
}

// moduleFunctions are those of Chef's modules and classes, and those of Ruby's that ask the machine.
func moduleFunctions() map[string]translation {
	table := map[string]translation{
		"File.exist?":                      readingMachine("machine.exists($0)", code.Bool),
		"File.exists?":                     readingMachine("machine.exists($0)", code.Bool),
		"File.directory?":                  readingMachine("chef_is_folder", code.Bool),
		"Dir.exist?":                       readingMachine("chef_is_folder", code.Bool),
		"File.read":                        readingMachine("chef_read", code.Str),
		"IO.read":                          readingMachine("chef_read", code.Str),
		"File.readlines":                   readingMachine("chef_read_lines", code.List),
		"IO.readlines":                     readingMachine("chef_read_lines", code.List),
		"Dir.glob":                         readingMachine("machine.glob($0)", code.List),
		"Dir.[]":                           readingMachine("machine.glob($0)", code.List),
		"Chef::JSONCompat.to_json":         asForm(1, 1, "json.encode($0)", code.Str),
		"Chef::JSONCompat.to_json_pretty":  asForm(1, 1, "json.encode($0, indent = 2)", code.Str),
		"Mash.new":                         func(t *translator, n *rubyast.Node) code.Expr { return t.Function("Hash.new", n) },
		"Chef.node":                        theNode,
		"Chef::Util::PathHelper.cleanpath": asForm(1, 1, "path.normalize($0)", code.Str),
		"Chef::Config.[]":                  chefConfig,
		"Chef::Application.fatal!":         asForm(1, 2, "fail($0)", code.Nil),
		"Chef::Log.warn":                   asCall("print", code.Nil),
		"Chef::Log.error":                  asCall("print", code.Nil),
		"Chef::Log.fatal":                  asCall("print", code.Nil),
		"Chef::DataBagItem.load":           asForm(2, 2, "data_bag_item($0, $1)", code.Dict),
		"Chef::EncryptedDataBagItem.load":  asForm(2, 2, "data_bag_item($0, $1)", code.Dict),
		"Time.now":                         refused("compiling cannot read the clock; use deferred([\"date\", ...])"),
	}
	for _, level := range []string{"trace", "debug", "info"} {
		table["Chef::Log."+level] = ignored
	}
	return table
}

func search(t *translator, n *rubyast.Node) code.Expr {
	if len(n.Args) > 0 && slices.Contains([]string{"role", "environment", "client"}, n.Args[0].Word()) {
		panic(ruby.Refuse("only nodes and data bags can be searched"))
	}
	return asForm(1, 2, "chef_search", code.List)(t, n)
}

// readingMachine translates a question about the node's files.
func readingMachine(form string, gives code.Kinds) translation {
	return func(t *translator, n *rubyast.Node) code.Expr {
		if t.late {
			t.Review(n, "Chef asked this at the resource's turn; simmer asks before the run, so it may take a second run to settle")
		}
		return asForm(1, 1, form, gives)(t, n)
	}
}

func chefConfig(t *translator, n *rubyast.Node) code.Expr {
	if len(n.Args) != 1 || n.Args[0].Word() != "file_cache_path" {
		panic(ruby.Refuse("simmer has only file_cache_path of Chef's settings"))
	}
	return t.Global("cache_dir").Giving(code.Str)
}

// valueForFamily translates value_for_platform_family, whose keys may be lists.
func valueForFamily(t *translator, n *rubyast.Node) code.Expr {
	if len(n.Args) != 1 || !n.Args[0].Is(rubyast.Hash) {
		panic(ruby.Refuse("only a literal table is translated"))
	}
	var rows []code.Expr
	for _, pair := range n.Args[0].Args {
		rows = append(rows, t.List(t.Expressions(pair.Args)...))
	}
	return t.Helper("chef_value_for_family", t.List(rows...))
}

// include translates include_recipe and include_attribute.
func include(t *translator, n *rubyast.Node) (last code.Expr) {
	if len(n.Args) == 0 {
		panic(ruby.Refuse("it names nothing to include"))
	}
	for i, arg := range n.Args {
		if i > 0 {
			t.Do(last)
		}
		written := arg.Word()
		if arg.Is(rubyast.Interpolation) {
			written = arg.Args[0].Word()
		}
		book, recipe, qualified := strings.Cut(written, "::")
		if book == "" {
			book = t.file.book.name
		}
		if !qualified {
			recipe = "default"
		}
		if qualified || arg.Word() != "" {
			t.file.book.uses[book], t.file.uses[bookFile(book, string(cookbook.Recipes), recipe+".star")] = true, true
		}
		last = t.CallGlobal(n.Name, t.Expression(arg))
	}
	return last
}

func lazy(t *translator, n *rubyast.Node) code.Expr {
	if n.Block == nil || len(n.Block.Params) > 0 {
		panic(ruby.Refuse("only a plain block is translated as lazy"))
	}
	for part := range rubyast.Walk(n.Block) {
		if callee := t.index.bare(part, t.file); readsMachine(part) || callee != nil && callee.readsMachine {
			panic(ruby.Refuse("this reads the machine at the resource's turn; use deferred([...]), or edit the file with line, block or setting"))
		}
	}
	return t.CallGlobal("derived", t.Closure(n.Block, "later", func() []string { return nil }))
}

// ownName translates cookbook_name, as part 0, and recipe_name.
func ownName(t *translator, n *rubyast.Node, part int) code.Expr {
	switch {
	case t.file.segment == cookbook.Recipes, part == 0 && t.inAttributes():
		return t.String([]string{t.file.book.name, t.file.stem()}[part])
	case t.Language == code.Jinja:
		return code.Fill(`current_recipe().split("::")[$0]`, code.Str, ruby.Integer(part))
	}
	return t.Helper([]string{"chef_cookbook_name", "chef_recipe_name"}[part]).Giving(code.Str)
}

// typeNamed returns the type that a literal names.
func typeNamed(t *translator, n *rubyast.Node) *resourceType {
	if len(n.Args) != 2 || t.index.types[n.Args[0].Word()] == nil {
		panic(ruby.Refuse("its type is none that simmer or these cookbooks have"))
	}
	return t.index.types[n.Args[0].Word()]
}

func declareByName(t *translator, n *rubyast.Node) code.Expr {
	if len(n.Args) == 2 && n.Args[0].Word() == "" {
		return declareComputed(t, n)
	}
	return declareResource(t, typeNamed(t, n), n, n.Args[1:])
}

// declareComputed translates the declaration of a type whose name is computed, from a literal beginning.
func declareComputed(t *translator, n *rubyast.Node) code.Expr {
	written := n.Args[0]
	if written.Name == "to_sym" {
		written = written.Receiver
	}
	var choices []code.Item
	for _, name := range slices.Sorted(maps.Keys(t.index.types)) {
		typ := t.index.types[name]
		if written.Is(rubyast.Interpolation) && written.Args[0].Word() != "" && strings.HasPrefix(name, written.Args[0].Word()) && typ.file != nil {
			t.use(typ.file)
			choices = append(choices, code.Entry(t.String(name), t.Global(typ.name)))
		}
	}
	if choices == nil {
		panic(ruby.Refuse("the name of its type is computed"))
	}
	types := code.Atom(t.Temporary("types"), code.Dict)
	t.Emit(&code.Statement{Form: code.Assign, Target: types.Text, Value: t.Enclose("{}", choices, true, code.Dict)})
	d := &declaration{typ: &resourceType{name: "the resource", file: t.file}, at: n, name: t.Expression(n.Args[1])}
	return t.Call(code.Index(types, t.Expression(written)), append(code.Items(d.name), d.translate(t)...), false)
}

// respondTo translates the question whether a function is there, where it surely is.
func respondTo(t *translator, n *rubyast.Node) code.Expr {
	if len(n.Args) == 0 || !t.index.provides(n.Args[0].Word()) {
		panic(ruby.Refuse("respond_to? is translated only for Chef's own functions"))
	}
	return t.Bool(true)
}

func newResource(t *translator, _ *rubyast.Node) code.Expr {
	if !t.resource {
		panic(ruby.Refuse("new_resource is not in reach here"))
	}
	return t.Global("new_resource")
}

// editResource translates edit_resource, which in Chef also declares a resource that is not there.
func editResource(t *translator, n *rubyast.Node) code.Expr {
	d := &declaration{typ: typeNamed(t, n), at: n, amends: true}
	d.name = t.Expression(n.Args[1])
	if d.accumulates() {
		d.amends = false
		return d.editAccumulator(t)
	}
	if n.Name == "edit_resource" {
		t.Review(n, "amend needs the resource to be declared somewhere; Chef would have declared it here")
	}
	return t.Call(t.Global("amend"), slices.Concat(code.Items(d.id(t)), d.translate(t)), true)
}
