package operate

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"simmer/agent/fleet"
	"simmer/internal/terminal"
)

// Watch prints the fleet until ctx ends: over and over on a terminal, whose rows height
// gives, and otherwise once and then each change. asJSON prints a line for each survey.
func (p Printer) Watch(ctx context.Context, f *fleet.Fleet, s Selection, asJSON bool, height func() int) error {
	var printErr error
	var last *Survey
	var said string
	err := Follow(ctx, f, s, func(v *Survey) bool {
		var text strings.Builder
		screen := p
		screen.Out = &text
		switch {
		case asJSON:
			timeless := *v
			timeless.Taken = time.Time{}
			if now, _ := json.Marshal(timeless); string(now) != said { // it holds nothing that cannot be encoded
				said = string(now)
				_ = json.NewEncoder(&text).Encode(v)
			}
		case p.Width > 0:
			text.WriteString("\x1b[H\x1b[2J")
			screen.Rows = max(height()-11-min(len(v.Revisions), 5), 3)
			screen.Status(v)
		case last == nil:
			screen.Status(v)
		default:
			screen.changes(last, v)
		}
		last = v
		_, printErr = fmt.Fprint(p.Out, text.String())
		return printErr == nil
	})
	return cmp.Or(err, printErr)
}

// changes prints a line for each thing that differs between two surveys.
func (p Printer) changes(old, now *Survey) {
	say := func(text string) { p.line("", "%s %s", time.Now().Format(time.TimeOnly), text) }
	describe := func(n *Node) string {
		return strings.TrimSuffix(fmt.Sprintf("%s is %s on %s: %s", n.Name, strings.Join(n.Conditions, ","), short(n.Revision), n.Detail), ": ")
	}
	was := make(map[string]string, len(old.Nodes))
	for _, n := range old.Nodes {
		was[n.Name] = describe(n)
	}
	for _, n := range now.Nodes {
		if text := describe(n); text != was[n.Name] {
			say(text)
		}
		delete(was, n.Name)
	}
	for _, n := range old.Nodes {
		if was[n.Name] != "" {
			say(n.Name + " has left the selection")
		}
	}
	if r := now.Rollout; r != nil && (old.Rollout == nil || r.Headline() != old.Rollout.Headline()) {
		say(r.Headline())
	}
	if now.Error != old.Error {
		say(cmp.Or(now.Error, "etcd answers again"))
	}
}

// Await returns once a rollout, which for id 0 is the last, has ended, or ctx has. It says how things go meanwhile.
// It also waits for the nodes that are rolling themselves back, until a stage timeout after that end.
func Await(ctx context.Context, f *fleet.Fleet, id int, say func(line string)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var said string
	var limit *time.Timer
	return Follow(ctx, f, Selection{}, func(v *Survey) bool {
		r := v.Rollout
		if r == nil || id != 0 && r.ID != id {
			return false
		}
		if r.State != fleet.Running {
			left := v.rollingBack()
			if left > 0 && limit == nil {
				say(fmt.Sprintf("Waiting for %s to roll back.", terminal.Count(left, "node")))
				limit = time.AfterFunc(time.Until(r.Since.Add(fleet.Seconds(v.course.Timeout))), cancel)
			}
			return left > 0
		}
		if said == "" && r.Later > 0 {
			say(fmt.Sprintf("In no stage, and to follow once it is done: %s, silent, paused or frozen.", terminal.Count(r.Later, "node")))
		}
		if line := cmp.Or(v.Error, r.Headline()); line != said {
			say(line)
			said = line
			// The next survey takes in all that happens meanwhile, so a large stage prints no flood.
			time.Sleep(min(time.Duration(v.course.Size())*10*time.Millisecond, time.Second))
		}
		return true
	})
}
