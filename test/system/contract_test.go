//go:build system && linux

package system

import (
	"slices"
	"strings"

	"simmer/test/testhost"
)

// A contract is what every provider must do, told for one recipe. Its scripts are
// shell, and run on the machine.
type contract struct {
	setup  string // prepares the machine
	recipe string
	state  string // prints what the recipe manages, as the machine's own tools see it
	want   string // what state prints once the recipe has run
	drift  string // undoes some of the recipe's work
	remove string // the recipe with its removing actions, if the type has any
	gone   string // what state prints after that

	// scratch lists the paths, with all below them, that the tools write to even
	// when they are only asked, such as their caches and logs.
	scratch []string
}

// honours checks that a dry run changes nothing and predicts the real run, that
// the run converges and a second changes nothing, that drift is repaired, and that
// the removing action removes.
func (m machine) honours(c contract) {
	m.Helper()
	m.sh(c.setup)
	m.reaches(c, c.recipe, c.want)
	m.sh(c.drift)
	m.reaches(c, c.recipe, c.want)
	if c.remove != "" {
		m.reaches(c, c.remove, c.gone)
	}
}

// reaches checks that recipe takes the machine from another state to want.
func (m machine) reaches(c contract, recipe, want string) {
	m.Helper()
	m.recipe(recipe)
	before := m.sh(c.state)
	if before == want {
		m.Fatalf("the state is %q before the run, so the test would show nothing", want)
	}

	var dry report
	for _, path := range m.written(func() { dry = m.converge("", "--dry-run") }) {
		related := func(scratch string) bool {
			return strings.HasPrefix(path+"/", scratch+"/") || strings.HasPrefix(scratch, path+"/")
		}
		if !slices.ContainsFunc(c.scratch, related) {
			m.Errorf("a dry run changed %s", path)
		}
	}
	m.prints(c.state, before)
	var predicted []string
	for _, s := range dry.Steps {
		if s.Status == "changed" {
			predicted = append(predicted, s.Action+" "+s.Resource)
		}
	}
	if dry.Status != "ok" || len(predicted) == 0 {
		m.Fatalf("a dry run failed, or saw nothing to change\n%v", dry.whole)
	}

	m.changed(m.converge(""), predicted...)
	m.prints(c.state, want)
	m.changed(m.converge(""))
}

// written runs do, and returns the paths that it changed. Only a throw-away root
// can tell.
func (m machine) written(do func()) []string {
	if root, ok := m.host.(*testhost.Root); ok {
		return root.Changed(do)
	}
	do()
	return nil
}

// started runs the recipe, which must change nothing, and returns the command
// lines of those of the programs that simmer started.
func (m machine) started(programs ...string) []string {
	m.Helper()
	folder := m.folder() + "/spies"
	m.sh(`folder=$1; shift; mkdir -p "$folder"; : >"$folder/log"
		for program do
			printf '#!/bin/sh\nprintf "%%s\\n" "%s $*" >>%s/log\nexec %s "$@"\n' "$program" "$folder" "$(command -v "$program")" >"$folder/$program"
			chmod +x "$folder/$program"
		done`, append([]string{folder}, programs...)...)
	m.changed(m.converge("PATH=" + folder + ":$PATH"))
	return strings.FieldsFunc(m.sh(`cat "$1/log"`, folder), func(c rune) bool { return c == '\n' })
}
