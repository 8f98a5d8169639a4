//go:build system

package plugins_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"simmer/runner"
	"simmer/tools/format"
	"simmer/tools/importer/puppet"
	"simmer/tools/importer/puppet/plugins"
)

var rewrite = flag.Bool("update", false, "rewrite the wanted files in testdata")

const moduleFile = "testdata/module.txtar"

// module returns the sample module, without the wanted files.
func module(t *testing.T) *txtar.Archive {
	archive, err := txtar.ParseFile(moduleFile)
	if err != nil {
		t.Fatal(err)
	}
	archive.Files = slices.DeleteFunc(archive.Files, func(f txtar.File) bool { return strings.HasPrefix(f.Name, "want/") })
	return archive
}

// controlRepo writes the module with more files and a main manifest, and returns the folder.
func controlRepo(t *testing.T, site string, more ...txtar.File) string {
	dir := t.TempDir()
	archive := &txtar.Archive{Files: []txtar.File{{Name: "manifests/site.pp", Data: []byte(site)}}}
	for _, f := range append(module(t).Files, more...) {
		archive.Files = append(archive.Files, txtar.File{Name: "modules/" + f.Name, Data: f.Data})
	}
	if err := txtar.Write(archive, dir); err != nil {
		t.Fatal(err)
	}
	return dir
}

// compile imports a control repo, and returns each step of its plan as its id and its properties' texts.
func compile(t *testing.T, source string, properties ...string) ([][]string, error) {
	dest := filepath.Join(t.TempDir(), "repo")
	report, err := puppet.Import(t.Context(), source, dest)
	if err != nil || len(report.Faults) > 0 {
		t.Fatal(err, report)
	}
	job := runner.Job{Repo: dest, StateDir: t.TempDir(), Node: "test"}
	result, err := job.Compile(t.Context())
	if err != nil {
		return nil, err
	}
	var steps [][]string
	for _, s := range result.Plan.Steps {
		step := []string{s.ID}
		for _, name := range properties {
			step = append(step, s.Props.Map().Get(name).Str())
		}
		steps = append(steps, step)
	}
	return steps, nil
}

// askPuppet returns the content of each file in the catalog that Puppet compiles, by its step's id.
func askPuppet(t *testing.T, source string) map[string]string {
	own := t.TempDir()
	// Without a network, Facter cannot look for a cloud's metadata.
	cmd := exec.CommandContext(t.Context(), "unshare", "--map-root-user", "--net", "puppet", "catalog", "compile",
		"--manifest", source+"/manifests", "--modulepath", source+"/modules", "--render-as", "json", "--log_level", "err",
		"--certname", "test", "--confdir", own, "--vardir", own, "--ssldir", own+"/ssl",
		"--logdir", own, "--rundir", own, "--publicdir", own)
	var complaint bytes.Buffer
	cmd.Env, cmd.Stderr = append(os.Environ(), "LANG=C.UTF-8", "FACTERLIB="+source+"/modules/m/lib/facter"), &complaint
	output, err := cmd.Output()
	var catalog struct {
		Resources []struct {
			Type, Title string
			Parameters  struct{ Content string }
		}
	}
	if err == nil {
		err = json.Unmarshal(output, &catalog)
	}
	if err != nil {
		t.Fatalf("this test needs puppet: %v\n%s", err, &complaint)
	}
	contents := map[string]string{}
	for _, r := range catalog.Resources {
		if r.Type == "File" {
			contents["file["+r.Title+"]"] = r.Parameters.Content
		}
	}
	return contents
}

func TestRubyMeansWhatItDoesUnderPuppet(t *testing.T) {
	t.Parallel()
	crlf := txtar.File{Name: "m/templates/cases/crlf.erb", Data: []byte("a\r\n<% if @port\r\n-%>\r\n<%= @port %>\r\n<% end %>\r\nno end")}
	var cases []string
	for _, f := range append(module(t).Files, crlf) {
		if path.Dir(f.Name) == "m/templates/cases" {
			cases = append(cases, strings.TrimSuffix(path.Base(f.Name), ".erb"))
		}
	}
	slices.Sort(cases) // Puppet lets later templates see what z_changes does
	source := controlRepo(t, fmt.Sprintf("class { 'm': cases => [%s] }", strings.Join(cases, ", ")), crlf)
	steps, err := compile(t, source, "content")
	if err != nil {
		t.Fatal(err)
	}
	wanted := askPuppet(t, source)
	if len(steps) != len(wanted) {
		t.Errorf("simmer has %d files, and Puppet %d", len(steps), len(wanted))
	}
	for _, step := range steps {
		if id, got := step[0], step[1]; got != wanted[id] {
			t.Errorf("%s\nPuppet gives %q\n and simmer %q", id, wanted[id], got)
		}
	}
}

func TestTypeBecomesIniSetting(t *testing.T) {
	t.Parallel()
	steps, err := compile(t, controlRepo(t, "include m::config"), "path", "section", "setting", "value")
	want := "[[package[m]    ] [puppet_ini[m_config main/debug] /etc/m.conf main debug True] " +
		"[puppet_ini[m_config main/level] /etc/m.conf main level <default>]]"
	if got := fmt.Sprint(steps); err != nil || got != want {
		t.Errorf("got %s, %v\nwant %s", got, err, want)
	}
}

func TestWhatHasNoTranslationFailsWhereItIsReached(t *testing.T) {
	t.Parallel()
	fact := txtar.File{Name: "m/lib/facter/m_output.rb", Data: []byte("\nFacter.add(:m_output) { setcode 'sh -c date' }\n")}
	for site, want := range map[string]string{
		"notice($facts['m_output'])":                    "m_output.rb:2",
		"notice(m::describe([1]))":                      "m::describe does not take these arguments: (Array)",
		"\nnotice(inline_template('\n<%= classes %>'))": "site.pp:3",
	} {
		if _, err := compile(t, controlRepo(t, site, fact)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", site, err, want)
		}
	}
}

func TestInvalidRubyIsNamed(t *testing.T) {
	results, err := plugins.Translate(t.Context(), []plugins.Source{
		{Kind: plugins.Template, Name: "a.pp", Text: "a\n<% if ) %>\n", Line: 10},
		{Kind: plugins.Fact, Name: "b.rb", Text: "Facter.add(:b) do\n"},
	})
	if err != nil {
		t.Fatal(err)
	}
	if r := results[0]; r.Fault == nil || !strings.Contains(r.Fault.Error(), "a.pp:11") || !strings.Contains(r.Text, "unported(") {
		t.Errorf("the template gives %+v", r)
	}
	if r := results[1]; r.Fault == nil || r.Text != "" {
		t.Errorf("the fact gives %+v", r)
	}
}

func TestOutputIsAsWantedAndFormatted(t *testing.T) {
	for _, f := range plugins.Support() {
		if formatted, err := format.Source(f.Name, f.Data); err != nil || !bytes.Equal(formatted, f.Data) {
			t.Errorf("%s is not formatted: %v", f.Name, err)
		}
	}
	archive := module(t)
	kinds := map[string]plugins.Kind{
		"/templates/": plugins.Template, "/functions/": plugins.Function, "/facter/": plugins.Fact,
		"/type/": plugins.Type, "/provider/": plugins.Type,
	}
	var sources []plugins.Source
	for _, f := range archive.Files {
		for folder, kind := range kinds {
			if strings.Contains(f.Name, folder) {
				sources = append(sources, plugins.Source{Kind: kind, Name: f.Name, Module: "m", Text: string(f.Data)})
			}
		}
	}
	results, err := plugins.Translate(t.Context(), sources)
	if err != nil {
		t.Fatal(err)
	}
	for i, r := range results {
		if r.Text != "" {
			archive.Files = append(archive.Files, txtar.File{Name: "want/" + sources[i].Name, Data: []byte(r.Text)})
		}
	}
	if *rewrite {
		if err := os.WriteFile(moduleFile, txtar.Format(archive), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, _ := os.ReadFile(moduleFile); !bytes.Equal(want, txtar.Format(archive)) {
		t.Error("the output differs; run with -update, and read the diff")
	}
}
