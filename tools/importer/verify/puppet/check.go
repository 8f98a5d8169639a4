package puppet

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"simmer/internal/value"
	"simmer/resources"
	"simmer/tools/importer/verify"
)

// A check compares one resource with the steps that stand for it. It notes which attributes and properties it has
// read, so that finish can report all others, and nothing agrees by being overlooked.
type check struct {
	*comparison
	resource *resource
	read     map[string]bool
	// claimed holds the steps whose changes are the resource's, and helpers those that only prepare for them.
	claimed, helpers []*step
	// sensitive keeps its values out of the report, and holdsSecret says that simmer must hide them too.
	sensitive, holdsSecret bool
	// opaque says that Puppet may refresh the resource, or pass a refresh on, in ways that are not known.
	opaque bool
	// refresh, if set, is the step that a refresh is for, and refreshActions are those that would do.
	refresh        *step
	refreshActions []string

	differences, uncompared []verify.Finding
}

// incidental lists the attributes that are compared as edges, or that do not bear on the machine.
var incidental = []string{
	"name", "alias", "audit", "before", "loglevel", "noop", "notify", "require", "stage", "subscribe", "tag",
}

func newCheck(c *comparison, r *resource) *check {
	k := &check{comparison: c, resource: r, read: map[string]bool{}, sensitive: r.sensitive, holdsSecret: r.sensitive}
	k.ignore(incidental...)
	if !k.flag("show_diff", true) {
		k.sensitive = true
	}
	return k
}

// attr returns an attribute, which then counts as compared.
func (k *check) attr(name string) value.Value {
	k.read[name] = true
	return k.resource.get(name)
}

func (k *check) ignore(names ...string) {
	for _, name := range names {
		k.read[name] = true
	}
}

func (k *check) has(name string) bool { return !k.resource.get(name).IsNull() }

func (k *check) list(name string) []string { return texts(k.attr(name)) }

// text returns an attribute that has one value. Of a list, Puppet sets the first.
func (k *check) text(name, otherwise string) string { return append(k.list(name), otherwise)[0] }

func (k *check) flag(name string, otherwise bool) bool {
	text := strings.ToLower(k.text(name, fmt.Sprint(otherwise)))
	return text == "true" || text == "yes"
}

func (k *check) absent() bool { return k.text("ensure", "") == "absent" }

// claim makes s, with its parts, stand for the resource. It passes on a nil.
func (k *check) claim(s *step) *step {
	if s == nil {
		return nil
	}
	for _, part := range k.steps.all[s.first : s.last+1] {
		part.owner = k
	}
	k.claimed = append(k.claimed, s)
	return s
}

// claimHelper is claim for a step that is not compared, and whose change is not one of the resource.
func (k *check) claimHelper(s *step) {
	if s != nil {
		s.owner = k
		k.helpers = append(k.helpers, s)
	}
}

// need claims the step for a subject. If there is none, it reports that and returns nil.
func (k *check) need(kind, subject string) *step {
	s := k.claim(k.steps.find(kind, subject))
	if s == nil {
		k.missing()
	}
	return s
}

func (k *check) missing() { k.differ(verify.Missing, "simmer's plan lacks it") }

// stop ends the comparison of attributes and properties, after a finding that covers them all.
func (k *check) stop() {
	k.ignore(k.resource.Parameters.Map().Keys()...)
	for _, s := range k.claimed {
		s.ignore("*")
	}
}

// actions compares what a step does in its turn, and reports whether it is the same.
func (k *check) actions(s *step, wanted ...string) bool {
	same := sameSet(s.actions(), wanted)
	if !same {
		describe := func(actions []string) string {
			if len(actions) == 0 {
				return resources.Nothing
			}
			return strings.Join(actions, " and ")
		}
		k.differ(verify.Property, "Puppet's means the action %s, and %s has %s", describe(wanted), s.ID, describe(s.actions()))
	}
	return same
}

func sameSet(a, b []string) bool {
	sorted := func(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }
	return slices.Equal(sorted(a), sorted(b))
}

// same compares an attribute with a property that means the same.
func (k *check) same(attribute string, s *step, property string) {
	k.expect(attribute, s, property, k.list(attribute)...)
}

// expect compares a property with the items that an attribute calls for. None means that it must be unset.
func (k *check) expect(attribute string, s *step, property string, wanted ...string) {
	got := s.prop(property)
	if got.HasDeferred() && len(wanted) > 0 {
		k.cannot(verify.Property, "%s is not known: simmer's text is deferred, or holds a secret", attribute)
		return
	}
	k.equal(attribute, wanted, texts(got))
}

// expectFlag compares a property that is false unless it is set.
func (k *check) expectFlag(attribute string, s *step, property string, wanted bool) {
	k.equalFlags(attribute, wanted, s.prop(property).Bool())
}

func (k *check) equalFlags(attribute string, theirs, ours bool) {
	k.equal(attribute, []string{fmt.Sprint(theirs)}, []string{fmt.Sprint(ours)})
}

// expectSet is expect for items whose order does not count.
func (k *check) expectSet(attribute string, s *step, property string, wanted ...string) {
	if !sameSet(wanted, texts(s.prop(property))) {
		k.expect(attribute, s, property, wanted...)
	}
}

func (k *check) equal(attribute string, theirs, ours []string) {
	switch {
	case k.resource.unknown[attribute] != "": // which finish reports
	case slices.Equal(theirs, ours):
	case k.hides(slices.Concat(theirs, ours)...):
		k.differ(verify.Property, "%s differs, and is sensitive", attribute)
	default:
		k.differ(verify.Property, "%s is %s in Puppet, and %s in simmer", attribute, shown(theirs), shown(ours))
	}
}

func shown(items []string) string {
	switch len(items) {
	case 0:
		return "unset"
	case 1:
		return string(value.String(items[0]).AppendJSON(nil))
	}
	return string(value.Strings(items...).AppendJSON(nil))
}

// hides reports whether some texts of the resource must be kept out of the report.
func (k *check) hides(items ...string) bool {
	return k.sensitive || slices.ContainsFunc(k.claimed, isSensitive) || slices.ContainsFunc(items, k.masker.Finds)
}

func isSensitive(s *step) bool {
	return slices.ContainsFunc(s.withWholes(), func(s *step) bool { return s.Sensitive || len(s.Hides) > 0 })
}

// guards compares a step's guards with those that Puppet's attributes call for, as step.guards describes them.
func (k *check) guards(s *step, ours, theirs []string) {
	s.ignore("guards")
	report := func(side string, guards, others []string) {
		for _, guard := range guards {
			switch {
			case slices.Contains(others, guard):
			case k.hides(guard):
				k.differ(verify.Guards, "only %s has a guard, which is sensitive", side)
			default:
				k.differ(verify.Guards, "only %s has %s", side, guard)
			}
		}
	}
	report("Puppet", theirs, ours)
	report("simmer", ours, theirs)
}

// finish reports what either side has, and the type's comparer has not looked at.
func (k *check) finish() {
	if len(k.claimed) == 0 {
		return
	}
	for _, name := range k.resource.Parameters.Map().Keys() {
		switch {
		case k.resource.unknown[name] != "":
			k.cannot(verify.Property, "%s is not known: %s", name, k.resource.unknown[name])
		case !k.read[name]:
			k.cannot(verify.Property, "nothing in the plan is known to stand for %s", name)
		}
	}
	for _, s := range k.claimed {
		if !s.compared["*"] {
			k.finishStep(s)
		}
	}
	masked := func(s *step) bool { return isSensitive(s) || k.planMasker.FindsIn(s.Props) || s.Props.HasDeferred() }
	if k.holdsSecret && !slices.ContainsFunc(k.claimed, masked) {
		k.differ(verify.Property, "it is sensitive only in Puppet")
	}
}

func (k *check) finishStep(s *step) {
	if !s.compared["guards"] {
		k.guards(s, s.guards(), nil)
	}
	if slices.ContainsFunc(s.withWholes(), func(s *step) bool { return s.IgnoreFailure }) {
		k.differ(verify.Property, "only simmer ignores its failure")
	}
	if s.composite || k.plan.Scripted(s.Step) && !strings.HasPrefix(s.Provider, "puppet_") {
		k.cannot(verify.Property, "a cookbook's provider decides what %s does", s.ID)
	}
	builtin := resources.Find(s.Type)
	for name, v := range s.Props.Map().All() {
		if s.compared[name] || len(texts(v)) == 0 {
			continue
		}
		if builtin == nil || builtin.Props.Find(name) == nil {
			k.cannot(verify.Property, "nothing in the catalog is known to stand for %s", name)
			continue
		}
		p := builtin.Props.Find(name)
		isDefault := v.Equal(p.Default) || p.FromName && v.Str() == s.Name || v.Kind() == value.BoolKind && !v.Bool()
		if !isDefault {
			k.differ(verify.Property, "only simmer sets %s", name)
		}
	}
	for _, name := range s.Extra.Map().Get(s.Provider).Map().Keys() {
		if !s.compared["extra."+name] {
			k.differ(verify.Property, "only simmer sets %s, for the provider %s", name, s.Provider)
		}
	}
}

func (k *check) differ(kind verify.Kind, format string, args ...any) {
	k.add(&k.differences, verify.Finding{Kind: kind, Message: fmt.Sprintf(format, args...)})
}

func (k *check) differInText(what, theirs, ours string) {
	diff := udiff.Unified("Puppet", "simmer", theirs, ours)
	k.add(&k.differences, verify.Finding{Kind: verify.Content, Message: what + " differs", Diff: diff})
}

func (k *check) cannot(kind verify.Kind, format string, args ...any) {
	k.add(&k.uncompared, verify.Finding{Kind: kind, Message: fmt.Sprintf(format, args...)})
}

func (k *check) add(list *[]verify.Finding, f verify.Finding) {
	f.Resource, f.Message = k.masker.Hide(k.resource.String()), k.masker.Hide(f.Message)
	f.Recorded = sourceOf(k.resource)
	if concat := k.catalog.find("Concat", k.resource.Title); concat != nil && k.resource.Type == "Concat_file" {
		f.Recorded = sourceOf(concat) // and not the module concat's own code
	}
	if len(k.claimed) > 0 {
		f.Planned = k.claimed[0].Source
	}
	if !slices.Contains(*list, f) {
		*list = append(*list, f)
	}
}
