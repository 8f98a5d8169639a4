package page

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"simmer/agent/fleet"
	"simmer/agent/fleet/operate"
	"simmer/runner/history"
)

// few bounds each list of a summary, which goes out with every change. The table can find the rest.
const few = 8

// A view is a survey in the form that the page draws. It never changes.
type view struct {
	*operate.Survey
	summary  summary
	rows     map[string]row
	replaced chan struct{} // closed once there is a later one
}

// An event brings a browser from one view to another.
type event struct {
	Now     int64    `json:"now"`             // in Unix seconds, so that ages do not hang on the browser's clock
	Whole   bool     `json:"whole,omitempty"` // the browser forgets the nodes that it has
	Summary *summary `json:"summary,omitempty"`
	Changed []row    `json:"changed,omitempty"`
	Gone    []string `json:"gone,omitempty"`
}

type summary struct {
	Fleet      string         `json:"fleet"`
	Error      string         `json:"error,omitempty"`
	Conditions []string       `json:"conditions"`
	Counts     map[string]int `json:"counts"`
	Revisions  []share        `json:"revisions"` // the most common
	Throttles  []throttle     `json:"throttles"`
	Rollout    *rollout       `json:"rollout,omitempty"`
	Past       []pastRollout  `json:"past,omitempty"` // the latest few
}

type share struct {
	Revision string `json:"revision"`
	Caption  string `json:"caption,omitempty"`
	Nodes    int    `json:"nodes"`
}

type pastRollout struct {
	ID          int       `json:"id"`
	State       string    `json:"state"`
	Destination string    `json:"destination"`
	Started     fleet.Act `json:"started"`
	Nodes       string    `json:"nodes"`
}

type throttle struct {
	Name    string         `json:"name"`
	Held    int            `json:"held"`
	Holders []operate.Slot `json:"holders,omitempty"` // the first few
	Waiting int            `json:"waiting"`
}

type rollout struct {
	operate.Rollout          // with the first few failures
	Headline        string   `json:"headline"`
	Caption         string   `json:"caption,omitempty"`
	Terms           string   `json:"terms"`
	Progress        []string `json:"progress"` // of each stage
}

// A row is a node's line in the table.
type row struct {
	Name        string `json:"name"`
	State       string `json:"state"`
	Urgent      bool   `json:"urgent,omitempty"`
	Revision    string `json:"revision,omitempty"`
	Phase       string `json:"phase,omitempty"`
	Environment string `json:"environment,omitempty"`
	Tags        string `json:"tags,omitempty"`
	Ran         int64  `json:"ran,omitempty"` // in Unix seconds
	Running     bool   `json:"running,omitempty"`
	Detail      string `json:"detail,omitempty"`
	Caption     string `json:"caption,omitempty"`
	Version     string `json:"version,omitempty"`
	Runs        []run  `json:"runs,omitempty"`
}

type run struct {
	Began  int64  `json:"began"` // in Unix seconds
	Failed bool   `json:"failed,omitempty"`
	Text   string `json:"text"`
}

func newView(s *operate.Survey) *view {
	v := &view{Survey: s, rows: make(map[string]row, len(s.Nodes)), replaced: make(chan struct{})}
	v.summary = summary{
		Fleet: s.Fleet, Error: s.Error, Conditions: operate.Conditions(), Counts: s.Counts,
		Revisions: []share{}, Throttles: throttles(s), Rollout: newRollout(s.Rollout),
	}
	for _, r := range firstFew(s.Revisions) {
		v.summary.Revisions = append(v.summary.Revisions, share{history.Short(r.Revision), r.CaptionText(), r.Nodes})
	}
	for _, r := range firstFew(s.Past) {
		v.summary.Past = append(v.summary.Past, pastRollout{r.ID, r.State, r.Destination(), r.Started, r.Sum().String()})
	}
	for _, n := range s.Nodes {
		v.rows[n.Name] = newRow(n)
	}
	return v
}

func firstFew[T any](list []T) []T { return list[:min(len(list), few)] }

func newRow(n *operate.Node) row {
	r := row{
		Name: n.Name, State: strings.Join(n.Conditions, " "), Urgent: n.NeedsPerson(), Revision: history.Short(n.Revision),
		Environment: n.Environment, Tags: strings.Join(n.Tags, ", "), Running: n.Running, Detail: n.Detail,
		Caption: n.CaptionText(), Version: n.Version,
	}
	for _, last := range n.LastRuns() {
		cause := strings.TrimSpace(last.Cause + " " + last.Revision)
		r.Runs = append(r.Runs, run{last.Began.Unix(), last.Error != "", cause + ": " + operate.Outcome(last)})
	}
	// That a node has passed is no news, and stays true until the next rollout.
	if p := n.Part; p != nil && p.Phase != fleet.Passed {
		r.Phase, r.Detail = p.Phase, cmp.Or(r.Detail, p.Detail)
		if p.Rollback == fleet.RolledBack {
			r.Detail = cmp.Or(n.Detail, "rolled back after: "+p.Detail)
		}
	}
	if n.LastRun != nil {
		r.Ran, r.Detail = n.LastRun.Began.Unix(), cmp.Or(r.Detail, n.Changes())
	}
	return r
}

func throttles(s *operate.Survey) []throttle {
	holders, waiting := map[string][]operate.Slot{}, map[string]int{}
	for _, slot := range s.Slots {
		holders[slot.Throttle], waiting[slot.Throttle] = append(holders[slot.Throttle], slot), 0
	}
	maps.Copy(waiting, s.Waiting)
	list := []throttle{}
	for _, name := range slices.Sorted(maps.Keys(waiting)) {
		list = append(list, throttle{Name: name, Held: len(holders[name]), Holders: firstFew(holders[name]), Waiting: waiting[name]})
	}
	return list
}

func newRollout(r *operate.Rollout) *rollout {
	if r == nil {
		return nil
	}
	shown := &rollout{Rollout: *r, Headline: r.Headline(), Terms: r.Terms(), Caption: r.CaptionText()}
	shown.Failures = firstFew(r.Failures)
	for _, stage := range r.Stages {
		shown.Progress = append(shown.Progress, stage.String())
	}
	return shown
}

// since returns the event for a browser that has sent, which is nil for one that has nothing.
func (v *view) since(sent *view) event {
	e := event{Now: time.Now().Unix(), Whole: sent == nil}
	if sent == v {
		return e
	}
	var had map[string]row
	e.Summary = &v.summary
	if sent != nil {
		had = sent.rows
	}
	for _, n := range v.Nodes {
		if r := v.rows[n.Name]; !reflect.DeepEqual(r, had[n.Name]) {
			e.Changed = append(e.Changed, r)
		}
	}
	for name := range had {
		if _, kept := v.rows[name]; !kept {
			e.Gone = append(e.Gone, name)
		}
	}
	return e
}
