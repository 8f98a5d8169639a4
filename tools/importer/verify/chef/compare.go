package chef

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"simmer/runner/plan"
	"simmer/tools/importer/verify"
)

// Plan compares a node's plan with a recording, which it uses up.
func Plan(recorded *Recording, p *plan.Plan) (*verify.Report, error) {
	ours, err := stepsOf(p)
	if err != nil {
		return nil, err
	}
	recorded.moveCache(p.CacheDir)
	return Compare(recorded.Tool, recorded.Steps, ours, plan.NewMasker(p.Masks)), nil
}

// A comparer gathers findings.
type comparer struct {
	report *verify.Report
	masker plan.Masker
	// opaque holds the keys of the custom resources that either side cannot show in full.
	opaque map[string]bool
	// their and our are being compared. One of them may be nil.
	their, our          *item
	differs, uncompared bool
	seen                map[verify.Finding]bool
}

// Compare compares the steps of the named tool with simmer's. The report holds nothing that masker hides.
func Compare(tool string, theirs, ours []Step, masker plan.Masker) *verify.Report {
	c := &comparer{
		report: &verify.Report{Tool: tool, Unit: "step", Differences: []verify.Finding{}, Uncompared: []verify.Finding{}},
		masker: masker, opaque: map[string]bool{}, seen: map[verify.Finding]bool{},
	}
	walk(slices.Concat(theirs, ours), func(s *Step) {
		if s.Unknown != "" {
			c.opaque[keyOf(s)] = true
		}
	})
	m := match(flatten(theirs, c.opaque), flatten(ours, c.opaque))
	for _, their := range m.theirs {
		c.compare(m, their, m.partner[their])
	}
	for _, our := range m.ours {
		if m.partner[our] == nil {
			c.compare(m, nil, our)
		}
	}
	return c.report
}

// compare compares one step, and counts it.
func (c *comparer) compare(m *matching, their, our *item) {
	c.their, c.our, c.differs, c.uncompared = their, our, false, false
	switch {
	case (their == nil || our == nil) && cmp.Or(their, our).neverRuns():
		return
	case our == nil:
		c.alone(verify.Missing, their, m.ours, "simmer's plan lacks it")
	case their == nil:
		c.alone(verify.Extra, our, m.theirs, c.report.Tool+" does not run it")
	case their.skipped() && our.skipped():
	default:
		if m.moved[their] {
			c.order(m.before(m.theirs, their), m.before(m.ours, our))
		}
		c.guards()
		if !their.neverRuns() && !our.neverRuns() {
			c.effects()
			c.notifications()
		}
	}
	switch {
	case c.differs:
		c.report.Steps.Differ++
	case c.uncompared:
		c.report.Steps.Uncompared++
	default:
		c.report.Steps.Agree++
	}
}

// order reports a step that has moved, given where it runs on each side.
func (c *comparer) order(theirs, ours string) {
	if theirs == ours {
		c.differ(verify.Order, "it has moved together with the step before it")
		return
	}
	c.differ(verify.Order, "it runs %s in %s, and %s in simmer", theirs, c.report.Tool, ours)
}

// alone reports a step that the other side lacks.
func (c *comparer) alone(kind verify.Kind, it *item, others []*item, text string) {
	hides := func(other *item) bool {
		return (other.Unknown != "" || other.skipped() && other.Parts != nil) && slices.Contains(it.within, other.key)
	}
	i := slices.IndexFunc(others, hides)
	switch {
	case i >= 0:
		c.cannot(kind, "it is a part of %s, which is not known in full", others[i].id())
	case it.skipped():
		c.cannot(kind, "%s, and a guard block skips it only as the machine is now", text)
	default:
		c.differ(kind, "%s", text)
	}
}

// effects compares what two steps do.
func (c *comparer) effects() {
	switch {
	case c.their.Type == "ruby_block":
		c.cannot(verify.Property, "a ruby_block against %s", c.our.id())
	case c.their.Parts != nil || c.our.Parts != nil:
		c.cannot(verify.Property, "%s", cmp.Or(c.their.Unknown, c.our.Unknown, "only one side has it as a custom resource"))
	default:
		c.properties()
	}
	if c.their.Sensitive && !c.our.Sensitive {
		c.differ(verify.Property, "it is sensitive only in %s", c.report.Tool)
	}
}

func (c *comparer) notifications() {
	theirs, ours := describe(c.their.Notifies), describe(c.our.Notifies)
	onlyTheirs, onlyOurs := without(theirs, ours), without(ours, theirs)
	for _, n := range onlyTheirs {
		c.differ(verify.Notifies, "only %s notifies %s", c.report.Tool, n)
	}
	for _, n := range onlyOurs {
		c.differ(verify.Notifies, "only simmer notifies %s", n)
	}
	if len(onlyTheirs)+len(onlyOurs) == 0 && !slices.Equal(theirs, ours) {
		const text = "%s notifies in the order %s; simmer in the order %s"
		c.differ(verify.Notifies, text, c.report.Tool, strings.Join(theirs, ", "), strings.Join(ours, ", "))
	}
}

// describe returns each notification once. Only those of one timing have an order among them.
func describe(notifies []Notification) (texts []string) {
	byTiming := func(a, b Notification) int { return strings.Compare(a.Timing, b.Timing) }
	for _, n := range slices.SortedStableFunc(slices.Values(notifies), byTiming) {
		text := fmt.Sprintf("%s to %s (%s)", n.Target, n.Action, n.Timing)
		if !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	return texts
}

func without(texts, others []string) []string {
	return slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return slices.Contains(others, text) })
}

func (c *comparer) differ(kind verify.Kind, format string, args ...any) {
	c.differWith(kind, fmt.Sprintf(format, args...), "")
}

func (c *comparer) differWith(kind verify.Kind, text, diff string) {
	c.differs = true
	c.add(&c.report.Differences, verify.Finding{Kind: kind, Message: text, Diff: c.masker.Hide(diff)})
}

func (c *comparer) cannot(kind verify.Kind, format string, args ...any) {
	c.uncompared = true
	c.add(&c.report.Uncompared, verify.Finding{Kind: kind, Message: fmt.Sprintf(format, args...)})
}

// add records a finding, unless another action of the same resource has had it.
func (c *comparer) add(list *[]verify.Finding, f verify.Finding) {
	it := cmp.Or(c.their, c.our)
	f.Resource, f.Message = c.masker.Hide(it.id()), c.masker.Hide(f.Message)
	if c.their != nil {
		f.Recorded = c.their.Source
	}
	if c.our != nil {
		f.Planned = c.our.Source
	}
	if f.Kind != verify.Missing && f.Kind != verify.Extra && f.Kind != verify.Order {
		if c.seen[f] {
			return
		}
		c.seen[f] = true
	}
	f.Action, f.Notified = it.Action, it.Notified
	*list = append(*list, f)
}
