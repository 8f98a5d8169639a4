package report

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"time"

	"simmer/internal/terminal"
	"simmer/runner/converge"
)

// How much is shown without --verbose. The JSON has all of it.
const (
	diffLines   = 60 // in a real run; a dry run's diffs are its whole point
	outputLines = 20
)

// A Run shows one converge: its changes and failures as they come, and its counts last.
type Run struct {
	c        *Console
	dry      bool
	progress *progress
	headed   *converge.Step // the step that the last line belongs to
	streamed int            // the lines printed by the command at hand
}

// StartRun returns the Run for a converge that is about to begin. The caller must End it.
func (c *Console) StartRun(dry bool) *Run { return &Run{c: c, dry: dry, progress: c.startProgress()} }

// Event shows one event.
func (r *Run) Event(e converge.Event) {
	r.dry = r.dry || e.DryRun
	switch {
	case e.Kind == converge.Started:
		r.progress.started(e)
		r.streamed = 0
	case e.Kind == converge.Logged:
		r.log(e)
	case e.Kind == converge.Finished:
		r.finished(e.Step)
	case r.c.JSON || r.c.Quiet:
	case e.Kind == converge.Changing:
		r.changing(e.Step, e.Change)
	case e.Kind == converge.Printed:
		r.streamed++
		r.output(e.Step, e.Text)
	case e.Kind == converge.Applied && e.Text != "":
		r.line(e.Step, terminal.Faint, "  ", e.Text)
	case e.Kind == converge.Retrying:
		r.line(e.Step, terminal.Yellow, "! ", e.Text)
	}
}

func (r *Run) log(e converge.Event) {
	for line := range strings.SplitSeq(strings.TrimRight(e.Text, "\n"), "\n") {
		r.c.Log.Log(context.Background(), e.Level, terminal.Safe(line))
	}
}

func indent(s *converge.Step) string {
	if s.Parent == nil {
		return ""
	}
	return indent(s.Parent) + "  "
}

// writer is standard output, unless that is taken or is to stay empty, when only
// failures are printed.
func (r *Run) writer() io.Writer {
	if r.c.JSON || r.c.Quiet {
		return r.c.err
	}
	return r.c.Out
}

func (r *Run) paint(style terminal.Style, text string) string {
	if r.c.JSON || r.c.Quiet {
		return r.c.errColors.Paint(style, text)
	}
	return r.c.Colors.Paint(style, text)
}

// head names s, and the resources that it is a part of, unless the lines above do.
func (r *Run) head(s *converge.Step) {
	// An undo has a step for each path of a resource.
	if last := r.headed; s != nil && last != nil && s.Parent == nil && last.Parent == nil &&
		s.Key == last.Key && s.Action == last.Action && s.NotifiedBy+last.NotifiedBy == "" {
		r.headed = s
	}
	for open := r.headed; s != nil && open != s; open = open.Parent {
		if open != nil {
			continue
		}
		r.head(s.Parent)
		where := s.Source
		if s.NotifiedBy != "" {
			where += ", notified by " + s.NotifiedBy
		} else if s.Pruned {
			where += ", an orphan"
		}
		fmt.Fprintf(r.writer(), "%s%s %s  %s\n", indent(s), r.paint(terminal.Bold, terminal.Safe(s.Resource)), s.Action, r.paint(terminal.Faint, terminal.Safe(where)))
		break
	}
	r.headed = s
}

// line prints text under s, with a mark before its first line.
func (r *Run) line(s *converge.Step, style terminal.Style, mark, text string) {
	r.head(s)
	for line := range strings.SplitSeq(text, "\n") {
		fmt.Fprintf(r.writer(), "%s  %s\n", indent(s), r.paint(style, mark+terminal.Safe(line)))
		mark = strings.Repeat(" ", len(mark))
	}
}

func (r *Run) output(s *converge.Step, line string) {
	r.head(s)
	// Of a line that redraws itself, as a progress bar does, only the last state matters.
	line = strings.TrimRight(line, "\r")
	line = line[strings.LastIndexByte(line, '\r')+1:]
	fmt.Fprintf(r.writer(), "%s    %s %s\n", indent(s), r.paint(terminal.Faint, "|"), terminal.Safe(line))
}

func (r *Run) changing(s *converge.Step, c *converge.Change) {
	r.streamed = 0
	text := c.Summary
	switch {
	case c.From != "" && c.To != "":
		text += fmt.Sprintf(" (%s -> %s)", c.From, c.To)
	case c.To != "":
		text += " (" + c.To + ")"
	case c.From != "":
		text += " (was " + c.From + ")"
	}
	if r.dry {
		text = "would " + text
	}
	if c.Op == "remove" {
		r.line(s, terminal.Yellow, "- ", text)
	} else {
		r.line(s, terminal.Green, "+ ", text)
	}
	if c.Note != "" {
		r.line(s, terminal.Faint, "  ", c.Note)
	}
	r.diff(s, c.Diff)
}

func (r *Run) diff(s *converge.Step, diff string) {
	if diff == "" {
		return
	}
	lines := strings.Split(strings.TrimSuffix(diff, "\n"), "\n")
	var b strings.Builder
	for i, line := range lines {
		if i == diffLines && !r.dry && !r.c.Verbose {
			line = fmt.Sprintf("... %s; --verbose shows them", terminal.Count(len(lines)-i, "more line"))
			fmt.Fprintf(&b, "%s    %s\n", indent(s), r.paint(terminal.Faint, line))
			break
		}
		switch line = terminal.Safe(line); {
		case i < 2:
			line = r.paint(terminal.Faint, line)
		case strings.HasPrefix(line, "+"):
			line = r.paint(terminal.Green, line)
		case strings.HasPrefix(line, "-"):
			line = r.paint(terminal.Red, line)
		case strings.HasPrefix(line, "@"):
			line = r.paint(terminal.Cyan, line)
		}
		fmt.Fprintf(&b, "%s    %s\n", indent(s), line)
	}
	_, _ = io.WriteString(r.writer(), b.String())
}

func (r *Run) finished(s *converge.Step) {
	if !r.c.JSON && !r.c.Quiet {
		for _, command := range s.Unchecked {
			r.line(s, terminal.Yellow, "? ", "not checked in a dry run: "+command)
		}
	}
	switch {
	case s.Status == converge.Failed:
		r.failed(s)
	case r.c.JSON || r.c.Quiet:
	case s.Assumed:
		r.line(s, terminal.Yellow, "? ", "may change: "+s.Reason)
	case s.Waits != "" && s.Status == converge.Changed:
		r.line(s, terminal.Yellow, "! ", "not finished: "+s.Reason)
	case s.Waits != "":
		r.line(s, terminal.Yellow, "! ", "skipped: "+s.Reason)
	case s.Status == converge.Skipped && (r.c.Verbose || s.HeldUp):
		r.line(s, terminal.Faint, "  ", "skipped: "+s.Reason)
	case s.Status == converge.Unchanged && r.c.Verbose && s.LeftTo != nil:
		r.line(s, terminal.Faint, "  ", "up to date, but for what it leaves to "+terminal.List(s.LeftTo, 3))
	case s.Status == converge.Unchanged && r.c.Verbose && len(s.Parts) == 0:
		r.line(s, terminal.Faint, "  ", "up to date")
	}
}

func (r *Run) failed(s *converge.Step) {
	if s.Ignored && r.c.Quiet {
		return
	}
	// What has scrolled past is not repeated, unless it is too far up to see.
	if s.Output != "" && (r.streamed == 0 || r.streamed > 10*outputLines) {
		lines := slices.Collect(strings.Lines(s.Output))
		if r.streamed > 0 {
			r.line(s, terminal.Faint, "  ", "the last of its output, again:")
		}
		if !r.c.Verbose {
			lines = lines[max(0, len(lines)-outputLines):]
		}
		for _, line := range lines {
			r.output(s, strings.TrimSuffix(line, "\n"))
		}
	}
	if s.Ignored {
		r.line(s, terminal.Yellow, "! ", "failed, which is ignored: "+s.Error)
	} else {
		r.line(s, terminal.Red, "! ", "failed: "+s.Error)
	}
}

// End shows how the run went, if it began. took is the whole command's time.
func (r *Run) End(result *converge.Result, took time.Duration) {
	r.progress.end()
	if result == nil {
		return
	}
	r.dry = r.dry || result.DryRun
	r.unfinished(result)
	if r.c.JSON || r.c.Quiet && result.OK() {
		return
	}
	if r.headed != nil {
		fmt.Fprintln(r.writer())
	}
	if len(result.Forgone) > 0 && !r.c.Quiet {
		fmt.Fprintln(r.writer(), "Skipped, since no machine is running here:")
		for _, f := range result.Forgone {
			fmt.Fprintf(r.writer(), "  %s  %s\n", terminal.Safe(f.Summary), r.paint(terminal.Faint, terminal.Safe(f.Source)))
		}
		fmt.Fprintln(r.writer())
	}
	fmt.Fprintln(r.writer(), r.summary(result, took))
}

// unfinished logs what a run leaves to be seen to.
func (r *Run) unfinished(result *converge.Result) {
	if !result.OnlyWaits() && result.Error != "" {
		r.log(converge.Event{Level: slog.LevelError, Text: result.Error})
	}
	for _, wait := range result.Waiting {
		r.c.Log.Warn(terminal.Safe(fmt.Sprintf("the node waits for a slot in throttle %q: %s", wait.Throttle, wait.Reason)))
	}
	for _, throttle := range result.Holding {
		r.c.Log.Warn(terminal.Safe(fmt.Sprintf("the node still holds a slot in throttle %q, which no other node can have", throttle)))
	}
	for _, debt := range result.Owed {
		r.c.Log.Warn(terminal.Safe(fmt.Sprintf("%s of %s is still owed, and waits for the next run", debt.Action, debt.Target)))
	}
}

func (r *Run) summary(result *converge.Result, took time.Duration) string {
	verdict, style, changed := "Converged", terminal.Green, "changed"
	if r.dry {
		verdict, changed = "Dry run of", "would change"
	}
	switch {
	case result.Interrupted:
		verdict, style = "Interrupted on", terminal.Red
	case !result.OK() && result.OnlyWaits():
		verdict, style = "Waiting for a slot on", terminal.Yellow
	case !result.OK() && r.dry:
		verdict, style = "Dry run failed on", terminal.Red
	case !result.OK():
		verdict, style = "Failed to converge", terminal.Red
	}
	counts := fmt.Sprintf("%d %s, %d unchanged", result.Changed, changed, result.Unchanged)
	for _, count := range []struct {
		n    int
		what string
	}{{result.Skipped, "skipped"}, {result.Ignored, "failed and ignored"}, {result.Failed, "failed"}, {result.NotRun, "not run"}} {
		if count.n > 0 {
			counts += fmt.Sprintf(", %d %s", count.n, count.what)
		}
	}
	if result.Unchecked > 0 {
		counts += ", " + terminal.Count(result.Unchecked, "check") + " not run"
	}
	precision := time.Millisecond
	if took >= time.Second {
		precision = 100 * time.Millisecond
	}
	return fmt.Sprintf("%s in %v: %s.", r.paint(style, verdict+" "+terminal.Safe(result.Node)), max(took.Round(precision), precision), counts)
}
