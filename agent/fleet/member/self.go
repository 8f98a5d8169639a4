package member

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"

	"simmer/agent/control"
	"simmer/agent/fleet"
	"simmer/agent/fleet/etcd"
	"simmer/internal/value"
	"simmer/runner"
	"simmer/runner/facts"
	"simmer/runner/peers"
)

// mostFacts leaves room for the rest of a write within etcd's usual limit of 1.5 MiB.
const mostFacts = 1 << 20

// A self is what the node says of itself. It is kept in the state directory, so that it
// can be said again after etcd has lost it, whether or not a run succeeds.
type self struct {
	Labels fleet.Labels    `json:"labels"`
	Card   *peers.Card     `json:"card,omitempty"` // nil until a run succeeds
	Facts  json.RawMessage `json:"facts,omitempty"`
	Steady string          `json:"steady,omitempty"` // a hash of the facts that do not change by themselves
	// FactsErr says why Facts are old, or only the built-in ones.
	FactsErr string `json:"facts_error,omitempty"`
}

// settled reports whether all that the plan asks is in effect.
func settled(o runner.Outcome) bool {
	r := o.Record
	return r.OK() && !r.DryRun() && len(r.Result.Waiting) == 0 && r.Result.Reboot == ""
}

// learn returns s as a run has left it.
func (n *Node) learn(ctx context.Context, s self, o runner.Outcome) self {
	p, known := o.Plan, s.Card != nil
	if p == nil && s.Facts != nil { // they would lack those of the cookbooks
		return s
	}
	if whole := p != nil && (o.Whole || !p.Partial); whole || p != nil && s.Facts == nil {
		s.Labels = (fleet.Labels{Environment: p.Environment, Tags: p.Tags, Roles: p.Roles})
		if whole && settled(o) {
			s.Card = new(p.Card())
		}
	}
	if known && o.Record.Cause == searchCause { // or a fact that never holds still would keep the fleet running
		return s
	}
	set, err := o.Job.Facts(ctx)
	var all value.Value
	if err == nil {
		all, err = set.Shared()
	}
	if err == nil && p != nil {
		p.StaleFacts(set.Get, nil) // it asks the plan's reads of the machine again
		all = set.WithReads(all)
	}
	if ctx.Err() != nil {
		return s
	}
	s.FactsErr = ""
	if err != nil {
		n.log.Warn("cannot gather facts for the fleet", "error", err)
		s.FactsErr = fleet.Clip(err.Error())
		if s.Facts != nil {
			return s
		}
		// With no facts at all, no search would find the node.
		if all, err = facts.New(ctx, facts.Options{}).Shared(); err != nil {
			return s
		}
	}
	// Uptime alone must not cost etcd a new copy after each run.
	if steady := fingerprint(facts.Steady(all).AppendJSON(nil)); steady != s.Steady {
		s.Facts, s.Steady = n.fit(all.Map().Clone()), steady
	}
	return s
}

// fit leaves out the largest facts until the rest can be stored.
func (n *Node) fit(all *value.Map) []byte {
	for {
		text := all.Clone().Value().AppendJSON(nil)
		if len(fleet.Encode(json.RawMessage(text))) <= mostFacts {
			return text
		}
		largest := slices.MaxFunc(all.Entries(), func(a, b value.Entry) int { return len(a.Value.AppendJSON(nil)) - len(b.Value.AppendJSON(nil)) })
		n.log.Warn("the fleet does not get a fact, since all of them come to more than 1 MiB", "fact", largest.Key)
		all.Delete(largest.Key)
	}
}

func fingerprint(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:12])
}

// records are values by their keys in etcd.
type records map[string][]byte

func (n *Node) selfRecords(s self) records {
	r := records{}
	if s.Facts != nil {
		r[n.Key(fleet.Facts, n.conf.Node)] = fleet.Encode(s.Facts)
		if s.Card != nil {
			r[n.Key(fleet.Cards, n.conf.Node)] = fleet.Encode(fleet.Card{Card: *s.Card, Facts: s.Steady})
		}
	}
	return r
}

// A ledger has a fingerprint of what etcd holds under each of the node's keys.
type ledger map[string]string

// audit reads the node's own records.
func (n *Node) audit(ctx context.Context) (ledger, error) {
	me := n.conf.Node
	got, _, err := n.Read(ctx, n.One(fleet.Statuses, me), n.One(fleet.Facts, me), n.One(fleet.Cards, me), n.One(fleet.Reports, me), n.Under(fleet.Answers, me))
	l := ledger{}
	for _, kv := range slices.Concat(got...) {
		l[kv.Key] = fingerprint(kv.Value)
	}
	return l, err
}

// puts returns the writes that etcd lacks, and counts them as made.
func (l ledger) puts(want records) (ops []etcd.Op) {
	for key, data := range want {
		if sum := fingerprint(data); sum != l[key] {
			l[key], ops = sum, append(ops, etcd.Put(key, data, 0))
		}
	}
	return ops
}

// status returns the part of an agent's status that the fleet gets.
func (n *Node) status(s control.Status, me self) fleet.Status {
	out := fleet.Status{
		Labels: me.Labels, FactsErr: me.FactsErr, Version: n.conf.Version, Revision: s.Revision, Pin: s.Pin, Signed: n.conf.Signed, Failures: s.Failures,
		Stale: fleet.Clip(s.Stale), ConfigErr: fleet.Clip(s.ConfigErr), Paused: s.Paused, FrozenUntil: s.FrozenUntil, Drift: len(s.Drifted),
		Caption: s.Caption,
	}
	for _, d := range s.Drifted[:min(len(s.Drifted), 5)] {
		out.Drifted = append(out.Drifted, fleet.Clip(d.Resource))
	}
	if r := s.LastRun; r != nil {
		out.LastRun = new(summarize(r))
		if r.Result != nil {
			out.Owed = len(r.Result.Owed)
			for _, w := range r.Result.Waiting {
				out.Waiting = append(out.Waiting, w.Throttle)
			}
		}
	}
	return out
}
