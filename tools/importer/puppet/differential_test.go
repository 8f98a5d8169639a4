//go:build system

package puppet

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"simmer/internal/parallel"
	"simmer/runner"
)

var (
	seed   = flag.Uint64("seed", 1, "the seed of the random Puppet")
	cases  = flag.Int("cases", 1300, "how many random programs to try")
	stdlib = flag.String("stdlib", "/usr/share/puppet/modules.available/puppetlabs-stdlib", "the folder of the module stdlib")
)

// batchSize is how many programs one node has.
const batchSize = 50

// evaluate prints what real Puppet makes of each program of each node, or null where it fails.
const evaluate = `
require "json"
require "puppet"
input = JSON.parse($stdin.read)
own = %w[confdir codedir vardir logdir rundir publicdir].flat_map { |name| ["--#{name}", input["home"]] }
Puppet.initialize_settings(own + %w[--certname test])
environment = Puppet::Node::Environment.create(:production, [input["modules"]])
parser = Puppet::Pops::Parser::EvaluatingParser.new
answers = []
Puppet.override(current_environment: environment, environments: Puppet::Environments::Static.new(environment)) do
  input["nodes"].each do |given|
    facts = Puppet::Node::Facts.new("test", given["facts"])
    node = Puppet::Node.new("test", environment: environment, facts: facts)
    node.merge(facts.values)
    compiler = Puppet::Parser::Compiler.new(node)
    compiler.compile do |catalog|
      given["programs"].each do |program|
        answers << parser.evaluate_string(compiler.newscope(compiler.topscope), program)
      rescue StandardError, LoadError # scanf needs a gem
        answers << nil
      end
      catalog
    end
  end
end
puts JSON.generate(answers)
`

type testNode struct {
	Facts    map[string]any `json:"facts"`
	Programs []string       `json:"programs"`
}

// newNode returns a node with a name of its own, from which fqdn_rand draws.
func newNode(random *rand.Rand) *testNode {
	fqdn := fmt.Sprintf("%s%d.example.com", []string{"web", "DB-", "a.b"}[random.IntN(3)], random.IntN(10000))
	eth0 := map[string]any{"ip": "192.0.2.10", "network": "192.0.2.0"}
	return &testNode{Facts: map[string]any{
		"fqdn": fqdn, "interfaces": "eth0", "ipaddress_eth0": eth0["ip"], "network_eth0": eth0["network"],
		"networking":      map[string]any{"fqdn": fqdn, "interfaces": map[string]any{"eth0": eth0}},
		"operatingsystem": "Debian", "operatingsystemmajrelease": "12", "kernel": "Linux",
		"os": map[string]any{"name": "Debian", "family": "Debian", "release": map[string]any{"major": "12", "full": "12.1"}},
	}}
}

func writeFile(t *testing.T, name string, data []byte) {
	t.Helper()
	err := os.MkdirAll(filepath.Dir(name), 0o755)
	if err == nil {
		err = os.WriteFile(name, data, 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// writeModules writes stdlib, and the module c without its classes.
func writeModules(t *testing.T) string {
	modules := t.TempDir()
	for _, folder := range []string{"lib/puppet", "lib/puppet_x", "types", "functions"} {
		from := os.DirFS(filepath.Join(*stdlib, folder))
		if _, err := fs.Stat(from, "."); err != nil && folder != "types" {
			continue
		}
		if err := os.CopyFS(filepath.Join(modules, "stdlib", folder), from); err != nil {
			t.Fatalf("this test needs puppet-module-puppetlabs-stdlib, or -stdlib: %v", err)
		}
	}
	for name, text := range map[string]string{
		"stdlib/manifests/init.pp": "class stdlib {}\n",
		"c/manifests/init.pp":      "class c {}\n",
		"c/hiera.yaml":             "version: 5\nhierarchy: [{name: both, paths: [a.yaml, b.yaml]}]\n",
		"c/data/a.yaml":            "c::list: [a, b]\n",
		"c/data/b.yaml":            "c::list: [b, c]\n",
		"c/metadata.json": `{"name": "our-c", "version": "1.2.3", "author": "us", "license": "MIT", "source": "none",
			"dependencies": [{"name": "puppetlabs/stdlib"}], "operatingsystem_support": [{"operatingsystem": "Debian"}]}`,
	} {
		writeFile(t, filepath.Join(modules, name), []byte(text))
	}
	return modules
}

func askPuppet(t *testing.T, modules string, nodes []*testNode) (answers []*string) {
	input, _ := json.Marshal(map[string]any{"home": t.TempDir(), "modules": modules, "nodes": nodes})
	cmd := exec.CommandContext(t.Context(), "unshare", "--map-root-user", "--net", "ruby", "-W0", "-Eutf-8", "-e", evaluate)
	cmd.Env = append(os.Environ(), "LANG=C.UTF-8")
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), os.Stderr
	output, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(output, &answers)
	}
	if err != nil {
		t.Fatalf("this test needs puppet-agent: %v", err)
	}
	return answers
}

// TestRandomPuppetMeansTheSame imports seeded expressions. Where Puppet gives a value, simmer must give
// the same, or say that the code is unported.
func TestRandomPuppetMeansTheSame(t *testing.T) {
	g, random := readGrammar(t), rand.New(rand.NewPCG(*seed, 0))
	var nodes []*testNode
	var programs []string
	for i := range *cases {
		if i%batchSize == 0 {
			nodes = append(nodes, newNode(random))
		}
		programs = append(programs, g.program(random, g.allForms[i%len(g.allForms)]))
		nodes[i/batchSize].Programs = append(nodes[i/batchSize].Programs, programs[i])
	}
	modules := writeModules(t)
	wanted := askPuppet(t, modules, nodes)

	answered := make([][]int, len(nodes))
	for i, program := range programs {
		if wanted[i] != nil {
			answered[i/batchSize] = append(answered[i/batchSize], i)
			class := fmt.Sprintf("class c::r%d {\n%s\nfile { '/r%d': content => $result }\n}\n", i, program, i)
			writeFile(t, fmt.Sprintf("%s/c/manifests/r%d.pp", modules, i), []byte(class))
		}
	}
	repo := filepath.Join(t.TempDir(), "repo")
	report, err := Import(t.Context(), modules, repo)
	if err != nil {
		t.Fatal(err)
	}
	if len(report.Faults) > 0 {
		t.Fatal(report.Faults.Err())
	}

	mostCompiles := int64(100 + *cases/5)
	var tried, same, unported atomic.Int64
	var compare func(factsFile string, batch []int)
	compare = func(factsFile string, batch []int) {
		if tried.Add(1) > mostCompiles { // as when the support cookbook does not load
			return
		}
		alone := len(batch) == 1
		results, err := compileClasses(t, repo, factsFile, batch)
		if err != nil && !alone {
			compare(factsFile, batch[:len(batch)/2])
			compare(factsFile, batch[len(batch)/2:])
			return
		}
		for _, i := range batch {
			switch got := results[fmt.Sprintf("/r%d", i)]; {
			case got == *wanted[i]:
				same.Add(1)
			case !alone:
				compare(factsFile, []int{i})
			case err == nil:
				t.Errorf("%s\nPuppet gives %s\nand simmer   %s", programs[i], *wanted[i], got)
			case strings.Contains(err.Error(), "error: unported code"):
				unported.Add(1)
				t.Logf("unported: %s", regexp.MustCompile(`not ported yet: (.*)`).FindString(err.Error()))
			default:
				t.Errorf("%s\nPuppet gives %s\nand simmer   %v", programs[i], *wanted[i], err)
			}
		}
	}
	facts := t.TempDir()
	for n, node := range nodes {
		data, _ := json.Marshal(node.Facts)
		writeFile(t, fmt.Sprintf("%s/%d.json", facts, n), data)
	}
	parallel.Each(len(nodes), func(n int) { compare(fmt.Sprintf("%s/%d.json", facts, n), answered[n]) })

	t.Logf("of %d programs, %d give the same and %d are unported", *cases, same.Load(), unported.Load())
	if tried.Load() > mostCompiles || same.Load() < int64(*cases)*3/4 {
		t.Error("too many of the programs fail, or are unported")
	}
}

// compileClasses returns the content of each file that some classes declare. Of several, it leaves out
// what is unported.
func compileClasses(t *testing.T, repo, factsFile string, numbers []int) (map[string]string, error) {
	var runList []string
	for _, i := range numbers {
		runList = append(runList, fmt.Sprintf("c::r%d", i))
	}
	job := runner.Job{
		Repo: repo, StateDir: repo, Node: "test", FactsFile: factsFile,
		RunList: new(strings.Join(runList, ",")), SkipUnported: len(numbers) > 1,
	}
	result, err := job.Compile(t.Context())
	if err != nil {
		return nil, err
	}
	contents := map[string]string{}
	for _, s := range result.Plan.Steps {
		contents[s.Name] = s.Props.Map().Get("content").Str()
	}
	return contents, nil
}

func TestGrammarCallsEveryFunctionOfValues(t *testing.T) {
	forms := strings.Join(readGrammar(t).allForms, "\n")
	table := regexp.MustCompile(`(?ms)^\w*FUNCTIONS = \{\n(.*?)^\}`)
	key := regexp.MustCompile(`(?m)^    "(\w+)":`)
	for name, text := range supportFiles {
		if !regexp.MustCompile(`^libraries/(functions|iteration|stdlib|text)`).MatchString(name) {
			continue
		}
		for _, entry := range key.FindAllStringSubmatch(strings.Join(table.FindAllString(text, -1), ""), -1) {
			isCalled := regexp.MustCompile(`\b` + entry[1] + `\(|\.` + entry[1] + `\b`).MatchString(forms)
			if !isCalled && entry[1] != "assert_private" { // which is about classes
				t.Errorf("testdata/expressions.txt lacks %s, of %s", entry[1], name)
			}
		}
	}
}
