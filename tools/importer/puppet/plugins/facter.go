package plugins

import (
	"slices"
	"strings"

	"simmer/tools/importer/code"
	"simmer/tools/importer/ruby"
	"simmer/tools/importer/rubyast"
)

// facterModules are those that run commands for facts.
var facterModules = map[string]bool{"Facter::Util::Resolution": true, "Facter::Core::Execution": true}

// machineForms gives the form of each question that a fact can ask about the node.
var machineForms = map[string]struct {
	form  string
	gives code.Kinds
}{
	"File.exist?":        {"machine.exists($0)", code.Bool},
	"File.exists?":       {"machine.exists($0)", code.Bool},
	"FileTest.exist?":    {"machine.exists($0)", code.Bool},
	"FileTest.exists?":   {"machine.exists($0)", code.Bool},
	"File.readable?":     {"machine.exists($0)", code.Bool}, // root can read all
	"File.file?":         {"facter_is_file", code.Bool},
	"FileTest.file?":     {"facter_is_file", code.Bool},
	"File.executable?":   {"facter_is_file", code.Bool},
	"File.directory?":    {"facter_is_folder", code.Bool},
	"Dir.exist?":         {"facter_is_folder", code.Bool},
	"Dir.exists?":        {"facter_is_folder", code.Bool},
	"File.read":          {"machine.read($0)", code.Str | code.Nil},
	"IO.read":            {"machine.read($0)", code.Str | code.Nil},
	"File.readlines":     {"facter_read_lines", code.List | code.Nil},
	"IO.readlines":       {"facter_read_lines", code.List | code.Nil},
	"File.foreach":       {"facter_read_lines", code.List | code.Nil},
	"Dir.glob":           {"machine.glob($0)", code.List},
	"Dir.[]":             {"machine.glob($0)", code.List},
	"Dir.children":       {"facter_children", code.List},
	"Dir.entries":        {"facter_entries", code.List},
	"Etc.getpwnam":       {"facter_user", code.Dict | code.Nil},
	"Etc.getgrnam":       {"facter_group", code.Dict | code.Nil},
	"Puppet::Util.which": {"facter_which", code.Str | code.Nil},
}

// facterCall translates what a fact asks of Facter and of the machine. Any Ruby may read a fact.
func facterCall(t *translator, n *rubyast.Node) (e code.Expr, found bool) {
	if name := factName(n); name != nil {
		return factValue(t, name), true
	}
	if t.plugin.Kind != Fact {
		return e, false
	}
	name := calledName(n)
	module, _, _ := strings.Cut(name, ".")
	asked, isAsked := machineForms[name]
	switch {
	case name == "File.open" && len(n.Args) > 0 && len(n.Args) < 3,
		n.Receiver.Is(rubyast.Call) && calledName(n.Receiver) == "File.open":
		return openedFile(t, n), true
	case isAsked && n.Block == nil:
		if name == "File.executable?" {
			t.Review(n, "any file counts as executable here")
		}
		return ruby.AsForm(1, 1, asked.form, asked.gives)(t.Translator, n), true
	case isAsked && asked.gives&code.List != 0:
		t.Each(n)
		return t.None(), true
	case facterModules[module] && n.Name == "which":
		return ruby.AsForm(1, 1, "facter_which", code.Str|code.Nil)(t.Translator, n), true
	case isCommand(n):
		return commandOutput(t, n), true
	case name == "Facter.version":
		return t.pp("fact", t.String("facterversion")), true
	case name == "."+confineCall && n.Block != nil:
		return t.Helper("facter_confine", t.Expression(n.Args[0]), t.Lambda(n.Block, "allows")).Giving(code.Bool), true
	case name == "."+confineCall:
		return t.Helper("facter_confine", t.Expressions(n.Args)...).Giving(code.Bool), true
	case name == "."+sharedCall:
		panic(ruby.Refuse("one fact sets this variable for another; put them in facts.d"))
	case slices.Contains([]string{"File", "Dir", "IO", "Etc"}, module) && !ruby.HasFunction(name):
		panic(ruby.Refuse("compiling cannot ask the machine for %s; put the fact in facts.d", name))
	}
	return callOnMissing(t, n)
}

// factName returns the name in a call that gives a fact's value, or nil.
func factName(n *rubyast.Node) *rubyast.Node {
	if n.Name == "value" && len(n.Args) == 0 && slices.Contains([]string{"Facter.fact", "Facter.[]"}, calledName(n.Receiver)) {
		n = n.Receiver
	} else if calledName(n) != "Facter.value" {
		return nil
	}
	if len(n.Args) != 1 {
		return nil
	}
	return n.Args[0]
}

func factValue(t *translator, name *rubyast.Node) code.Expr {
	if name.Word() == "" {
		return t.pp("fact", t.Text(t.Expression(name)))
	}
	var keys []code.Expr
	for key := range strings.SplitSeq(name.Word(), ".") {
		keys = append(keys, t.String(key))
	}
	return t.pp("fact", keys...)
}

// openedFile translates File.open(name).read and its kin.
func openedFile(t *translator, n *rubyast.Node) code.Expr {
	method := map[string]string{"read": "read", "readlines": "readlines", "each": "foreach", "each_line": "foreach"}[n.Name]
	if method == "" || n.Receiver.Block != nil || len(n.Receiver.Args) == 0 {
		panic(ruby.Refuse("an open file has no translation; read it whole with machine.read"))
	}
	reading := ruby.Send(n, n.Receiver.Receiver, method, n.Receiver.Args[0])
	reading.Block = n.Block
	return t.PlainExpression(reading)
}

func isCommand(n *rubyast.Node) bool {
	runs := n.Is(rubyast.Call) && n.Receiver.Is(rubyast.Constant) && facterModules[n.Receiver.Name] && len(n.Args) > 0
	return runs && (n.Name == "exec" || n.Name == "execute")
}

// commandOutput translates a fact's command. It is unported only on a node that has the program: on others, Facter runs nothing.
func commandOutput(t *translator, n *rubyast.Node) code.Expr {
	const why = "compiling runs no command; give the fact's value in facts.d, where a program can print it"
	command, otherwise := ruby.Located(n, rubyast.Node{Kind: rubyast.Interpolation, Args: n.Args}), t.None()
	raises := n.Name != "exec"
	if n.Is(rubyast.Call) {
		command = n.Args[0]
		for pair := range rubyast.Walk(n.Args[1:]...) {
			if pair.Is(rubyast.Pair) && pair.Args[0].Word() == "on_fail" && pair.Args[1].Word() != "raise" {
				raises, otherwise = false, t.Expression(pair.Args[1])
			}
		}
	} else if strings.ContainsAny(strings.Join(ruby.Words(n.Args), ""), "*?{}[]<>()~&|\\$;'`\"\n#") { // a shell runs it
		raises, otherwise = false, t.String("")
	}
	canRun := t.Helper("facter_can_run", t.Expression(command)).Giving(code.Bool)
	switch {
	case !raises:
		return code.Choose(canRun, t.Unported(n, why), otherwise)
	case t.method != nil && t.method.isFact:
		endFactIf(t, code.Negate(canRun))
	}
	return t.Unported(n, why)
}

// endFactIf emits what becomes of an error in a fact: Facter goes on without its value.
func endFactIf(t *translator, fails code.Expr) {
	t.Emit(&code.Statement{Form: code.If, Value: fails, Body: []*code.Statement{{Form: code.Return, Value: t.None()}}})
}

// callOnMissing translates a call on a value that a node may lack, which is then an error that ends the fact.
func callOnMissing(t *translator, n *rubyast.Node) (e code.Expr, found bool) {
	ofNil := slices.Contains([]string{"nil?", "!", "==", "!=", "=~", "!~", "to_s", "to_a", "to_i", "is_a?", "kind_of?"}, n.Name)
	if ofNil || t.method == nil || !t.method.isFact || !mayBeMissing(t.method, n.Receiver) {
		return e, false
	}
	subject := t.Hold(t.Expression(n.Receiver), "found")
	endFactIf(t, code.Compare(subject, "==", t.None()))
	if strings.HasPrefix(calledName(n.Receiver), "Etc.") || subject.Kinds == code.Dict|code.Nil && isAccountField(n) {
		return code.Index(subject, t.String(n.Name)), true
	}
	present := *n
	present.Receiver = t.Known(n.Receiver, subject)
	return t.PlainExpression(&present), true
}

func isAccountField(n *rubyast.Node) bool {
	return slices.Contains([]string{"name", "uid", "gid", "dir", "shell", "gecos", "mem"}, n.Name) && len(n.Args) == 0
}

// mayBeMissing reports whether n is a fact, a file's text or a command's output, or a variable that holds one and is never tested.
func mayBeMissing(m *method, n *rubyast.Node) bool {
	if !n.Is(rubyast.Local) {
		return n != nil && (isCommand(n) && n.Name == "exec" || factName(n) != nil || machineForms[calledName(n)].gives&code.Nil != 0)
	}
	isIt := func(other *rubyast.Node) bool { return other.Is(rubyast.Local) && other.Name == n.Name }
	holds := false
	for part := range rubyast.Walk(m.def.Body...) {
		isTest := part.Is(rubyast.If) || part.Is(rubyast.Call) && (part.Name == "nil?" || part.Name == "!")
		if isTest && isIt(part.Receiver) || part.Is(rubyast.And) && isIt(part.Args[0]) {
			return false
		}
		if part.Is(rubyast.Assign) && isIt(part.Receiver) && !part.Args[0].Is(rubyast.Local) {
			holds = holds || mayBeMissing(m, part.Args[0])
		}
	}
	return holds
}
