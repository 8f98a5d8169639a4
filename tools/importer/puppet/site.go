package puppet

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"simmer/runner/interp"
	"simmer/tools/importer/code"
	"simmer/tools/importer/puppetast"
)

// A passage is statements of the main manifest, from one of its files.
type passage struct {
	source     *source
	statements []*puppetast.Node
}

// A division splits the statements of the top scope, or of a node definition. Those that only compute
// variables go to site.star, where Hiera sees them as constants. The others go to a recipe.
type division struct {
	early, late []passage
	lateNames   map[string]bool // the variables that site.star does not know
}

// A nodeDefinition is one, with its file.
type nodeDefinition struct {
	*puppetast.Node
	source *source
}

// translateSite writes site.star, and the recipes for what cannot stand there.
func (r *repository) translateSite() {
	var top []passage
	var definitions []nodeDefinition
	for _, s := range slices.DeleteFunc(slices.Clone(r.site), func(s *source) bool { return s.tree == nil }) {
		p := passage{source: s}
		for _, n := range s.tree.Body {
			if n.Is(puppetast.NodeDef) {
				definitions = append(definitions, nodeDefinition{n, s})
			} else if !isDefinition(n) {
				p.statements = append(p.statements, n)
			}

		}
		top = append(top, p)
	}
	if len(r.site) == 0 {
		return
	}
	r.siteFile = r.addUnit(&unit{module: r.modules[mainModule], target: interp.SiteFile, source: r.site[0]})
	t := r.newTranslator(r.siteFile, code.Starlark)
	t.finish(func() {
		for _, s := range r.site {
			if s.tree == nil {
				t.read(s, nil)
				t.do(t.unportedAt(1, s.Name, "the manifest cannot be parsed"))
			}
		}
		defer t.enter(constants)()
		if slices.ContainsFunc(r.data, interpolatesEnvironment) {
			t.assign(constants+".environment", t.String("production")) // Hiera takes it for a node that has none
		}
		parts := r.divide(top, map[string]bool{}, nil)
		main := writeDivision(t, parts, "default", nil)
		chooseNode(t, definitions, parts, main)
		checkHiera(t)
	})
}

func interpolatesEnvironment(s *source) bool {
	return regexp.MustCompile(`%\{[^}]*\benvironment\b`).Match(s.Data)
}

// divide splits statements. late holds the variables that site.star does not know, and taken those that are constants already.
func (r *repository) divide(passages []passage, late map[string]bool, taken []string) division {
	d := division{lateNames: maps.Clone(late)}
	for _, p := range passages {
		early, rest := passage{source: p.source}, passage{source: p.source}
		for _, n := range p.statements {
			names := assignedNames([]*puppetast.Node{n})
			isTaken := slices.ContainsFunc(names, func(name string) bool { return slices.Contains(taken, name) })
			if r.index.isEarly(n, d.lateNames) && !isTaken && !r.looksUpWith(n, d.lateNames) {
				early.statements = append(early.statements, n)
				continue
			}
			rest.statements = append(rest.statements, n)
			for _, name := range names {
				d.lateNames[name] = true
			}
		}
		d.early, d.late = append(d.early, early), append(d.late, rest)
	}
	return d
}

// interpolatedVariable matches a variable in Hiera's files, and captures its name and any ".extensions".
const interpolatedVariable = `%\{(?:scope\(['"])?(?:::)?(?:facts\.)?([a-z_]\w*)(\.extensions)?`

// looksUpWith reports whether a statement asks Hiera, whose files use one of some variables.
func (r *repository) looksUpWith(statement *puppetast.Node, variables map[string]bool) bool {
	asks := false
	for n := range puppetast.Walk([]*puppetast.Node{statement}) {
		asks = asks || slices.ContainsFunc([]string{"lookup", "hiera", "hiera_array", "hiera_hash"}, func(name string) bool { return n.Calls(name) })
	}
	if !asks || len(variables) == 0 {
		return false
	}
	interpolated := regexp.MustCompile(interpolatedVariable)
	for _, s := range r.data {
		for _, found := range interpolated.FindAllSubmatch(s.Data, -1) {
			if variables[string(found[1])] {
				return true
			}
		}
	}
	return false
}

// needsCookbooks lists the built-in functions that cannot be called before any cookbook has loaded.
var needsCookbooks = strings.Fields("call contain create_resources defined defined_with_params ensure_packages ensure_resource ensure_resources " +
	"epp file find_file find_template getparam getvar hiera_include include realize require tag tagged template")

// isEarly reports whether a statement does nothing but compute variables, from what site.star knows.
func (x *index) isEarly(statement *puppetast.Node, late map[string]bool) bool {
	for n := range puppetast.Walk([]*puppetast.Node{statement}) {
		name := strings.TrimPrefix(n.Name, "::")
		switch n.Kind {
		case puppetast.Resources, puppetast.Defaults, puppetast.Override, puppetast.Collector, puppetast.Relationship:
			return false
		case puppetast.Call:
			if name != "new" && (builtInFunction(name) == "" || slices.Contains(needsCookbooks, builtInFunction(name))) {
				return false
			}
		case puppetast.Variable, puppetast.String:
			isVariable := n.Is(puppetast.Variable)
			fact, _, _ := strings.Cut(name+n.Text, ".")
			if isVariable && (late[name] || strings.Contains(name, "::")) || x.find(customFacts, fact) != nil {
				return false
			}
		case puppetast.Assign:
			if n.Right.Is(puppetast.Regexp, puppetast.Type) { // a constant is data
				return false
			}
		}
	}
	return true
}

func allStatements(passages []passage) (all []*puppetast.Node) {
	for _, p := range passages {
		all = append(all, p.statements...)
	}
	return all
}

// writePassages translates statements that may come from several files, and are not all of those files' own.
func writePassages(t *translator, passages []passage) {
	for _, p := range passages {
		t.read(p.source, p.source.tree)
		t.addAssigned(p.statements)
		for i, n := range p.statements {
			t.said = startOfComments(p.source, n)
			t.introduce(n, i == 0)
			statement(t, n, false)
		}
	}
}

// startOfComments returns the offset of the comment lines right above n.
func startOfComments(s *source, n *puppetast.Node) int {
	above := strings.SplitAfter(s.tree.Between(0, n.Offset), "\n")
	offset := n.Offset - len(above[len(above)-1])
	for i := len(above) - 2; i >= 0 && strings.HasPrefix(strings.TrimSpace(above[i]), "#"); i-- {
		offset -= len(above[i])
	}
	return offset
}

// includedClasses returns the classes that statements include, if they do nothing else.
func (x *index) includedClasses(statements []*puppetast.Node) (included []*unit, only bool) {
	for _, n := range statements {
		if !n.Calls("include") {
			return nil, false
		}
		for _, arg := range n.Args {
			class := x.find(classes, arg.Text)
			if !arg.Is(puppetast.String) || class == nil {
				return nil, false
			}
			included = append(included, class)
		}
	}
	return included, true
}

// writeDivision emits a division's part of site.star, writes its recipe if it needs one, and returns what it runs.
// definition is nil for the top scope.
func writeDivision(t *translator, d division, recipe string, definition *nodeDefinition) []*unit {
	writePassages(t, d.early)
	runs, only := t.index.includedClasses(allStatements(d.late))
	if !only {
		m := t.unit.module
		u := t.repo.addUnit(&unit{module: m, target: m.file("recipes", recipe+".star"), source: d.late[0].source})
		u.name = mainModule + "::" + strings.TrimSuffix(strings.TrimPrefix(u.target, m.file("recipes")+"/"), ".star")
		writeMainRecipe(t.repo.newTranslator(u, code.Starlark), d, definition)
		runs = []*unit{u}
	}
	for _, u := range runs {
		name := canonical(u.name)
		if u.sort == classes {
			name = recipeName(name)
		}
		t.do(t.builtin("run", t.String(strings.TrimSuffix(name, "::default"))))
	}
	return runs
}

func writeMainRecipe(t *translator, d division, definition *nodeDefinition) {
	t.finish(func() {
		t.scope.outside = ownScope
		defer t.enter(ownScope)()
		if definition == nil {
			t.assign(ownScope, t.helper("begin_class", code.Any))
		} else {
			t.assign(ownScope, t.helper("begin_node", code.Any, code.Atom("node.name", code.Str)))
		}
		if definition != nil && readsCaptures(allStatements(d.late)) {
			t.keepCaptures()
			t.do(nodeTest(t, definition.Args, puppetast.Regexp))
		}
		t.emit(&code.Statement{Form: code.Blank})
		writePassages(t, d.late)
	})
}

// nodeTest returns the test of whether one of the names of a kind is this node's.
func nodeTest(t *translator, names []*puppetast.Node, kind puppetast.Kind) code.Expr {
	subject := code.Atom("node.name", code.Str)
	var values []code.Expr
	for _, name := range names {
		switch {
		case !name.Is(kind):
		case kind == puppetast.Regexp:
			values = append(values, expression(t, name))
		default:
			values = append(values, t.String(strings.ToLower(name.Text)))
		}
	}
	switch {
	case kind == puppetast.Regexp:
		return t.Call(t.member("matches"), capturing(t, append([]code.Expr{subject}, values...)...), false)
	case len(values) == 1:
		return code.Compare(code.Atom("node.name.lower()", code.Str), "==", values[0])
	}
	return code.Compare(code.Atom("node.name.lower()", code.Str), "in", t.List(values...))
}

// chooseNode emits the choice of a node definition: by name, else by the first pattern that matches, else the default.
func chooseNode(t *translator, definitions []nodeDefinition, top division, main []*unit) {
	if len(definitions) == 0 {
		return
	}
	t.emit(&code.Statement{Form: code.Blank})
	if slices.ContainsFunc(definitions, func(d nodeDefinition) bool { return readsCaptures(d.Body) }) {
		t.keepCaptures()
	}
	written := map[*puppetast.Node][]*code.Statement{}
	write := func(d nodeDefinition) {
		if written[d.Node] == nil {
			written[d.Node] = t.capture(func() { writeNode(t, d, top, main) })
		}
		t.emit(written[d.Node]...)
	}
	var arms []arm
	last := arm{body: func() {
		t.do(t.builtin("fail", t.String("No node definition is for"), code.Atom("node.name", code.Str)))
	}}
	for _, kind := range []puppetast.Kind{puppetast.String, puppetast.Regexp} {
		for _, d := range definitions {
			if slices.ContainsFunc(d.Args, func(name *puppetast.Node) bool {
				return name.Is(puppetast.Default) || name.Is(puppetast.String) && name.Text == "default"
			}) {
				last.body = func() { write(d) }
			}
			if slices.ContainsFunc(d.Args, func(name *puppetast.Node) bool { return name.Is(kind) }) {
				arms = append(arms, arm{func() code.Expr {
					t.read(d.source, d.source.tree)
					return nodeTest(t, d.Args, kind)
				}, func() { write(d) }})
			}
		}
	}
	choose(t, append(arms, last))
}

func writeNode(t *translator, d nodeDefinition, top division, main []*unit) {
	t.read(d.source, d.source.tree)
	t.said = startOfComments(d.source, d.Node)
	t.emitComments(t.commentsBefore(d.Node))
	if d.Value != nil {
		t.do(t.unported(d.Value, "Puppet no longer lets a node inherit"))
	}
	defer t.enter(constants)()
	parts := t.repo.divide([]passage{{d.source, d.Body}}, top.lateNames, assignedNames(allStatements(slices.Concat(top.early, top.late))))
	words := regexp.MustCompile(`[a-z0-9]+`).FindAllString(strings.ToLower(regexp.MustCompile(`\\.`).ReplaceAllString(d.Args[0].Text, " ")), 3)
	root := &unit{uses: map[*unit]bool{}}
	for _, u := range slices.Concat(main, writeDivision(t, parts, strings.Join(append([]string{"node"}, words...), "_"), &d)) {
		root.use(u)
	}
	t.repo.nodeRoots = append(t.repo.nodeRoots, root)
	t.repo.report.Translated[nodes]++
}

// checkHiera emits unported for each variable that Hiera's files interpolate, and that Hiera will not have.
func checkHiera(t *translator) {
	interpolated := regexp.MustCompile(interpolatedVariable)
	said := map[string]bool{}
	for _, s := range t.repo.data {
		for i, line := range strings.Split(string(s.Data), "\n") {
			for _, found := range interpolated.FindAllStringSubmatch(strings.SplitN(line, " #", 2)[0], -1) {
				why := ""
				switch name := found[1]; {
				case said[name] || strings.HasPrefix(strings.TrimSpace(line), "#"):
				case t.index.find(customFacts, name) != nil:
					why = fmt.Sprintf("Hiera uses the fact %s, which was Ruby; make it a program in facts.d, and remove this", name)
				case name == "trusted" && found[2] != "":
					why = "Hiera uses an extension of Puppet's certificate; make it a constant here, and name that in Hiera"
				}
				if why != "" {
					said[found[1]], t.source = true, s
					t.do(t.unportedAt(i+1, strings.TrimSpace(line), why))
				}
			}
		}
	}
}
