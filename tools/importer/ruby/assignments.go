package ruby

import (
	"slices"
	"strings"

	"simmer/tools/importer/code"
	"simmer/tools/importer/rubyast"
)

// assignment translates "a = b" and "a op= b".
func assignment(t *Translator, n *rubyast.Node) {
	target, value := n.Receiver, n.Args[0]
	switch {
	case n.Is(rubyast.Update) && !target.Is(rubyast.Constant): // a constant is set only once
		update(t, n)
	case target.Is(rubyast.Targets):
		unpack(t, target, t.Expression(value))
	default:
		if target.Is(rubyast.Local) {
			t.writable(target.Name) // Ruby knows it from here on
		}
		store(t, target, t.Expression(value))
	}
}

func update(t *Translator, n *rubyast.Node) {
	target, value := n.Receiver, n.Args[0]
	assign := func(value *rubyast.Node) *rubyast.Node {
		return Located(n, rubyast.Node{Kind: rubyast.Assign, Receiver: target, Args: []*rubyast.Node{value}})
	}
	target = Located(n, *target)
	if target.Is(rubyast.Local) {
		t.writable(target.Name)
	}
	switch n.Name {
	case "||":
		ifStatement(t, Located(n, rubyast.Node{Kind: rubyast.If, Receiver: Send(n, target, "!"), Body: []*rubyast.Node{assign(value)}}), nil)
	case "&&":
		ifStatement(t, Located(n, rubyast.Node{Kind: rubyast.If, Receiver: target, Body: []*rubyast.Node{assign(value)}}), nil)
	default:
		assignment(t, assign(Send(n, target, n.Name, value)))
	}
}

// unpack translates "a, b = value", which in Ruby fills up with nil and drops what is over.
func unpack(t *Translator, targets *rubyast.Node, value code.Expr) {
	value = t.Hold(t.Helper("rb_array", value), "parts")
	for i, target := range targets.Args {
		store(t, target, t.Helper("rb_at", value, Integer(i)))
	}
}

func store(t *Translator, target *rubyast.Node, value code.Expr) {
	switch {
	case target.Is(rubyast.Local):
		t.Set(target.Name, value)
	case target.Is(rubyast.Call) && target.Name == "[]" && len(target.Args) == 1:
		t.StoreItem(container(t, target.Receiver), t.Expression(target.Args[0]), value)
	case !t.dialect.OwnStore(target, value):
		panic(Refuse("this cannot be assigned to"))
	}
}

// StoreItem emits "into[key] = value".
func (t *Translator) StoreItem(into, key, value code.Expr) {
	if t.Language == code.Jinja || into.Kinds == code.List { // a list grows as far as the index
		t.Do(t.Helper("rb_store", into, key, value))
		return
	}
	t.Emit(&code.Statement{Form: code.Assign, Target: code.Index(into, key).Text, Value: value})
}

// ChangesInPlace reports whether n calls a method that adds to its receiver, or gives it new content.
func ChangesInPlace(n *rubyast.Node) bool {
	_, pure := pureForms[n.Name]
	return pure || slices.Contains([]string{"<<", "push", "append"}, n.Name)
}

// pureForms gives, for each method that changes its receiver, the one that returns the changed copy.
var pureForms = map[string]string{
	"merge!": "merge", "concat": "+", "sort!": "sort", "uniq!": "uniq", "compact!": "compact", "flatten!": "flatten", "reverse!": "reverse",
	"map!": "map", "collect!": "map", "select!": "select", "keep_if": "select", "reject!": "reject", "delete_if": "reject", "sort_by!": "sort_by",
	"gsub!": "gsub", "sub!": "sub", "strip!": "strip", "chomp!": "chomp", "downcase!": "downcase", "upcase!": "upcase", "tr!": "tr",
	"transform_keys!": "transform_keys", "transform_values!": "transform_values", "delete_suffix!": "delete_suffix",
	"delete_prefix!": "delete_prefix", "lstrip!": "lstrip", "rstrip!": "rstrip", "chop!": "chop", "capitalize!": "capitalize",
	"squeeze!": "squeeze", "delete!": "delete", "filter!": "select",
}

// changeStatement translates a call that changes a list, a dict or a string in place. Starlark's
// strings cannot change, so a variable that may hold one is assigned again.
func changeStatement(t *Translator, n *rubyast.Node) bool {
	if n.Receiver == nil || !ChangesInPlace(n) || isShift(n) {
		return false
	}
	if n.Receiver.Is(rubyast.Call) && n.Receiver.Name == "<<" { // a << b << c
		t.Statement(n.Receiver, nil)
		first := n.Receiver
		for first.Is(rubyast.Call) && first.Name == "<<" {
			first = first.Receiver
		}
		return changeStatement(t, Send(n, first, n.Name, n.Args...))
	}
	subject := container(t, n.Receiver)
	mayBeText := subject.Kinds&code.Str != 0 && n.Receiver.Is(rubyast.Local) && t.lookup(n.Receiver.Name) != nil &&
		n.Name != "merge!" && n.Name != "push"
	if mayBeText && strings.HasSuffix(n.Name, "!") && t.lookup(n.Receiver.Name).isParameter && n.Block == nil {
		t.Review(n, "if this is a string, the change stays in this variable, and does not reach where it came from")
	}
	var changed code.Expr
	switch pure := pureForms[n.Name]; {
	case pure != "":
		subject = t.Hold(subject, "changed")
		copying := Send(n, t.Known(n, subject), pure, n.Args...)
		copying.Block = n.Block
		changed = t.PlainExpression(copying)
		if !subject.Kinds.Within(code.Str) {
			changed = t.Helper("rb_replace", subject, changed).Giving(subject.Kinds)
		}
	case len(n.Args) != 1 || n.Args[0].Is(rubyast.Splat):
		t.Do(code.Fill("$0.extend($1)", code.Nil, subject, t.Array(n.Args)))
		return true
	case subject.Kinds.Within(code.Str | code.Nil):
		changed = t.Join(subject.Giving(code.Str), t.Text(t.Expression(n.Args[0])))
	case mayBeText:
		changed = t.Helper("rb_append", subject, t.Expression(n.Args[0])).Giving(subject.Kinds)
	default:
		changed = code.Fill("$0.append($1)", code.Nil, subject, t.Expression(n.Args[0]))
	}
	switch {
	case mayBeText && t.Attempt(func() { t.Set(n.Receiver.Name, changed) }) == "":
	case subject.Kinds.Within(code.Str | code.Nil), isStringMethod(n.Name) && isPlace(n.Receiver):
		store(t, n.Receiver, changed)
	default:
		t.Do(changed)
	}
	return true
}

// changeValue translates a change in place whose value is used. Most give nil if nothing has changed.
func changeValue(t *Translator, n *rubyast.Node) code.Expr {
	place := n.Receiver
	if !isPlace(place) { // nothing else can see the change
		place = t.Known(n, t.Hold(t.Expression(place), "value"))
	}
	before := t.Hold(t.Helper("rb_copy", t.Expression(place)), "before")
	change := *n
	change.Receiver = place
	var after code.Expr
	if isPlace(place) {
		changeStatement(t, &change)
		after = t.Expression(place)
	} else {
		change.Name = pureForms[n.Name]
		after = t.Expression(&change)
	}
	if slices.Contains([]string{"keep_if", "delete_if", "collect!", "transform_keys!", "transform_values!"}, n.Name) {
		return after
	}
	after = t.Hold(after, "after")
	return code.Choose(code.Compare(after, "!=", before), after, t.None())
}

// isStringMethod reports whether only a string can be changed by a method.
func isStringMethod(name string) bool {
	const names = "gsub! sub! strip! lstrip! rstrip! chomp! chop! downcase! upcase! capitalize! tr! squeeze! delete! " +
		"delete_prefix! delete_suffix!"
	return slices.Contains(strings.Fields(names), name)
}
