//go:build system

package chef

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"simmer/internal/parallel"
	"simmer/runner"
	"simmer/tools/importer"
)

var (
	seed  = flag.Uint64("seed", 1, "the seed of the random Ruby")
	cases = flag.Int("cases", 300, "how many random recipes, and how many templates, to try")
)

const attributes = `{"s": "Hello, World", "empty": "", "i": 42, "zero": 0, "f": 1.25, "yes": true, "no": false,
	"l": ["x", "", "a"], "n": [9, -1, 4], "h": {"z": 1, "a": 3}}`

// evaluate prints what real Ruby makes of each recipe and template, or null where it fails.
// Its node takes symbols as Chef's does.
const evaluate = `
require "json"
require "erubis"
require "shellwords"
require "base64"
require "digest"
input = JSON.parse($stdin.read.force_encoding("UTF-8"))
ATTRIBUTES = input["attributes"]
def node
  values = JSON.parse(ATTRIBUTES)
  values.default_proc = proc { |hash, key| hash[key.to_s] if key.is_a?(Symbol) }
  { "v" => values, :v => values }
end
def file(_) = yield
def content(text) = text
def attempt
  yield
rescue StandardError, SyntaxError
  nil
end
def fresh = binding
puts JSON.generate(input["recipes"].map { |ruby| attempt { eval(ruby, fresh) } } +
  input["templates"].map { |erb| attempt { Erubis::Eruby.new(erb).result(fresh) } })
`

// TestRandomRubyMeansTheSame imports seeded expressions, statements and templates, and compares
// the files that they give with those of real Ruby and Erubis.
func TestRandomRubyMeansTheSame(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(*seed, 0))}
	var recipes, erbs []string
	for i := range *cases {
		recipes, erbs = append(recipes, g.recipe(i)), append(erbs, g.template())
	}
	wanted := askRuby(t, recipes, erbs)

	files := []importer.File{{Name: "metadata.rb", Data: []byte("name 'c'\n")}}
	add := func(name, text string) {
		files = append(files, importer.File{Name: name, Data: []byte(text), Mode: 0o644})
	}
	for i, ruby := range recipes {
		add(fmt.Sprintf("recipes/r%d.rb", i), ruby)
		if wanted[*cases+i] == nil {
			continue // it may not parse
		}
		add(fmt.Sprintf("recipes/r%d.rb", *cases+i), fmt.Sprintf("template '/t%d'\n", i))
		add(fmt.Sprintf("templates/t%d.erb", i), erbs[i])
	}
	written, report := translated(t, files)
	if len(report.Faults) > 0 || len(report.Unported) > 0 {
		t.Fatal(report.Faults.Err(), report.Unported)
	}
	dir := writeRepo(t, written)
	nodeFile := filepath.Join(t.TempDir(), "node.json")
	if err := os.WriteFile(nodeFile, []byte(`{"v": `+attributes+`}`), 0o644); err != nil {
		t.Fatal(err)
	}

	sources, compared := slices.Concat(recipes, erbs), 0
	parallel.Each(len(sources), func(i int) {
		if wanted[i] == nil {
			return
		}
		job := runner.Job{Repo: dir, StateDir: dir, Node: "test", NodeFile: nodeFile, RunList: new(fmt.Sprintf("c::r%d", i))}
		result, err := job.Compile(t.Context())
		if err != nil {
			t.Errorf("%s\nRuby gives %q, and simmer: %v", sources[i], *wanted[i], err)
		} else if got := result.Plan.Steps[0].Props.Map().Get("content").Str(); got != *wanted[i] {
			t.Errorf("%s\nRuby gives %q\nand simmer %q", sources[i], *wanted[i], got)
		}
	})
	for _, answer := range wanted {
		if answer != nil {
			compared++
		}
	}
	t.Logf("compared %d of %d", compared, len(sources))
	if compared < len(sources)*3/4 {
		t.Error("Ruby fails on too many of the cases")
	}
}

func askRuby(t *testing.T, recipes, erbs []string) (answers []*string) {
	input, _ := json.Marshal(map[string]any{"attributes": attributes, "recipes": recipes, "templates": erbs})
	cmd := exec.CommandContext(t.Context(), "ruby", "-W0", "-Eutf-8", "-e", evaluate)
	cmd.Stdin, cmd.Stderr = strings.NewReader(string(input)), os.Stderr
	output, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(output, &answers)
	}
	if err != nil {
		t.Fatalf("this test needs ruby and ruby-erubis: %v", err)
	}
	return answers
}
