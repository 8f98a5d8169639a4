package compile

import (
	"slices"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/jinja"
	"simmer/internal/manual"
	"simmer/internal/value"
	"simmer/runner/node"
)

// A builtin is a name that every cookbook file sees, with its docs. It is a
// function if call is set, and otherwise a value.
type builtin struct {
	manual.Entry
	where place
	// yields says that cookbooks had the name first, so a type or definition may take it.
	yields bool
	call   func(c *compiler, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error)
	value  func(c *compiler) starlark.Value
}

func builtins() []builtin {
	return slices.Concat(nodeBuiltins(), attributeBuiltins(), recipeBuiltins(), relationBuiltins(),
		secretBuiltins(), inputBuiltins(), siteBuiltins(), lookupBuiltins(), paramsBuiltins(), orderBuiltins(), ownsBuiltins(),
		throttleBuiltins(), healthBuiltins(), exportBuiltins(), searchBuiltins(),
		defaultsBuiltins(), collectBuiltins(), propBuiltins(), typeBuiltins(), providerBuiltins(), definitionBuiltins())
}

func (c *compiler) builtin(name string) *builtin {
	if i := slices.IndexFunc(c.builtins, func(b builtin) bool { return b.Name == name }); i >= 0 {
		return &c.builtins[i]
	}
	return nil
}

func (b *builtin) bind(c *compiler) starlark.Value {
	if b.call == nil {
		return b.value(c)
	}
	return eval.Builtin(b.Name, func(_ *starlark.Thread, name string, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		if b.yields && c.taken(name) { // only a call can tell, since a library loads before the types that it uses
			return c.callDeclared(name, args, kwargs)
		}
		if err := c.within(b.where, name); err != nil {
			return nil, err
		}
		return b.call(c, args, kwargs)
	})
}

func nodeBuiltins() []builtin {
	return []builtin{{
		Entry: manual.Entry{
			Name: "node", Usage: `node["a"]["b"]`,
			Doc: "The node's merged attributes, as a read-only dict. A missing key is an error, unless read with `in`, `.get(key, default)` or " +
				"`.dig(key, ..., default = x)`.\n\n`node.name` and `node.environment` can be read everywhere; attributes, from attribute files on.",
			Example: `log(node.name + " listens on " + str(node.dig("web", "port", default = 80)))`,
		},
		where: anywhere, value: func(c *compiler) starlark.Value {
			fields := starlark.StringDict{"name": starlark.String(c.plan.Node), "environment": starlark.String(c.plan.Environment)}
			return eval.NewView("node", attributeTree{c}, fields)
		},
	}, {
		Entry: manual.Entry{
			Name: "facts", Usage: `facts["os"]["family"]`,
			Doc:     "What is known of the machine, under Facter's names, as a read-only dict like `node`. Each fact is gathered when it is first read, and the plan records those that were.",
			Example: "if facts[\"os\"][\"family\"] == \"Debian\":\n    log(\"This node uses apt.\")",
		},
		where: anywhere, value: func(c *compiler) starlark.Value { return eval.NewView("facts", c.facts, nil) },
	}, {
		Entry: manual.Entry{
			Name: "cache_dir", Usage: "cache_dir",
			Doc:     "The path of a folder in the state directory, for what a cookbook wants to keep between runs. It exists when the first step runs.",
			Example: `file(cache_dir + "/last-release", content = "1.4.2\n")`,
		},
		where: anywhere, value: func(c *compiler) starlark.Value {
			c.plan.CacheDir = c.in.CacheDir
			return starlark.String(c.in.CacheDir)
		},
	}, {
		Entry: manual.Entry{
			Name: "data_bag", Usage: "data_bag(bag)",
			Doc:     "The ids of the items in `data_bags/BAG/`, in byte order.",
			Example: "for name in data_bag(\"users\"):\n    directory(\"/srv/home/\" + name)",
		},
		where: anywhere, call: (*compiler).dataBag,
	}, {
		Entry: manual.Entry{
			Name: "data_bag_item", Usage: "data_bag_item(bag, item)",
			Doc:     "One item of a data bag, as a dict of your own. A string that is encrypted comes as a `secret`.",
			Example: `log(data_bag_item("users", "deploy")["shell"])`,
		},
		where: anywhere, call: (*compiler).dataBagItem,
	}, {
		Entry: manual.Entry{
			Name: "deferred", Usage: "deferred([program, argument, ...])",
			Doc: "Stands for what a command prints, less its final newlines. The command runs at the turn of each resource that uses it, in dry runs too, so it must only read.\n\n" +
				"Deferred text fits in properties and templates, joins with `+` and `join`, and passes through quoting filters. " +
				"Comparing it is an error, and so is its printed form (`%`, `format`, `str`) reaching a property.",
			Example: `file("/etc/kernel-at-install", content = "release " + deferred(["uname", "-r"]) + "\n")`,
		},
		where: anywhere, call: (*compiler).deferred,
	}, {
		Entry: manual.Entry{
			Name: "template_filter", Usage: "template_filter(name, function)",
			Doc:     "Adds a filter for templates. The function gets the value first, and then the filter's own arguments.",
			Example: `template_filter("on_off", lambda flag: "on" if flag else "off")`, In: "libraries/filters.star",
		},
		where: inLibrary, call: (*compiler).templateFilter,
	}}
}

func attributeBuiltins() []builtin {
	writer := func(level node.Level, doc string) builtin {
		name := level.String()
		return builtin{
			Entry: manual.Entry{Name: name, Usage: name + `["a"]["b"] = value`, Doc: doc, Example: name + `["web"]["port"] = 8080`, In: "attributes/default.star"},
			where: inAttributes, value: func(c *compiler) starlark.Value { return &attributeWriter{c: c, level: level} },
		}
	}
	return []builtin{
		writer(node.Default, "Sets an attribute at the lowest level, which environments, roles and node files override. The dicts along the path are made as needed."),
		writer(node.ForceDefault, "Sets an attribute above the defaults of environments and roles, and below the node file."),
		writer(node.Override, "Sets an attribute above the node file, and below the overrides of roles and environments."),
		writer(node.ForceOverride, "Sets an attribute above all others."),
		{
			Entry: manual.Entry{
				Name: "derived", Usage: "derived(function)",
				Doc:     "An attribute that is computed after all attribute files, so that it follows what a wrapper cookbook overrides. The function takes no arguments, and may read other derived attributes.",
				Example: "default[\"app\"][\"version\"] = \"1.4\"\ndefault[\"app\"][\"home\"] = derived(lambda: \"/opt/app-\" + node[\"app\"][\"version\"])", In: "attributes/default.star",
			},
			where: inAttributes, call: (*compiler).derived,
		}, {
			Entry: manual.Entry{
				Name: "include_attribute", Usage: `include_attribute("cookbook::file")`,
				Doc:     "Loads an attribute file now, unless it has begun already. Without `::file` it is the cookbook's `default.star`.",
				Example: `include_attribute("base")`, In: "attributes/default.star",
			},
			where: inAttributes, call: (*compiler).includeAttribute,
		},
	}
}

func recipeBuiltins() []builtin {
	return []builtin{{
		Entry: manual.Entry{
			Name: "include_recipe", Usage: `include_recipe("cookbook::recipe", parameter = value, ...)`,
			Doc: "Runs a recipe here, unless it has begun already. Without `::recipe` it is the cookbook's `default`. The cookbook must be this one or among its dependencies, direct or not.\n\n" +
				"Parameters beat those of the ENC and Hiera. If the recipe has run already, they must equal the values that it ran with.",
			Example: `include_recipe("base")`,
		},
		where: inRecipe | inExpansion, call: (*compiler).includeRecipe,
	}, {
		Entry: manual.Entry{
			Name: "exists", Usage: "exists(path)",
			Doc:     "A guard for `only_if` and `not_if` that is true if the path leads to something at the resource's turn. It starts no process.",
			Example: `execute("newaliases", only_if = exists("/etc/aliases"), not_if = exists("/etc/aliases.db"))`,
		},
		where: anywhere, call: (*compiler).exists,
	}}
}

func (c *compiler) dataBag(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var bag string
	if err := eval.Unpack("data_bag", args, kwargs, "bag", &bag); err != nil {
		return nil, err
	}
	c.noteDataRead("data_bag")
	ids, err := c.bags.IDs(bag)
	return eval.FromValue(value.Strings(ids...)), err
}

func (c *compiler) dataBagItem(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var bag, id string
	if err := eval.Unpack("data_bag_item", args, kwargs, "bag", &bag, "item", &id); err != nil {
		return nil, err
	}
	c.noteDataRead("data_bag_item")
	item, err := c.bags.Item(bag, id)
	if err == nil {
		item, err = c.sealItem(bag, id, item)
	}
	return eval.FromValue(item), err
}

func (c *compiler) deferred(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var command starlark.Value
	if err := eval.Unpack("deferred", args, kwargs, "command", &command); err != nil {
		return nil, err
	}
	argv, err := eval.ToValue(command, c.machine.Caller())
	if err != nil {
		return nil, err
	}
	if words := argv.List(); len(words) == 0 || slices.ContainsFunc(words, func(v value.Value) bool { return v.Kind() != value.StringKind }) {
		return nil, diag.New(diag.Pos{}, "invalid call", "deferred takes a list of plain strings, not %s.", argv.Brief()).
			WithHint(`Write deferred(["program", "argument"]), or deferred(["sh", "-c", "..."]) for a shell.`)
	}
	return c.machine.Defer(value.Text(value.Piece{Command: argv.Strings()})), nil
}

func (c *compiler) templateFilter(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var name string
	var fn starlark.Callable
	if err := eval.Unpack("template_filter", args, kwargs, "name", &name, "function", &fn); err != nil {
		return nil, err
	}
	if earlier, taken := c.sources.filters[name]; taken || jinja.HasFilter(name) {
		return nil, duplicate("template filter", name, diag.Pos{}, earlier.pos)
	}
	c.sources.filters[name] = filter{fn: fn, pos: c.machine.Caller()}
	return starlark.None, nil
}

// duplicate returns the error for a name that was taken at earlier, or by a
// builtin if that is no position.
func duplicate(noun, name string, pos, earlier diag.Pos) *diag.Diagnostic {
	d := diag.New(pos, "duplicate "+noun, "The name %q is taken.", name).WithHint("Choose another.")
	if earlier.File == "" {
		return d.WithNote(earlier, "it is built in")
	}
	return d.WithNote(earlier, "it was first declared here")
}
