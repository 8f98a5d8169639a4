package e2e

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"simmer/runner"
	"simmer/runner/cache"
	"simmer/runner/compile"
	"simmer/runner/converge"
	"simmer/runner/plan"
)

// A recorded case is a small repo, a command and the right answer. The folder's
// README gives the format.
type recordedCase struct {
	Name   string
	Files  map[string]string
	Setup  string
	Args   []string
	Expect map[string]json.RawMessage

	base string
}

func eachCase(t *testing.T, test func(*testing.T, *recordedCase)) {
	paths, err := filepath.Glob("../../test/conformance/*/*.json")
	must(t, err)
	if len(paths) == 0 {
		t.Fatal("there are no cases")
	}
	for _, path := range paths {
		var suite struct {
			Files map[string]string
			Cases []*recordedCase
		}
		data, err := os.ReadFile(path)
		must(t, err)
		must(t, json.Unmarshal(data, &suite))
		for _, c := range suite.Cases {
			files := map[string]string{}
			maps.Copy(files, suite.Files)
			maps.Copy(files, c.Files)
			c.Files = files
			t.Run(strings.TrimSuffix(filepath.Base(path), ".json")+"/"+c.Name, func(t *testing.T) {
				t.Parallel()
				test(t, c)
			})
		}
	}
}

func (c *recordedCase) prepare(t *testing.T) {
	var err error
	// A test's own folder has its name in it, which may not suit a shell.
	c.base, err = os.MkdirTemp("", "case")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(c.base)) })
	for _, dir := range []string{"work", "repo"} {
		must(t, os.Mkdir(c.base+"/"+dir, 0o755))
	}
	for name, text := range c.Files {
		c.Files[name] = strings.ReplaceAll(text, "$WORK", c.base+"/work")
	}
	for i, arg := range c.Args {
		c.Args[i] = strings.ReplaceAll(arg, "$WORK", c.base+"/work")
	}
	writeFiles(t, c.base+"/repo", slices.Sorted(maps.Keys(c.Files)), c.Files)
	c.shell(t, c.Setup)
}

func (c *recordedCase) shell(t *testing.T, script string) {
	if script == "" {
		return
	}
	if status, out, errOut := execute(t, c.base+"/repo", []string{"WORK=" + c.base + "/work", "SIMMER=simmer"}, "sh", "-exc", script); status != 0 {
		t.Fatalf("the script failed:\n%s%s", out, errOut)
	}
}

func expected[T any](t *testing.T, c *recordedCase, key string) (want T) {
	if raw, ok := c.Expect[key]; ok {
		decoder := json.NewDecoder(bytes.NewReader(raw))
		decoder.UseNumber()
		must(t, decoder.Decode(&want))
	}
	return want
}

func (c *recordedCase) wantStatus(t *testing.T) int {
	if c.Expect["exit"] == nil && c.Expect["error"] != nil {
		return 1
	}
	return expected[int](t, c, "exit")
}

func (c *recordedCase) checkEffects(t *testing.T) {
	if c.Expect["trace"] != nil {
		trace, _ := os.ReadFile(c.base + "/work/trace")
		if want := expected[[]string](t, c, "trace"); strings.TrimSuffix(string(trace), "\n") != strings.Join(want, "\n") {
			t.Errorf("the trace is %q, want %q", trace, want)
		}
	}
	c.shell(t, expected[string](t, c, "check"))
}

// view picks from a plan what a key of "expect" stands for.
func view(doc any, key string, want any) (got any, isView bool) {
	byName := func(list, field string) any {
		picked := map[string]any{}
		for _, item := range dig(doc, []string{list}).([]any) {
			name := dig(item, []string{"name"}).(string)
			if _, wanted := want.(map[string]any)[name]; wanted {
				picked[name] = dig(item, []string{field})
			}
		}
		return picked
	}
	switch key {
	case "value":
		return doc, true
	case "cookbooks", "resources", "recipes":
		return dig(doc, []string{key, "*", "name"}), true
	case "roles", "tags":
		list := dig(doc, []string{key}).([]any)
		slices.SortFunc(list, func(a, b any) int { return strings.Compare(a.(string), b.(string)) })
		return list, true
	case "loaded", "run_list", "attributes", "constants":
		return dig(doc, []string{key}), true
	case "params":
		return byName("recipes", key), true
	case "extra", "provider":
		return byName("resources", key), true
	}
	return nil, false
}

func TestConformance(t *testing.T) {
	eachCase(t, func(t *testing.T, c *recordedCase) {
		c.prepare(t)
		argv := slices.Concat([]string{"simmer"}, c.Args, []string{"--state-dir", c.base + "/state", "--json"})
		status, out, errOut := execute(t, c.base+"/repo", nil, argv...)
		if status != c.wantStatus(t) {
			t.Fatalf("exit status %d, want %d:\n%s", status, c.wantStatus(t), errOut)
		}
		for _, text := range expected[[]string](t, c, "error") {
			if !strings.Contains(errOut, text) {
				t.Errorf("the error does not mention %q:\n%s", text, errOut)
			}
		}
		var doc any
		decoder := json.NewDecoder(strings.NewReader(out))
		decoder.UseNumber()
		if err := decoder.Decode(&doc); err != nil || decoder.More() {
			t.Fatalf("stdout is not one JSON document: %v\n%s", err, out)
		}
		for key := range c.Expect {
			want := expected[any](t, c, key)
			if got, isView := view(doc, key, want); isView && canonical(got) != canonical(want) {
				t.Errorf("%s is\n%s, want\n%s", key, canonical(got), canonical(want))
			}
		}
		c.checkEffects(t)
		if expected[bool](t, c, "settled") {
			if status, out, _ := execute(t, c.base+"/repo", nil, append(argv, "--detailed-exitcodes")...); status != 0 {
				t.Errorf("a second run is not idle:\n%s", out)
			}
		}
	})
}

// TestConvergeFromDecodedPlan shows that the plan is all that a run needs: each
// case that compiles is encoded, decoded, and converged with its repo gone.
func TestConvergeFromDecodedPlan(t *testing.T) {
	eachCase(t, func(t *testing.T, c *recordedCase) {
		if c.Args[0] == "lookup" {
			return
		}
		c.prepare(t)
		job, o, detailed := c.job(t)
		compiled, err := job.Compile(t.Context())
		if err != nil {
			if c.wantStatus(t) != 1 {
				t.Fatal(err)
			}
			return
		}
		checkCache(t, &job, compiled)
		var encoded bytes.Buffer
		must(t, compiled.Plan.Encode(&encoded))
		must(t, os.RemoveAll(c.base+"/repo/cookbooks"))
		decoded, err := plan.Decode(bytes.NewReader(encoded.Bytes()), int64(encoded.Len()))
		must(t, err)
		if got, want := canonical(decoded), canonical(compiled.Plan); got != want {
			t.Fatalf("the plan decodes as\n%s, want\n%s", got, want)
		}
		if c.Args[0] != "converge" {
			return
		}
		result, err := job.Converge(t.Context(), decoded, o)
		must(t, err)
		if status := result.ExitCode(detailed); status != c.wantStatus(t) {
			t.Fatalf("exit status %d, want %d: %s", status, c.wantStatus(t), canonical(result))
		}
		c.checkEffects(t)
	})
}

// checkCache requires a cached compile to be the compile.
func checkCache(t *testing.T, job *runner.Job, compiled *compile.Result) {
	in, err := job.Input(t.Context())
	must(t, err)
	path := filepath.Join(t.TempDir(), "compiled")
	must(t, cache.Save(path, in, compiled))
	cached := cache.Load(path, in)
	if cached == nil {
		t.Fatal("the compile was not cached")
	}
	if got, want := canonical(cached.Plan), canonical(compiled.Plan); got != want {
		t.Fatalf("the cached plan is\n%s, want\n%s", got, want)
	}
}

// job reads a case's arguments as the command line would.
func (c *recordedCase) job(t *testing.T) (job runner.Job, o converge.Options, detailed bool) {
	flags := pflag.NewFlagSet(c.Name, pflag.ContinueOnError)
	flags.StringVar(&job.Node, "node", "", "")
	flags.StringVar(&job.Environment, "environment", "", "")
	flags.StringVarP(&job.NodeFile, "json-attributes", "j", "", "")
	flags.StringVar(&job.FactsFile, "facts", "", "")
	flags.StringVar(&job.ENC, "enc", "", "")
	runList := flags.String("run-list", "", "")
	flags.BoolVar(&o.State.DryRun, "dry-run", false, "")
	flags.BoolVar(&o.KeepGoing, "keep-going", false, "")
	flags.BoolVar(&detailed, "detailed-exitcodes", false, "")
	must(t, flags.Parse(c.Args[1:]))
	job.Repo, job.StateDir = c.base+"/repo", c.base+"/state"
	for _, path := range []*string{&job.NodeFile, &job.FactsFile} {
		if *path != "" && !filepath.IsAbs(*path) {
			*path = job.Repo + "/" + *path
		}
	}
	if flags.Changed("run-list") {
		job.RunList = runList
	}
	return job, o, detailed
}
