package chef

import (
	"slices"
	"strings"

	"simmer/internal/value"
	"simmer/tools/importer/verify"
)

// guards compares the guards of two steps, of which at most one is skipped.
func (c *comparer) guards() {
	theirCode, theirs := splitGuards(c.their.Guards)
	ourCode, ours := splitGuards(c.our.Guards)
	theirs, ours = unmatched(theirs, ours), unmatched(ours, theirs)
	theirs, ours = c.deferredGuards(theirs, ours)
	undecided := slices.ContainsFunc(theirCode, func(g Guard) bool { return g.Result == nil })
	readsMachine := slices.ContainsFunc(theirCode, func(g Guard) bool { return g.ReadsMachine })
	tool := c.report.Tool
	switch {
	case c.our.skipped() && !undecided:
		c.differ(verify.Guards, "%s runs it, and a guard skips it in simmer", tool)
		return
	case len(theirCode) > 0 && len(ours) > 0:
		c.cannot(verify.Guards, "a Ruby block against %s", c.describeGuards(ours...))
		ours = nil
	case c.their.skipped():
		c.differ(verify.Guards, "a guard block skips it in %s, and simmer runs it", tool)
		return
	case undecided:
		c.cannot(verify.Guards, "a Ruby block failed when it was called before the run")
	case readsMachine && len(ourCode) == 0:
		c.differ(verify.Guards, "only %s has a guard that looks at the machine, in a Ruby block", tool)
	}
	for _, g := range theirs {
		c.differ(verify.Guards, "only %s has %s", tool, c.describeGuards(g))
	}
	for _, g := range ours {
		c.differ(verify.Guards, "only simmer has %s", c.describeGuards(g))
	}
}

// splitGuards parts the guards that are code from those that are checked during the run.
func splitGuards(guards []Guard) (code, checks []Guard) {
	for _, g := range guards {
		if g.isCode() {
			code = append(code, g)
		} else {
			checks = append(checks, g)
		}
	}
	return code, checks
}

func unmatched(guards, others []Guard) []Guard {
	return slices.DeleteFunc(slices.Clone(guards), func(g Guard) bool {
		return slices.ContainsFunc(others, func(other Guard) bool {
			return g.Kind == other.Kind && same(g.Command, other.Command) && same(g.Exists, other.Exists)
		})
	})
}

// deferredGuards sets each of our commands that is not known yet against one of theirs, and returns the rest.
func (c *comparer) deferredGuards(theirs, ours []Guard) (theirRest, ourRest []Guard) {
	for _, g := range ours {
		why, unknown := tag(g.Command, unknownKey)
		i := slices.IndexFunc(theirs, func(other Guard) bool { return other.Kind == g.Kind })
		if !unknown || i < 0 {
			ourRest = append(ourRest, g)
			continue
		}
		c.cannot(verify.Guards, "%s is not known: %s", g.Kind, why)
		theirs = slices.Delete(theirs, i, i+1)
	}
	return theirs, ourRest
}

func (c *comparer) describeGuards(guards ...Guard) string {
	var texts []string
	for _, g := range guards {
		switch {
		case g.Exists.Kind() == value.StringKind:
			texts = append(texts, g.Kind+" exists("+shown(g.Exists)+")")
		case g.Command.Kind() == value.StringKind && !c.sensitive():
			texts = append(texts, g.Kind+" "+shown(g.Command))
		default:
			texts = append(texts, g.Kind+" (not shown)")
		}
	}
	return strings.Join(texts, " and ")
}
