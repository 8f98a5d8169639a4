package chef

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"simmer/internal/datafile"
	"simmer/internal/value"
	"simmer/runner/cookbook"
	"simmer/tools/importer"
	"simmer/tools/importer/code"
	"simmer/tools/importer/ruby"
	"simmer/tools/importer/rubyast"
)

// declaredName returns the name that a metadata file gives its cookbook, or "".
func declaredName(f importer.File) string {
	var metadata struct{ Name string }
	if found := regexp.MustCompile(`(?m)^\s*name[\s(]+["']([^"']+)["']`).FindSubmatch(f.Data); found != nil {
		metadata.Name = string(found[1])
	} else if json.Unmarshal(f.Data, &metadata) != nil {
		return ""
	}
	if !cookbook.ValidName(metadata.Name) {
		return ""
	}
	return metadata.Name
}

// A policy is what a Policyfile or a Berksfile says.
type policy struct {
	file       *source
	name       string
	runList    []string
	attributes map[string]value.Value // by level
	sources    map[string]string      // by cookbook
}

// writePolicies turns each Policyfile into a role and a node that has it, and the cookbooks
// that they and a Berksfile fetch from git into simmer.yaml.
func (r *repository) writePolicies() {
	sources := map[string]string{}
	for _, s := range r.policies {
		if s.tree == nil {
			continue
		}
		p := policy{file: s, name: strings.TrimSuffix(path.Base(s.Name), ".rb"), attributes: map[string]value.Value{}, sources: sources}
		for _, n := range s.tree.Body {
			if why := p.read(n, r.books); why != "" {
				s.parsed.Unported = append(s.parsed.Unported, importer.Place{File: s.Name, Line: n.Line, Source: s.tree.Source(n), Why: why})
			}
		}
		r.report.Translated["Policyfiles and Berksfiles"]++
		if p.runList != nil {
			p.write(r)
		}
	}
	text := ""
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		text += fmt.Sprintf("  %s: %s\n", code.Jinja.String(name).Text, code.Jinja.String(sources[name]).Text)
	}
	if text != "" {
		r.write("simmer.yaml", "", "# Each of these must hold a simmer cookbook, so import it too. Then run: simmer lock\ncookbooks:\n"+text)
	}
}

// read takes one statement, or says why it cannot.
func (p *policy) read(n *rubyast.Node, books map[string]*book) (why string) {
	a := attributeOf(n.Receiver, true)
	switch {
	case n.Calls("name") && len(n.Args) == 1 && cookbook.ValidName(n.Args[0].Word()):
		p.name = n.Args[0].Word()
	case n.Calls("run_list") && len(ruby.Words(n.Args)) > 0:
		p.runList = ruby.Words(n.Args)
	case n.Calls("default_source"), n.Calls("source"), n.Calls("metadata"):
	case n.Calls("cookbook") && len(n.Args) > 0 && n.Args[0].Word() != "":
		return p.readCookbook(n, books)
	case n.Is(rubyast.Assign) && a != nil && len(ruby.LiteralKeys(a.keys)) == len(a.keys):
		v, isData := literal(n.Args[0])
		if !isData {
			return "only literal attributes are translated; set it in the role"
		}
		for _, key := range slices.Backward(ruby.LiteralKeys(a.keys)) {
			outer := &value.Map{}
			outer.Set(key, v)
			v = outer.Value()
		}
		p.attributes[a.level] = value.Merge(p.attributes[a.level], v, func(_, later value.Value) value.Value { return later })
	default:
		return "this has no counterpart in a role or in simmer.yaml"
	}
	return ""
}

func (p *policy) readCookbook(n *rubyast.Node, books map[string]*book) (why string) {
	name, options := n.Args[0].Word(), map[string]string{}
	for pair := range rubyast.Walk(n.Args...) {
		if pair.Is(rubyast.Pair) {
			options[pair.Args[0].Word()] = pair.Args[1].Word()
		}
	}
	if options["github"] != "" {
		options["git"] = "https://github.com/" + options["github"] + ".git"
	}
	switch {
	case books[name] != nil:
	case options["git"] == "":
		return "this cookbook is not in the source's cookbooks/; put it there, as berks vendor or chef export does, and import again"
	default:
		fragment := url.Values{}
		for from, to := range map[string]string{"branch": "ref", "tag": "ref", "ref": "ref", "rel": "dir"} {
			if options[from] != "" && options[from] > fragment.Get(to) {
				fragment.Set(to, options[from])
			}
		}
		p.sources[name] = strings.TrimSuffix(options["git"]+"#"+fragment.Encode(), "#")
	}
	return ""
}

// literal returns the data that n states, if it does nothing else.
func literal(n *rubyast.Node) (v value.Value, ok bool) {
	switch n.Kind {
	case rubyast.String, rubyast.Symbol:
		return value.String(n.Text), true
	case rubyast.Nil, rubyast.True, rubyast.False, rubyast.Integer, rubyast.Float:
		written := map[rubyast.Kind]string{rubyast.Nil: "null", rubyast.True: "true", rubyast.False: "false"}[n.Kind] + n.Text
		v, err := datafile.Parse("literal.json", []byte(written))
		return v, err == nil
	case rubyast.Array:
		items := make([]value.Value, len(n.Args))
		for i, item := range n.Args {
			if items[i], ok = literal(item); !ok {
				return v, false
			}
		}
		return value.List(items...), true
	case rubyast.Hash:
		m := &value.Map{}
		for _, pair := range n.Args {
			if v, ok = literal(pair.Args[len(pair.Args)-1]); !ok || pair.Args[0].Word() == "" {
				return v, false
			}
			m.Set(pair.Args[0].Word(), v)
		}
		return m.Value(), true
	}
	return v, false
}

// write stores the policy as a role, whose attributes have the same precedence, and a node file that runs it.
func (p *policy) write(r *repository) {
	role, node := &value.Map{}, &value.Map{}
	role.Set("name", value.String("policy_"+p.name))
	role.Set("run_list", value.Strings(p.runList...))
	for _, level := range []string{"default", "override"} {
		if attributes := p.attributes[level]; !attributes.IsNull() {
			role.Set(level+"_attributes", attributes)
		}
	}
	node.Set("run_list", value.Strings("role[policy_"+p.name+"]"))
	for name, doc := range map[string]*value.Map{"roles/policy_": role, "nodes/": node} {
		text, _ := json.MarshalIndent(json.RawMessage(doc.Value().AppendJSON(nil)), "", "  ") // it is JSON already
		r.write(name+p.name+".json", p.file.Name, string(text)+"\n")
	}
}
