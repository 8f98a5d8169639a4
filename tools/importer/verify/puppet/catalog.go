// Package puppet compares a node's plan with a catalog that Puppet has compiled for it. It works from what Puppet's
// types and relationships mean, and shares no code with the importer, so that it can find the importer's faults.
package puppet

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"simmer/internal/diag"
	"simmer/internal/lazy"
	"simmer/internal/value"
)

// A Catalog is what Puppet would manage on one node.
type Catalog struct {
	resources []*resource
	byName    map[string]*resource // by referenceKey, of each title, alias and name
	secrets   []value.Value        // all that is Sensitive in it
}

// A resource is one of the catalog's, which may be a stage, a class or of a defined type.
type resource struct {
	Type                string
	Title               string
	Kind                string // since Puppet 7
	File                string
	Line                int
	Parameters          value.Value
	SensitiveParameters []string `json:"sensitive_parameters"`

	contents  []*resource
	sensitive bool
	// unknown says, by attribute, why a value is not known before Puppet applies the catalog.
	unknown map[string]string
}

func (r *resource) String() string { return r.Type + "[" + r.Title + "]" }

func (r *resource) get(name string) value.Value { return r.Parameters.Map().Get(name) }

// name returns the value of the type's namevar.
func (r *resource) name() string {
	namevars := map[string]string{
		"File": "path", "Concat_file": "path", "Tidy": "path", "Exec": "command", "Apt_key": "id",
	}
	given := texts(r.get(namevars[r.Type]), r.get("name"), value.String(r.Title))
	if namevars[r.Type] == "path" || r.Type == "Mount" {
		return path.Clean(given[0])
	}
	return given[0]
}

func (r *resource) isContainer() bool {
	if r.Type == "Stage" || r.Type == "Class" || r.Type == "Node" {
		return true
	}
	return r.Kind == "defined_type" || len(r.contents) > 0 || strings.Contains(r.Type, "::")
}

// texts returns the items of some values, at any depth, as Puppet writes them. It leaves out undef.
func texts(values ...value.Value) (all []string) {
	for _, v := range values {
		switch v.Kind() {
		case value.NullKind:
		case value.ListKind:
			all = append(all, texts(v.List()...)...)
		case value.BoolKind:
			all = append(all, fmt.Sprint(v.Bool()))
		default:
			all = append(all, v.String())
		}
	}
	return all
}

var (
	catalogKey = lazy.Regexp(`"(catalog_uuid|catalog_format|edges)"\s*:\s*["\[\d]|Notice: Compiled catalog`)
	// recordingKey is in the head of a recording of Chef, whose properties may have any name.
	recordingKey = lazy.Regexp(`\A[^\[]*"tool"\s*:`)
	// documentStart finds the JSON among the lines that Puppet logs. It may follow the end of a colour.
	documentStart = lazy.Regexp(`(?m)^(?:\x1b\[0m)?[ \t]*\{\s*"`)
)

// IsCatalog reports whether data is meant to be a catalog, even if it is a damaged one.
func IsCatalog(data []byte) bool {
	return !recordingKey().Match(data) && catalogKey().Match(data)
}

// Parse reads a catalog as "puppet catalog compile --render-as json" prints it, or as an agent caches it.
func Parse(file string, data []byte) (*Catalog, error) {
	invalid := func(pos diag.Pos, text string, args ...any) error {
		return diag.New(pos, "invalid catalog", text, args...).
			WithHint(`Make it again, with "puppet catalog compile --render-as json".`)
	}
	whole := diag.Pos{File: file}
	text, err := diag.UTF8Text(file, data)
	if err != nil {
		return nil, err
	}
	found := documentStart().FindStringIndex(text)
	if found == nil {
		return nil, invalid(whole, "It holds no JSON.")
	}
	start := found[0] + strings.Index(text[found[0]:], "{")
	var document struct {
		Resources []*resource
		Edges     []struct{ Source, Target string }
	}
	err = json.NewDecoder(strings.NewReader(text[start:])).Decode(&document)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, invalid(diag.Offset(file, text, start+int(syntax.Offset)-1), "It is not JSON: %v.", err)
	}
	if err != nil {
		return nil, invalid(whole, "It is damaged: %v.", err)
	}
	if len(document.Resources) == 0 {
		return nil, invalid(whole, "It has no resources.")
	}

	c := &Catalog{resources: document.Resources, byName: map[string]*resource{}}
	for i, r := range c.resources {
		if r == nil || r.Type == "" || !r.Parameters.IsNull() && r.Parameters.Kind() != value.MapKind {
			return nil, invalid(whole, "Its resource number %d is damaged.", i+1)
		}
		c.decode(r)
	}
	c.index()
	for _, edge := range document.Edges {
		container, content := c.resolve(edge.Source), c.resolve(edge.Target)
		if container == nil || content == nil {
			return nil, invalid(whole, "It has an edge from %s to %s, and lacks one of them.", edge.Source, edge.Target)
		}
		container.contents = append(container.contents, content)
	}
	if _, err := newGraph(c); err != nil {
		return nil, invalid(whole, "Puppet cannot apply it: %v.", err)
	}
	return c, nil
}

// decode replaces the rich data among a resource's attributes with plain values.
func (c *Catalog) decode(r *resource) {
	r.unknown = map[string]string{}
	plain := value.NewMap(0)
	for name, v := range r.Parameters.Map().All() {
		v = c.plain(r, name, v)
		if slices.Contains(r.SensitiveParameters, name) {
			c.keepSecret(r, v)
		}
		if !v.IsNull() {
			plain.Set(name, v)
		}
	}
	r.Parameters = plain.Value()
}

func (c *Catalog) keepSecret(r *resource, v value.Value) {
	r.sensitive = true
	c.secrets = append(c.secrets, v)
}

func (c *Catalog) plain(r *resource, attribute string, v value.Value) value.Value {
	const deferred = "Puppet's value is Deferred"
	inner := v.Map().Get("__pvalue")
	switch richType := v.Map().Get("__ptype").Str(); {
	case richType == "Sensitive":
		v = c.plain(r, attribute, inner)
		c.keepSecret(r, v)
	case richType == "Binary":
		data, err := base64.StdEncoding.DecodeString(inner.Str())
		if err != nil {
			r.unknown[attribute] = "Puppet's Binary is damaged"
		}
		return value.String(string(data))
	case richType == "Deferred", strings.HasPrefix(v.Str(), "Deferred({"): // the second is how "catalog compile" has it
		r.unknown[attribute] = deferred
	case richType != "":
		r.unknown[attribute] = "Puppet's value is a " + richType
	case v.Kind() == value.ListKind:
		var items []value.Value
		for _, item := range v.List() {
			items = append(items, c.plain(r, attribute, item))
		}
		return value.List(items...)
	case v.Kind() == value.MapKind:
		entries := value.NewMap(0)
		for key, item := range v.Map().All() {
			entries.Set(key, c.plain(r, attribute, item))
		}
		return entries.Value()
	}
	return v
}

func referenceKey(typ, name string) string {
	typ = strings.ToLower(strings.TrimPrefix(typ, "::"))
	switch {
	case typ == "class":
		name = strings.ToLower(strings.TrimPrefix(name, "::"))
	case typ == "file" && strings.HasPrefix(name, "/"):
		name = path.Clean(name)
	}
	return typ + "[" + name + "]"
}

// index lets each resource be found by its title, and by its other names where no title is the same.
func (c *Catalog) index() {
	add := func(r *resource, typ string, names ...string) {
		for _, name := range names {
			key := referenceKey(typ, name)
			if c.byName[key] == nil {
				c.byName[key] = r
			}
		}
	}
	for _, r := range c.resources {
		add(r, r.Type, r.Title)
	}
	for _, r := range c.resources {
		add(r, r.Type, texts(r.get("alias"))...)
		add(r, r.Type, r.name())
		if r.Type == "Concat_file" { // which makes a file when it is applied
			add(r, "File", r.name())
		}
	}
}

func (c *Catalog) find(typ, name string) *resource { return c.byName[referenceKey(typ, name)] }

// resolve returns the resource that a reference such as "File[/etc/motd]" names, or nil.
func (c *Catalog) resolve(reference string) *resource {
	typ, name, _ := strings.Cut(reference, "[")
	return c.find(typ, strings.TrimSuffix(name, "]"))
}
