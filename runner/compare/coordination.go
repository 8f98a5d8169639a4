package compare

import (
	"slices"

	"simmer/internal/value"
	"simmer/runner/plan"
)

// coordination compares the plans' throttles, health checks and exports.
func (c *comparer) coordination() {
	before, after := c.a.Coordination(), c.b.Coordination()
	was, is := settingsByID(before), settingsByID(after)
	add := func(e plan.Entry, change string, fields []Field) {
		c.diff.Resources = append(c.diff.Resources, Resource{Resource: c.masker.Hide(e.ID), Change: change, Source: e.Source, Fields: fields})
	}
	for _, e := range before {
		if is[e.ID] == nil {
			add(e, "removed", nil)
		}
	}
	for _, e := range after {
		old, fields := was[e.ID], []Field(nil)
		for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(old.Keys(), e.Settings.Keys())))) {
			if from, to := old.Get(name), e.Settings.Get(name); !from.Equal(to) {
				fields = append(fields, c.field(name, from, to, false)...)
			}
		}
		if old == nil {
			add(e, "added", fields)
		} else if fields != nil {
			add(e, "changed", fields)
		}
	}
}

func settingsByID(entries []plan.Entry) map[string]*value.Map {
	byID := make(map[string]*value.Map, len(entries))
	for _, e := range entries {
		byID[e.ID] = e.Settings
	}
	return byID
}
