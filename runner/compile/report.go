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
	"simmer/resources/embedded"
	"simmer/runner/node"
	"simmer/runner/plan"
)

// A reporter gathers a compile's mistakes.
type reporter struct {
	faults diag.List
	// mistakes counts errors, repeats too, so that a caller can tell whether it met any.
	mistakes int
	// A file that stopped early leaves things undeclared, and then their absence
	// is only an echo of its mistake. These say which kinds of thing.
	loadingCutShort bool // attributes and types
	recipesCutShort bool // resources
	// lostNames are those of resources whose type was misspelt.
	lostNames []string

	syntax map[string]eval.Source
}

// report records err, if it is not nil. A diagnostic without a position gets
// that of the code that is running.
func (c *compiler) report(err error) {
	if !c.counts(err) {
		return
	}
	for _, d := range diag.From(err) {
		if d.Pos.File == "" {
			eval.Trace(d, c.machine.Thread.CallStack())
		}
		if d.Summary == eval.NotCallable || d.Summary == eval.Unassigned {
			c.explainHiding(d)
		}
		c.scope.trace(d)
		c.faults.Add(d)
	}
}

// counts notes that there was a mistake, and reports whether err is worth recording.
func (c *compiler) counts(err error) bool {
	if err == nil {
		return false
	}
	if diag.From(err).HasErrors() {
		c.mistakes++
	}
	return !errors.Is(err, eval.ErrReported) && !c.faults.Full()
}

// text returns a file that has been read, or "".
func (c *compiler) text(file string) string {
	if name, ok := strings.CutPrefix(file, embeddedDir); ok {
		text, _ := embedded.Source(name)
		return text
	}
	if file == node.ENCFile && c.in.ENC != nil {
		return string(c.in.ENC.Output)
	}
	return c.repo.Source(file)
}

// conclude orders the mistakes, quotes their lines, and hides what is sensitive in them.
func (c *compiler) conclude() {
	c.faults.Sort()
	c.faults.Quote(c.text)
	masker := plan.NewMasker(c.plan.Masks)
	for _, d := range c.faults {
		d.Detail, d.Hint, d.Excerpt = masker.Hide(d.Detail), masker.Hide(d.Hint), masker.Hide(d.Excerpt)
		for i := range d.Notes {
			d.Notes[i].Text = masker.Hide(d.Notes[i].Text)
		}
	}
}

// reportAt records a mistake in the named argument of the declaration at pos.
func (c *compiler) reportAt(pos diag.Pos, argument string, err error) {
	if !c.counts(err) {
		return
	}
	for _, d := range diag.From(err) {
		if d.Pos == pos || d.Pos.File == "" {
			d.Pos = pos
			if c.machine.Caller() == pos {
				eval.Trace(d, c.machine.Thread.CallStack())
			}
			if path.Ext(pos.File) == ".star" {
				d.Pos = c.source(pos.File).Argument(pos, argument)
			}
		}
		d.Notes = slices.DeleteFunc(d.Notes, func(n diag.Note) bool { return n.Pos == d.Pos })
		c.scope.trace(d)
		c.faults.Add(d)
	}
}

func (c *compiler) source(file string) eval.Source {
	s, ok := c.syntax[file]
	if !ok {
		if c.syntax == nil {
			c.syntax = map[string]eval.Source{}
		}
		s = eval.Reparse(file, c.text(file))
		c.syntax[file] = s
	}
	return s
}

// isEcho reports whether what d misses may have been lost to an earlier
// mistake. A near miss is a typo in any case.
func isEcho(cutShort bool, d *diag.Diagnostic) bool {
	return cutShort && !strings.HasPrefix(d.Hint, "Did you mean")
}

func unlessEcho(cutShort bool, d *diag.Diagnostic) error {
	if isEcho(cutShort, d) {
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
