package puppet

import (
	"fmt"
	"slices"
	"strings"

	"simmer/runner/plan"
	"simmer/tools/importer/verify"
)

// A comparison is that of one catalog with one plan.
type comparison struct {
	catalog *Catalog
	plan    *plan.Plan
	steps   *stepIndex
	modules modulePath
	// masker hides what either side calls sensitive, and planMasker what simmer does.
	masker, planMasker plan.Masker
	checks             map[*resource]*check // of the resources that manage something
	err                error
}

// comparers has the function that compares each type. Any other type can only be looked for by its title.
var comparers = map[string]func(*check){
	"File": compareFile, "Concat_file": compareConcat, "Tidy": compareTidy,
	"Package": comparePackage, "Service": compareService, "Exec": compareExec,
	"User": compareUser, "Group": compareGroup,
	"Ssh_authorized_key": compareAuthorizedKey, "Sshkey": compareKnownHost,
	"Cron": compareCron, "Host": compareHost, "Mount": compareMount, "Notify": compareNotify,
	"File_line": compareFileLine, "Ini_setting": compareIniSetting,
	"Apt_key": compareAptKey, "Yumrepo": compareYumrepo,
}

// managesNothing reports whether applying r cannot change the machine. A fragment is compared as a part of its file.
func managesNothing(r *resource) bool {
	isTrue := func(name string) bool { return slices.Contains(texts(r.get(name)), "true") }
	switch r.Type {
	case "Anchor", "Concat_fragment", "Filebucket", "Schedule":
		return true
	case "Resources":
		return !isTrue("purge")
	case "File":
		properties := []string{"ensure", "content", "source", "target", "owner", "group", "mode", "purge", "seltype"}
		if !slices.ContainsFunc(properties, func(name string) bool { return !r.get(name).IsNull() }) {
			return true
		}
	}
	return r.isContainer() || isTrue("noop")
}

// Compare compares a plan with a catalog. The files that the catalog names as puppet:///modules/... are looked for
// in the folders of modules, or if there are none, beside the manifests that the catalog was compiled from.
func Compare(catalog *Catalog, p *plan.Plan, modules []string) (*verify.Report, error) {
	g, err := newGraph(catalog)
	if err != nil {
		return nil, err
	}
	c := &comparison{
		catalog: catalog, plan: p, steps: indexSteps(p), modules: modules, checks: map[*resource]*check{},
		masker: plan.NewMasker(slices.Concat(p.Masks, catalog.secrets)), planMasker: plan.NewMasker(p.Masks),
	}
	if len(modules) == 0 {
		c.modules = modulePathOf(catalog)
	}
	var checks []*check
	for _, r := range catalog.resources {
		if !managesNothing(r) {
			c.checks[r] = newCheck(c, r)
			checks = append(checks, c.checks[r])
		}
	}
	for _, k := range checks {
		if compare := comparers[k.resource.Type]; compare != nil {
			compare(k)
			k.finish()
		}
	}
	for _, k := range checks { // last, so that they take no step that is known to be another's
		if comparers[k.resource.Type] == nil {
			compareByTitle(k)
		}
	}
	c.compareOrder(g)
	c.compareRefreshes(g)
	return c.report(checks), c.err
}

// compareByTitle looks for a resource of a type whose meaning is not known here.
func compareByTitle(k *check) {
	r := k.resource
	k.opaque = true
	typ := strings.ToLower(r.Type)
	named := k.steps.free(func(s *step) bool {
		return s.Name == r.Title || s.Name == r.name() || s.Name == r.String() ||
			strings.HasPrefix(s.Type, "puppet_") && strings.HasSuffix(s.Name, " "+r.Title)
	})
	if len(named) == 0 {
		k.missing()
		return
	}
	ofType := slices.IndexFunc(named, func(s *step) bool { return strings.HasSuffix(s.Type, typ) })
	s := k.claim(named[max(ofType, 0)])
	k.cannot(verify.Property, "what the type %s does is not known, so check it against %s", typ, s.ID)
}

func (c *comparison) report(checks []*check) *verify.Report {
	report := &verify.Report{
		Tool: "Puppet", Unit: "resource", Differences: []verify.Finding{}, Uncompared: []verify.Finding{},
	}
	for _, k := range checks {
		report.Differences = append(report.Differences, k.differences...)
		report.Uncompared = append(report.Uncompared, k.uncompared...)
		switch {
		case len(k.differences) > 0:
			report.Steps.Differ++
		case len(k.uncompared) > 0:
			report.Steps.Uncompared++
		default:
			report.Steps.Agree++
		}
	}
	mayAct := func(s *step) bool {
		isNotified := func(around *step) bool { return len(around.notifiers) > 0 }
		return !s.composite && (len(s.actions()) > 0 || slices.ContainsFunc(s.withWholes(), isNotified))
	}
	for _, s := range c.steps.free(mayAct) {
		report.Steps.Differ++
		report.Differences = append(report.Differences, verify.Finding{
			Kind: verify.Extra, Resource: c.masker.Hide(s.ID), Action: strings.Join(s.actions(), ", "),
			Message: "Puppet's catalog lacks it", Planned: s.Source,
		})
	}
	return report
}

// sourceOf returns where a resource is declared, from its module's name on.
func sourceOf(r *resource) string {
	if r.File == "" {
		return ""
	}
	file := r.File
	if module, _, ok := strings.Cut(file, "/manifests/"); ok {
		file = file[strings.LastIndex(module, "/")+1:]
	}
	return fmt.Sprintf("%s:%d", file, r.Line)
}
