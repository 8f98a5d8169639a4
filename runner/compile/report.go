package compile

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"simmer/internal/diag"
	"simmer/internal/eval"
)

// A reporter gathers a compile's mistakes.
type reporter struct {
	faults diag.List
	// A file that stopped early leaves things undeclared, and then their absence
	// is only an echo of its mistake. These say which kinds of thing.
	loadingCutShort bool // attributes and types
	recipesCutShort bool // resources

	syntax map[string]eval.Source
}

// report records err, if it is not nil. A diagnostic without a position gets
// that of the code that is running.
func (c *compiler) report(err error) {
	if err == nil || errors.Is(err, eval.ErrReported) || c.faults.Full() {
		return
	}
	for _, d := range diag.From(err) {
		if d.Pos.File == "" {
			eval.Trace(d, c.machine.Thread.CallStack())
		}
		if d.Summary == eval.NotCallable || d.Summary == eval.Unassigned {
			c.explainHiding(d)
		}
		c.faults.Add(d)
	}
}

// reportAt records a mistake in the named argument of the declaration at pos.
func (c *compiler) reportAt(pos diag.Pos, argument string, err error) {
	if err == nil || errors.Is(err, eval.ErrReported) || c.faults.Full() {
		return
	}
	for _, d := range diag.From(err) {
		if d.Pos == pos || d.Pos.File == "" {
			if d.Pos = pos; c.machine.Caller() == pos {
				eval.Trace(d, c.machine.Thread.CallStack())
			}
			if path.Ext(pos.File) == ".star" {
				d.Pos = c.source(pos.File).Argument(pos, argument)
			}
		}
		d.Notes = slices.DeleteFunc(d.Notes, func(n diag.Note) bool { return n.Pos == d.Pos })
		c.faults.Add(d)
	}
}

func (c *compiler) source(file string) eval.Source {
	s, ok := c.syntax[file]
	if !ok {
		if c.syntax == nil {
			c.syntax = map[string]eval.Source{}
		}
		s = eval.Reparse(file, c.repo.Source(file))
		c.syntax[file] = s
	}
	return s
}

// unlessEcho returns d, unless what it misses may have been lost to an earlier
// mistake. A near miss is a typo in any case.
func unlessEcho(cutShort bool, d *diag.Diagnostic) error {
	if cutShort && !strings.HasPrefix(d.Hint, "Did you mean") {
		return eval.ErrReported
	}
	return d
}

// explainHiding rewords the error for calling a variable that hides a builtin,
// as in: for user in users: user(user).
func (c *compiler) explainHiding(d *diag.Diagnostic) {
	name := c.source(d.Pos.File).Callee(d.Pos)
	if found := regexp.MustCompile(`variable (\w+) referenced`).FindStringSubmatch(d.Detail); found != nil {
		name = found[1]
	}
	if name == "" || c.Lookup(name) == nil && !eval.IsUniversal(name) {
		return
	}
	d.Summary = "variable hides a builtin"
	d.Detail = fmt.Sprintf("%q is a variable here, which hides the builtin %s(...).", name, name)
	d.Hint = "Give the variable another name."
}
