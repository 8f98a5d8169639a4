package converge

import "simmer/resources/claim"

// unitOf returns the service that a turn's step is about, if it is about one.
func (t *turn) unitOf() (claim.ID, bool) {
	claims := t.of.Claims()
	if len(claims) == 0 || claims[0].Thing != claim.Unit || !claims[0].Known() {
		return claim.ID{}, false
	}
	return claims[0].ID(), true
}

// noteStart notes the time, if the turn has started a service that was not running.
func (q *notifier) noteStart(t *turn) {
	if t.record.Action != "start" || t.record.Status != Changed || t.record.Assumed {
		return
	}
	if unit, ok := t.unitOf(); ok {
		if q.started == nil {
			q.started = map[claim.ID]int{}
		}
		q.started[unit] = q.clock
	}
}

// startedSince reports whether the turn is a notified restart of a service that this run has
// started since the last change that asks for it. The service has then read that change already.
func (q *notifier) startedSince(t *turn) bool {
	p := t.answers
	if p == nil || p.due == 0 || p.open > 0 || p.Action != "restart" && p.Action != "try_restart" {
		return false
	}
	unit, ok := t.unitOf()
	return ok && p.due <= q.started[unit]
}
