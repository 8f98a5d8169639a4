//go:build system && linux

package system

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"

	"simmer/test/testhost"
)

// These tests apply one control repo with Puppet in one root, and import and converge it in
// another. The roots must end up alike. Each case is an archive in testdata/puppet, which is
// unpacked into /srv/case with common.txtar.

// A puppetCase is run once for each of its rounds, with the fact "round" counting from 1.
type puppetCase struct {
	name    string
	rounds  int
	prepare func(*testhost.Root)
}

// newRoot returns a root with Puppet, Debian's modules, simmer and the case's files.
func (c puppetCase) newRoot(t *testing.T) *testhost.Root {
	root := testhost.NewPuppetRoot(t, "testdata/puppet/common.txtar", "testdata/puppet/"+c.name+".txtar")
	if c.prepare != nil {
		c.prepare(root)
	}
	root.Must("sh -e /srv/case/prepare.sh")
	return root
}

// states runs each round with a tool, and returns what each has left.
func (c puppetCase) states(t *testing.T, tool string) (states []string) {
	root := c.newRoot(t)
	for round := 1; round <= c.rounds; round++ {
		result := root.Run(`sh -e /srv/case/round.sh "$@"`, tool, fmt.Sprint(round), fmt.Sprint(c.rounds))
		if result.Status != 0 || strings.Contains(result.Stderr, "Error: /Stage") {
			t.Fatalf("round %d failed: %v", round, result)
		}
		states = append(states, result.Stdout)
	}
	return states
}

func (c puppetCase) run(t *testing.T) {
	t.Parallel()
	var theirs, ours []string
	t.Run("roots", func(t *testing.T) {
		t.Run("puppet", func(t *testing.T) {
			t.Parallel()
			theirs = c.states(t, "puppet")
		})
		t.Run("simmer", func(t *testing.T) {
			t.Parallel()
			ours = c.states(t, "simmer")
		})
	})
	if t.Failed() || theirs == nil || ours == nil {
		return
	}
	for i := range c.rounds {
		if differences := diff.Diff("puppet", []byte(theirs[i]), "simmer", []byte(ours[i])); differences != nil {
			t.Errorf("round %d leaves the roots different:\n%s", i+1, differences)
		}
	}
}

func TestPuppetModules(t *testing.T) {
	offer := func(root *testhost.Root) { root.Offer("apache2", "mime-support", "ntp", "openssh-server") }
	puppetCase{name: "modules", rounds: 1, prepare: offer}.run(t)
}

func TestPuppetFiles(t *testing.T) { puppetCase{name: "files", rounds: 2}.run(t) }

func TestPuppetSystem(t *testing.T) {
	publish := func(root *testhost.Root) {
		root.AddPackages(
			testhost.Package{Name: "pinned"}, testhost.Package{Name: "pinned", Version: "2.0"},
			testhost.Package{Name: "newest"}, testhost.Package{Name: "newest", Version: "2.0"},
			testhost.Package{Name: "base"}, testhost.Package{Name: "plugin", Control: "Depends: base"},
			testhost.Package{Name: "lean", Control: "Recommends: extra"}, testhost.Package{Name: "extra"},
			testhost.Package{Name: "loose"}, testhost.Package{Name: "held"},
			testhost.Package{Name: "sysv-rc", Version: "3.0"}, // without it, Puppet cannot disable a service
			testhost.Package{Name: "configured", Files: map[string]string{"/etc/configured.conf": "stock\n"}, Conffiles: []string{"/etc/configured.conf"}},
		)
	}
	puppetCase{name: "system", rounds: 2, prepare: publish}.run(t)
}

func TestPuppetYumrepo(t *testing.T) {
	t.Parallel()
	const want = `shop.repo:[shop]
shop.repo:name=The shop
shop.repo:baseurl=https://rpm.example.com/$basearch
shop.repo:gpgcheck=true
system.repo:# The distribution's own.
system.repo:[updates]
system.repo:enabled=0
system.repo:gpgcheck=1
system.repo:priority=10
system.repo:
system.repo:[extras]
system.repo:enabled=1
`
	got := puppetCase{name: "yumrepo", rounds: 1}.states(t, "simmer")[0]
	if got != want {
		t.Errorf("the repositories are wrong:\n%s", diff.Diff("want", []byte(want), "got", []byte(got)))
	}
}
