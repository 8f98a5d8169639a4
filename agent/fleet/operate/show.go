package operate

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"simmer/agent/fleet"
	"simmer/internal/terminal"
	"simmer/runner/compare"
	"simmer/runner/history"
)

// A Printer shows people a fleet. All that nodes have written goes through terminal.Safe.
type Printer struct {
	Out    io.Writer
	Colors terminal.Palette
	Width  int // of the terminal, to which a node's line is cut; zero for no limit
	Rows   int // the most nodes to list, those that need a person first; zero for all
}

func (p Printer) line(style terminal.Style, format string, args ...any) {
	text := terminal.Safe(fmt.Sprintf(format, args...))
	if style != "" {
		text = p.Colors.Paint(style, text)
	}
	fmt.Fprintln(p.Out, text)
}

// table prints rows in columns. style, which may be nil, colours a row's second cell.
func (p Printer) table(rows [][]string, style func(row int) terminal.Style) {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i := range row {
			row[i] = terminal.Safe(row[i])
			widths[i] = max(widths[i], utf8.RuneCountInString(row[i]))
		}
	}
	var out strings.Builder
	for r, row := range rows {
		line, used := "", 0
		for i, cell := range row[:len(row)-1] {
			pad := strings.Repeat(" ", widths[i]+2-utf8.RuneCountInString(cell))
			used += widths[i] + 2
			if i == 1 && r > 0 && style != nil {
				cell = p.Colors.Paint(style(r-1), cell)
			}
			line += cell + pad
		}
		last := []rune(row[len(row)-1])
		if room := max(p.Width-used-1, 24); p.Width > 0 && len(last) > room {
			last = append(last[:room-3], []rune("...")...)
		}
		out.WriteString(strings.TrimRight(line+string(last), " ") + "\n")
	}
	fmt.Fprint(p.Out, out.String())
}

func short(revision string) string { return cmp.Or(history.Short(revision), "-") }

// ago gives an age in its largest unit.
func ago(then, now time.Time) string {
	switch d := max(now.Sub(then), 0); {
	case d < time.Minute:
		return fmt.Sprintf("%ds ago", int(d.Seconds()))
	case d < time.Hour:
		return fmt.Sprintf("%dm ago", int(d.Minutes()))
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh ago", int(d.Hours()))
	default:
		return fmt.Sprintf("%dd ago", int(d.Hours()/24))
	}
}

// NeedsPerson reports whether n is in a condition that does not pass by itself.
func (n *Node) NeedsPerson() bool {
	return slices.ContainsFunc([]string{Failing, Unhealthy, Silent, Drifted}, n.Is)
}

// Changes says how much n's last run changed, or returns "" if nothing.
func (n *Node) Changes() string {
	if r := n.LastRun; r != nil && r.Changed > 0 && !r.DryRun {
		return fmt.Sprintf("%d changed", r.Changed)
	}
	return ""
}

// Status prints a line for each node, and then the sums.
func (p Printer) Status(v *Survey) {
	nodes := v.Nodes
	if p.Rows > 0 && len(nodes) > p.Rows {
		nodes = slices.Concat(where(nodes, func(n *Node) bool { return !n.Is(OK) }), where(nodes, func(n *Node) bool { return n.Is(OK) }))[:p.Rows]
	}
	rows := [][]string{{"NODE", "STATE", "REVISION", "ENVIRONMENT", "VERSION", "LAST RUN", "DETAIL"}}
	for _, n := range nodes {
		when := "never"
		if n.LastRun != nil {
			when = ago(n.LastRun.Began, v.Taken)
		}
		if n.Running {
			when = "running"
		}
		rows = append(rows, []string{
			n.Name, strings.Join(n.Conditions, ","), short(n.Revision), cmp.Or(n.Environment, "-"), cmp.Or(n.Version, "-"),
			when, cmp.Or(n.Detail, n.Changes()),
		})
	}
	if len(nodes) > 0 {
		p.table(rows, func(i int) terminal.Style {
			if nodes[i].NeedsPerson() {
				return terminal.Red
			} else if nodes[i].Is(OK) {
				return terminal.Green
			}
			return terminal.Yellow
		})
		if more := len(v.Nodes) - len(nodes); more > 0 {
			p.line(terminal.Faint, "and %d more", more)
		}
		p.line("", "")
	}
	var counts, revisions []string
	for _, c := range Conditions() {
		if v.Counts[c] > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", v.Counts[c], c))
		}
	}
	for _, share := range v.Revisions[:min(len(v.Revisions), 5)] {
		revisions = append(revisions, fmt.Sprintf("%d on %s", share.Nodes, cmp.Or(history.Short(share.Revision), "none yet")))
	}
	if len(v.Revisions) > len(revisions) {
		revisions = append(revisions, fmt.Sprintf("the rest on %d others", len(v.Revisions)-len(revisions)))
	}
	if len(v.Nodes) == 0 {
		p.line(terminal.Bold, "No nodes, of the %d in the fleet %s.", len(v.all), v.Fleet)
	} else {
		p.line(terminal.Bold, "%s: %s. %s.", terminal.Count(len(v.Nodes), "node"), strings.Join(counts, ", "), strings.Join(revisions, ", "))
	}
	for _, share := range v.Revisions[:min(len(v.Revisions), 5)] {
		if text := share.CaptionText(); text != "" {
			p.line("", "  %s  %s", short(share.Revision), text)
		}
	}
	for i := 0; i < len(v.Slots); {
		var holders []string
		name := v.Slots[i].Throttle
		for ; i < len(v.Slots) && v.Slots[i].Throttle == name; i++ {
			holders = append(holders, v.Slots[i].Node)
		}
		p.line("", "Throttle %s is held by %s.", name, some(holders))
	}
	if v.Rollout != nil {
		p.heading(v.Rollout)
	}
	if v.Error != "" {
		p.line(terminal.Red, "This is as of %s: %s", v.Taken.Local().Format(time.TimeOnly), v.Error)
	}
}

func where(nodes []*Node, is func(*Node) bool) []*Node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n *Node) bool { return !is(n) })
}

// some lists the first few of names.
func some(names []string) string { return terminal.List(names, 8) }

// Slots prints who holds each throttle, and how many wait for it.
func (p Printer) Slots(v *Survey) {
	if len(v.Slots) == 0 {
		p.line("", "No node is inside a throttle.")
		return
	}
	states := map[string]string{}
	for _, n := range v.all {
		states[n.Name] = strings.Join(n.Conditions, ",")
	}
	rows := [][]string{{"THROTTLE", "NODE", "STATE", "SINCE", "MAX", "WAITING"}}
	for _, s := range v.Slots {
		rows = append(rows, []string{s.Throttle, s.Node, cmp.Or(states[s.Node], "-"), ago(s.Since, v.Taken), fmt.Sprint(s.Max), fmt.Sprint(v.Waiting[s.Throttle])})
	}
	p.table(rows, nil)
}

func (r *Rollout) style() terminal.Style {
	if r.State == fleet.Done && r.Behind > 0 {
		return terminal.Yellow
	}
	return map[string]terminal.Style{fleet.Running: terminal.Cyan, fleet.Done: terminal.Green, fleet.Halted: terminal.Red, fleet.Aborted: terminal.Yellow}[r.State]
}

// Headline says in one line how r stands.
func (r *Rollout) Headline() string {
	text := fmt.Sprintf("Rollout %d, of %s,", r.ID, short(r.Revision))
	if r.Rollback {
		text = fmt.Sprintf("Rollout %d, back to %s,", r.ID, cmp.Or(history.Short(r.Revision), "each node's earlier revision"))
	}
	at := fmt.Sprintf("stage %d of %d", r.Stage, len(r.Stages))
	sum := r.Sum()
	switch {
	case r.State == fleet.Done && r.AutoRollback && sum.Failed > sum.RolledBack:
		return fmt.Sprintf("%s is done, with %s not rolled back.", text, terminal.Count(sum.Failed-sum.RolledBack, "failed node"))
	case r.State == fleet.Done && r.Behind > 0:
		return fmt.Sprintf("%s is done, with %s yet to follow.", text, terminal.Count(r.Behind, "node"))
	case r.State == fleet.Done && sum.RolledBack > 0:
		return fmt.Sprintf("%s is done, with %s rolled back.", text, terminal.Count(sum.RolledBack, "failed node"))
	case r.State == fleet.Done:
		return text + " is done."
	case r.State == fleet.Halted:
		return fmt.Sprintf("%s halted at %s: %s.", text, at, r.Reason)
	case r.Aborted != nil:
		return fmt.Sprintf("%s was aborted at %s%s.", text, at, by(*r.Aborted))
	case r.Stage < 1 || r.Stage > len(r.Stages):
		return text + " waits for its nodes to return."
	}
	return fmt.Sprintf("%s is at %s: %s.", text, at, r.Stages[r.Stage-1])
}

// Terms says whom r is for, and how carefully it goes.
func (r *Rollout) Terms() string {
	text := fmt.Sprintf("for %s; soak %v, max failures %d", cmp.Or(r.Selection, "the whole fleet"), fleet.Seconds(r.Soak), r.MaxFailures)
	if r.AutoRollback {
		text += ", auto rollback"
	}
	return text
}

// heading prints how r stands, what it rolls out, and who began it.
func (p Printer) heading(r *Rollout) {
	p.line(r.style(), "%s", r.Headline())
	if text := r.CaptionText(); text != "" {
		p.line("", "  %s  %s", short(r.Revision), text)
	}
	p.line(terminal.Faint, "Started %s%s, %s.", r.Started.At.Local().Format(time.DateTime), by(r.Started), r.Terms())
}

func (p Printer) failures(r *Rollout) {
	var failures []string
	for _, f := range r.Failures {
		node := f.Node
		if f.RollbackDetail != "" {
			node += " (" + f.RollbackDetail + ")"
		}
		failures = append(failures, node+": "+f.Reason)
	}
	p.list(terminal.Red, "Failed:", failures)
}

func by(a fleet.Act) string {
	if a.By == "" {
		return ""
	}
	return " by " + a.By
}

func (s Stage) String() string {
	var parts []string
	for i, n := range []int{s.Passed, s.Soaking, s.Converging, s.Failed - s.RolledBack} {
		if n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, []string{fleet.Passed, fleet.Soaking, fleet.Converging, fleet.Failed}[i]))
		}
	}
	if s.RolledBack > 0 {
		parts = append(parts, fmt.Sprintf("%d failed and rolled back", s.RolledBack))
	}
	if rest := s.Nodes - s.Passed - s.Soaking - s.Converging - s.Failed; rest > 0 {
		parts = append(parts, fmt.Sprintf("%d not moved", rest))
	}
	return strings.Join(parts, ", ")
}

// Rollout prints the last rollout, stage by stage, with what holds it up.
func (p Printer) Rollout(v *Survey) {
	r := v.Rollout
	p.heading(r)
	members := make([][]string, len(r.Stages)+1)
	var holdups, held []string
	for _, n := range where(v.all, func(n *Node) bool { return n.Part != nil }) {
		members[n.Part.Stage] = append(members[n.Part.Stage], n.Name)
		switch part := n.Part; {
		case r.State == fleet.Done && part.Stage == 0 && n.held() && n.Revision != part.Revision:
			held = append(held, fmt.Sprintf("%s is on %s: %s", n.Name, short(n.Revision), n.Detail))
		case r.State != fleet.Running || part.Phase == "" || part.Phase == fleet.Failed:
		case n.Is(Silent):
			holdups = append(holdups, n.Name+": it is silent")
		case part.Detail != "":
			holdups = append(holdups, n.Name+": "+part.Detail)
		}
	}
	rows := [][]string{{"STAGE", "PROGRESS", "NODES"}}
	for i, stage := range r.Stages {
		rows = append(rows, []string{fmt.Sprint(i + 1), stage.String(), some(members[i+1])})
	}
	if r.Later > 0 {
		rows = append(rows, []string{"later", "silent or held at the start", some(members[0])})
	}
	p.line("", "")
	p.table(rows, nil)
	p.failures(r)
	p.list(terminal.Yellow, "Waiting for:", holdups)
	p.list(terminal.Yellow, `Held back, until "simmer fleet resume" or the end of their pause or freeze window:`, held)
	if r.State == fleet.Running && r.Steward == "" && v.Taken.Sub(r.Since) > time.Minute {
		p.list(terminal.Yellow, "Waiting for:", []string{"a steward: some agent that is running must be enrolled without --no-steward"})
	}
	if (r.State == fleet.Halted || r.State == fleet.Aborted) && !r.Rollback {
		p.line("", "")
		p.line("", "%s", r.advice())
	}
}

// advice says what to do about a rollout that has stopped short.
func (r *Rollout) advice() string {
	switch sum := r.Sum(); {
	case !r.AutoRollback:
		return `No more nodes will move. Return those that have with "simmer fleet rollout rollback", or roll out a fix.`
	case sum.RolledBack > 0 && sum.RolledBack == sum.Passed+sum.Soaking+sum.Converging+sum.Failed:
		return "Each node that moved has rolled back. Roll out a fix."
	}
	return `Only nodes that fail go back by themselves. Return all that have moved with "simmer fleet rollout rollback", or roll out a fix.`
}

func (p Printer) list(style terminal.Style, heading string, items []string) {
	if len(items) == 0 {
		return
	}
	p.line("", "")
	p.line(style, "%s", heading)
	for _, item := range items[:min(len(items), 20)] {
		p.line("", "  %s", item)
	}
	if len(items) > 20 {
		p.line("", "  and %d more, which --json has", len(items)-20)
	}
}

// Replies prints what nodes have made of an order, with those together that say the same,
// but for their own names.
// phrases gives the words for a status that needs others than its own.
func (p Printer) Replies(replies Replies, phrases map[string]string) {
	var texts []string
	groups, alike, styles := map[string][]string{}, map[string]string{}, map[string]terminal.Style{}
	for _, r := range replies {
		text := cmp.Or(oneLine(r.Error), r.Outcome, phrases[r.Status], r.Status)
		for _, c := range r.Changes {
			text += "\n  " + oneLine(c.Resource+": "+c.Summary)
			for line := range strings.Lines(c.Diff) {
				text += "\n    " + strings.TrimSuffix(line, "\n")
			}
		}
		if r.Omitted > 0 {
			text += fmt.Sprintf("\n  and %d more, which the node's history has", r.Omitted)
		}
		if nameless := compare.WithoutName(text, r.Node); groups[text] == nil && alike[nameless] != "" {
			text = alike[nameless]
		} else if groups[text] == nil {
			texts, alike[nameless] = append(texts, text), text
		}
		groups[text] = append(groups[text], r.Node)
		styles[text] = cmp.Or(map[string]terminal.Style{Refused: terminal.Red, Unanswered: terminal.Red, Absent: terminal.Yellow}[r.Status], terminal.Green)
	}
	slices.SortStableFunc(texts, func(a, b string) int { return len(groups[b]) - len(groups[a]) })
	for _, text := range texts {
		lines := strings.Split(text, "\n")
		p.line(styles[text], "%s (%s): %s", terminal.Count(len(groups[text]), "node"), some(groups[text]), lines[0])
		for _, line := range lines[1:] {
			p.line("", "%s", line)
		}
	}
}
