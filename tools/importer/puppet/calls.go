package puppet

import (
	"path"
	"slices"
	"strings"
	"sync"

	"simmer/tools/importer/code"
	"simmer/tools/importer/puppet/plugins"
	"simmer/tools/importer/puppetast"
)

// resultKinds says what the support cookbook's functions give, where that is of one kind.
var resultKinds = sync.OnceValue(func() map[string]code.Kinds {
	all := map[string]code.Kinds{"fail": 0}
	for kinds, names := range map[code.Kinds]string{
		code.Bool: "all any any2bool defined defined_with_params empty end_with has_key ip_in_range is_a is_absolute_path is_array is_bool " +
			"is_domain_name is_float is_hash is_integer is_ip_address is_ipv4_address is_ipv6_address is_numeric is_string member " +
			"num2bool os_version_gte start_with str2bool tagged",
		code.Int: "bool2num ceiling compare count floor fqdn_rand length seeded_rand size versioncmp",
		code.Str: "basename digest dirname epp file fqdn_rand_string join md5 sha1 sha256 shell_escape shell_join shellquote sprintf " +
			"template to_json to_json_pretty",
		code.List: "any2array concat difference flatten grep intersection join_keys_to_values keys map range split union values",
		code.Dict: "deep_merge group_by hash",
	} {
		for name := range strings.FieldsSeq(names) {
			all[name] = kinds
		}
	}
	return all
})

// renamed gives the functions whose names mean something else in pp.
var renamed = map[string]string{"file": "read_file", "fact": "dotted_fact"}

// untranslatable says why some of Puppet's own functions have no translation.
var untranslatable = map[string]string{
	"generate":         "compiling runs no command; use deferred, or a program in facts.d",
	"strftime":         "compiling cannot read the clock",
	"time":             "compiling cannot read the clock",
	"puppetdb_query":   "there is no PuppetDB; use export and search",
	"type":             "a data type can only be tested for",
	"type_of":          "a data type can only be tested for",
	"binary_file":      "binary data is not translated; give the file as a source",
	"module_directory": "a cookbook has no folder on the node; use its files and templates",
}

func call(t *translator, n *puppetast.Node) code.Expr {
	switch {
	case n.Calls("next", "break", "return"):
		return t.unported(n, "%s is not translated inside an expression", n.Name)
	case n.Calls("new", "convert_to") && len(n.Args) > 0:
		return conversion(t, n)
	case n.Calls("inline_template", "inline_epp"):
		return inlineTemplate(t, n)
	case n.Calls("map") && isLoop(n):
		return mapped(t, iterable(t, n.Args[0]), n.Block)
	case t.Language == code.Jinja && n.Calls("then", "lest") && len(n.Args) == 1 && n.Block != nil && len(n.Block.Params) < 2:
		return unlessUndef(t, n)
	case builtInFunction(n.Name) != "":
		return builtInCall(t, n, builtInFunction(n.Name))
	case t.index.find(functions, n.Name) != nil && n.Name != "type": // Puppet's own hides stdlib's
		return moduleCall(t, n, t.index.find(functions, n.Name))
	case untranslatable[n.Name] != "":
		return t.unported(n, "%s", untranslatable[n.Name])
	}
	return t.unported(n, "the import has no function %s", n.Name)
}

func apply(t *translator, n *puppetast.Node, callee code.Expr, args []code.Item) code.Expr {
	if n.Block != nil {
		return withBlock(t, n, callee, args)
	}
	return t.Call(callee, args, false)
}

func builtInCall(t *translator, n *puppetast.Node, name string) code.Expr {
	if why := checkNames(t, n, name); why != "" {
		return t.unported(n, "%s", why)
	}
	args := builtInArguments(t, n, name)
	if name == "template" || name == "getvar" {
		args = append(args, t.locals(nil)...)
	}
	member := name
	if renamed[name] != "" {
		member = renamed[name]
	}
	e := apply(t, n, t.member(member), args)
	if kinds, known := resultKinds()[name]; known {
		return e.Giving(kinds)
	}
	return e
}

// builtInArguments translates them. A string that the function takes as a regular expression is translated as one.
func builtInArguments(t *translator, n *puppetast.Node, name string) []code.Item {
	if slices.ContainsFunc(n.Args, func(arg *puppetast.Node) bool { return arg.Is(puppetast.Unfold) }) {
		return arguments(t, n.Args)
	}
	var args []code.Expr
	for i, arg := range n.Args {
		switch {
		case i == 1 && slices.Contains([]string{"split", "match", "grep", "reject", "validate_re"}, name):
			args = append(args, asPattern(t, arg))
		case i == 1 && name == "regsubst" && arg.Is(puppetast.String) && (len(n.Args) < 4 || n.Args[3].Is(puppetast.String)):
			flags := ""
			if len(n.Args) > 3 {
				flags = strings.NewReplacer("I", "i", "M", "m", "E", "x").Replace(n.Args[3].Text)
			}
			args = append(args, regularExpression(t, arg, flags))
		case i == 0 && name == "assert_type" && n.Block == nil, i == 1 && name == "lookup" && !arg.Is(puppetast.Hash, puppetast.Variable):
			args = append(args, check(t, arg))
		case i == 0 && (slices.Contains(takesPairs, name) || name == "reduce" || name == "step"):
			args = append(args, iterable(t, arg))
		case name == "defined" && arg.Is(puppetast.Type):
			args = append(args, t.String(arg.Name))
		default:
			args = append(args, expression(t, arg))
		}
	}
	return code.Items(args...)
}

// checkNames notes the classes, types and templates that a call names, and says why if one of them is missing.
func checkNames(t *translator, n *puppetast.Node, function string) (why string) {
	switch function {
	case "include", "contain", "require":
		for _, arg := range n.Args {
			if missing := useClasses(t, arg); missing != "" && len(n.Args) == 1 {
				why = missing
			}
		}
	case "load_module_metadata":
		t.unit.openFiles, t.repo.readsMetadata = true, true
	case "hiera_include":
		t.unit.openClasses = true
	case "create_resources", "ensure_resource", "ensure_resources":
		if len(n.Args) > 0 {
			why = useType(t, n.Args[0])
			t.unit.openClasses = t.unit.openClasses || canonical(n.Args[0].Text) == "class"
		}
	case "defined":
		for _, arg := range n.Args {
			t.unit.use(t.index.find(definedTypes, arg.Text+arg.Name))
			t.unit.use(t.index.find(customTypes, arg.Text+arg.Name))
		}
	case "template", "epp", "file", "find_file", "find_template":
		if len(n.Args) > 0 {
			why = useContent(t, n.Args[0], function)
		}
	}
	return why
}

// useClasses notes the classes that an expression names, and says why if it is one that is missing.
func useClasses(t *translator, n *puppetast.Node) (why string) {
	switch n.Kind {
	case puppetast.String:
		t.unit.use(t.index.find(classes, n.Text))
		if t.index.find(classes, n.Text) == nil {
			return "the import has no class " + canonical(n.Text)
		}
	case puppetast.List, puppetast.Access:
		for _, item := range n.Args {
			useClasses(t, item)
		}
		t.unit.openClasses = t.unit.openClasses || n.Left != nil && !n.Left.Is(puppetast.Type)
	default:
		useOpenName(t, n, classes)
	}
	return ""
}

// useOpenName notes the units that a name which is computed may stand for.
func useOpenName(t *translator, n *puppetast.Node, sort string) {
	prefix := ""
	if n.Is(puppetast.Interpolation) && n.Args[0].Is(puppetast.String) {
		prefix = canonical(n.Args[0].Text)
	}
	if !strings.Contains(prefix, "::") {
		t.unit.openClasses = true
		return
	}
	for _, u := range t.repo.units {
		if u.sort == sort && strings.HasPrefix(canonical(u.name), prefix) {
			t.unit.use(u)
		}
	}
}

// useType notes the resource type that an expression names, and says why if it is one that is missing.
func useType(t *translator, n *puppetast.Node) (why string) {
	if !n.Is(puppetast.String, puppetast.Type) {
		useOpenName(t, n, definedTypes)
		return ""
	}
	name := canonical(strings.TrimLeft(n.Text+n.Name, "@"))
	defined, custom := t.index.find(definedTypes, name), t.index.find(customTypes, name)
	t.unit.use(defined)
	t.unit.use(custom)
	if defined == nil && custom == nil && !isBuiltInType(name) {
		return "the type " + name + " is missing from the import, or is Ruby that is not translated"
	}
	return ""
}

// useContent notes the template or file that an expression names, and says why if it cannot be had.
func useContent(t *translator, n *puppetast.Node, function string) (why string) {
	switch {
	case !n.Is(puppetast.String):
		t.unit.openFiles = true
		for _, u := range t.repo.units {
			if u.sort == templates && u.module == t.unit.module && u.name != "" && function != "file" {
				t.unit.use(u)
			}
		}
	case path.IsAbs(n.Text):
		return "this is a file of Puppet's server; move it to a module, or read the node's with machine.read"
	case t.repo.modules[moduleOfPath(n.Text)] == nil && !strings.HasPrefix(function, "find_"):
		return "the import has no module " + moduleOfPath(n.Text)
	default:
		t.unit.use(t.index.find(templates, n.Text+".epp"))
	}
	return ""
}

// moduleCall calls a function that a module defines.
func moduleCall(t *translator, n *puppetast.Node, callee *unit) code.Expr {
	t.unit.use(callee)
	kinds := code.Any
	if callee.node != nil {
		kinds = t.index.shapeOf(callee.node.Type, nil).kinds
	}
	args := arguments(t, n.Args)
	switch {
	case callee == t.unit:
		return apply(t, n, code.Atom(identifier(callee.name), code.Any), args).Giving(kinds)
	case t.Language == code.Jinja || t.index.loadsBack(callee, t.unit, map[*unit]bool{}) || callee.node == nil && !keepsItsName(callee.name):
		return apply(t, n, t.member("call"), append(code.Items(t.String(callee.name)), args...)).Giving(kinds)
	}
	return apply(t, n, t.loadFrom(callee, identifier(callee.name)), args).Giving(kinds)
}

// keepsItsName reports whether a Ruby function is called by its own name both in its library and here.
func keepsItsName(function string) bool {
	plain := strings.ReplaceAll(function, "::", "_")
	return identifier(function) == plain && plugins.FunctionName(function) == plain
}

// conversions says what calling each type gives, for those that are translated.
var conversions = map[string]code.Kinds{
	"Array": code.List, "Boolean": code.Bool, "Float": code.Float, "Hash": code.Dict, "Integer": code.Int,
	"Numeric": code.Number, "Regexp": code.Pattern, "Sensitive": code.Any, "String": code.Str,
}

// conversion translates Integer($x), Integer.new($x) and $x.convert_to(Integer).
func conversion(t *translator, n *puppetast.Node) code.Expr {
	written := slices.Clone(n.Args)
	if n.Name == "convert_to" && len(written) > 1 {
		written[0], written[1] = written[1], written[0]
	}
	name := typeName(written[0])
	kinds, known := conversions[name]
	switch {
	case name == "Deferred":
		return t.unported(n, "a function cannot be left for the node; use secret or deferred")
	case !known || n.Block != nil:
		return t.unported(n, "only strings, numbers, booleans, arrays, hashes and Sensitive can be made")
	}
	for i, arg := range written {
		if arg.Is(puppetast.Default) { // which holds the place of an argument
			undef := *arg
			undef.Kind = puppetast.Undef
			written[i] = &undef
		}
	}
	return t.Call(t.member(name), arguments(t, written[1:]), false).Giving(kinds)
}
