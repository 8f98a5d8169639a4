package chef

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"simmer/internal/jinja"
	"simmer/runner/cookbook"
	"simmer/tools/format"
	"simmer/tools/importer/code"
	"simmer/tools/importer/ruby"
	"simmer/tools/importer/rubyast"
)

// render translates the rendering of a partial.
func render(t *translator, n *rubyast.Node) {
	if len(n.Args) == 0 || len(n.Args) > 2 || len(n.Args) == 2 && !n.Args[1].Is(rubyast.Hash) {
		panic(ruby.Refuse("only literal options are translated"))
	}
	s := &code.Statement{Form: code.Include, Value: builtinValue(t, t.index.types["template"], "source", n.Args[0])}
	theirs := t.index.fieldsOf(t.file.book, n.Args[0].Word(), map[*source]bool{})
	for _, name := range theirs {
		t.Global(name) // the partial would take a local of that name for its variable
	}
	for _, option := range slices.Concat(n.Args[1:], []*rubyast.Node{{}})[0].Args {
		switch key, value := option.Args[0].Word(), option.Args[len(option.Args)-1]; {
		case key == "variables" && value.Is(rubyast.Hash):
			var given []string
			for _, pair := range value.Args {
				if pair.Args[0].Word() == "" {
					panic(ruby.Refuse("only literal options are translated"))
				}
				given = append(given, ruby.Identifier(pair.Args[0].Word())+" = "+t.Expression(pair.Args[1]).Text)
			}
			for _, name := range theirs { // Chef gives it these variables alone
				if !slices.ContainsFunc(value.Args, func(pair *rubyast.Node) bool { return pair.Args[0].Word() == name }) {
					given = append(given, name+" = none")
				}
			}
			s.Target = strings.Join(given, ", ")
		case key == "cookbook" && value.Word() == t.file.book.name:
		case key == "cookbook" && value.Word() != "":
			t.Review(n, "this partial also sees the variables and locals of the template that includes it")
			t.file.book.uses[value.Word()] = true
			s.Value = t.Join(t.String(value.Word()+"//templates/"), s.Value)
		default:
			panic(ruby.Refuse("only literal options are translated"))
		}
	}
	t.Emit(s)
}

// fieldsOf returns the variables that the templates of a name read, with their partials. "" stands for any name.
func (x *index) fieldsOf(b *book, name string, seen map[*source]bool) (fields []string) {
	for _, s := range x.repo.sources {
		if s.book != b || s.segment != templates || s.tree == nil || seen[s] || !strings.HasSuffix(s.Name, "/"+name) && name != "" {
			continue
		}
		seen[s] = true
		for n := range rubyast.Walk(s.tree.Body...) {
			if n.Is(rubyast.Field) && n.Name != "node" {
				fields = append(fields, n.Name)
			} else if n.Calls("render") && len(n.Args) > 0 {
				fields = append(fields, x.fieldsOf(b, n.Args[0].Word(), seen)...)
			}
		}
	}
	slices.Sort(fields)
	return slices.Compact(fields)
}

// templateFunctions lists the functions of templates that a variable is likely to be named like.
const templateFunctions = "secret generated deferred input lookup tagged collected derived data_bag range dict namespace cycler joiner"

// templateVariable returns @name. Where a builtin has that name too, an unset variable must still be none.
func templateVariable(t *translator, n *rubyast.Node) code.Expr {
	name := n.Name
	switch name {
	case "cookbook_name", "recipe_name":
		return t.index.provided[name](t, n)
	case "template_name":
		_, source, _ := strings.Cut(t.file.Name, "templates/")
		return t.String(strings.TrimPrefix(source, "default/"))
	case "recipe_line", "recipe_line_string", "recipe_path", "template_path":
		panic(ruby.Refuse("simmer gives a template no @%s", name))
	case "facts", "machine", "const", "cache_dir":
		t.Review(n, "simmer has a value of this name, which the template sees if it is given none")
	}
	if slices.Contains(strings.Fields("and or not in is if else none true false loop"), name) {
		panic(ruby.Refuse("Jinja cannot call a variable %s", name))
	}
	e := t.Global(name)
	if slices.Contains(strings.Fields(templateFunctions), name) {
		return code.Choose(code.Atom(name+" is not callable", code.Bool), e, t.None()).Giving(code.Any)
	}
	return e
}

// callFilter calls one of the repo's methods from a template, which has it as a filter.
func callFilter(t *translator, f *function, args []code.Item) code.Expr {
	if f.filter == "" {
		f.filter = f.name
		if len(t.index.functions[f.rubyName]) > 1 || jinja.HasFilter(f.name) {
			f.filter = ruby.Identifier(f.file.book.name + "_" + f.file.stem() + "_" + f.name)
		}
	}
	if takesNothing(f) {
		args = slices.Insert(args, 0, code.Item{Value: t.None()})
	}
	if len(args) == 0 || args[0].Label != "" {
		panic(ruby.Refuse("a template can call %s only with a first argument", f.rubyName))
	}
	return t.Apply(f.filter, args)
}

// takesNothing reports whether f can be called without arguments, and so cannot take a filter's value.
func takesNothing(f *function) bool {
	return f.role != nodeMethod && f.role != instanceMethod && (len(f.def.Params) == 0 || f.def.Params[0].Is(rubyast.Optional, rubyast.Keyword))
}

// writeFilters gives each cookbook whose methods templates call a library that offers them as filters.
func (r *repository) writeFilters() {
	loads, filters := map[string][]string{}, map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(r.index.functions)) {
		for _, f := range r.index.functions[name] {
			if f.filter == "" {
				continue
			}
			book, function := f.file.book.name, f.filter
			if takesNothing(f) {
				function = "lambda _, *args, **named: " + f.filter + "(*args, **named)"
			}
			loaded := strings.TrimPrefix(fmt.Sprintf("%s = %q", f.filter, f.name), f.name+" = ")
			loads[book] = append(loads[book], fmt.Sprintf("load(%s, %s)\n", code.Starlark.String(f.file.label(book)).Text, loaded))
			filters[book] = append(filters[book], fmt.Sprintf("template_filter(%q, %s)\n", f.filter, function))
		}
	}
	for _, book := range slices.Sorted(maps.Keys(filters)) {
		name := bookFile(book, string(cookbook.Libraries), "template_filters.star")
		text := "# The methods that templates call.\n\n" + strings.Join(loads[book], "") + "\n" + strings.Join(filters[book], "")
		formatted, err := format.Source(name, []byte(text))
		r.report.Faults.Add(err)
		r.write(name, "", string(formatted))
	}
}

// The endings of a template's name before and after its translation. The support cookbook is given them too.
const erbEnding, jinjaEnding = ".erb", ".j2"

// templateName returns what a template is called once it is Jinja. chef_template renames one whose name is computed.
func templateName(name string) string {
	if stem, isERB := strings.CutSuffix(name, erbEnding); isERB {
		return stem + jinjaEnding
	}
	return name
}
