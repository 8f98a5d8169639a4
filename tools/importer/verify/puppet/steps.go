package puppet

import (
	"path"
	"slices"
	"strings"

	"simmer/internal/value"
	"simmer/resources"
	"simmer/resources/embedded"
	"simmer/runner/plan"
)

// A step is one of the plan's, with its place in the run and what the comparison has learned of it.
type step struct {
	*plan.Step
	whole       *step // the custom resource that it is a part of
	composite   bool  // its parts do its work
	first, last int   // the places in the run of the step and its last part
	owner       *check
	// compared holds the properties that have been looked at. An option of its provider is "extra.NAME".
	compared map[string]bool
	// notifiers are the notifications that it gets.
	notifiers []notification
}

type notification struct {
	from   *step
	action string
	timing plan.Timing
}

// kinds gives the type as which another is looked up.
var kinds = map[string]string{
	"template": "file", "cookbook_file": "file", "remote_file": "file", "directory": "file", "link": "file",
	"remote_directory": "file",
	"apt_package":      "package", "dnf_package": "package", "yum_package": "package", "zypper_package": "package",
	"pacman_package": "package", "apk_package": "package", "portage_package": "package",
	"dpkg_package": "package", "rpm_package": "package",
	"linux_user": "user",
}

// subjects gives the property that says what a kind of step acts on.
var subjects = map[string]string{
	"package": "package_name", "gem_package": "package_name", "pip_package": "package_name",
	"file": "path", "service": "service_name", "user": "username", "group": "group_name", "mount": "mount_point",
	"cron": "cron_name", "hosts_entry": "hostname", "apt_keyring": "path",
}

func (s *step) kind() string {
	if kind, ok := kinds[s.Type]; ok {
		return kind
	}
	return s.Type
}

// subjects returns what s acts on. Only a package may have more than one.
func (s *step) subjects() []string {
	property := subjects[s.kind()]
	if s.Type == "link" {
		property = "target_file"
	}
	names := texts(s.prop(property))
	if len(names) == 0 {
		return []string{s.Name}
	}
	switch s.kind() {
	case "file", "mount":
		return []string{path.Clean(names[0])}
	case "service":
		return []string{strings.TrimSuffix(names[0], ".service")}
	}
	return names
}

// prop returns a property, or an option of the provider, which then counts as compared.
func (s *step) prop(name string) value.Value {
	s.compared[name] = true
	if option, ok := strings.CutPrefix(name, "extra."); ok {
		return s.Extra.Map().Get(s.Provider).Map().Get(option)
	}
	return s.Props.Map().Get(name)
}

// ignore passes over properties that do not bear on what the machine ends up as.
func (s *step) ignore(names ...string) {
	for _, name := range names {
		s.compared[name] = true
	}
}

// actions returns what s does in its turn.
func (s *step) actions() []string {
	if s.whole != nil && len(s.whole.actions()) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(s.Actions), func(action string) bool { return action == resources.Nothing })
}

// withWholes returns s, and the custom resources around it.
func (s *step) withWholes() (steps []*step) {
	for ; s != nil; s = s.whole {
		steps = append(steps, s)
	}
	return steps
}

func (s *step) neverRuns() bool {
	isTrue := func(g plan.Guard) bool { return g.Fixed != nil && *g.Fixed }
	isFalse := func(g plan.Guard) bool { return g.Fixed != nil && !*g.Fixed }
	return slices.ContainsFunc(s.NotIf, isTrue) || slices.ContainsFunc(s.OnlyIf, isFalse)
}

// guards describes the guards that are checked during the run, each as `not_if COMMAND` or `only_if exists PATH`.
func (s *step) guards() (described []string) {
	add := func(kind string, guards []plan.Guard) {
		for _, g := range guards {
			switch {
			case !g.Exists.IsNull():
				described = append(described, kind+" exists "+g.Exists.String())
			case !g.Command.IsNull():
				described = append(described, kind+" "+g.Command.String())
			}
		}
	}
	for _, around := range s.withWholes() {
		add("only_if", around.OnlyIf)
		add("not_if", around.NotIf)
	}
	return described
}

// A stepIndex holds the steps that may run.
type stepIndex struct {
	all       []*step // in the order of the run, each before its parts
	bySubject map[string][]*step
}

func indexSteps(p *plan.Plan) *stepIndex {
	x := &stepIndex{bySubject: map[string][]*step{}}
	x.add(p.Steps, nil)
	byKey := map[string]*step{}
	for _, s := range x.all {
		byKey[s.Key] = s
	}
	for _, s := range x.all {
		for _, n := range s.Notifies {
			target := byKey[n.Target]
			if target != nil && n.Action != resources.Nothing {
				target.notifiers = append(target.notifiers, notification{s, n.Action, n.Timing})
			}
		}
	}
	return x
}

func (x *stepIndex) add(planned []*plan.Step, whole *step) {
	for _, p := range planned {
		s := &step{Step: p, whole: whole, first: len(x.all), compared: map[string]bool{}}
		if s.neverRuns() {
			continue
		}
		x.all = append(x.all, s)
		for _, subject := range s.subjects() {
			id := resources.ID(s.kind(), subject)
			x.bySubject[id] = append(x.bySubject[id], s)
		}
		// The types that simmer itself builds of parts are compared by their properties.
		s.composite = p.Parts != nil && !slices.Contains(embedded.Types(), p.Type)
		if s.composite {
			for _, action := range p.PartActionsInOrder() {
				x.add(p.Parts[action], s)
			}
		}
		s.last = len(x.all) - 1
	}
}

// free returns the steps that no resource has claimed, and that are wanted.
func (x *stepIndex) free(wanted func(*step) bool) (steps []*step) {
	for _, s := range x.all {
		if s.owner == nil && wanted(s) {
			steps = append(steps, s)
		}
	}
	return steps
}

// find returns the first step for a subject that no resource has claimed, or that can stand for several.
func (x *stepIndex) find(kind, subject string) *step {
	for _, s := range x.bySubject[resources.ID(kind, subject)] {
		if s.owner == nil || len(s.subjects()) > 1 {
			return s
		}
	}
	return nil
}
