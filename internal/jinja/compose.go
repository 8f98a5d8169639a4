package jinja

import (
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
)

// A page is one template being rendered, along with those that it extends.
type page struct {
	top    *scope                 // what blocks see
	blocks map[string][]*blockTag // each name's versions, the overriding one first
	parent *Template              // to be rendered next

	withoutContext bool // it was imported or included so, or by a page that was
}

func (p *page) addBlocks(t *Template) {
	if p.blocks == nil && t.blocks != nil {
		p.blocks = map[string][]*blockTag{}
	}
	for name, b := range t.blocks {
		p.blocks[name] = append(p.blocks[name], b)
	}
}

// run renders t, which sees the variables of outer, and returns its own.
func (r *renderer) run(t *Template, outer *scope) *scope {
	p := &page{withoutContext: outer == nil && len(r.calls) > 0 || outer != nil && outer.page.withoutContext}
	p.top = &scope{parent: outer, page: p}
	p.addBlocks(t)
	depth := r.depth
	for ; t != nil; t, p.parent = p.parent, nil {
		r.descend() // templates may extend each other in a circle
		r.meanings = t.Dialect.meanings
		r.exec(t.body, p.top)
		r.out.muted = false
	}
	r.depth = depth
	return p.top
}

// A reference is the part of a tag that names another template.
type reference struct {
	at          place
	name        expr
	optional    bool
	withContext bool
}

// load returns the first of the named templates that exists. It is nil only
// if the reference is optional.
func (ref *reference) load(r *renderer, s *scope) *Template {
	v := r.eval(ref.name, s)
	r.at = ref.at
	names := []val{v}
	if isList(r.plain(v, "name a template")) {
		names = r.items(v)
	}
	missing := fault("template not found", "The list of templates is empty.").WithHint(`Name one, or add "ignore missing".`)
	for _, item := range names {
		name, isString := r.plain(item, "name a template").(starlark.String)
		if !isString {
			panic(wrongType("A template is named by a string, not %s.", aType(item)).WithHint("Put the name in quotes."))
		}
		t, err := (*Template)(nil), fs.ErrNotExist
		if r.env.Load != nil {
			t, err = r.env.Load(ref.at.t, string(name))
		}
		if !errors.Is(err, fs.ErrNotExist) {
			return must(t, err)
		}
		var described bool
		if missing, described = errors.AsType[*diag.Diagnostic](err); !described {
			missing = fault("template not found", "There is no template %s.", brief(string(name))).WithHint("Add it, or name one that is there.")
		}
	}
	if !ref.optional {
		panic(missing)
	}
	return nil
}

func (ref *reference) run(r *renderer, t *Template, s *scope) *scope {
	if !ref.withContext {
		s = nil
	}
	r.enter(t.File)
	top := r.run(t, s)
	r.leave()
	return top
}

type includeTag struct{ reference }

func (t *includeTag) exec(r *renderer, s *scope) flow {
	if r.out.muted {
		return flowOn
	}
	included := t.load(r, s)
	if included == nil {
		return flowOn
	}
	t.run(r, included, s)
	if included.Dialect.forAnsible && included.printsFinalNewline() && r.keptNewline.t == nil {
		r.keptNewline, r.sizeThen = t.at, r.out.size
	}
	return flowOn
}

func (t *Template) printsFinalNewline() bool {
	if len(t.body) == 0 || t.Dialect.keepFinalNewline {
		return false
	}
	last, isText := t.body[len(t.body)-1].(*textRun)
	return isText && strings.HasSuffix(last.text, "\n")
}

// An importTag is "import", which has an alias, or "from", which has members.
type importTag struct {
	reference
	alias   string
	members []member
}

type member struct {
	at          place
	name, alias string
}

func (t *importTag) exec(r *renderer, s *scope) flow {
	imported := t.load(r, s)
	module := r.modules[imported]
	if module == nil || t.withContext {
		module = &fields{kind: "template"}
		r.capture(func() { module.variables = slices.Clone(t.run(r, imported, s).variables) })
		module.variables = slices.DeleteFunc(module.variables, func(v variable) bool { return strings.HasPrefix(v.name, "_") })
	}
	if !t.withContext {
		if r.modules == nil {
			r.modules = map[*Template]*fields{}
		}
		r.modules[imported] = module
	}
	if t.members == nil {
		s.set(t.alias, module)
	}
	for _, m := range t.members {
		r.at = m.at
		s.set(m.alias, r.attr(module, imported.File, m.name, starlark.String(m.name)))
	}
	return flowOn
}

type extendsTag struct{ reference }

func (t *extendsTag) exec(r *renderer, s *scope) flow {
	parent := t.load(r, s)
	if s.page.parent != nil {
		panic(fault("template extends twice", "It already extends %s.", s.page.parent.File).WithHint(`Keep one "extends".`))
	}
	s.page.parent = parent
	s.page.addBlocks(parent)
	r.out.muted = true
	return flowOn
}

type blockTag struct {
	at               place
	name             string
	scoped, required bool
	body             []statement
}

func (t *blockTag) exec(r *renderer, s *scope) flow {
	if r.out.muted {
		return flowOn
	}
	r.at = t.at
	p := s.page
	if t.scoped {
		p = &page{top: s, blocks: p.blocks, withoutContext: p.withoutContext}
	}
	versions := p.blocks[t.name]
	if t.required && len(versions) == 1 {
		panic(fault("block is required", "No template fills the block %q.", t.name).WithHint("Define it in the template that extends this one."))
	}
	p.block(r, versions)
	return flowOn
}

// block renders the first of a block's versions.
func (p *page) block(r *renderer, versions []*blockTag) {
	s := &scope{parent: p.top, page: p}
	if len(versions) > 1 {
		s.set("super", p.blockFunction(r, versions[1:]))
	} else {
		s.set("super", r.absent("No template that this one extends has a block "+brief(versions[0].name)+"."))
	}
	r.enter("block " + versions[0].name)
	r.meanings = versions[0].at.t.Dialect.meanings
	r.exec(versions[0].body, s)
	r.leave()
}

func (p *page) blockFunction(r *renderer, versions []*blockTag) val {
	f := r.function(versions[0].name, func(args starlark.Tuple, kwargs []starlark.Tuple) val {
		if len(args)+len(kwargs) > 0 {
			panic(badCall("A block takes no arguments.").WithHint("Use a macro."))
		}
		return r.capture(func() { p.block(r, versions) })
	})
	if len(versions) > 1 {
		f.super = p.blockFunction(r, versions[1:])
	}
	return f
}

// self returns the variable whose fields render a page's blocks.
func (p *page) self(r *renderer) val {
	return &eval.Record{Kind: "template", Names: slices.Sorted(maps.Keys(p.blocks)), Lookup: func(name string) (val, error) {
		return p.blockFunction(r, p.blocks[name]), nil
	}}
}
