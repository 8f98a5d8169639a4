package ruby

import (
	"slices"
	"strconv"
	"strings"

	"simmer/tools/importer/code"
	"simmer/tools/importer/rubyast"
)

// lastMatch is the variable that stands for Ruby's $~.
const lastMatch = "last_match"

// pattern translates a regular expression, if RE2 can run it.
func pattern(t *Translator, n *rubyast.Node) code.Expr {
	var parts []code.Expr
	whole := ""
	for _, part := range n.Args {
		if !part.Is(rubyast.String) {
			parts, whole = append(parts, t.Helper("rb_pattern_text", t.Expression(part)).Giving(code.Str)), whole+"x"
			continue
		}
		written := rubyast.RewriteEscapes(part.Text)
		whole += written
		if written != "" || len(n.Args) == 1 {
			parts = append(parts, t.RawString(written))
		}
	}
	if _, err := rubyast.Pattern(whole, n.Text); err != nil {
		panic(Refuse("%v", err))
	}
	for _, part := range parts[1:] {
		parts[0] = t.Join(parts[0], part)
	}
	var flags []string
	for _, flag := range []struct {
		set  bool
		name string
	}{
		{rubyast.HasLineAnchor(whole) || len(n.Args) > 1, "re.M"},
		{strings.Contains(n.Text, "i"), "re.I"}, {strings.Contains(n.Text, "m"), "re.S"}, {strings.Contains(n.Text, "x"), "re.X"},
	} {
		if flag.set {
			flags = append(flags, flag.name)
		}
	}
	args := parts[:1]
	if flags != nil {
		args = append(args, code.Atom(strings.Join(flags, []string{" | ", " + "}[t.Language]), code.Int))
	}
	return t.Call(code.Member(t.Global("re"), "compile"), code.Items(args...), false).Giving(code.Pattern)
}

// searchOperand translates a side of a search, in which a pattern may end with \Z.
func searchOperand(t *Translator, n *rubyast.Node) code.Expr {
	if n.Is(rubyast.Regexp) {
		searching, last := *n, *n.Args[len(n.Args)-1]
		last.Text = rubyast.RewriteEnd(last.Text)
		searching.Args = append(slices.Clone(n.Args[:len(n.Args)-1]), &last)
		n = &searching
	}
	return t.Expression(n)
}

// match translates "a =~ b" and its kin to the match, or None. It keeps that for $1, if later lines need it.
func match(t *Translator, n *rubyast.Node) code.Expr {
	subject, against := searchOperand(t, n.Receiver), searchOperand(t, n.Args[0])
	if subject.Kinds == code.Pattern {
		subject, against = against, subject
	}
	found := t.Helper("rb_match", subject, against)
	if subject.Kinds == code.Str && against.Kinds == code.Pattern {
		found = code.Fill("$0.search($1)", code.Any, against, subject)
	}
	found.Kinds = matched | code.Nil
	for _, line := range t.Reading.matchLines {
		if line >= n.Line && line <= t.EndLine {
			t.Set(lastMatch, found)
			return t.Read(lastMatch)
		}
	}
	return found
}

func readsLastMatch(n *rubyast.Node) bool {
	return n.Is(rubyast.Global) || n.Is(rubyast.Call) && n.Name == "last_match"
}

// lastMatchGlobal translates $~, $1 and the like.
func lastMatchGlobal(t *Translator, n *rubyast.Node) code.Expr {
	if n.Name == "$~" {
		return t.Read(lastMatch)
	}
	if n.Name == "$&" {
		return matchGroup(t, Integer(0))
	}
	group, err := strconv.Atoi(n.Name[1:])
	if err != nil || group == 0 {
		panic(Refuse("Starlark has no global variables"))
	}
	return matchGroup(t, Integer(group))
}

func matchGroup(t *Translator, group code.Expr) code.Expr {
	return t.Helper("rb_group", t.Read(lastMatch), group).Giving(code.Str | code.Nil)
}

// substitute translates sub or gsub with a block.
func substitute(t *Translator, n *rubyast.Node) code.Expr {
	subject, against := t.Expression(n.Receiver), t.Expression(n.Args[0])
	replace := t.Closure(n.Block, "replacement", func() []string {
		found := t.parameter(lastMatch, matched)
		for _, p := range n.Block.Params {
			t.Set(p.Name, code.Index(t.Read(lastMatch), Integer(0)).Giving(code.Str))
		}
		return []string{found.name}
	})
	return t.Helper("rb_"+n.Name, subject, against, replace).Giving(code.Str)
}
