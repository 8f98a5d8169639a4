package ruby

import (
	"cmp"
	"strings"

	"simmer/tools/importer/code"
	"simmer/tools/importer/rubyast"
)

// Define emits a function for a method, and returns the kinds that it gives. Once inside it, it calls
// begin, which returns the parameters that come before the method's own; and then body.
func (t *Translator) Define(name string, def *rubyast.Node, begin func() []string, body func()) code.Kinds {
	s := &code.Statement{Form: code.Def}
	var gives code.Kinds
	s.Body = t.MethodBody(def, func() {
		t.Position = Position{EndLine: def.EndLine}
		t.Returns = &Sink{Take: func(e code.Expr) {
			gives |= e.Kinds
			if e.Text != t.None().Text || t.Language == code.Jinja { // a macro would give its text
				t.Emit(&code.Statement{Form: code.Return, Value: e})
			}
		}}
		first := begin()
		s.Target = t.Global(name).Text + "(" + strings.Join(append(first, parameters(t, def)...), ", ") + ")"
		body()
	})
	t.Emit(s)
	return cmp.Or(gives, code.Any)
}

// parameters declares a method's, and returns them as they are written. Ruby computes a
// default anew for each call, so one that is more than a literal is set in the body.
func parameters(t *Translator, def *rubyast.Node) (written []string) {
	starred := false
	for _, p := range def.Params {
		switch {
		case p.Is(rubyast.Block):
		case t.Language == code.Jinja && starred && p.Is(rubyast.Keyword):
			panic(Refuse("a macro cannot take a keyword after a splat"))
		case t.Language == code.Jinja:
			written, starred = append(written, macroParameter(t, p)...), starred || p.Is(rubyast.Splat)
		case p.Is(rubyast.Splat):
			name := t.parameter(p.Name, code.List).name
			written, starred = append(written, "*"+name), true
			t.Set(p.Name, t.CallGlobal("list", t.Read(p.Name)).Giving(code.List))
		case p.Is(rubyast.Keywords):
			written = append(written, "**"+t.parameter(p.Name, code.Dict).name)
		case p.Is(rubyast.Local, rubyast.Optional, rubyast.Keyword):
			if p.Is(rubyast.Keyword) && !starred {
				written, starred = append(written, "*"), true
			}
			written = append(written, namedParameter(t, p))
		default:
			panic(Refuse("this kind of parameter is not translated"))
		}
	}
	return written
}

// macroParameter declares one of a macro, which finds the arguments that are over under names of Jinja's.
func macroParameter(t *Translator, p *rubyast.Node) []string {
	switch p.Kind {
	case rubyast.Splat:
		t.Set(p.Name, t.Apply("list", code.Items(code.Atom("varargs", code.List))).Giving(code.List))
	case rubyast.Keywords:
		t.Set(p.Name, code.Atom("kwargs", code.Dict))
	case rubyast.Local, rubyast.Optional, rubyast.Keyword:
		return []string{namedParameter(t, p)}
	default:
		panic(Refuse("this kind of parameter is not translated"))
	}
	return nil
}

func namedParameter(t *Translator, p *rubyast.Node) string {
	name := t.parameter(p.Name, code.Any).name
	if p.Is(rubyast.Keyword) && name != Identifier(p.Name) { // callers know it by its own name
		t.Emit(&code.Statement{Form: code.Assign, Target: name, Value: code.Atom(Identifier(p.Name), code.Any)})
		name = Identifier(p.Name)
	}
	if len(p.Args) == 0 {
		return name
	}
	if p.Args[0].Is(rubyast.Nil, rubyast.True, rubyast.False, rubyast.String, rubyast.Symbol, rubyast.Integer, rubyast.Float) {
		return name + " = " + t.Expression(p.Args[0]).Text
	}
	body, _ := t.branch(func() { t.Set(p.Name, t.Expression(p.Args[0])) })
	t.Emit(&code.Statement{Form: code.If, Value: code.Compare(t.Read(p.Name), "==", t.None()), Body: body})
	return name + " = " + t.None().Text
}

// Closure translates a block into a function. declare declares its parameters, and returns their names.
func (t *Translator) Closure(block *rubyast.Node, name string, declare func() []string) code.Expr {
	if !block.Is(rubyast.Block) {
		panic(Refuse("this block cannot become a function"))
	}
	var params []string
	prints := renders(t, block)
	s := newScope(block, t.scope)
	s.function = true
	body, _ := t.branch(func() {
		t.inScope(s, func() {
			params = declare()
			t.Returns = results(t, false)
			if prints {
				t.Returns = &Sink{}
			}
			t.Next, t.Breaks = t.Returns, false
			t.Statements(block.Body, t.Returns)
		})
	})
	if t.Language == code.Jinja {
		return macro(t, t.Temporary(name), params, body, prints)
	}
	for _, v := range s.captured {
		if v.loops > 0 { // the next turn of the loop would change it
			params = append(params, v.name+" = "+v.name)
		}
	}
	if value, ok := code.Fold(body); ok {
		head := strings.TrimSpace("lambda " + strings.Join(params, ", "))
		return code.Expr{Text: head + ": " + value.Text, Precedence: code.Lambda, Kinds: code.Any}
	}
	if last := body[len(body)-1]; len(body) > 1 && last.Form == code.Result && last.Value.Kinds == code.Nil && last.Value.Plain {
		body = body[:len(body)-1]
	}
	code.Resolve(body, func(s *code.Statement) { s.Form = code.Return })
	name = t.Temporary(name)
	t.Emit(&code.Statement{Form: code.Def, Target: name + "(" + strings.Join(params, ", ") + ")", Body: body})
	return code.Atom(name, code.Any)
}
