package remote

import (
	"fmt"
	"log/slog"
	"os"
	"slices"
	"time"

	"simmer/internal/terminal"
	"simmer/resources/claim"
	"simmer/runner/converge"
	"simmer/runner/plan"
)

// A lockoutGuard notices when a run changes what decides who can connect, and then waits for a Confirmation.
type lockoutGuard struct {
	plan         *plan.Plan
	confirmation Confirmation
	to           *sender

	steps   map[string]*plan.Step // by key; nil until the first change
	before  liveState
	files   heldFiles
	changed []string // the resources that wait for a confirmation

	confirmed, unconfirmed bool
}

// event passes an event on. A Changing event comes before its change, so the live state is still the old one.
func (g *lockoutGuard) event(e converge.Event) {
	if e.Kind == converge.Changing {
		g.changing(e.Step, e.Change)
	}
	g.to.event(e)
}

func (g *lockoutGuard) changing(step *converge.Step, change *converge.Change) {
	// Any command may edit sshd's files.
	if g.files.sshd == nil && g.files.holdSSHD() {
		g.before.findSSHD()
	}
	for _, c := range g.claims(step, change) {
		if c.Lockout() == claim.NoLockout {
			continue
		}
		g.before.save(c.Lockout())
		if c.Thing == claim.Path {
			g.files.hold(c.Name)
		}
		if !slices.Contains(g.changed, step.Resource) {
			g.changed = append(g.changed, step.Resource)
		}
	}
}

// claims returns those of a step and the wholes around it. It adds the paths of the change,
// since a purge or the removal of an orphan claims none of them.
func (g *lockoutGuard) claims(step *converge.Step, change *converge.Change) (all []claim.Claim) {
	if g.steps == nil {
		g.steps = map[string]*plan.Step{}
		for s := range g.plan.All() {
			g.steps[s.Key] = s
		}
	}
	for ; step != nil; step = step.Parent {
		if s := g.steps[step.Key]; s != nil {
			all = append(all, s.Claims()...)
		}
	}
	for _, path := range change.Paths {
		all = append(all, claim.Claim{Thing: claim.Path, Name: path, Role: claim.Owns})
	}
	return all
}

// confirm is a runner.Run's Confirm.
func (g *lockoutGuard) confirm() error {
	if !g.confirmed && g.files.sshdChanged() {
		g.before.save(claim.BySSHD)
		if g.changed == nil {
			g.changed = []string{"sshd's configuration"}
		}
	}
	if g.changed == nil {
		return nil
	}
	changed := terminal.List(g.changed, 3)
	g.changed = nil
	g.to.event(converge.Event{Kind: converge.Logged, Level: slog.LevelInfo, Text: fmt.Sprintf(
		"%s could lock you out, so a new connection must confirm the run within %v", changed, g.confirmation.Within)})
	err := g.wait()
	g.confirmed, g.unconfirmed = err == nil, err != nil
	if err != nil {
		return fmt.Errorf("the run is taken back, since it changed %s and %w", changed, err)
	}
	return nil
}

func (g *lockoutGuard) wait() error {
	pending, given := g.confirmation.Path, g.confirmation.Path+Confirmed
	if err := os.WriteFile(pending, nil, 0o600); err != nil {
		return fmt.Errorf("cannot ask for a confirmation: %w", err)
	}
	g.to.askForConfirmation()
	for deadline := time.Now().Add(g.confirmation.Within); time.Now().Before(deadline); {
		if os.Remove(given) == nil {
			return nil
		}
		time.Sleep(20 * time.Millisecond)
	}
	// Either this removal or the client's rename succeeds, so the two ends agree.
	_ = os.Remove(pending)
	if os.Remove(given) == nil {
		return nil
	}
	return fmt.Errorf("no new connection confirmed it within %v", g.confirmation.Within)
}
