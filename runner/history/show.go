package history

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"simmer/internal/terminal"
	"simmer/runner/converge"
	"simmer/runner/report"
)

// Outcome says in a few words how the run went.
func (r *Record) Outcome() string {
	text := "nothing to do"
	switch {
	case r.Result == nil:
		return "could not begin"
	case r.DryRun() && r.Result.Changed > 0:
		text = fmt.Sprintf("%d would change", r.Result.Changed)
	case r.Result.Changed > 0 || !r.OK():
		text = fmt.Sprintf("%d changed", r.Result.Changed)
	}
	switch {
	case r.Result.Interrupted:
		text += ", interrupted"
	case r.OnlyWaits():
		text = fmt.Sprintf("%d changed, waiting for a throttle", r.Result.Changed)
	case r.Result.Failed > 0:
		text += fmt.Sprintf(", %d failed", r.Result.Failed)
	case !r.OK():
		text += ", failed"
	}
	return text
}

// Short returns as much of a revision's id as people read.
func Short(revision string) string {
	revision = strings.TrimPrefix(revision, "sha256:")
	return revision[:min(len(revision), 12)]
}

// List prints a line for each record.
func List(c *report.Console, records []*Record) error {
	w := tabwriter.NewWriter(c.Out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "RUN\tBEGAN\tCAUSE\tREVISION\tOUTCOME")
	var captioned []*Record // the first of each revision
	for _, r := range records {
		outcome := r.Outcome()
		if r.Stale != "" {
			outcome += " (last good revision)"
		}
		if !r.OK() {
			outcome = c.Colors.Paint(terminal.Red, outcome)
		}
		fmt.Fprintf(w, "%d\t%s\t%s\t%s\t%s\n", r.ID, r.Began.Local().Format(time.DateTime), r.Cause, cmp.Or(Short(r.Revision), "-"), outcome)
		if r.CaptionText() != "" && !slices.ContainsFunc(captioned, func(other *Record) bool { return other.Revision == r.Revision }) {
			captioned = append(captioned, r)
		}
	}
	if len(captioned) > 0 {
		fmt.Fprintln(w)
	}
	for _, r := range captioned {
		fmt.Fprintf(w, "%s\t%s\n", Short(r.Revision), terminal.Safe(r.CaptionText()))
	}
	return w.Flush()
}

// Show prints a record's changes and failures, as its run did.
func Show(c *report.Console, r *Record) {
	head := fmt.Sprintf("Run %d, %s, %s", r.ID, r.Began.Local().Format(time.DateTime), r.Cause)
	if r.Reason != "" {
		head += " (" + r.Reason + ")"
	}
	if r.Revision != "" {
		head += ", revision " + r.Captioned(Short(r.Revision))
	}
	fmt.Fprintln(c.Out, c.Colors.Paint(terminal.Cyan, terminal.Safe(head+": "+r.Outcome())))
	notes := []string{r.Stale, r.Error}
	if r.Result != nil {
		view := c.StartRun(r.DryRun())
		replay(view, r.Result.Steps, nil)
		view.End(nil, 0)
		notes = append(notes, r.Result.Error)
	}
	for line := range strings.Lines(strings.Join(notes, "\n")) {
		if line = strings.TrimSuffix(line, "\n"); line != "" {
			fmt.Fprintln(c.Out, c.Colors.Paint(terminal.Red, "! "+terminal.Safe(line)))
		}
	}
}

func replay(view *report.Run, steps []*converge.Step, whole *converge.Step) {
	for _, s := range steps {
		s.Parent = whole
		for i := range s.Changes {
			view.Event(converge.Event{Kind: converge.Changing, Step: s, Change: &s.Changes[i]})
		}
		replay(view, s.Parts, s)
		view.Event(converge.Event{Kind: converge.Finished, Step: s})
	}
}

// Print shows the records that a query finds.
func (s Store) Print(c *report.Console, q Query) error {
	records, damage, err := s.Find(q)
	for _, text := range damage {
		c.Log.Warn(terminal.Safe(text))
	}
	switch {
	case err != nil:
		return err
	case len(records) == 0 && q.ID != 0 && q.Path == "":
		return fmt.Errorf(`the history has no run %d; "simmer history" lists those that are kept`, q.ID)
	case c.JSON:
		return c.Document(records)
	case len(records) == 0 && q.Path != "":
		fmt.Fprintf(c.Out, "No recorded run changed %s. What a command or a package writes is not recorded by path.\n", terminal.Safe(q.Path))
	case len(records) == 0:
		fmt.Fprintf(c.Out, "No run is recorded in %s.\n", s.StateDir)
	case q.Path == "" && q.ID == 0:
		return List(c, records)
	}
	for i, r := range records {
		if i > 0 {
			fmt.Fprintln(c.Out)
		}
		Show(c, r)
	}
	return nil
}
