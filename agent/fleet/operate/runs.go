package operate

import (
	"fmt"
	"time"

	"simmer/agent/fleet"
	"simmer/internal/terminal"
)

// LastRuns returns n's last runs, newest first. An older agent tells only of one.
func (n *Node) LastRuns() fleet.Runs {
	if len(n.Runs) == 0 && n.LastRun != nil {
		return fleet.Runs{*n.LastRun}
	}
	return append(fleet.Runs{}, n.Runs[:min(len(n.Runs), fleet.MostRuns)]...)
}

// Outcome says in one line how a run went.
func Outcome(r fleet.Run) string {
	text := "nothing to do"
	switch {
	case r.Error != "":
		text = "failed"
	case r.Waits:
		text = fmt.Sprintf("%d changed, waiting for a throttle", r.Changed)
	case r.Changed > 0 && r.DryRun:
		text = fmt.Sprintf("%d would change", r.Changed)
	case r.Changed > 0:
		text = fmt.Sprintf("%d changed", r.Changed)
	}
	if r.Repeats > 0 {
		text += fmt.Sprintf(", %d times in a row", r.Repeats+1)
	}
	if r.Error != "" {
		text += ": " + oneLine(r.Error)
	}
	return text
}

// Runs prints the last runs of each selected node.
func (p Printer) Runs(v *Survey) {
	rows := [][]string{{"NODE", "BEGAN", "TOOK", "CAUSE", "REVISION", "OUTCOME"}}
	var styles []terminal.Style
	for _, n := range v.Nodes {
		for _, r := range n.LastRuns() {
			began, took := r.Began.Local().Format(time.DateTime), fleet.Seconds(r.Seconds).Round(time.Millisecond)
			rows = append(rows, []string{n.Name, began, took.String(), r.Cause, short(r.Revision), Outcome(r)})
			style := terminal.Green
			if r.Error != "" {
				style = terminal.Red
			}
			styles = append(styles, style)
		}
	}
	if len(styles) == 0 {
		p.line("", "No selected node has run yet.")
		return
	}
	p.table(rows, func(i int) terminal.Style { return styles[i] })
}
