package converge

import "slices"

// A Forgone is something that an offline run has left undone, since it needs a machine that is running.
type Forgone struct {
	Resource string `json:"resource,omitempty"`
	Source   string `json:"source,omitempty"`
	Summary  string `json:"summary"`
}

const needsRunningMachine = "it needs a running machine"

// forgo lists f, once.
func (r *reporter) forgo(f Forgone) {
	f.Summary = r.masks.Hide(f.Summary)
	if !slices.Contains(r.result.Forgone, f) {
		r.result.Forgone = append(r.result.Forgone, f)
	}
}

// forgoer returns providers.Turn.Forgo for the turn at hand.
func (pp *providerProxy) forgoer() func(summary string) {
	if !pp.run.opts.Offline {
		return nil
	}
	return func(summary string) {
		record := pp.turn.record
		if pp.turn.silent {
			return
		}
		pp.run.report.forgo(Forgone{record.Resource, record.Source, summary})
		record.Status, record.Reason = Skipped, needsRunningMachine // unless it changes something else
	}
}
