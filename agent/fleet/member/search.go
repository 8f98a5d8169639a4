package member

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"simmer/agent/fleet"
	"simmer/runner/facts"
	"simmer/runner/peers"
)

const (
	// missingFor is how long a node stays in an answer after its card has vanished with no
	// operator's doing. That is ample for agents to refill an etcd that has lost its data.
	missingFor = 10 * time.Minute
	// unaskedFor is how long an answer is kept for a revision that the node may return to.
	unaskedFor = 30 * 24 * time.Hour
)

// An answer is the last that a query got.
type answer struct {
	Fleet string      `json:"fleet,omitempty"`
	Query peers.Query `json:"query"`
	Taken time.Time   `json:"taken"`
	Found []found     `json:"found"` // in name order
}

type found struct {
	Peer    peers.Peer `json:"peer"`
	Card    string     `json:"card"` // its fingerprint
	Missing time.Time  `json:"missing,omitzero"`
}

// A roll has the fingerprint of each card in an answer, by the node's name.
type roll map[string]string

func (a *answer) roll() roll {
	r := make(roll, len(a.Found))
	for _, f := range a.Found {
		r[f.Peer.Name] = f.Card
	}
	return r
}

// A snapshot answers the searches of one run. It reads etcd as it was when the run was
// briefed, and only if a recipe asks.
type snapshot struct {
	*Node
	ctx      context.Context
	revision int64
	err      error // why etcd cannot be read
	// latest, which may be nil, returns what a watch knows that a query would find.
	latest func(peers.Query) roll

	loaded   bool
	stored   []*answer
	asked    []*answer
	cards    map[string]card // nil until they are listed
	warnings []error
	// unanswered says that a search has failed, for want of any answer.
	unanswered bool
}

type card struct {
	*fleet.Card // nil if it cannot be read
	fingerprint string
}

func readCard(data []byte) card {
	c, _ := fleet.Decode[fleet.Card](data) // the node's last readable one serves
	return card{c, fingerprint(data)}
}

func (s *snapshot) warn(text string) { s.warnings = append(s.warnings, errors.New(text)) }

func answerTo(q peers.Query, among []*answer) *answer {
	if i := slices.IndexFunc(among, func(a *answer) bool { return a.Query == q }); i >= 0 {
		return among[i]
	}
	return nil
}

// Search implements peers.Snapshot.
func (s *snapshot) Search(q peers.Query) ([]peers.Peer, error) {
	a := answerTo(q, s.asked)
	if a == nil {
		var err error
		if a, err = s.answer(q); err != nil {
			return nil, err
		}
		s.asked = append(s.asked, a)
	}
	list := make([]peers.Peer, len(a.Found))
	for i, f := range a.Found {
		list[i] = f.Peer
	}
	return list, nil
}

func (s *snapshot) answer(q peers.Query) (*answer, error) {
	if !s.loaded {
		s.loaded, s.stored = true, slices.DeleteFunc(load[[]*answer](s.Node, "search"), func(a *answer) bool { return a == nil || cmp.Or(a.Fleet, s.Name) != s.Name })
	}
	last := answerTo(q, s.stored)
	if s.err == nil && last != nil && s.latest != nil {
		if now := s.latest(q); now != nil && maps.Equal(now, last.roll()) {
			return last, nil
		}
	}
	if s.err == nil {
		fresh, err := s.ask(q, last)
		s.err = err
		if err == nil {
			return fresh, nil
		}
	}
	if last == nil {
		s.unanswered = true
		return nil, fmt.Errorf("this node has no earlier answer to this search, and %w", s.err)
	}
	s.warn(fmt.Sprintf("a search gives its last answer, of %s, since the fleet does not answer: %v", last.Taken.Local().Format(time.DateTime), s.err))
	return last, nil
}

// ask answers a query from etcd. It fetches only the facts that last, which may be nil, lacks.
func (s *snapshot) ask(q peers.Query, last *answer) (*answer, error) {
	if s.cards == nil {
		kvs, _, err := s.List(s.ctx, s.All(fleet.Cards), s.revision)
		if err != nil {
			return nil, err
		}
		s.cards = make(map[string]card, len(kvs))
		for _, kv := range kvs {
			name, _ := s.Split(fleet.Cards, kv.Key)
			s.cards[name] = readCard(kv.Value)
		}
	}
	known, now := map[string]found{}, time.Now().UTC()
	if last != nil {
		known = s.carryOver(last, now)
	}
	var changed []string
	for _, name := range slices.Sorted(maps.Keys(s.cards)) {
		if c := s.cards[name]; c.Card != nil && (c.Forgotten || !q.Matches(c.Card.Card)) {
			delete(known, name)
		} else if c.Card != nil && known[name].Card != c.fingerprint {
			changed = append(changed, name)
		}
	}
	values, err := s.Fetch(s.ctx, fleet.Facts, changed, s.revision)
	if err != nil {
		return nil, err
	}
	for i, name := range changed {
		if all, err := fleet.Decode[peers.Data](values[i]); err != nil {
			s.warn(fmt.Sprintf("a search goes by what it last knew of %s, if anything, since its facts cannot be read: %v", name, err))
		} else {
			known[name] = found{Peer: peers.Peer{Name: name, Card: s.cards[name].Card.Card, Facts: peers.Data{Value: facts.Steady(all.Value)}}, Card: s.cards[name].fingerprint}
		}
	}
	fresh := &answer{Fleet: s.Name, Query: q, Taken: now, Found: slices.SortedFunc(maps.Values(known), func(a, b found) int { return strings.Compare(a.Peer.Name, b.Peer.Name) })}
	return fresh, nil
}

// carryOver returns the nodes of an earlier answer, less those that have long been missing.
func (s *snapshot) carryOver(last *answer, now time.Time) map[string]found {
	known := make(map[string]found, len(last.Found))
	var doubtful []string
	for _, f := range last.Found {
		c, present := s.cards[f.Peer.Name]
		switch {
		case present:
			f.Missing = time.Time{}
		case f.Missing.IsZero():
			f.Missing = now
		case now.Sub(f.Missing) > missingFor:
			continue
		}
		known[f.Peer.Name] = f
		if c.Card == nil {
			doubtful = append(doubtful, f.Peer.Name)
		}
	}
	if len(doubtful) > 0 {
		s.warn("a search goes by what it last knew of nodes that etcd has lost, or that a later simmer wrote: " + fleet.Clip(strings.Join(doubtful, ", ")))
	}
	return known
}

// keep stores the answers that the run got, for when etcd does not answer.
func (s *snapshot) keep() {
	if !slices.ContainsFunc(s.asked, func(a *answer) bool { return !slices.Contains(s.stored, a) }) {
		return
	}
	others := slices.DeleteFunc(s.stored, func(a *answer) bool { return answerTo(a.Query, s.asked) != nil || time.Since(a.Taken) > unaskedFor })
	save(s.Node, "search", slices.Concat(s.asked, others))
}
