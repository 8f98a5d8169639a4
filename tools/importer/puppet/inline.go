package puppet

import (
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"simmer/tools/importer/code"
	"simmer/tools/importer/puppetast"
)

// addInlineTemplates gives a file of its own to each template whose text stands in a manifest.
func (r *repository) addInlineTemplates() {
	indirect := map[*module]bool{}
	for _, s := range r.sourcesOfCode() {
		_, stem, _ := strings.Cut(strings.TrimSuffix(s.within, path.Ext(s.within)), "/")
		for n := range puppetast.Walk(s.tree.Body) {
			if !n.Calls("inline_template", "inline_epp") || len(n.Args) == 0 {
				continue
			}
			u := &unit{sort: templates, module: s.module, target: s.module.contentName("templates", "inline/"+stem+".j2"), source: s, node: n}
			if n.Calls("inline_template") {
				u.inlineERB = textOfERB(n.Args[0])
			}
			if u.inlineERB != "" || n.Inline != nil {
				r.index.inline[n] = r.addUnit(u)
			}
			indirect[s.module] = indirect[s.module] || n.Calls("inline_template") && n.Args[0].Is(puppetast.Variable)
		}
	}
	for _, s := range r.sourcesOfCode() {
		if indirect[s.module] {
			r.addTemplatesInVariables(s)
		}
	}
}

// addTemplatesInVariables takes each variable's text that looks like ERB for a template. Its file is named by a hash of that text.
func (r *repository) addTemplatesInVariables(s *source) {
	for n := range puppetast.Walk(s.tree.Body) {
		if !n.Is(puppetast.Assign, puppetast.Parameter) {
			continue
		}
		for _, text := range []*puppetast.Node{n.Right, n.Value} {
			if !text.Is(puppetast.String) || !strings.Contains(text.Text, "<%") {
				continue
			}
			target := s.module.contentName("templates", fmt.Sprintf("inline/%.6x.j2", sha256.Sum256([]byte(text.Text))))
			if !r.index.targets[target] {
				r.addUnit(&unit{sort: templates, module: s.module, target: target, source: s, node: text, inlineERB: text.Text})
			}
		}
	}
}

func interpolatedName(i int) string { return fmt.Sprintf("value_%d", i) }

// textOfERB returns the template that a string is, with a variable for each value that Puppet puts in its text.
// It returns "" if Puppet puts a value in its code, or n is no string.
func textOfERB(n *puppetast.Node) string {
	switch {
	case n.Is(puppetast.String):
		return n.Text
	case !n.Is(puppetast.Interpolation):
		return ""
	}

	text := ""
	for i, part := range n.Args {
		switch {
		case part.Is(puppetast.String):
			text += part.Text
		case strings.LastIndex(text, "<%") > strings.LastIndex(text, "%>"):
			return ""
		default:
			text += "<%= @" + interpolatedName(i) + " %>"
		}
	}
	return text
}

// inlineTemplate renders the file that an inline template has become.
func inlineTemplate(t *translator, n *puppetast.Node) code.Expr {
	u := t.index.inline[n]
	isERB := n.Calls("inline_template")
	switch {
	case isERB && len(n.Args) == 1 && n.Args[0].Is(puppetast.Variable):
		args := code.Items(expression(t, n.Args[0]), t.String(t.source.module.name))
		return t.Call(t.member("inline_template"), append(args, t.locals(nil)...), false).Giving(code.Str)
	case u == nil || isERB && len(n.Args) > 1:
		return t.unported(n, "the text of this template is computed; put it in a file, and give it the values")
	}
	t.unit.use(u)
	var interpolated []code.Item
	for i, part := range n.Args[0].Args {
		if !part.Is(puppetast.String) {
			interpolated = append(interpolated, code.Entry(t.String(interpolatedName(i)), t.helper("to_s", code.Str, expression(t, part))))
		}
	}
	name := u.module.name + strings.TrimSuffix(strings.TrimPrefix(u.target, u.module.contentName("templates", "")), ".j2")
	args := slices.Concat(code.Items(t.String(name)), arguments(t, n.Args[1:]), t.locals(interpolated))
	if isERB {
		return t.Call(t.member("template"), args, false).Giving(code.Str)
	}
	return t.Call(t.member("inline_epp"), args, false).Giving(code.Str)
}
