package ruby

import (
	"slices"

	"simmer/tools/importer/code"
	"simmer/tools/importer/rubyast"
)

// classKinds gives, for each of Ruby's classes that data may have, its kinds.
var classKinds = map[string]code.Kinds{
	"String": code.Str, "Symbol": code.Str, "Integer": code.Int, "Fixnum": code.Int, "Bignum": code.Int, "Float": code.Float, "Numeric": code.Number,
	"Array": code.List, "Hash": code.Dict, "Mash": code.Dict, "NilClass": code.Nil, "TrueClass": code.Bool, "FalseClass": code.Bool,
	"Regexp": code.Pattern, "Enumerable": code.List | code.Dict,
}

func isA(t *Translator, subject code.Expr, named *rubyast.Node) code.Expr {
	kinds := classKinds[named.Name]
	switch {
	case !named.Is(rubyast.Constant) || kinds == 0:
		panic(Refuse("only Ruby's classes of data can be asked about"))
	case subject.Kinds == class:
		return t.Bool(false) // a class is no instance of itself
	case named.Name == "Symbol" && !t.TellsSymbols:
		panic(Refuse("symbols have become strings"))
	case kinds == code.Bool:
		return code.Compare(subject, "==", t.Bool(named.Name == "TrueClass"))
	case kinds == code.Nil:
		return code.Compare(subject, "==", t.None())
	case t.Language == code.Starlark && slices.Contains([]string{"Array", "Integer", "Float"}, named.Name):
		return code.Compare(t.CallGlobal("type", subject), "==", t.String(map[code.Kinds]string{code.List: "list", code.Int: "int", code.Float: "float"}[kinds]))
	}
	return t.Helper("rb_is_a", subject, t.String(named.Name)).Giving(code.Bool)
}

// KindsOf returns those of the instances of one of Ruby's classes of data, or 0 for any other class.
func KindsOf(name string) code.Kinds { return classKinds[name] }

// isClassOf reports whether n asks for the class of a value.
func isClassOf(n *rubyast.Node) bool {
	return n.Is(rubyast.Call) && n.Name == "class" && n.Receiver != nil
}

func isDataClass(n *rubyast.Node) bool { return n.Is(rubyast.Constant) && classKinds[n.Name] != 0 }

// className returns what rb_class gives for the instances of a class.
func className(t *Translator, n *rubyast.Node) code.Expr {
	if !isDataClass(n) {
		panic(Refuse("only Ruby's classes of data can be asked about"))
	}
	if classKinds[n.Name] == code.Int {
		return t.String("Integer")
	}
	return t.String(n.Name)
}
