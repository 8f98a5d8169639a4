package chef

import (
	"fmt"
	"slices"
	"strings"

	"simmer/tools/importer/code"
	"simmer/tools/importer/ruby"
	"simmer/tools/importer/rubyast"
)

// fileTests gives the option of test(1) for each of Ruby's questions about a file.
var fileTests = map[string]string{
	"File.exist?": "-e", "File.exists?": "-e", "File.file?": "-f", "File.directory?": "-d", "Dir.exist?": "-d", "Dir.exists?": "-d",
	"File.symlink?": "-L", "File.size?": "-s", "File.executable?": "-x", "File.readable?": "-r", "File.writable?": "-w",
	"File.blockdev?": "-b", "File.chardev?": "-c", "File.socket?": "-S",
}

// guards translates only_if or not_if. A block may become several guards, of both kinds.
func guards(t *translator, d *declaration, n *rubyast.Node) (all []setting) {
	why := t.Attempt(func() {
		switch {
		case len(n.Args) == 1 && n.Block == nil:
			command := t.Expression(n.Args[0])
			if n.Name == "only_if" && command.Kinds&code.Nil != 0 { // to Chef, nil is no guard
				command = t.Helper("rb_or", command, t.Bool(true))
			}
			all = []setting{{n.Name, command}}
		case len(n.Args) > 0:
			panic(ruby.Refuse("a guard takes no options; put the user, folder or variables in its command"))
		case !n.Block.Is(rubyast.Block):
			panic(ruby.Refuse("a block that is passed as a value is not translated"))
		default:
			body := ruby.Located(n.Block, rubyast.Node{Kind: rubyast.Begin, Body: n.Block.Body})
			all = blockGuards(t, d, body, n.Name == "only_if")
		}
	})
	if why != "" {
		return []setting{{n.Name, t.Unported(n, why)}}
	}
	return all
}

// blockGuards returns guards that all let the resource act just when n's truth is as wanted.
func blockGuards(t *translator, d *declaration, n *rubyast.Node, wanted bool) (all []setting) {
	name := "not_if"
	if wanted {
		name = "only_if"
	}
	n = unwrapped(t, n)
	switch {
	case !atItsTurn(t, n):
		return []setting{{name, knownGuard(t, d, n)}}
	case n.Is(rubyast.Call) && n.Name == "!":
		return blockGuards(t, d, n.Receiver, !wanted)
	case n.Is(rubyast.And) && wanted, n.Is(rubyast.Or) && !wanted:
		for _, operand := range n.Args {
			all = append(all, blockGuards(t, d, operand, wanted)...)
		}
		return all
	case fileTest(n) == "-e":
		return []setting{{name, t.CallGlobal("exists", t.Expression(n.Args[0]))}}
	}
	return []setting{{name, t.Interpolate(shellTest(t, n))}}
}

// unwrapped returns the one expression that a block, or a call of a short method, stands for.
func unwrapped(t *translator, n *rubyast.Node) *rubyast.Node {
	for range 8 { // a method may call itself
		f := t.index.bare(n, t.file)
		switch {
		case n.Is(rubyast.Begin) && len(n.Body) == 1:
			n = n.Body[0]
		case f != nil && f.readsMachine && len(f.def.Params) == len(n.Args) && len(f.def.Body) == 1:
			n = inlined(f, n)
		}
	}
	return n
}

// inlined returns the body of f with the arguments of a call in it, at the place of that call.
func inlined(f *function, call *rubyast.Node) *rubyast.Node {
	body := replaced(f.def.Body, "", nil)
	for i, p := range f.def.Params {
		body = replaced(body, p.Name, &rubyast.Node{Kind: rubyast.Local, Name: fmt.Sprint("#", i)})
	}
	for n := range rubyast.Walk(body...) {
		*n = *ruby.Located(call, *n)
	}
	for i, arg := range call.Args {
		body = replaced(body, fmt.Sprint("#", i), arg)
	}
	return body[0]
}

// atItsTurn reports whether n asks the machine, which a guard must do when the resource's turn comes.
func atItsTurn(t *translator, n *rubyast.Node) bool {
	for part := range rubyast.Walk(n) {
		if f := t.index.bare(part, t.file); readsMachine(part) || part.Calls("system") || f != nil && f.readsMachine {
			return true
		}
	}
	return false
}

func fileTest(n *rubyast.Node) string {
	if !n.Is(rubyast.Call) || !n.Receiver.Is(rubyast.Constant) || len(n.Args) != 1 {
		return ""
	}
	return fileTests[n.Receiver.Name+"."+n.Name]
}

// shellTest returns the parts of a command that succeeds just when n is true.
func shellTest(t *translator, n *rubyast.Node) (parts []*rubyast.Node) {
	word := func(text string) *rubyast.Node { return &rubyast.Node{Kind: rubyast.String, Text: text} }
	computed := func(e code.Expr) *rubyast.Node { return t.Known(n, e.Giving(code.Str)) }
	n = unwrapped(t, n)
	switch {
	case !atItsTurn(t, n):
		return append(parts, computed(code.Choose(t.Condition(n), t.String("true"), t.String("false"))))
	case n.Is(rubyast.Call) && n.Name == "!":
		return slices.Concat(append(parts, word("! { ")), shellTest(t, n.Receiver), []*rubyast.Node{word("; }")})
	case n.Is(rubyast.And, rubyast.Or):
		separator := "{ "
		for _, operand := range n.Args {
			parts = append(append(parts, word(separator)), shellTest(t, operand)...)
			separator = map[rubyast.Kind]string{rubyast.And: " && ", rubyast.Or: " || "}[n.Kind]
		}
		return append(parts, word("; }"))
	case fileTest(n) != "":
		return append(parts, word("test "+fileTest(n)+" "), computed(t.CallGlobal("shell_quote", t.Expression(n.Args[0]))))
	case n.Calls("system") && len(n.Args) == 1:
		return append(parts, word("sh -c "), computed(t.CallGlobal("shell_quote", t.Expression(n.Args[0]))))
	}
	panic(ruby.Refuse("this guard reads the machine with Ruby; write it as a command"))
}

// knownGuard translates a block that needs nothing of the machine. If it reads an attribute
// that some recipe may set, it waits for the last recipe.
func knownGuard(t *translator, d *declaration, n *rubyast.Node) code.Expr {
	asBool := func() code.Expr {
		t.Returns, t.Next = nil, nil
		e := t.Condition(n)
		if e.Kinds != code.Bool {
			e = t.CallGlobal("bool", e)
		}
		return e
	}
	for part := range rubyast.Walk(n) {
		root, keys := ruby.KeysOf(part)
		mayChange := len(ruby.LiteralKeys(keys)) < len(keys) || len(keys) > 0 && t.index.writtenLate(ruby.LiteralKeys(keys))
		waits := isNode(t, root) && mayChange && isWholeChain(n, part) || part.Is(rubyast.Local) && setLater(t, part, true) ||
			slices.Contains([]string{"run_state", "recipe?", "recipes"}, part.Name+part.Word())
		if waits && !d.canWait(t) {
			t.Review(part, "Chef's guard saw the last value of this; simmer's sees the one that it has here")
		} else if waits {
			block := t.Stable(n, ruby.Located(n, rubyast.Node{Kind: rubyast.Block}))
			block.Body = []*rubyast.Node{t.MadeUp(n, asBool)}
			return t.CallGlobal("derived", t.Closure(block, "guard", func() []string { return nil }))
		}
	}
	defer t.Mark()()
	return asBool()
}

// isWholeChain reports whether nothing within n goes on to index part.
func isWholeChain(n, part *rubyast.Node) bool {
	for outer := range rubyast.Walk(n) {
		if outer.Receiver == part && outer.Name == "[]" {
			return false
		}
	}
	return true
}

// notification translates notifies or subscribes into its entry.
func notification(t *translator, n *rubyast.Node) code.Expr {
	if len(n.Args) < 2 || len(n.Args) > 3 {
		panic(ruby.Refuse("a notification takes an action, a resource and perhaps a timing"))
	}
	fields := []code.Expr{t.Expression(n.Args[0]), reference(t, n.Args[1]), t.String("delayed")}
	if len(n.Args) == 3 && n.Args[2].Word() == "immediate" {
		fields[2] = t.String("immediately")
	} else if len(n.Args) == 3 {
		fields[2] = t.Expression(n.Args[2])
	}
	switch {
	case n.Name == "subscribes" && !t.declaredEarlier[fields[1].Text]: // Chef ignores one whose source is not there
		fields = append(fields, t.String("optional"))
	case fields[2].Text == `"delayed"`:
		fields = fields[:2]
	}
	return t.Enclose("()", code.Items(fields...), false, code.List)
}

// reference translates what names a resource: "type[name]", or a call of resources.
func reference(t *translator, n *rubyast.Node) code.Expr {
	switch {
	case strings.HasPrefix(n.Word(), "yum_package["):
		return t.String("dnf" + strings.TrimPrefix(n.Word(), "yum"))
	case !n.Calls("resources"):
		return t.Expression(n)
	case len(n.Args) == 1 && !n.Args[0].Is(rubyast.Hash):
		return t.Expression(n.Args[0])
	case len(n.Args) == 1 && len(n.Args[0].Args) == 1 && n.Args[0].Args[0].Is(rubyast.Pair):
		pair := n.Args[0].Args[0].Args
		return t.Interpolate([]*rubyast.Node{{Kind: rubyast.String, Text: pair[0].Word() + "["}, pair[1], {Kind: rubyast.String, Text: "]"}})
	}
	panic(ruby.Refuse("only one resource at a time can be looked up"))
}
