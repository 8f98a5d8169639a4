package eval

import (
	"errors"
	"slices"
	"strings"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"simmer/internal/diag"
)

// Summaries that callers refine, since they know what names mean.
const (
	NotCallable = "not a function"
	Unassigned  = "variable used before it is set"
)

// Explain turns an error from running Starlark into a *diag.Diagnostic that
// points at the innermost line and lists the calls that led there. An error that
// only echoes an earlier mistake becomes ErrReported.
func (m *Machine) Explain(err error) error {
	if errors.Is(err, ErrReported) || strings.Contains(err.Error(), brokenType) {
		return ErrReported
	}
	var d diag.Diagnostic
	if own, ok := errors.AsType[*diag.Diagnostic](err); ok {
		d = *own
		d.Notes = slices.Clip(d.Notes)
	} else if why := m.stopped.Load(); why != nil {
		d = *why
	} else {
		d = describe(err.Error())
	}
	if failure, ok := errors.AsType[*starlark.EvalError](err); ok {
		Trace(&d, failure.CallStack)
	}
	return &d
}

// Trace gives d the innermost position of stack if it has none, and notes the
// calls that led there from the top level of a file.
func Trace(d *diag.Diagnostic, stack starlark.CallStack) {
	const most = 6
	callee := ""
	for _, frame := range slices.Backward(stack) {
		pos := position(frame.Pos)
		known := func(n diag.Note) bool { return n.Pos.File == pos.File && n.Pos.Line == pos.Line }
		switch {
		case pos.Line == 0:
			continue
		case d.Pos.File == "":
			d.Pos = pos
		case callee != "" && len(d.Notes) < most && !known(diag.Note{Pos: d.Pos}) && !slices.ContainsFunc(d.Notes, known):
			d.Notes = append(d.Notes, diag.Note{Pos: pos, Text: callee + " was called from here"})
		}
		if callee = frame.Name; callee == "<toplevel>" {
			return
		}
	}
}

// describe words one of the interpreter's own errors.
func describe(message string) diag.Diagnostic {
	d := diag.Diagnostic{Summary: "evaluation error", Detail: sentence(message)}
	has := func(text string) bool { return strings.Contains(message, text) }
	switch {
	case strings.HasPrefix(message, "fail: "):
		d.Summary, d.Detail = "cookbook called fail", strings.TrimPrefix(message, "fail: ")
	case strings.HasPrefix(message, "key ") && has("not in dict"): // first, since the key may be any text
		d.Summary, d.Hint = "unknown key", `If it is optional, read it with "in" or .get(...).`
	case has("unknown conversion %") || has("format spec features not supported"):
		d.Hint = `For a width or a precision, write sprintf("%5.2f", x).`
	case has("invalid call of non-function"):
		d.Summary = NotCallable
	case has("referenced before assignment"):
		d.Summary = Unassigned
	case has("cannot") && has(" frozen "):
		d.Summary = "read-only value"
		d.Hint = "Attributes, data and the globals of a finished file cannot change. Make a copy with list(...) or dict(...)."
	case has("unknown binary op") && has("string") && (has("int") || has("float")):
		d.Hint = "Convert one side with str(...) or int(...)."
	case has("read-only dict has no ."):
		_, field, _ := strings.Cut(message, "has no .")
		field, _, _ = strings.Cut(field, " ")
		d.WithHint(ChefHint("node." + field)).WithHint(`Read a key with brackets, as in node["name"].`)
	}
	return d
}

func sentence(message string) string {
	if strings.HasSuffix(message, ".") || strings.HasSuffix(message, "?)") {
		return message
	}
	return message + "."
}

func explainSyntax(err error, text string) error {
	var faults diag.List
	add := func(at syntax.Position, message string) {
		pos := position(at)
		faults.Add(diag.New(pos, "syntax error", "%s", sentence(message)).WithHint(syntaxHint(message, diag.Line(text, int(pos.Line)))))
	}
	if one, ok := errors.AsType[syntax.Error](err); ok {
		add(one.Pos, one.Msg)
	} else if list, ok := errors.AsType[resolve.ErrorList](err); ok {
		for _, one := range list {
			add(one.Pos, one.Msg)
		}
	} else {
		return err
	}
	return faults
}

// syntaxHint knows the habits that people bring from Ruby and Python.
func syntaxHint(message, line string) string {
	line = strings.TrimSpace(line)
	switch {
	case strings.Contains(message, "while"):
		return `Use "for" over a list or range(...), with "break".`
	case strings.ContainsAny(line, "“”‘’"):
		return `Use straight quotes (").`
	case strings.Contains(line, "\u00a0"):
		return "The line holds a no-break space. Replace it with a plain one."
	case strings.Contains(line, "lazy {") || strings.Contains(line, "lazy do"):
		return ChefHint("lazy")
	case strings.HasPrefix(line, "ruby_block"):
		return ChefHint("ruby_block")
	case strings.Contains(line, "platform?") || strings.Contains(line, "platform_family?"):
		return ChefHint("platform_family")
	case strings.HasSuffix(line, " do") || line == "end":
		return `Recipes are Starlark, not Ruby: write file("/path", mode = "0644").`
	case strings.HasPrefix(line, "import ") || strings.HasPrefix(line, "from "):
		return `Use load("//libraries/NAME.star", "name").`
	case strings.Contains(line, " is "):
		return `There is no "is": compare with == or !=.`
	case strings.Contains(message, "invalid escape"):
		return `Double the backslash, or use a raw string: r"...".`
	case strings.Contains(message, "obsolete form of octal"):
		return `If it is a mode, put it in quotes, like "0644".`
	case strings.Contains(line, `f"`) && strings.Contains(message, "got string literal"):
		return `There are no f-strings: use "{}".format(x) or "%s" % x.`
	}
	return "Check the commas, quotes, brackets and indentation up to here."
}
