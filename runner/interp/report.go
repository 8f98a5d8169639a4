package interp

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
	"simmer/resources"
)

// A Reporter gathers a compile's mistakes.
type Reporter struct {
	Faults diag.List
	// Mistakes counts errors, repeats too, so that a caller can tell whether it met any.
	Mistakes int
	// A file that stopped early leaves things undeclared, and then their absence
	// is only an echo of its mistake. These say which kinds of thing.
	LoadingCutShort bool // attributes and types
	RecipesCutShort bool // resources
	// LostNames are those of resources whose type was misspelt.
	LostNames []string
	// Annotate, which may be nil, adds to each diagnostic what was being done at the time.
	Annotate func(*diag.Diagnostic)

	machine *eval.Machine
	files   *Files
	masks   *Masks
	globals *Globals
}

func (rp *Reporter) add(d *diag.Diagnostic) {
	if rp.Annotate != nil {
		rp.Annotate(d)
	}
	rp.Faults.Add(d)
}

// Report records err, if it is not nil. A diagnostic without a position gets
// that of the code that is running.
func (rp *Reporter) Report(err error) {
	if !rp.counts(err) {
		return
	}
	for _, d := range diag.From(err) {
		if d.Pos.File == "" {
			eval.Trace(d, rp.machine.Thread.CallStack())
		}
		if d.Summary == eval.NotCallable || d.Summary == eval.Unassigned {
			rp.explainHiding(d)
		}
		rp.add(d)
	}
}

// counts notes that there was a mistake, and reports whether err is worth recording.
func (rp *Reporter) counts(err error) bool {
	if err == nil {
		return false
	}
	if diag.From(err).HasErrors() {
		rp.Mistakes++
	}
	return !errors.Is(err, eval.ErrReported) && !rp.Faults.Full()
}

// conclude orders the mistakes, quotes their lines, and hides what is sensitive in them.
func (rp *Reporter) conclude() {
	rp.Faults.Sort()
	rp.Faults.Quote(rp.files.Text)
	masker := rp.masks.Masker()
	for _, d := range rp.Faults {
		d.Detail, d.Hint, d.Excerpt = masker.Hide(d.Detail), masker.Hide(d.Hint), masker.Hide(d.Excerpt)
		for i := range d.Notes {
			d.Notes[i].Text = masker.Hide(d.Notes[i].Text)
		}
	}
	// These come last so that their lines are not quoted: nothing says yet which data is sensitive.
	rp.Faults.Add(rp.files.Repo.Parser.Warnings)
}

// ReportAt records a mistake in the named argument of the declaration at pos.
func (rp *Reporter) ReportAt(pos diag.Pos, argument string, err error) {
	if !rp.counts(err) {
		return
	}
	for _, d := range diag.From(err) {
		if d.Pos == pos || d.Pos.File == "" {
			d.Pos = pos
			if rp.machine.Caller() == pos {
				eval.Trace(d, rp.machine.Thread.CallStack())
			}
			if path.Ext(pos.File) == ".star" {
				d.Pos = rp.files.Syntax(pos.File).Argument(pos, argument)
			}
		}
		d.Notes = slices.DeleteFunc(d.Notes, func(n diag.Note) bool { return n.Pos == d.Pos })
		rp.add(d)
	}
}

// IsEcho reports whether what d misses may have been lost to an earlier
// mistake. A near miss is a typo in any case.
func IsEcho(cutShort bool, d *diag.Diagnostic) bool {
	return cutShort && !strings.HasPrefix(d.Hint, "Did you mean")
}

// UnlessEcho returns d, or eval.ErrReported if d is an echo.
func UnlessEcho(cutShort bool, d *diag.Diagnostic) error {
	if IsEcho(cutShort, d) {
		return eval.ErrReported
	}
	return d
}

// explainHiding rewords the error for calling a variable that hides a builtin,
// as in: for user in users: user(user).
func (rp *Reporter) explainHiding(d *diag.Diagnostic) {
	name := rp.files.Syntax(d.Pos.File).Callee(d.Pos)
	if found := regexp.MustCompile(`variable (\w+) referenced`).FindStringSubmatch(d.Detail); found != nil {
		name = found[1]
	}
	if name == "" || rp.globals.Lookup(name) == nil && !eval.IsUniversal(name) {
		return
	}
	d.Summary = "variable hides a builtin"
	d.Detail = fmt.Sprintf("%q is a variable here, which hides the builtin %s(...).", name, name)
	d.Hint = "Give the variable another name."
}

// Draft starts checking what is declared at pos. given is consulted only for the
// lines of its values, which a YAML file knows.
func (rp *Reporter) Draft(label, noun string, pos diag.Pos, given *value.Map) *resources.Draft {
	return &resources.Draft{
		Label: label, Noun: noun, Pos: pos, Props: value.NewMap(given.Len()),
		Report: func(prop string, d *diag.Diagnostic) {
			if origin := given.Get(prop).Origin; origin.File == pos.File && path.Ext(pos.File) != ".star" {
				d.Pos = origin
			}
			rp.ReportAt(pos, prop, d)
		},
	}
}

// Abandon reports why a declaration cannot be made, and lets its file go on.
func (rp *Reporter) Abandon(pos diag.Pos, err error) (starlark.Value, error) {
	rp.ReportAt(pos, "", err)
	rp.LoadingCutShort = true
	return eval.Broken, nil
}

// InvalidCall returns the error for a builtin that is called wrongly.
func InvalidCall(hint, format string, args ...any) *diag.Diagnostic {
	return diag.New(diag.Pos{}, "invalid call", format, args...).WithHint(hint)
}

// InvalidName returns the error for a name that is no identifier.
func InvalidName(noun, quoted string) *diag.Diagnostic {
	return diag.New(diag.Pos{}, "invalid name", "%s cannot name a %s.", quoted, noun).
		WithHint("Use letters, digits and underscores, and do not start with a digit.")
}

// Duplicate returns the error for a name that was taken at earlier, or by a
// builtin if that is no position.
func Duplicate(noun, name string, pos, earlier diag.Pos) *diag.Diagnostic {
	d := diag.New(pos, "duplicate "+noun, "The name %q is taken.", name).WithHint("Choose another.")
	if earlier.File == "" {
		return d.WithNote(earlier, "it is built in")
	}
	return d.WithNote(earlier, "it was first declared here")
}

// UnknownAction returns the error for asking an action that t lacks.
func UnknownAction(pos diag.Pos, label string, t *resources.Type, name string) *diag.Diagnostic {
	return diag.New(pos, "unknown action", "%s has no action %q.", label, name).WithHint(diag.Choices(name, t.ActionNames()))
}

// InheritanceCycle returns the error for declarations that each extend the next,
// and the last the first.
func InheritanceCycle(circle []diag.Note) *diag.Diagnostic {
	d := diag.New(circle[len(circle)-1].Pos, "circular inheritance", "").WithHint("One of them must extend none of the others.")
	for i, member := range circle {
		d.Detail += member.Text + " -> "
		d.WithNote(member.Pos, "%s extends %s", member.Text, circle[(i+1)%len(circle)].Text)
	}
	d.Detail += circle[0].Text + "."
	return d
}
