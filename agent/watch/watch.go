// Package watch is the author's loop: on each save it compiles, says what changed in the
// plan, and converges. A mistake is printed, and waits for the next save.
package watch

import (
	"context"
	"fmt"
	"time"

	"simmer/internal/terminal"
	"simmer/runner/compile"
	"simmer/runner/plan"
	"simmer/runner/report"
)

// Options say what is watched, and what a save leads to.
type Options struct {
	Repo     string
	Outside  []string // files beyond the repo that a compile reads
	StateDir string   // which is not watched, even inside the repo
	Limit    int      // the most folders to watch
	Console  *report.Console

	// Compile compiles the repo as it now is.
	Compile func() (*compile.Result, error)
	// Converge carries out the last compile and shows it, and reports whether that went well.
	Converge func(c *compile.Result, saved time.Time) bool
}

// Run converges once, and then after each save until ctx ends.
func Run(ctx context.Context, o Options) error {
	t, err := watchTree(o)
	if err != nil {
		return err
	}
	defer t.folders.Close()
	s := session{Options: o, tree: t}
	for edit := (edit{began: time.Now()}); ctx.Err() == nil; edit = t.next(ctx) {
		if s.round(ctx, edit) && ctx.Err() == nil {
			s.say(terminal.Faint, "Watching "+o.Repo+"; Ctrl-C stops.")
		}
	}
	return nil
}

type session struct {
	Options
	tree    *tree
	plan    *plan.Plan // of the last compile that worked
	failed  bool       // its run failed
	mistake string     // of the last compile
}

func (s *session) say(style terminal.Style, text string) {
	if !s.Console.Quiet {
		fmt.Fprintln(s.Console.Out, s.Console.Colors.Paint(style, terminal.Safe(text)))
	}
}

// round answers one edit, and reports whether it had anything to say. It says nothing
// twice, since its own output may be going to a file in the repo.
func (s *session) round(ctx context.Context, e edit) bool {
	compiled, err := s.Compile()
	if ctx.Err() != nil {
		return false
	}
	if err != nil {
		s.tree.reads = nil
		if err.Error() == s.mistake {
			return false
		}
		s.head(e)
		s.mistake = err.Error()
		s.Console.Failure(err)
		return true
	}
	s.tree.note(compiled.Reads())
	old, mended := s.plan, s.mistake != ""
	s.plan, s.mistake = compiled.Plan, ""
	same := old != nil && old.ID == s.plan.ID
	if same && !e.saved && !mended {
		return false
	}
	s.head(e)
	switch {
	case same && !s.failed:
		s.Console.Diagnostics(compiled.Warnings)
		s.say(terminal.Bold, "The plan is as it was.")
		return true
	case old != nil && !same:
		s.showChanges(compare(old, s.plan))
	}
	s.failed = !s.Converge(compiled, e.began)
	return true
}

func (s *session) head(e edit) {
	if len(e.paths) == 0 {
		return
	}
	text := e.began.Format(time.TimeOnly) + " " + e.paths[0]
	if len(e.paths) > 1 {
		text += " and " + terminal.Count(len(e.paths)-1, "other")
	}
	s.say(terminal.Faint, "")
	s.say(terminal.Cyan, text)
}

func (s *session) showChanges(changes []change) {
	const most = 20
	styles := map[byte]terminal.Style{'+': terminal.Green, '-': terminal.Red, '~': terminal.Yellow}
	s.say(terminal.Bold, "In the plan:")
	for i, c := range changes {
		if i == most && !s.Console.Verbose {
			s.say(terminal.Faint, fmt.Sprintf("  ... and %d more; --verbose shows them", len(changes)-i))
			break
		}
		s.say(styles[c.mark], fmt.Sprintf("  %c %s", c.mark, c.text))
	}
}
