package chef

import (
	"cmp"
	"slices"
	"strings"

	"simmer/tools/importer/code"
	"simmer/tools/importer/rubyast"
)

// visibility lists the calls that only say which of a module's methods and fields others see.
const visibility = "private protected public module_function attr_reader private_constant"

// translateModule writes a library's methods and constants side by side, without their modules.
func translateModule(t *translator, body []*rubyast.Node) {
	for _, n := range unguarded(body) {
		switch full := inner(t.module, n.Name); {
		case n.Is(rubyast.Module, rubyast.Class) && t.index.isPatch(full, n):
			t.emitLead(n)
			t.do(t.unported(n, "a subclass, or a change to one of Chef's or Ruby's own classes, is not translated"))
		case n.Is(rubyast.Module, rubyast.Class, rubyast.Singleton):
			t.emitLead(n)
			outer := t.module
			if !n.Is(rubyast.Singleton) {
				t.module = full
			}
			translateModule(t, n.Body)
			t.module = outer
		case n.Calls(n.Name) && slices.Contains(strings.Fields(visibility), n.Name):
		case t.index.appliesPatch(n): // the module itself is left unported
		case n.Is(rubyast.If) && n.Receiver.Is(rubyast.Defined) && n.Receiver.Args[0].Name == "ChefSpec":
		default:
			statements(t, []*rubyast.Node{n}, nil)
		}
	}
}

// unguarded returns a library's body without the tests that keep it from defining a constant twice.
func unguarded(body []*rubyast.Node) (plain []*rubyast.Node) {
	for _, n := range body {
		if n.Is(rubyast.If) && n.Receiver.Name == "!" && len(n.Else) == 0 &&
			(n.Receiver.Receiver.Calls("const_defined?") || n.Receiver.Receiver.Is(rubyast.Defined)) {
			plain = append(plain, n.Body...)
		} else {
			plain = append(plain, n)
		}
	}
	return plain
}

// appliesPatch reports whether n mixes one of the repo's modules into a class that it patches.
func (x *index) appliesPatch(n *rubyast.Node) bool {
	_, module := mixing(n)
	return slices.Contains(x.patches, module) && x.defines(module)
}

// defines reports whether some library has a module of that name.
func (x *index) defines(module string) bool {
	return slices.ContainsFunc(x.repo.sources, func(s *source) bool {
		return s.tree != nil && slices.ContainsFunc(slices.Collect(rubyast.Walk(s.tree.Body...)), func(n *rubyast.Node) bool {
			return n.Is(rubyast.Module) && lastName(n.Name) == lastName(module)
		})
	})
}

// translateFunction writes a method.
func translateFunction(t *translator, f *function) {
	s := &code.Statement{Form: code.Def}
	var gives code.Kinds
	s.Body, _ = t.branch(func() {
		t.inScope(newScope(f.def, nil), func() {
			t.position = position{function: f, typ: t.typ, module: t.module, resource: f.takesResource, late: f.takesResource, endLine: f.def.EndLine}
			t.returns = &sink{take: func(e code.Expr) {
				gives |= e.Kinds
				if e.Text != t.None().Text {
					t.emit(&code.Statement{Form: code.Return, Value: e})
				}
			}}
			s.Target = t.global(f.name).Text + "(" + strings.Join(parameters(t, f), ", ") + ")"
			if f.role == instanceMethod && f.rubyName == "initialize" {
				construct(t, f)
			} else {
				statements(t, withoutMemo(f), t.returns)
			}
		})
	})
	f.gives = cmp.Or(gives, code.Any)
	t.emit(s)
}

// withoutMemo returns the body of "@x ||= value" as just the value, which is then computed each time.
// That would lose changes to the value, so it is done only if the file makes none.
func withoutMemo(f *function) []*rubyast.Node {
	body := f.def.Body
	for n := range rubyast.Walk(f.file.tree.Body...) {
		root, _ := keysOf(n.Receiver)
		if root.Calls(f.rubyName) && (n.Is(rubyast.Assign, rubyast.Update) || changesInPlace(n) || n.Name == "delete") {
			return body
		}
	}
	if len(body) == 1 && body[0].Is(rubyast.Update) && body[0].Name == "||" && body[0].Receiver.Is(rubyast.Field) {
		if value := body[0].Args[0]; !value.Is(rubyast.Array, rubyast.Hash) {
			return []*rubyast.Node{value}
		}
	}
	return body
}

// parameters declares a method's, and returns them as they are written. Ruby computes a
// default anew for each call, so one that is more than a literal is set in the body.
func parameters(t *translator, f *function) (written []string) {
	for _, self := range selfOf(t, f) {
		if f.rubyName != "initialize" {
			written = append(written, self.Text)
		}
	}
	if f.takesResource {
		written = append(written, t.global("new_resource").Text)
	}
	starred := false
	for _, p := range f.def.Params {
		switch {
		case p.Is(rubyast.Block):
		case p.Is(rubyast.Splat):
			name := t.parameter(p.Name, code.List).name
			written, starred = append(written, "*"+name), true
			t.set(p.Name, t.call("list", t.read(p.Name)).Giving(code.List))
		case p.Is(rubyast.Keywords):
			written = append(written, "**"+t.parameter(p.Name, code.Dict).name)
		case p.Is(rubyast.Local, rubyast.Optional, rubyast.Keyword):
			if p.Is(rubyast.Keyword) && !starred {
				written, starred = append(written, "*"), true
			}
			written = append(written, parameter(t, p))
		default:
			panic(refuse("this kind of parameter is not translated"))
		}
	}
	return written
}

func parameter(t *translator, p *rubyast.Node) string {
	name := t.parameter(p.Name, code.Any).name
	if p.Is(rubyast.Keyword) && name != identifier(p.Name) { // callers know it by its own name
		t.emit(&code.Statement{Form: code.Assign, Target: name, Value: code.Atom(identifier(p.Name), code.Any)})
		name = identifier(p.Name)
	}
	if len(p.Args) == 0 {
		return name
	}
	if p.Args[0].Is(rubyast.Nil, rubyast.True, rubyast.False, rubyast.String, rubyast.Symbol, rubyast.Integer, rubyast.Float) {
		return name + " = " + expression(t, p.Args[0]).Text
	}
	body, _ := t.branch(func() { t.set(p.Name, expression(t, p.Args[0])) })
	t.emit(&code.Statement{Form: code.If, Value: code.Compare(t.read(p.Name), "==", t.None()), Body: body})
	return name + " = None"
}

// construct writes the body of initialize. An object is a dict of its fields, so that it can be stored and
// given to templates. ruby.str and sorting find its text and its order under keys of their own.
func construct(t *translator, f *function) {
	self := t.global("self").Giving(code.Dict)
	t.emit(&code.Statement{Form: code.Assign, Target: self.Text, Value: code.Atom("{}", code.Dict)})
	t.returns = nil
	statements(t, f.def.Body, nil)
	if printer := ownMethod(t, "to_s"); printer != nil {
		storeItem(t, self, t.String("#to_s"), t.call(printer.name, self))
	}
	if order := ownMethod(t, "<=>"); order != nil && len(order.def.Body) == 1 {
		if n := order.def.Body[0]; n.Name == "<=>" && n.Receiver != nil && n.Receiver.Name == n.Args[0].Name {
			storeItem(t, self, t.String("#order"), expression(t, n.Receiver))
		}
	}
	t.emit(&code.Statement{Form: code.Return, Value: self})
}

func (x *index) addReaders(class string, n *rubyast.Node) {
	for _, inner := range n.Body {
		if inner.Calls("attr_reader") {
			x.readers[class] = append(x.readers[class], words(inner.Args)...)
		}
	}
}

// hasReader reports whether any class shows a field of that name.
func (x *index) hasReader(name string) bool {
	for _, fields := range x.readers {
		if slices.Contains(fields, name) {
			return true
		}
	}
	return false
}

// readerOf returns the field of the object at hand that a bare call reads, or "".
func readerOf(t *translator, n *rubyast.Node) string {
	if t.function != nil && t.function.role == instanceMethod && slices.Contains(t.index.readers[t.function.owner], n.Name) {
		return n.Name
	}
	return ""
}

// translateDefinitions writes each definition as a function, which takes its parameters by name.
func translateDefinitions(t *translator, body []*rubyast.Node) {
	for _, n := range body {
		if !n.Calls("define") || len(n.Args) == 0 || t.index.types[n.Args[0].Word()] == nil || !n.Block.Is(rubyast.Block) {
			statements(t, []*rubyast.Node{n}, nil)
			continue
		}
		t.emitLead(n)
		written, _ := t.branch(func() {
			s := newScope(n.Block, t.scope)
			s.function = true
			t.inScope(s, func() {
				t.returns, t.endLine, t.definition = &sink{}, n.EndLine, true
				t.next = t.returns
				defaults := code.Atom("{}", code.Dict)
				if len(n.Args) > 1 {
					defaults = expression(t, n.Args[1])
				}
				value := code.Fill(`$0 | given | {"name": name}`, code.Dict, defaults)
				t.emit(&code.Statement{Form: code.Assign, Target: t.global("params").Text, Value: value})
				statements(t, n.Block.Body, nil)
			})
		})
		t.emit(&code.Statement{Form: code.Def, Target: t.index.types[n.Args[0].Word()].name + "(name, **given)", Body: written})
	}
}
