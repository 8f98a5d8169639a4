//go:build system && linux

// Package system tests the simmer binary against real apt and real systemd.
package system

import (
	"encoding/json"
	"strings"
	"testing"

	"simmer/test/testhost"
)

// A machine is a throw-away root or a virtual machine, with a repo of one
// cookbook, "a".
type machine struct {
	*testing.T
	host interface {
		Run(script string, args ...string) testhost.Result
	}
}

// sh runs a script that must succeed, and returns its trimmed output.
func (m machine) sh(script string, args ...string) string {
	m.Helper()
	result := m.host.Run(script, args...)
	if result.Status != 0 {
		m.Fatalf("%s\n%v", script, result)
	}
	return strings.TrimSpace(result.Stdout)
}

// prints checks a script's output.
func (m machine) prints(script, want string) {
	m.Helper()
	if got := m.sh(script); got != want {
		m.Errorf("%s\nprinted %q, want %q", script, got, want)
	}
}

func (m machine) write(path, content string) {
	m.Helper()
	m.sh(`mkdir -p "${1%/*}"; printf %s "$2" >"$1"`, path, content)
}

// cookbook is where the cookbook is, in a folder of the test's own.
func (m machine) cookbook() string { return m.folder() + "/repo/cookbooks/a" }
func (m machine) folder() string   { return "/srv/" + m.Name() }

func (m machine) recipe(text string) {
	m.Helper()
	m.sh(`mkdir -p "$1/recipes"; printf 'name: a\nversion: 1.0.0\n' >"$1/metadata.yaml"; printf %s "$2" >"$1/recipes/default.star"`, m.cookbook(), text)
}

// A report is what converge --json printed.
type report struct {
	Status string
	Steps  []struct {
		Resource, Action, Status, Error, Output string
	}
	whole testhost.Result
}

// converge runs the recipe. before is shell text that comes ahead of the command.
func (m machine) converge(before string, flags ...string) report {
	m.Helper()
	args := append([]string{"--repo", m.folder() + "/repo", "--state-dir", m.folder() + "/state"}, flags...)
	r := report{whole: m.host.Run(before+` simmer converge --run-list a --json "$@"`, args...)}
	if err := json.Unmarshal([]byte(r.whole.Stdout), &r); err != nil || (r.Status == "ok") != (r.whole.Status == 0) {
		m.Fatalf("cannot read the report: %v\n%v", err, r.whole)
	}
	return r
}

// changed checks that a run succeeded, and changed just these, each as "action resource".
func (m machine) changed(r report, want ...string) {
	m.Helper()
	var got []string
	for _, s := range r.Steps {
		if s.Status == "changed" {
			got = append(got, s.Action+" "+s.Resource)
		}
	}
	if r.Status != "ok" || strings.Join(got, "\n") != strings.Join(want, "\n") {
		m.Fatalf("changed %q, want %q\n%v", got, want, r.whole)
	}
}

// settles checks that a recipe changes just these, and then nothing.
func (m machine) settles(recipe string, want ...string) {
	m.Helper()
	m.recipe(recipe)
	m.changed(m.converge(""), want...)
	m.changed(m.converge(""))
}

// fails checks that a recipe's last step fails, and says all of want.
func (m machine) fails(recipe string, want ...string) {
	m.Helper()
	m.recipe(recipe)
	m.failed(m.converge(""), want...)
}

func (m machine) failed(r report, want ...string) {
	m.Helper()
	if r.Status != "failed" || len(r.Steps) == 0 {
		m.Fatalf("no step failed\n%v", r.whole)
	}
	last := r.Steps[len(r.Steps)-1]
	for _, text := range want {
		if !strings.Contains(last.Error+"\n"+last.Output, text) {
			m.Errorf("the failure does not say %q\n%v", text, r.whole)
		}
	}
}
