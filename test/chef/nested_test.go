package chef

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"simmer/runner"
	"simmer/runner/converge"
	"simmer/runner/state"
)

var checkout = flag.String("chef", "", "record the answers of the Chef in this folder")

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(text), 0o644))
}

// runChef runs a Ruby script with Chef's libraries, and with no network.
func runChef(t *testing.T, args ...string) []byte {
	t.Helper()
	argv := []string{"--net", "ruby"}
	for _, lib := range []string{"lib", "chef-utils/lib", "chef-config/lib"} {
		argv = append(argv, "-I", filepath.Join(*checkout, lib))
	}
	cmd := exec.Command("unshare", append(argv, args...)...)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	must(t, err)
	return out
}

// A member is a resource of a random recipe. One with parts is a custom resource.
type member struct {
	id       int // in written order
	whole    *member
	parts    []*member
	idle     bool
	guarded  bool
	notifies []notice
}

type notice struct {
	target *member
	timing string
}

func (m *member) typeName() string {
	if m.parts == nil {
		return "notify_group"
	}
	return fmt.Sprintf("box%d", m.id)
}

func (m *member) holds(other *member) bool {
	return other != nil && (other == m || m.holds(other.whole))
}

// randomRecipe returns the root, which stands for the recipe, and all the resources.
func randomRecipe(seed uint64) (root *member, all []*member) {
	random := rand.New(rand.NewPCG(seed, 0))
	var fill func(whole *member, depth int)
	fill = func(whole *member, depth int) {
		for range 2 + random.IntN(3) {
			m := &member{id: len(all), whole: whole, idle: random.IntN(3) == 0, guarded: random.IntN(10) == 0}
			whole.parts, all = append(whole.parts, m), append(all, m)
			if depth < 3 && random.IntN(3) == 0 {
				fill(m, depth+1)
			}
		}
	}
	root = &member{}
	fill(root, 0)
	for _, m := range all {
		// Chef sees only a resource's siblings, and those of the resources around it.
		visible := slices.DeleteFunc(slices.Clone(all), func(target *member) bool { return !target.whole.holds(m.whole) || target.holds(m) })
		for range random.IntN(3) {
			n := notice{visible[random.IntN(len(visible))], "delayed"}
			if n.target.id > m.id { // so that no circle is made
				n.timing = []string{"delayed", "immediately", "immediately", "before"}[random.IntN(4)]
			}
			// To foresee a custom resource's change, Chef tries it, and queues its parts' notifications on the way.
			if n.timing != "before" || m.parts == nil {
				m.notifies = append(m.notifies, n)
			}
		}
	}
	// When a part sets off a resource outside its own at once, Chef loses that one's notifications. simmer sends them.
	for _, m := range all {
		for _, n := range m.notifies {
			if n.timing != "delayed" && n.target.whole != m.whole {
				n.target.notifies = nil
			}
		}
	}
	return root, all
}

func (m *member) action() string {
	if m.idle {
		return "nothing"
	}
	return "run"
}

func (m *member) ruby() string {
	var b strings.Builder
	for _, part := range m.parts {
		fmt.Fprintf(&b, "%s 'r%d' do\naction :%s\nnot_if { %t }\n", part.typeName(), part.id, part.action(), part.guarded)
		for _, n := range part.notifies {
			fmt.Fprintf(&b, "notifies :run, '%s[r%d]', :%s\n", n.target.typeName(), n.target.id, n.timing)
		}
		b.WriteString("end\n")
	}
	return b.String()
}

func (m *member) starlark(indent string) string {
	var b strings.Builder
	for _, part := range m.parts {
		fmt.Fprintf(&b, "%s%s('r%d', action = %q, not_if = %d == 1, notifies = [", indent, part.typeName(), part.id, part.action(), map[bool]int{true: 1}[part.guarded])
		for _, n := range part.notifies {
			fmt.Fprintf(&b, "('run', '%s[r%d]', %q), ", n.target.typeName(), n.target.id, n.timing)
		}
		b.WriteString("])\n")
	}
	return b.String()
}

const nestedSeeds = 300

func recordNested(t *testing.T) {
	dir := t.TempDir()
	for seed := range uint64(nestedSeeds) {
		root, all := randomRecipe(seed)
		var text strings.Builder
		for _, m := range all {
			if m.parts != nil {
				fmt.Fprintf(&text, "Class.new(Chef::Resource) do\nprovides :%s\nunified_mode false\naction :run do\n%send\nend\n", m.typeName(), m.ruby())
			}
		}
		write(t, fmt.Sprintf("%s/%04d.rb", dir, seed), text.String()+root.ruby())
	}
	write(t, "testdata/nested.txt", string(runChef(t, "testdata/nested.rb", dir)))
}

// TestNestedNotifications compares the order in which random nests of custom resources act.
func TestNestedNotifications(t *testing.T) {
	if *checkout != "" {
		recordNested(t)
	}
	recorded, err := os.ReadFile("testdata/nested.txt")
	must(t, err)
	answers := strings.Split(strings.TrimSuffix(string(recorded), "\n"), "\n")
	if len(answers) != nestedSeeds {
		t.Fatalf("there are %d answers, want %d", len(answers), nestedSeeds)
	}
	dir := t.TempDir()
	for seed, want := range answers {
		root, all := randomRecipe(uint64(seed))
		var types strings.Builder
		for _, m := range all {
			if m.parts != nil {
				fmt.Fprintf(&types, "def run%d(ctx, r):\n%s", m.id, m.starlark("    "))
				fmt.Fprintf(&types, "provider(%q, provides = resource_type(%[1]q, actions = ['run']), expand = {'run': run%d})\n", m.typeName(), m.id)
			}
		}
		write(t, dir+"/cookbooks/app/resources/all.star", types.String())
		write(t, dir+"/cookbooks/app/recipes/default.star", root.starlark(""))
		job := runner.Job{Repo: dir, StateDir: dir + "/state", Node: "n", RunList: new("app")}
		compiled, err := job.Compile(t.Context())
		must(t, err)
		var acted []string
		// A dry run takes the same order, and leaves nothing owed for the next seed.
		_, err = job.Converge(t.Context(), compiled.Plan, converge.Options{State: state.Options{DryRun: true}, Events: func(e converge.Event) {
			if e.Kind == converge.Applied {
				acted = append(acted, strings.Trim(strings.TrimPrefix(e.Step.Resource, "notify_group"), "[]"))
			}
		}})
		must(t, err)
		if got := strings.Join(acted, " "); got != want {
			t.Errorf("seed %d: got\n%s\nChef gives\n%s\n%s%s", seed, got, want, types.String(), root.starlark(""))
		}
	}
}
