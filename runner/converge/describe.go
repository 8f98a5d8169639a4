package converge

import (
	"errors"
	"strings"

	"simmer/internal/value"
	"simmer/providers"
	"simmer/providers/host"
	"simmer/runner/plan"
)

// A describer words a step's changes and errors as people may see them.
type describer struct {
	run       *run
	step      *plan.Step
	sensitive bool // for any reason
	declared  bool // it, or a resource that it is a part of, is declared sensitive
}

func newDescriber(t *turn) describer {
	d := describer{run: t.run, step: t.of, sensitive: t.sensitive}
	for u := t; u != nil; u = u.whole {
		d.declared = d.declared || u.of.Sensitive
	}
	return d
}

// describe returns a change as people may see it.
func (d describer) describe(proposed providers.Change) Change {
	c := d.describeBriefly(proposed)
	if write, ok := proposed.Op.(host.Write); ok {
		c.Diff, c.Note = d.diff(write)
	}
	return c
}

// describeBriefly is describe without the diff.
func (d describer) describeBriefly(proposed providers.Change) Change {
	c := Change{Summary: proposed.Summary, From: proposed.From, To: proposed.To}
	switch op := proposed.Op.(type) {
	case host.Write:
		c.Op = "write"
	case host.Mkdir:
		c.Op = "mkdir"
	case host.Remove:
		c.Op = "remove"
	case host.Link:
		c.Op = "link"
		if c.From != "" && d.run.secretFiles.heldSecret(op.Path) {
			c.From = plan.Hidden
		}
	case host.SetMeta:
		c.Op = "metadata"
	case host.Batch:
		c.Op = "batch"
	case host.Reboot:
		c.Op = "reboot"
	case host.Contact:
		c.Op = "contact"
	case host.Run:
		c.Op = "run"
		if d.sensitive {
			c.Summary, c.From, c.To = strings.ReplaceAll(c.Summary, op.String(), plan.Hidden), "", ""
		}
	}
	if proposed.Op != nil {
		paths, _ := proposed.Op.Touches()
		for _, path := range paths {
			c.Paths = append(c.Paths, d.run.masks.Hide(path))
		}
	}
	masks := d.ownMasks()
	if c.From != "" && masks.Hide(c.To) != c.To { // what a secret replaces may be the old one
		c.From = plan.Hidden
	}
	c.Summary, c.From, c.To = masks.Hide(c.Summary), masks.Hide(c.From), masks.Hide(c.To)
	return c
}

// explain returns an error's text, and the output that goes with it, as people
// may see them.
func (d describer) explain(err error) (text, output string) {
	text = err.Error()
	if command, ok := errors.AsType[*host.CommandError](err); ok {
		output = command.Output
		if d.sensitive {
			text = strings.Replace(text, command.Error(), "the command "+command.Ending(), 1)
		}
	}
	if syntax, ok := errors.AsType[*host.SyntaxError](err); ok {
		output = syntax.Detail
	}
	if d.sensitive && output != "" {
		output = plan.Hidden
	}
	masks := d.ownMasks()
	return masks.Hide(strings.TrimRight(text, "\n")), masks.Hide(output)
}

// ownMasks returns the run's masks. For a sensitive step of a cookbook's provider, which may
// put any property in a summary or an error, they hide the step's properties too.
func (d describer) ownMasks() plan.Masker {
	if !d.declared || !d.run.plan.Scripted(d.step) {
		return d.run.masks.current
	}
	hidden := []value.Value{d.step.Received}
	for name, v := range d.step.Props.Map().All() {
		if !d.step.Shows(name) && v.Str() != d.step.Name {
			hidden = append(hidden, v)
		}
	}
	return d.run.masks.current.With(hidden...)
}
