//go:build system && linux

package system

import (
	"encoding/json"
	"slices"
	"strings"

	"simmer/resources/claim"
	"simmer/runner/converge"
	"simmer/runner/plan"
	declared "simmer/test/contract"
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

// honours checks that a dry run changes nothing and predicts the real run, that the run
// converges, touches only what its types declare, and a second changes nothing, that drift is repaired, and that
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
		if !related(c.scratch, path) {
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

	var done report
	accounts := m.sh("cat /etc/passwd")
	written := m.written(func() { done = m.converge("") })
	m.changed(done, predicted...)
	m.keptToItsClaims(c, done, written, accounts+"\n"+m.sh("cat /etc/passwd"))
	m.prints(c.state, want)
	m.changed(m.converge(""))
}

// related reports whether path is one of folders, or lies below or above one.
func related(folders []string, path string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool {
		return strings.HasPrefix(path+"/", folder+"/") || strings.HasPrefix(folder, path+"/")
	})
}

// keptToItsClaims checks that a run touched no path that its types do not declare: none that
// its changes name, and none of written, where its tools have left their marks too.
// accounts is /etc/passwd, before the run and after it.
func (m machine) keptToItsClaims(c contract, done report, written []string, accounts string) {
	m.Helper()
	saved := m.host.Run(`simmer compile --repo "$1/repo" --state-dir "$1/state" --run-list a -o "$1/plan" >&2 && cat "$1/plan"`, m.folder())
	p, err := plan.Decode(strings.NewReader(saved.Stdout), int64(len(saved.Stdout)))
	if err != nil {
		m.Fatalf("%v\n%v", err, saved)
	}
	for s := range p.All() {
		if slices.ContainsFunc(s.Claims(), isPackage) { // its files are whatever it ships
			written = nil
		}
	}
	records := append([]string{m.folder(), "/tmp", "/run", "/var/log", "/var/cache", "/etc/.pwd.lock"}, c.scratch...)
	touched := slices.DeleteFunc(written, func(path string) bool { return related(records, path) })
	var parsed struct{ Steps []*converge.Step }
	if err := json.Unmarshal([]byte(done.whole.Stdout), &parsed); err != nil {
		m.Fatal(err)
	}
	homes := func(account string) (homes []string) {
		for line := range strings.Lines(accounts) {
			if fields := strings.Split(line, ":"); fields[0] == account || fields[2] == account {
				homes = append(homes, fields[5])
			}
		}
		return homes
	}
	for _, path := range declared.Unclaimed(p, append(touched, changedPaths(parsed.Steps)...), homes) {
		m.Errorf("the run touched %s, which no type of its recipe declares", path)
	}
}

func isPackage(c claim.Claim) bool { return c.From == "package_name" }

func changedPaths(steps []*converge.Step) (paths []string) {
	for _, s := range steps {
		for _, change := range s.Changes {
			paths = append(paths, change.Paths...)
		}
		paths = append(paths, changedPaths(s.Parts)...)
	}
	return paths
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
