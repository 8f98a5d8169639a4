package member

import (
	"simmer/agent/control"
	"simmer/agent/fleet"
	"simmer/runner/history"
)

// runsFile, in the state directory, has the node's last runs.
const runsFile = "runs"

func summarize(r *history.Record) fleet.Run {
	run := fleet.Run{Began: r.Began, Seconds: float64(int(r.Seconds*1000)) / 1000, Cause: r.Cause, DryRun: r.DryRun()}
	if !r.OnlyWaits() {
		run.Error = fleet.Clip(r.Failure())
	}
	if r.Result != nil {
		run.Changed = r.Result.Changed
	}
	return run
}

// addRun stores a run or a repair among the node's last, and returns those. It reads them
// each time, since another simmer on this machine may have added one.
func (n *Node) addRun(r *history.Record) fleet.Runs {
	run := summarize(r)
	run.Revision, run.Waits = history.Short(r.Revision), r.OnlyWaits()
	if r.Stale != "" && run.Error == "" {
		run.Error = fleet.Clip("on its last good revision: " + r.Stale)
	}
	runs := load[fleet.Runs](n, runsFile).With(run)
	save(n, runsFile, runs)
	return runs
}

// runsToPublish holds a run back until the agent's status has it too, so that it costs etcd one write.
func (m *Member) runsToPublish(s control.Status) fleet.Runs {
	inStatus := s.LastRun != nil && len(m.runs) > 0 && m.runs[0].Began.Equal(s.LastRun.Began)
	if s.State != control.Running || inStatus {
		m.publishedRuns = m.runs
	}
	return m.publishedRuns
}
