package trial

import (
	"context"
	"errors"
	"fmt"
	"time"

	"simmer/internal/terminal"
	"simmer/runner/converge"
	"simmer/runner/report"
	"simmer/tools/remote"
	"simmer/tools/sandbox"
)

// waitForOutput is how long a process that a check has left behind may hold up its end.
const waitForOutput = time.Second

// An Outcome is what a trial has shown.
type Outcome struct {
	Status string `json:"status"` // "ok" or "failed"
	// Error says why it has failed.
	Error   string           `json:"error,omitempty"`
	First   *converge.Result `json:"first,omitempty"`
	Second  *converge.Result `json:"second,omitempty"`
	Changes []sandbox.Change `json:"changes"`
}

// Try converges the root twice, lists what has changed, and runs the check, which may be "". It shows each on the console.
func (r *Root) Try(soft, hard context.Context, console *report.Console, check string) (*Outcome, error) {
	o := &Outcome{Status: "ok"}
	failure := o.converge(soft, hard, r, console)
	var err error
	if o.Changes, err = r.Changes(); err != nil {
		return nil, err
	}
	shown := !console.JSON && !console.Quiet
	if shown && (o.First != nil || len(o.Changes) > 0) {
		writeChanges(console, o.Changes)
	}
	if failure == nil && check != "" {
		output := console.Errors()
		if shown {
			output = console.Out
			fmt.Fprintf(output, "\n%s\n", console.Colors.Paint(terminal.Bold, "Checking: "+terminal.Safe(check)))
		}
		if err := r.Check(hard, check, output); err != nil {
			failure = fmt.Errorf("the check has failed: %w", err)
		}
	}
	if failure != nil {
		o.Status, o.Error = "failed", failure.Error()
	}
	return o, failure
}

func (o *Outcome) converge(soft, hard context.Context, r *Root, console *report.Console) (err error) {
	if o.First, err = r.Shown(soft, hard, console, "try"); err != nil {
		return err
	}
	if !o.First.OK() {
		return errors.New("the first run has failed")
	}
	if !console.JSON && !console.Quiet {
		fmt.Fprintf(console.Out, "\n%s\n", console.Colors.Paint(terminal.Bold, "Converging again, which should change nothing."))
	}
	again := *r
	again.Warn, again.repeats = func([]error) {}, true
	if o.Second, err = again.Shown(soft, hard, console, "try"); err != nil {
		return err
	}
	var names []string
	for _, s := range o.Second.Steps {
		if s.Status == converge.Changed {
			names = append(names, s.Resource)
		}
	}
	switch {
	case !o.Second.OK():
		return errors.New("the second run has failed")
	case names != nil:
		return fmt.Errorf("the second run has changed %s; give each a guard, or let it run only when notified", terminal.List(names, 5))
	}
	return nil
}

// Shown is Converge, with the run shown on a console.
func (r *Root) Shown(soft, hard context.Context, console *report.Console, cause string) (*converge.Result, error) {
	began, view := time.Now(), console.StartRun(r.Runner.Settings().DryRun)
	result, err := r.Converge(soft, hard, remote.Options{Cause: cause, AllDiffs: console.Verbose, Events: view.Event})
	if result != nil && r.repeats {
		result.Forgone = nil // the first run has listed them
	}
	view.End(result, time.Since(began))
	return result, err
}

func writeChanges(console *report.Console, changes []sandbox.Change) {
	marks := map[string]struct {
		mark  string
		style terminal.Style
	}{"added": {"+", terminal.Green}, "changed": {"~", terminal.Yellow}, "removed": {"-", terminal.Red}}
	w := console.Out
	fmt.Fprintf(w, "\n%s\n", console.Colors.Paint(terminal.Bold, fmt.Sprintf("Paths that changed: %d", len(changes))))
	for _, c := range changes {
		name := terminal.Safe(c.Path)
		if c.Kind == "folder" && c.Path != "/" {
			name += "/"
		}
		fmt.Fprintf(w, "  %s\n", console.Colors.Paint(marks[c.Change].style, marks[c.Change].mark+" "+name))
	}
}
