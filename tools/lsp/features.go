package lsp

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"simmer/runner/cookbook"
	"simmer/tools/doc"
)

func ofKind(entries []*doc.Entry, kinds ...doc.Kind) (chosen []*doc.Entry) {
	for _, e := range entries {
		if slices.Contains(kinds, e.Kind) {
			chosen = append(chosen, e)
		}
	}
	return chosen
}

// named returns the first of entries with a name, or an empty one.
func named(entries []*doc.Entry, name string) *doc.Entry {
	for _, e := range entries {
		if e.Name == name || e.Kind == doc.Recipe && e.Name == name+"::default" {
			return e
		}
	}
	return &doc.Entry{}
}

// keywords returns what the enclosing call takes by name.
func (c *cursor) keywords() []*doc.Entry {
	name := c.callee
	switch name {
	case "include_recipe", "run":
		return ofKind(named(ofKind(c.Entries, doc.Recipe), c.first).Members, doc.Parameter)
	case "defaults":
		name = c.first
	}
	callee := named(ofKind(c.Entries, doc.Resource, doc.Definition), name)
	keywords := ofKind(callee.Members, doc.Property, doc.Parameter)
	if callee.Kind == doc.Resource {
		keywords = append(keywords, ofKind(c.Entries, doc.CommonProperty)...)
	}
	return keywords
}

// options returns the arguments that have defaults in the usage of the builtin that is being called.
func (c *cursor) options() (options []*doc.Entry) {
	callee := named(ofKind(c.Entries, doc.Builtin, doc.TestFunction), c.callee)
	for _, m := range regexp.MustCompile(`[( ](\w+) = (value, \.\.\.)?`).FindAllStringSubmatch(callee.Usage, -1) {
		if m[2] == "" { // or else it stands for names of the caller's choosing
			options = append(options, &doc.Entry{Name: m[1], Kind: doc.Parameter, Doc: "`" + callee.Usage + "`"})
		}
	}
	return options
}

// candidates returns all that could stand at the cursor.
func (c *cursor) candidates() []*doc.Entry {
	_, folder := cookbook.Split(c.name)
	switch before := strings.TrimRight(c.text[:c.start], " "); {
	case c.quoted:
		return c.stringCandidates()
	case c.inTemplate() && strings.HasSuffix(before, "|"):
		return ofKind(c.Entries, doc.TemplateFilter)
	case c.inTemplate() && (strings.HasSuffix(before, " is") || strings.HasSuffix(before, " is not")):
		return ofKind(c.Entries, doc.TemplateTest)
	case c.inTemplate() && strings.HasSuffix(strings.TrimRight(before, "-+"), "{%"):
		return ofKind(c.Entries, doc.TemplateTag)
	case c.inTemplate():
		return ofKind(c.Entries, doc.TemplateFunction, doc.Library, doc.Builtin)
	case folder == "tests":
		return ofKind(c.Entries, doc.TestFunction, doc.Library, doc.Universal)
	}
	return ofKind(c.Entries, doc.Resource, doc.Definition, doc.Builtin, doc.ActionFunction, doc.Library, doc.Universal)
}

func (c *cursor) stringCandidates() (choices []*doc.Entry) {
	switch {
	case c.argument == "action":
		return ofKind(named(ofKind(c.Entries, doc.Resource), c.callee).Members, doc.Action)
	case c.argument == "provider" || c.argument == "extra" || c.argument == "extends" && c.callee == "provider":
		return ofKind(c.Entries, doc.Provider)
	case c.argument == "provides" || c.argument == "extends" || c.callee == "defaults" && c.argument == "":
		return ofKind(c.Entries, doc.Resource, doc.Definition)
	case c.argument == "inherits" || c.argument == "" && (c.callee == "include_recipe" || c.callee == "run"):
		return ofKind(c.Entries, doc.Recipe)
	}
	for _, written := range named(c.keywords(), c.argument).OneOf {
		choices = append(choices, &doc.Entry{Name: strings.Trim(written, `"`), Kind: doc.Action})
	}
	return choices
}

func (c *cursor) complete() []object {
	const function, module, property, choice = 3, 9, 10, 20
	items := []object{}
	replaced := span{positionAt(c.text, c.start), positionAt(c.text, c.offset)}
	add := func(entries []*doc.Entry, kind int, suffix string) {
		for _, e := range entries {
			if !strings.HasPrefix(e.Name, c.typed) {
				continue
			}
			item := object{
				"label": e.Name, "kind": kind, "detail": cmp.Or(e.Type, string(e.Kind)), "sortText": fmt.Sprintf("%05d", len(items)),
				"documentation": object{"kind": "markdown", "value": e.Doc}, "textEdit": object{"range": replaced, "newText": e.Name + suffix},
			}
			if e.Kind == doc.Recipe || e.Kind == doc.Provider {
				item["kind"] = module
			}
			items = append(items, item)
		}
	}
	if c.quoted {
		add(c.candidates(), choice, "")
		return items
	}
	keywords := 0
	if c.argument == "" && !c.nested {
		add(c.keywords(), property, " = ")
		keywords = len(items)
		add(c.options(), property, " = ")
	}
	if keywords == 0 || !strings.HasSuffix(strings.TrimSpace(c.text[:c.start]), ",") { // after a name, only keywords follow
		add(c.candidates(), function, "")
	}
	return items
}

// entry returns the declaration of what is at the cursor, or an empty one.
func (c *cursor) entry() *doc.Entry {
	if c.isKeyword() {
		return named(c.keywords(), strings.TrimSuffix(c.word, "_"))
	}
	if recipe, ok := strings.CutPrefix(c.word, "recipe["); ok {
		return named(ofKind(c.Entries, doc.Recipe), strings.TrimSuffix(recipe, "]"))
	}
	return named(c.candidates(), c.word)
}

func (c *cursor) hover() any {
	e := c.entry()
	if e.Name == "" {
		return nil
	}
	text := fmt.Sprintf("```python\n%s\n```\n*%s*", cmp.Or(e.Usage, e.Name), strings.TrimSpace(string(e.Kind)+" "+e.Type))
	if e.Default != "" {
		text += ", by default `" + e.Default + "`"
	}
	text += "\n\n" + e.Doc
	for _, kind := range []doc.Kind{doc.Action, doc.Property, doc.Parameter, doc.Extra} {
		var names []string
		for _, member := range ofKind(e.Members, kind) {
			names = append(names, member.Name)
		}
		if names != nil {
			text += fmt.Sprintf("\n\n**%s:** `%s`", kind, strings.Join(names, "`, `"))
		}
	}
	return object{"contents": object{"kind": "markdown", "value": text}, "range": span{positionAt(c.text, c.start), positionAt(c.text, c.start+len(c.word))}}
}

func (c *cursor) definition() any {
	file, line := c.target()
	if file == "" || c.files == nil || !exists(c.files, file) {
		return nil
	}
	at := position{Line: max(line-1, 0)}
	return location{uriOf(filepath.Join(c.root, file)), span{at, at}}
}

// target returns the file and line that declare what is at the cursor.
func (c *cursor) target() (file string, line int) {
	book, _ := cookbook.Split(c.name)
	if !c.isKeyword() && !c.inTemplate() && (!c.quoted || c.callee == "load") {
		if file, line = c.binding(c.name, c.text, c.word, 0); file != "" {
			return file, line
		}
	}
	if source := c.entry().Source; source != "" {
		file, number, _ := strings.Cut(source, ":")
		line, _ = strconv.Atoi(number) // a whole file has none
		return file, line
	}
	if !c.quoted || c.files == nil {
		return "", 0
	}
	if strings.Contains(c.word, "//") {
		return labelled(c.name, c.word), 0
	}
	if typ, name, isID := strings.Cut(strings.TrimSuffix(c.word, "]"), "["); isID {
		return c.name, lineOf(c.text, `\b`+regexp.QuoteMeta(typ)+`\(\s*["']`+regexp.QuoteMeta(name)+`["']`)
	}
	for _, folder := range []string{"templates/default", "templates", "files/default", "files"} {
		if file = path.Join(cookbook.Root, book, folder, c.word); exists(c.files, file) {
			return file, 0
		}
	}
	return "", 0
}

// labelled returns the file that a load's label names.
func labelled(from, label string) string {
	book, rel, _ := strings.Cut(label, "//")
	if book == "" {
		book, _ = cookbook.Split(from)
	}
	return path.Join(cookbook.Root, book, rel)
}

func lineOf(text, pattern string) int {
	if re, err := regexp.Compile("(?m)" + pattern); err == nil {
		if at := re.FindStringIndex(text); at != nil {
			return 1 + strings.Count(text[:at[0]], "\n")
		}
	}
	return 0
}

// binding finds where a file defines a name, following it through loads.
func (c *cursor) binding(file, text, name string, depth int) (string, int) {
	quoted := regexp.QuoteMeta(name)
	if line := lineOf(text, `^[ \t]*def `+quoted+`\(|^`+quoted+` *=`); line > 0 && name != "" {
		return file, line
	}
	alias, err := regexp.Compile(`\b` + quoted + ` *= *["'](\w+)["']|["'](` + quoted + `)["']`)
	if err != nil || c.files == nil || depth > 16 {
		return "", 0
	}
	for _, load := range regexp.MustCompile(`\bload\(\s*["']([^"']+)["']([^)]*)\)`).FindAllStringSubmatch(text, -1) {
		if found := alias.FindStringSubmatch(load[2]); found != nil {
			other := labelled(file, load[1])
			data, _ := fs.ReadFile(c.files, other) // a missing file defines nothing
			return c.binding(other, string(data), found[1]+found[2], depth+1)
		}
	}
	return "", 0
}
