package puppet

import (
	"slices"
	"strconv"
	"strings"

	"simmer/runner/facts"
	"simmer/tools/importer/code"
	"simmer/tools/importer/puppetast"
)

// certainFacts are strings that every node has, each with those of its values whose spelling is known.
var certainFacts = map[string]string{
	"kernel":              "Linux Darwin FreeBSD OpenBSD SunOS AIX windows",
	"os.family":           "Debian RedHat Suse Archlinux Gentoo FreeBSD OpenBSD Solaris Darwin AIX windows",
	"os.name":             "Debian Ubuntu RedHat CentOS Fedora Amazon Rocky AlmaLinux OracleLinux Scientific SLES Gentoo Archlinux FreeBSD OpenBSD Solaris Darwin windows",
	"networking.fqdn":     "",
	"networking.hostname": "",
}

func isVariable(n *puppetast.Node, name string) bool {
	return n.Is(puppetast.Variable) && strings.TrimPrefix(n.Name, "::") == name
}

// factKeys returns the keys of an expression such as $facts['os']['family'], and whether n is one.
func factKeys(n *puppetast.Node) (keys []*puppetast.Node, ok bool) {
	switch {
	case isVariable(n, "facts"):
		return nil, true
	case n.Is(puppetast.Access) && len(n.Args) == 1:
		keys, ok = factKeys(n.Left)
		// An index into a fact that is a string is for the operator to take.
		return append(keys, n.Args[0]), ok && !n.Args[0].Is(puppetast.Int, puppetast.Minus)
	case n.Calls("dig") && len(n.Args) > 1:
		keys, ok = factKeys(n.Args[0])
		return slices.Concat(keys, n.Args[1:]), ok
	}
	return nil, false
}

// readFact returns a fact by its keys, of which the first may be a flat name.
func readFact(t *translator, keys ...code.Expr) code.Expr {
	var path []string
	for _, key := range keys {
		text, err := strconv.Unquote(key.Text)
		if err != nil {
			text = ""
		}
		path = append(path, text)
	}
	t.unit.use(t.index.find(customFacts, path[0]))
	// A node that lacks os.distro has its flat names from elsewhere.
	if structured := facts.FlatPath(path[0]); len(keys) == 1 && structured != nil && !slices.Contains(structured, "distro") && t.index.find(customFacts, path[0]) == nil {
		path, keys = structured, nil
		for _, key := range path {
			keys = append(keys, t.String(key))
		}
	}
	dotted := strings.Join(path, ".")
	if !isCertainFact(dotted) {
		e := t.helper("fact", code.Any, keys...)
		e.Plain = !slices.Contains(path, "")
		return e
	}
	text := "facts"
	for _, key := range path {
		text += "[" + t.String(key).Text + "]"
	}
	t.spellings[text] = strings.Fields(certainFacts[dotted])
	return code.Atom(text, code.Str)
}

func isCertainFact(dotted string) bool {
	_, certain := certainFacts[dotted]
	return certain
}

// aboutFacts translates the ways of asking for one fact or one trusted value, so that the plan depends on no others.
func aboutFacts(t *translator, n *puppetast.Node) (e code.Expr, ok bool) {
	keys, ok := factKeys(n)
	switch {
	case ok && len(keys) > 0:
		noteOtherFact(t, n, keys[0].Text)
		return readFact(t, expressions(t, keys)...), true
	case n.Is(puppetast.Access) && isVariable(n.Left, "trusted") && len(n.Args) == 1:
		return readTrusted(t, n), true
	case n.Is(puppetast.Binary) && n.Name == "in" && isVariable(n.Right, "facts"):
		return code.Compare(readFact(t, expression(t, n.Left)), "!=", t.None()), true
	case n.Calls("has_key") && len(n.Args) == 2 && isVariable(n.Args[0], "facts"):
		return code.Compare(readFact(t, expression(t, n.Args[1])), "!=", t.None()), true
	case n.Calls("fact") && len(n.Args) == 1 && n.Args[0].Is(puppetast.String) && !strings.ContainsAny(n.Args[0].Text, `"'0123456789`):
		var path []code.Expr
		for key := range strings.SplitSeq(n.Args[0].Text, ".") {
			path = append(path, t.String(key))
		}
		return readFact(t, path...), true
	case n.Calls("get") && len(n.Args) > 1 && isVariable(n.Args[0], "facts") && n.Args[1].Is(puppetast.String):
		name, _, _ := strings.Cut(n.Args[1].Text, ".")
		t.unit.use(t.index.find(customFacts, name))
		return t.helper("getvar", code.Any, append([]code.Expr{t.String("facts." + n.Args[1].Text)}, expressions(t, n.Args[2:])...)...), true
	}
	return e, false
}

// noteOtherFact asks for a look at code that reads a fact which simmer may answer otherwise than Facter.
func noteOtherFact(t *translator, n *puppetast.Node, name string) {
	if name == "is_virtual" || name == "virtual" {
		t.review(n, "simmer knows some containers and hypervisors that Facter, without virt-what, calls physical; compare simmer facts %s", name)
	}
}

func readTrusted(t *translator, n *puppetast.Node) code.Expr {
	switch n.Args[0].Text {
	case "certname":
		return code.Atom("node.name", code.Str)
	case "extensions", "external":
		return t.unported(n, "a node has no certificate of Puppet's; set a constant in site.star")
	}
	return t.helper("trusted", code.Any, expression(t, n.Args[0]))
}
