package chef

import (
	"slices"
	"strings"

	"simmer/tools/importer/code"
	"simmer/tools/importer/ruby"
	"simmer/tools/importer/rubyast"
)

// visibility lists the calls that only say which of a module's methods and fields others see.
const visibility = "private protected public module_function attr_reader private_constant"

// translateModule writes a library's methods and constants side by side, without their modules.
func translateModule(t *translator, body []*rubyast.Node) {
	for _, n := range unguarded(body) {
		switch full := inner(t.module, n.Name); {
		case n.Is(rubyast.Module, rubyast.Class) && t.index.isPatch(full, n):
			t.EmitLead(n)
			t.Do(t.Unported(n, "a subclass, or a change to one of Chef's or Ruby's own classes, is not translated"))
		case n.Is(rubyast.Module, rubyast.Class, rubyast.Singleton):
			t.EmitLead(n)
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
			t.Statements([]*rubyast.Node{n}, nil)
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
	return slices.Contains(x.patches, module) && x.modules[lastName(module)]
}

// translateFunction writes a method.
func translateFunction(t *translator, f *function) {
	begin := func() (first []string) {
		t.position = position{function: f, typ: t.typ, module: t.module, resource: f.takesResource, late: f.takesResource}
		for _, self := range selfOf(t, f) {
			if f.rubyName != "initialize" {
				first = append(first, self.Text)
			}
		}
		if f.takesResource {
			first = append(first, t.Global("new_resource").Text)
		}
		return first
	}
	f.gives = t.Define(f.name, f.def, begin, func() {
		if f.role == instanceMethod && f.rubyName == "initialize" {
			construct(t, f)
		} else {
			t.Statements(withoutMemo(f), t.Returns)
		}
	})
}

// withoutMemo returns the body of "@x ||= value" as just the value, which is then computed each time.
// That would lose changes to the value, so it is done only if the file makes none.
func withoutMemo(f *function) []*rubyast.Node {
	body := f.def.Body
	if len(body) != 1 || !body[0].Is(rubyast.Update) || body[0].Name != "||" || !body[0].Receiver.Is(rubyast.Field) {
		return body
	}
	for n := range rubyast.Walk(f.file.tree.Body...) {
		root, _ := ruby.KeysOf(n.Receiver)
		if root.Calls(f.rubyName) && (n.Is(rubyast.Assign, rubyast.Update) || ruby.ChangesInPlace(n) || n.Name == "delete") {
			return body
		}
	}
	if value := body[0].Args[0]; !value.Is(rubyast.Array, rubyast.Hash) {
		return []*rubyast.Node{value}
	}
	return body
}

// construct writes the body of initialize. An object is a dict of its fields, so that it can be stored and
// given to templates. ruby.str and sorting find its text and its order under keys of their own.
func construct(t *translator, f *function) {
	self := t.Global("self").Giving(code.Dict)
	t.Emit(&code.Statement{Form: code.Assign, Target: self.Text, Value: code.Atom("{}", code.Dict)})
	t.Returns = nil
	t.Statements(f.def.Body, nil)
	if printer := ownMethod(t, "to_s"); printer != nil {
		t.StoreItem(self, t.String("#to_s"), t.CallGlobal(printer.name, self))
	}
	if order := ownMethod(t, "<=>"); order != nil && len(order.def.Body) == 1 {
		if n := order.def.Body[0]; n.Name == "<=>" && n.Receiver != nil && n.Receiver.Name == n.Args[0].Name {
			t.StoreItem(self, t.String("#order"), t.Expression(n.Receiver))
		}
	}
	t.Emit(&code.Statement{Form: code.Return, Value: self})
}

func (x *index) addReaders(class string, n *rubyast.Node) {
	for _, inner := range n.Body {
		if inner.Calls("attr_reader") {
			x.readers[class] = append(x.readers[class], ruby.Words(inner.Args)...)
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
			t.Statements([]*rubyast.Node{n}, nil)
			continue
		}
		t.EmitLead(n)
		written := t.BlockBody(n.Block, func() {
			t.Returns, t.EndLine, t.definition = &ruby.Sink{}, n.EndLine, true
			t.Next = t.Returns
			defaults := code.Atom("{}", code.Dict)
			if len(n.Args) > 1 {
				defaults = t.Expression(n.Args[1])
			}
			value := code.Fill(`$0 | given | {"name": name}`, code.Dict, defaults)
			t.Emit(&code.Statement{Form: code.Assign, Target: t.Global("params").Text, Value: value})
			t.Statements(n.Block.Body, nil)
		})
		t.Emit(&code.Statement{Form: code.Def, Target: t.index.types[n.Args[0].Word()].name + "(name, **given)", Body: written})
	}
}
