package chef

import (
	"regexp"
	"strconv"
	"strings"

	"simmer/tools/importer/code"
	"simmer/tools/importer/rubyast"
)

// matched is the kind of a match, which is true in Starlark as in Ruby.
const matched = release << 1

// lastMatch is the variable that stands for Ruby's $~.
const lastMatch = "last_match"

// pattern translates a regular expression, if RE2 can run it.
func pattern(t *translator, n *rubyast.Node) code.Expr {
	var parts []code.Expr
	whole := ""
	for _, part := range n.Args {
		if !part.Is(rubyast.String) {
			parts, whole = append(parts, t.helper("rb_pattern_text", expression(t, part)).Giving(code.Str)), whole+"x"
			continue
		}
		written := re2(part.Text)
		whole += written
		if written != "" || len(n.Args) == 1 {
			parts = append(parts, t.RawString(written))
		}
	}
	if strings.Contains(n.Text, "x") {
		whole = regexp.MustCompile(`\s#.*`).ReplaceAllString(whole, "")
	}
	if _, err := regexp.Compile(whole); err != nil || strings.Contains(whole, "&&") || strings.Contains(whole, "(?m") {
		panic(refuse("simmer's patterns are RE2's, which has no look-around or back-references"))
	}
	for _, part := range parts[1:] {
		parts[0] = join(t, parts[0], part)
	}
	var flags []string
	for _, flag := range []struct {
		set  bool
		name string
	}{
		{strings.ContainsAny(strings.ReplaceAll(whole, "[^", ""), "^$") || len(n.Args) > 1, "re.M"},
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
	return t.Call(code.Member(t.global("re"), "compile"), code.Items(args...), false).Giving(code.Pattern)
}

// re2 rewrites the escapes that RE2 lacks. \Z stays, and is refused, since it needs look-ahead.
func re2(source string) string {
	var b strings.Builder
	inClass := false
	for i := 0; i < len(source); i++ {
		piece := source[i : i+1]
		if piece == `\` && i+1 < len(source) {
			i++
			piece = source[i-1 : i+1]
		}
		inClass = piece == "[" || inClass && piece != "]"
		switch {
		case piece == `\h` && inClass:
			piece = "0-9a-fA-F"
		case piece == `\h`:
			piece = "[0-9a-fA-F]"
		case piece == `\/`:
			piece = "/"
		case piece == `\e`:
			piece = `\x1b`
		case piece == "{" && strings.HasPrefix(source[i:], "{,"):
			piece = "{0"
		}
		b.WriteString(piece)
	}
	return strings.NewReplacer( // Ruby's know more than ASCII
		"[:alpha:]", `\p{L}`, "[:alnum:]", `\p{L}\p{Nd}`, "[:upper:]", `\p{Lu}`, "[:lower:]", `\p{Ll}`,
	).Replace(b.String())
}

// match translates "a =~ b" and its kin to the match, or None. It keeps that for $1, if later lines need it.
func match(t *translator, n *rubyast.Node) code.Expr {
	subject, against := expression(t, n.Receiver), expression(t, n.Args[0])
	if subject.Kinds == code.Pattern {
		subject, against = against, subject
	}
	found := t.helper("rb_match", subject, against)
	if subject.Kinds == code.Str && against.Kinds == code.Pattern {
		found = code.Fill("$0.search($1)", code.Any, against, subject)
	}
	found.Kinds = matched | code.Nil
	for later := range rubyast.Walk(t.reading.tree.Body...) {
		if readsLastMatch(later) && later.Line >= n.Line && later.Line <= t.endLine {
			t.set(lastMatch, found)
			return t.read(lastMatch)
		}
	}
	return found
}

func readsLastMatch(n *rubyast.Node) bool {
	return n.Is(rubyast.Global) || n.Is(rubyast.Call) && n.Name == "last_match"
}

// lastMatchGlobal translates $~, $1 and the like.
func lastMatchGlobal(t *translator, n *rubyast.Node) code.Expr {
	if n.Name == "$~" {
		return t.read(lastMatch)
	}
	group, err := strconv.Atoi(n.Name[1:])
	if err != nil || group == 0 {
		panic(refuse("Starlark has no global variables"))
	}
	return matchGroup(t, integer(group))
}

func matchGroup(t *translator, group code.Expr) code.Expr {
	return t.helper("rb_group", t.read(lastMatch), group).Giving(code.Str | code.Nil)
}

// substitute translates sub or gsub with a block.
func substitute(t *translator, n *rubyast.Node) code.Expr {
	subject, against := expression(t, n.Receiver), expression(t, n.Args[0])
	replace := closure(t, n.Block, "replacement", func() []string {
		found := t.parameter(lastMatch, matched)
		for _, p := range n.Block.Params {
			t.set(p.Name, code.Index(t.read(lastMatch), integer(0)).Giving(code.Str))
		}
		return []string{found.name}
	})
	return t.helper("rb_"+n.Name, subject, against, replace).Giving(code.Str)
}
