package puppet

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"simmer/tools/importer/puppet/plugins"
	"simmer/tools/importer/puppetast"
)

// sourcesOfCode returns the parsed files of the Puppet language.
func (r *repository) sourcesOfCode() []*source {
	return slices.DeleteFunc(slices.Concat(r.site, r.manifests, r.templates), func(s *source) bool { return s.tree == nil })
}

// templateName returns what Puppet calls a file of templates/.
func templateName(s *source) string {
	return s.module.name + "/" + strings.TrimPrefix(s.within, "templates/")
}

// parseTemplates gives each template a unit, and parses those that are EPP.
func (r *repository) parseTemplates(ctx context.Context) error {
	renderers := map[string]string{}
	for _, s := range r.sourcesOfCode() {
		for n := range puppetast.Walk(s.tree.Body) {
			if n.Calls("epp", "template") && len(n.Args) > 0 && n.Args[0].Is(puppetast.String) {
				renderers[n.Args[0].Text] = n.Name
			}
		}
	}
	stem := func(s *source) string {
		return regexp.MustCompile(`\.(erb|epp)$`).ReplaceAllString(templateName(s), "")
	}
	sharing := map[string]int{}
	for _, s := range r.templates {
		sharing[stem(s)]++
	}
	var epp []*source
	for _, s := range r.templates {
		name := templateName(s)
		if renderers[name] == "epp" || renderers[name] == "" && path.Ext(name) == ".epp" {
			epp = append(epp, s)
		}
		if sharing[stem(s)] == 1 {
			name = stem(s)
		}
		_, name, _ = strings.Cut(name, "/")
		r.addUnit(&unit{sort: templates, name: templateName(s), module: s.module, target: s.module.contentName("templates", name+".j2"), source: s})
		s.isEPP = slices.Contains(epp, s)
	}
	if err := r.parse(ctx, epp, true); err != nil {
		return err
	}
	r.addInlineTemplates()

	return nil
}

// rubyKind returns what a file of lib/ holds, and the sort and folder of its translation.
func rubyKind(s *source) (kind plugins.Kind, sort, folder string) {
	has := func(dir string) bool { return strings.HasPrefix(s.within, "lib/"+dir+"/") }
	stem := strings.TrimSuffix(path.Base(s.within), ".rb")
	switch {
	case has("puppet/functions") || has("puppet/parser/functions"):
		name := strings.TrimSuffix(s.within[strings.Index(s.within, "functions/")+len("functions/"):], ".rb")
		if builtInFunction(strings.ReplaceAll(name, "/", "::")) == "" {
			return plugins.Function, functions, "libraries"
		}
	case has("facter") && !has("facter/util"):
		return plugins.Fact, customFacts, "libraries/facts"
	case has("puppet/type") && !isBuiltInType(stem), has("puppet/provider") && !isBuiltInType(path.Base(path.Dir(s.within))):
		return plugins.Type, customTypes, "libraries/resource_types"
	}
	return 0, "", ""
}

// translateRuby translates the ERB templates, and the functions, facts and types that are written in Ruby.
func (r *repository) translateRuby(ctx context.Context) error {
	var units []*unit
	var sources []plugins.Source
	for _, u := range r.units {
		switch s := u.source; {
		case u.inlineERB != "":
			sources = append(sources, plugins.Source{Name: s.Name, Module: s.module.name, Text: u.inlineERB, Line: u.node.Line})
		case u.sort == templates && u.node == nil && !s.isEPP && r.decode(s):
			sources = append(sources, plugins.Source{Name: s.Name, Module: s.module.name, Text: s.text})
		default:
			continue
		}
		units = append(units, u)
	}
	for _, s := range r.ruby {
		if kind, sort, folder := rubyKind(s); sort != "" && r.decode(s) {
			target := s.module.file(folder, strings.TrimSuffix(path.Base(s.within), ".rb")+".star")
			units = append(units, &unit{sort: sort, module: s.module, target: target, source: s})
			sources = append(sources, plugins.Source{Kind: kind, Name: s.Name, Module: s.module.name, Text: s.text})
		}
	}
	results, err := plugins.Translate(ctx, sources)
	for i, result := range results {
		r.takeRuby(units[i], result)
	}
	for i, result := range results {
		if units[i].uses != nil {
			r.linkRuby(units[i], result)
		}
	}
	return err
}

func (r *repository) takeRuby(u *unit, result plugins.Result) {
	r.report.Faults.Add(result.Fault)
	u.text, u.unported, u.review = result.Text, result.Unported, result.Review
	// Puppet prefers a function of the newer API, whose folder comes first.
	names := slices.DeleteFunc(result.Defines, func(name string) bool { return r.index.find(u.sort, name) != nil })
	if u.sort == templates || u.text == "" || len(names) == 0 {
		return
	}
	u.name = names[0]
	r.addUnit(u)
	for _, name := range names {
		r.index.defined[[2]string{u.sort, canonical(name)}] = u
	}
}

// linkRuby notes what translated Ruby uses.
func (r *repository) linkRuby(u *unit, result plugins.Result) {
	for sort, names := range map[string][]string{functions: result.Calls, templates: result.Templates} {
		for _, name := range names {
			u.use(r.index.find(sort, name))
		}
	}
	for _, found := range regexp.MustCompile(`\b(?:v\.|pp\.fact\(")(\w+)`).FindAllStringSubmatch(result.Text, -1) {
		u.use(r.index.find(customFacts, found[1]))
	}
}

// use notes that u needs another, which may be nil.
func (u *unit) use(other *unit) {
	if other != nil {
		u.uses[other] = true
	}
}
