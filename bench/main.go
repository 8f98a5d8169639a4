// Command bench times simmer beside CFEngine and a floor, on workloads from which all
// must build the same tree. docs/developing/performance.md has its method and its figures.
//
// It needs Debian, a C compiler and the package cfengine3, and changes only a temporary
// folder, whose file system TMPDIR chooses.
package main

import (
	"cmp"
	"embed"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

//go:embed c
var sources embed.FS

// A scenario is one row of the results.
type scenario struct {
	label     string
	build     func(root string, n int) (workload, error)
	resources int
	first     bool     // each run starts from an empty tree and no state
	flags     []string // for simmer
	peers     []string
}

func scenarios() []scenario {
	both, floor := []string{"cfengine", "floor"}, []string{"floor"}
	return []scenario{
		{label: "nothing to change, 1,000", build: flat, resources: 1000, peers: both},
		{label: "cold cache, 1,000", build: flat, resources: 1000, flags: []string{"--no-cache"}, peers: both},
		{label: "first run, 1,000", build: flat, resources: 1000, first: true, peers: both[:1]},
		{label: "no resources", build: flat, peers: both[:1]},
		{label: "web stack, 1,000", build: stack, resources: 1000, peers: both},
		{label: "web stack, cold cache, 1,000", build: stack, resources: 1000, flags: []string{"--no-cache"}, peers: floor},
		{label: "nothing to change, 10,000", build: flat, resources: 10_000, peers: floor},
		{label: "cold cache, 10,000", build: flat, resources: 10_000, flags: []string{"--no-cache"}, peers: floor},
		{label: "nothing to change, 100,000", build: flat, resources: 100_000, peers: floor},
		{label: "cold cache, 100,000", build: flat, resources: 100_000, flags: []string{"--no-cache"}, peers: floor},
	}
}

// A sample is one run's wall time and processor time in seconds, and peak memory in MiB.
type sample [3]float64

type bench struct {
	dir  string
	runs int
}

func main() {
	runs := flag.Int("runs", 9, "how many runs each median is of")
	most := flag.Int("most", 10_000, "leave out scenarios with more resources than this")
	only := flag.String("only", "", "run the scenarios whose labels hold this text")
	chart := flag.String("chart", "", "also write an SVG chart to this file")
	flag.Parse()
	syscall.Umask(0o022)
	chosen := slices.DeleteFunc(scenarios(), func(s scenario) bool { return s.resources > *most || !strings.Contains(s.label, *only) })
	if err := run(chosen, *runs, *chart); err != nil {
		log.Fatal(err)
	}
}

func run(chosen []scenario, runs int, chart string) (err error) {
	b := bench{runs: max(runs, 1)}
	if b.dir, err = os.MkdirTemp("", "simmer-bench"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.dir)) }()
	if err := b.buildTools(); err != nil {
		return err
	}
	fmt.Print(tableHead)
	var rows []row
	for _, s := range chosen {
		medians, err := b.compare(s)
		if err != nil {
			return fmt.Errorf("%s: %w", s.label, err)
		}
		rows = append(rows, row{s.label, medians})
		fmt.Println(rows[len(rows)-1])
	}
	if chart == "" {
		return nil
	}
	return os.WriteFile(chart, []byte(drawChart(rows)), 0o644)
}

func (b bench) buildTools() error {
	if err := os.CopyFS(b.dir, sources); err != nil {
		return err
	}
	for _, argv := range [][]string{
		{"cc", "-O2", "-o", b.dir + "/floor", b.dir + "/c/floor.c"},
		{"cc", "-O2", "-o", b.dir + "/measure", b.dir + "/c/measure.c"},
		{"env", "CGO_ENABLED=0", "go", "build", "-o", b.dir + "/simmer", "simmer/cmd/simmer"},
	} {
		if out, err := exec.Command(argv[0], argv[1:]...).CombinedOutput(); err != nil {
			return fmt.Errorf("cannot run %v: %w\n%s", argv, err, out)
		}
	}
	return nil
}

// A contender is one tool with its workload.
type contender struct {
	base string
	work workload
	setup
}

func (b bench) prepare(s scenario, tool string) (c contender, err error) {
	c.base = b.dir + "/" + tool + "-work"
	root := c.base + "/root"
	if tool == "floor" { // it only reads, so it gets the tree that simmer has built
		root = b.dir + "/simmer-work/root"
	}
	if c.work, err = s.build(root, s.resources); err != nil {
		return c, err
	}
	switch tool {
	case "simmer":
		c.setup = simmerSetup(b.dir+"/simmer", c.base, c.work)
		c.argv = append(c.argv, s.flags...)
	case "floor":
		c.setup = floorSetup(b.dir+"/floor", c.work)
	default:
		c.setup, err = cfengineSetup(c.base, c.work)
	}
	err = errors.Join(err, os.RemoveAll(c.base), os.MkdirAll(c.base+"/root", 0o755))
	for name, text := range c.files {
		path := filepath.Join(c.base, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o700))
	}
	return c, err
}

// compare takes turns between the tools, so that a busy moment falls on all alike.
// The first round is a warm-up, unless first runs are what is measured.
func (b bench) compare(s scenario) (map[string]sample, error) {
	tools := append([]string{"simmer"}, s.peers...)
	contenders, samples := map[string]contender{}, map[string][]sample{}
	for round := range b.runs + 1 {
		for _, tool := range tools {
			if round == 0 || s.first {
				c, err := b.prepare(s, tool)
				contenders[tool] = c
				if err != nil {
					return nil, err
				}
				_ = exec.Command("sync").Run() // so that a tool which syncs pays only for its own writes
			}
			got, err := b.measure(contenders[tool], round > 0 && !s.first)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", tool, err)
			}
			if round > 0 {
				samples[tool] = append(samples[tool], got)
			}
		}
	}
	medians := map[string]sample{}
	for tool, all := range samples {
		var median sample
		for i := range median {
			slices.SortFunc(all, func(a, b sample) int { return cmp.Compare(a[i], b[i]) })
			median[i] = all[len(all)/2][i]
		}
		medians[tool] = median
	}
	return medians, nil
}

// measure runs a tool with no network, and checks the tree that it leaves.
func (b bench) measure(c contender, idle bool) (got sample, err error) {
	var before string
	if idle {
		before, _ = c.work.verify() // it has been checked after the last run
	}
	results, err := os.CreateTemp(b.dir, "sample")
	if err != nil {
		return got, err
	}
	defer func() { _ = results.Close() }()
	cmd := exec.Command("unshare", slices.Concat([]string{"--net", "--map-current-user", b.dir + "/measure"}, c.argv)...)
	cmd.Dir, cmd.Env, cmd.ExtraFiles = c.base, append(os.Environ(), c.env...), []*os.File{results}
	if c.stdin != "" {
		paths, err := os.Open(filepath.Join(c.base, c.stdin))
		if err != nil {
			return got, err
		}
		defer func() { _ = paths.Close() }()
		cmd.Stdin = paths
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		return got, fmt.Errorf("%w\n%.2000s", err, out)
	}
	if after, err := c.work.verify(); err != nil {
		return got, err
	} else if idle && after != before {
		return got, errors.New("it rewrote something that needed no change")
	}
	text, err := os.ReadFile(results.Name())
	if err == nil {
		_, err = fmt.Sscan(string(text), &got[0], &got[1], &got[2])
	}
	return got, err
}

// verify checks that the tree is as the workload describes it, and returns text that
// changes whenever one of its files is written.
func (w workload) verify() (string, error) {
	var stamps strings.Builder
	for _, it := range w.items() {
		if it.kind == "package" {
			continue
		}
		info, err := os.Lstat(it.name)
		var data []byte
		text, mode := "", ""
		if err == nil && it.kind == "link" {
			text, err = os.Readlink(it.name)
		} else if err == nil {
			mode = fmt.Sprintf("%04o", info.Mode().Perm())
			if it.kind != "directory" {
				data, err = os.ReadFile(it.name)
				text = string(data)
			}
		}
		if err != nil || text != it.text || mode != it.mode {
			return "", errors.Join(fmt.Errorf("%s has mode %q and holds %q", it.name, mode, text), err)
		}
		fmt.Fprintln(&stamps, info.Sys().(*syscall.Stat_t).Ino, info.ModTime().UnixNano())
	}
	return stamps.String(), nil
}
