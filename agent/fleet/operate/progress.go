package operate

import (
	"slices"
	"time"

	"simmer/agent/fleet"
)

// A Rollout is one as people follow it. Its JSON is that of "fleet rollout status --json".
type Rollout struct {
	ID       int    `json:"id"`
	Revision string `json:"revision,omitempty"`
	Rollback bool   `json:"rollback"`
	// State is "running", "done", "halted" or "aborted", and Reason says why it halted.
	State  string    `json:"state"`
	Reason string    `json:"reason,omitempty"`
	Stage  int       `json:"stage"` // the last that was opened, from 1
	Since  time.Time `json:"since"` // when that was, or when it ended
	Stages []Stage   `json:"stages"`
	// Later counts the nodes that were silent or paused at the start, and follow once it is done.
	Later int `json:"later"`
	// Behind counts those of them that have yet to, and Held those of these that are paused or frozen.
	Behind   int             `json:"behind"`
	Held     int             `json:"held"`
	Failures []fleet.Failure `json:"failures"`

	Selection   string     `json:"selection,omitempty"`
	Soak        float64    `json:"soak"`
	MaxFailures int        `json:"max_failures"`
	Steward     string     `json:"steward,omitempty"`
	Started     fleet.Act  `json:"started"`
	Aborted     *fleet.Act `json:"aborted,omitempty"`
}

// A Stage counts its nodes, by how far each has come. The rest have not begun.
type Stage struct {
	Nodes      int `json:"nodes"`
	Converging int `json:"converging"`
	Soaking    int `json:"soaking"`
	Passed     int `json:"passed"`
	Failed     int `json:"failed"`
}

// A Part is one node's in a rollout.
type Part struct {
	Stage    int    `json:"stage"` // from 1; zero for one that follows later
	Revision string `json:"revision"`
	// Phase is "converging", "soaking", "passed" or "failed", or empty before its turn.
	Phase  string `json:"phase,omitempty"`
	Detail string `json:"detail,omitempty"`
}

// Succeeded reports whether r is done. A rollback is not, while it leaves running nodes on what it was to undo.
func (r *Rollout) Succeeded() bool { return r.State == fleet.Done && (!r.Rollback || r.Held == 0) }

func (v *Survey) describeRollout(reports map[string]*fleet.Report) {
	c, p := v.course, v.course.Progress
	if c.Rollout == nil {
		return
	}
	r := &Rollout{
		ID: c.ID, Revision: c.Revision, Rollback: c.Rollback, State: p.State, Reason: p.Reason, Stage: p.Stage + 1, Since: p.Since,
		Stages: make([]Stage, len(c.Stages)), Failures: []fleet.Failure{},
		Selection: c.Selection, Soak: c.Soak, MaxFailures: c.MaxFailures, Steward: c.Steward, Started: c.Started, Aborted: c.Aborted,
	}
	v.Rollout = r
	for _, n := range v.all {
		t := v.targets[n.Name]
		if !c.Includes(t) {
			continue
		}
		n.Part = (&Part{Revision: t.To})
		if t.Stage < 0 || t.Stage >= len(r.Stages) {
			r.Later++
			if n.Revision != t.To {
				r.Behind++
				if n.held() {
					r.Held++
				}
			}
			continue
		}
		part, stage := n.Part, &r.Stages[t.Stage]
		// One that has begun to change things goes on after the rollout has ended.
		begun := c.Reached(t) && n.Pin == t.To
		part.Stage = t.Stage + 1
		if c.Active() && c.Invites(t) || begun && n.Revision != t.To {
			part.Phase = fleet.Converging
		}
		if report := reports[n.Name]; report != nil && report.Rollout == c.ID && (c.Active() || begun || report.Phase != fleet.Converging) {
			part.Phase, part.Detail = report.Phase, oneLine(report.Detail)
		}
		// A node that has timed out says nothing of that itself.
		if i := slices.IndexFunc(p.Failures, func(f fleet.Failure) bool { return f.Node == n.Name }); i >= 0 {
			part.Phase, part.Detail = fleet.Failed, oneLine(p.Failures[i].Reason)
		}
		stage.Nodes++
		switch part.Phase {
		case fleet.Converging:
			stage.Converging++
		case fleet.Soaking:
			stage.Soaking++
		case fleet.Passed:
			stage.Passed++
		case fleet.Failed:
			stage.Failed++
			r.Failures = append(r.Failures, fleet.Failure{Node: n.Name, Reason: part.Detail})
		}
	}
}
