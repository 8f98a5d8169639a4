// Package watch is the author's loop: on each save it compiles, says what changed in the
// plan, and converges. A mistake is printed, and waits for the next save.
package watch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"simmer/internal/terminal"
	"simmer/runner"
	"simmer/runner/compare"
	"simmer/runner/plan"
	"simmer/runner/report"
)

// Options say what is watched, and how it is run.
type Options struct {
	Runner  runner.Runner
	Limit   int // the most folders to watch
	Console *report.Console
	Admit   func() error // as in runner.Request

	repo     string
	outside  []string // files beyond the repo that a compile reads
	stateDir string   // which is not watched, even inside the repo
}

// Run converges once, and then after each save until soft ends. hard kills a running command too.
func Run(soft, hard context.Context, o Options) error {
	settings := o.Runner.Settings()
	if settings.Signers != "" && !settings.DryRun {
		return errors.New("this machine has trusted signers, and edits are not signed; watch with --dry-run")
	}
	job := settings.Job
	o.repo, o.stateDir, o.outside = job.Repo, job.StateDir, []string{job.NodeFile, job.FactsFile}
	t, err := watchTree(o)
	if err != nil {
		return err
	}
	defer t.folders.Close()
	s := session{Options: o, tree: t}
	for edit := (edit{began: time.Now()}); soft.Err() == nil; edit = t.next(soft) {
		if s.round(soft, hard, edit) && soft.Err() == nil {
			s.say(terminal.Faint, "Watching "+o.repo+"; Ctrl-C stops.")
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
func (s *session) round(soft, hard context.Context, e edit) bool {
	// No edit of simmer.yaml turns a dry watch into a real one.
	request := runner.Request{Cause: "watch", Began: e.began, DryRun: s.Runner.Settings().DryRun, Admit: s.Admit}
	run := s.Runner.PrepareEdited(soft, request)
	defer run.Close()
	if soft.Err() != nil {
		return false
	}
	if err := run.Err; err != nil {
		s.tree.reads = nil
		if err.Error() == s.mistake {
			return false
		}
		s.head(e)
		s.mistake = err.Error()
		s.Console.Warnings(run.Warnings)
		s.Console.Failure(err)
		return true
	}
	compiled := run.Policy.Compiled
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
		s.Console.Warnings(run.Warnings)
		s.say(terminal.Bold, "The plan is as it was.")
		return true
	case old != nil && !same:
		s.showChanges(changes(compare.Plans(old, s.plan)))
	}
	s.Console.Warnings(run.Warnings)
	run.AllDiffs = s.Console.Verbose
	result, err := run.Converge(soft, hard, s.Console.StartRun(run.DryRun()))
	if err != nil {
		s.Console.Failure(err)
	}
	s.failed = err != nil || result.ExitCode(false) != 0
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

// A change is one difference between two plans. It names properties and shows no values,
// since the run that follows has the diffs.
type change struct {
	mark byte // '+', '-' or '~'
	text string
}

// changes sums up the difference between two plans whose ids differ.
func changes(d *compare.Diff) []change {
	var kept, removed, order []change
	for _, r := range d.Resources {
		var names []string
		for _, f := range r.Fields {
			names = append(names, f.Name)
		}
		switch {
		case r.Change == "added":
			kept = append(kept, change{'+', r.Resource})
		case r.Change == "changed":
			kept = append(kept, change{'~', r.Resource + ": " + strings.Join(names, ", ")})
		case r.Change == "removed" && r.IsStep && len(r.Fields) == 0: // a field tells of a purge
			removed = append(removed, change{'-', r.Resource + ", which stays on the machine as it is"})
		case r.Change == "removed":
			removed = append(removed, change{'-', r.Resource})
		}
		if r.After != "" {
			order = []change{{'~', "the order of resources"}}
		}
	}
	if d.Empty() {
		return []change{{'~', "nothing that a resource does"}}
	}
	return slices.Concat(kept, removed, order)
}
