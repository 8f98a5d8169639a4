package puppet

import (
	"maps"
	"slices"
	"strings"

	"simmer/runner/plan"
	"simmer/tools/importer/verify"
)

// A turn is a point in the run at which a resource may act.
type turn struct {
	check   *check
	place   int
	delayed bool // it is a refresh that waits for the end of the run
}

// turns returns when the steps of a resource act, in their own places or when notified.
func (k *check) turns() (turns []turn) {
	for _, s := range k.claimed {
		if len(s.actions()) > 0 {
			turns = append(turns, turn{k, s.first, false}, turn{k, s.last, false})
		}
		for _, around := range s.withWholes() {
			for _, n := range around.notifiers {
				switch {
				case n.timing.AtOnce():
					turns = append(turns, turn{k, n.from.last, false})
				case n.timing == plan.InOrder && n.from.first < around.first:
					turns = append(turns, turn{k, s.first, false})
				default:
					turns = append(turns, turn{k, len(k.steps.all), true})
				}
			}
		}
	}
	return turns
}

// compareOrder checks that each resource acts only after all that it depends on, by any path of edges.
// It is enough to check against the one of those that acts last.
func (c *comparison) compareOrder(g *graph) {
	latest := map[*vertex]turn{} // among the vertex and all that it depends on
	for _, v := range g.sorted {
		awaited := turn{place: -1}
		for _, e := range v.incoming {
			if latest[e.from].place > awaited.place {
				awaited = latest[e.from]
			}
		}
		latest[v] = awaited
		k := c.checks[v.resource]
		if k == nil {
			continue
		}
		for _, own := range k.turns() {
			switch {
			case own.place >= awaited.place:
			case awaited.delayed:
				const text = "Puppet refreshes %s before it, and simmer only at the end of the run"
				k.differ(verify.Order, text, awaited.check.resource)
			default:
				k.differ(verify.Order, "it comes after %s in Puppet, and may run before it in simmer", awaited.check.resource)
			}
			if own.place > latest[v].place {
				latest[v] = own
			}
		}
	}
}

// passesRefreshOn reports whether a refresh of r counts as a change of it. That holds for every type
// that can be refreshed, even if the refresh finds nothing to do.
func passesRefreshOn(r *resource) bool {
	if slices.Contains(texts(r.get("noop")), "true") && !r.isContainer() {
		return false
	}
	return r.isContainer() || slices.Contains([]string{"Anchor", "Exec", "Service", "Package", "Mount", "Ini_setting"}, r.Type)
}

// causes holds the resources whose changes reach a vertex. One is false if it does so only through a type
// that may or may not pass a refresh on.
type causes map[*check]bool

func (c *comparison) compareRefreshes(g *graph) {
	sent := map[*vertex]causes{}
	for _, v := range g.sorted {
		received := causes{}
		for _, e := range v.incoming {
			if !e.refreshes {
				continue
			}
			for cause, certain := range sent[e.from] {
				received[cause] = received[cause] || certain
			}
		}
		k := c.checks[v.resource]
		sent[v] = causes{}
		switch {
		case passesRefreshOn(v.resource):
			maps.Copy(sent[v], received)
		case k != nil && k.opaque:
			for cause := range received {
				sent[v][cause] = false
			}
		}
		if k != nil && len(k.claimed) > 0 {
			sent[v][k] = true
			k.compareRefresh(received)
		}
	}
}

// compareRefresh compares what notifies a resource's steps with what refreshes it in Puppet.
func (k *check) compareRefresh(theirs causes) {
	if k.opaque {
		return
	}
	var onlyTheirs, onlyOurs, uncertain []string
	if k.refresh != nil {
		reaching := map[*step]bool{}
		k.refresh.findCauses(reaching, true)
		for cause, certain := range theirs {
			switch {
			case cause.reaches(reaching):
			case certain:
				onlyTheirs = append(onlyTheirs, cause.resource.String())
			default:
				uncertain = append(uncertain, cause.resource.String())
			}
		}
	}
	for _, s := range k.claimed {
		for _, around := range s.withWholes() {
			for _, n := range around.notifiers {
				if s == k.refresh && around == s && !slices.Contains(k.refreshActions, n.action) {
					k.differ(verify.Notifies, "a refresh means the action %s, and simmer asks for %s", k.refreshActions[0], n.action)
				}
				for _, from := range k.steps.all[n.from.first : n.from.last+1] {
					onlyOurs = append(onlyOurs, k.unwanted(s, from, theirs)...)
				}
			}
		}
	}
	if len(onlyTheirs) > 0 {
		k.differ(verify.Notifies, "only Puppet refreshes it after a change of %s", listed(onlyTheirs))
	}
	if len(onlyOurs) > 0 {
		k.differ(verify.Notifies, "only simmer notifies it after a change of %s", listed(onlyOurs))
	}
	if len(uncertain) > 0 {
		k.cannot(verify.Notifies, "Puppet may refresh it after a change of %s, through a type that is not known", listed(uncertain))
	}
}

// unwanted names what from stands for, if Puppet would not refresh s after a change of it.
func (k *check) unwanted(s, from *step, theirs causes) []string {
	if from.owner == nil {
		if from.composite {
			return nil
		}
		return []string{from.ID}
	}
	if s == k.refresh {
		for cause := range theirs {
			if cause == from.owner || slices.Contains(cause.claimed, from) {
				return nil
			}
		}
	}
	return []string{from.owner.resource.String()}
}

// findCauses adds the steps whose change is sure to notify s. A step that is notified passes that on only if it
// then changes, which a guard may keep it from.
func (s *step) findCauses(found map[*step]bool, isTarget bool) {
	if !isTarget && len(s.guards()) > 0 {
		return
	}
	for _, around := range s.withWholes() {
		for _, n := range around.notifiers {
			if !found[n.from] {
				found[n.from] = true
				n.from.findCauses(found, false)
			}
		}
	}
}

// reaches reports whether each step of the resource is among some steps, or is a part of one that is.
func (k *check) reaches(steps map[*step]bool) bool {
	for _, s := range k.claimed {
		if !slices.ContainsFunc(s.withWholes(), func(around *step) bool { return steps[around] }) {
			return false
		}
	}
	return true
}

func listed(names []string) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), ", ")
}
