//go:build system

package puppet

import (
	"flag"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"simmer/internal/diag"
	"simmer/runner"
	"simmer/runner/plan"
	"simmer/test/testhost"
	"simmer/tools/format"
	"simmer/tools/importer"
)

var rewrite = flag.Bool("update", false, "rewrite the wanted files in testdata")

// unpacked writes an archive's files to a new folder.
func unpacked(t *testing.T, archive *txtar.Archive) string {
	dir := t.TempDir()
	if err := txtar.Write(archive, dir); err != nil {
		t.Fatal(err)
	}
	return dir
}

func sample(t *testing.T) string {
	archive, err := txtar.ParseFile("testdata/language.txtar")
	if err != nil {
		t.Fatal(err)
	}
	return unpacked(t, archive)
}

func importOf(t *testing.T, source string) (dest string, report *importer.Report) {
	dest = t.TempDir()
	report, err := Import(t.Context(), source, dest)
	if err != nil {
		t.Fatal(err)
	}
	return dest, report
}

// logOf runs a command with no network, and returns the log that the sample's commands have written.
func logOf(t *testing.T, log string, command ...string) string {
	cmd := exec.CommandContext(t.Context(), "unshare", append([]string{"--net"}, command...)...)
	cmd.Env = append(os.Environ(), "FACTER_log="+log)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", command[0], err, output)
	}
	text, err := os.ReadFile(log)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestLanguageMeansWhatItDoesInPuppet(t *testing.T) {
	const node = "web12.example.eu"
	source, work := sample(t), t.TempDir()
	want := logOf(t, work+"/puppet.log", "puppet", "apply", source+"/manifests", "--certname", node,
		"--modulepath", source+"/site:"+source+"/modules", "--hiera_config", source+"/hiera.yaml",
		"--confdir", work+"/conf", "--vardir", work+"/var", "--codedir", work+"/code", "--logdir", work, "--rundir", work, "--publicdir", work)

	dest, report := importOf(t, source)
	if len(report.Unported)+len(report.Faults) > 0 {
		t.Fatalf("unported: %v\nfaults: %v", report.Unported, report.Faults)
	}
	write(t, dest, "-- cookbooks/say/facts.d/log.txt --\nlog="+work+"/simmer.log\n")
	got := logOf(t, work+"/simmer.log", testhost.Binary(t), "converge", "--repo", dest, "--node", node, "--state-dir", work+"/state")
	if got != want || strings.Count(want, "\n") < 40 {
		t.Errorf("simmer's log:\n%s\nPuppet's:\n%s", got, want)
	}
}

func TestOutputIsAsWantedAndFormatted(t *testing.T) {
	const wanted = "testdata/language.want.txtar"
	dest, report := importOf(t, sample(t))
	files, _, err := importer.ReadSource(dest)
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	report.Write(&text)
	archive := &txtar.Archive{Comment: []byte(text.String())}
	for _, f := range files {
		if formatted, err := format.Source(f.Name, f.Data); path.Ext(f.Name) == ".star" && (err != nil || string(formatted) != string(f.Data)) {
			t.Errorf("%s is not formatted: %v", f.Name, err)
		}
		if slices.Contains([]string{".star", ".j2"}, path.Ext(f.Name)) && !strings.Contains(f.Name, supportBook) {
			archive.Files = append(archive.Files, txtar.File{Name: f.Name, Data: f.Data})
		}
	}
	if *rewrite {
		if err := os.WriteFile(wanted, txtar.Format(archive), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, _ := os.ReadFile(wanted); string(want) != string(txtar.Format(archive)) {
		t.Error("the output differs; run with -update, and read the diff")
	}
}

// Each class is wrong, or cannot be translated. Compiling it must say why, at a line of its own cookbook.
func TestMistakesAreNamed(t *testing.T) {
	cases := []struct{ class, body, want string }{
		{"twice", "file { '/a': }\nfile { 'b': path => '/a' }", "File[/a] is declared twice: m/recipes/twice.star:"},
		{"cycle", "notify { a: } -> notify { b: } -> Notify[a]", "Each of these must come before the next: Notify["},
		{"absent", "notify { a: require => File['/none'] }", "names File[/none], which is not in the catalog"},
		{"virtual", "@notify { a: }\nnotify { b: require => Notify[a] }", "names Notify[a], which is not in the catalog"},
		{"unrealized", "realize(User[x])", "User[x] cannot be realized"},
		{"attribute", "file { '/a': colour => red }", "File[/a] has no attribute colour"},
		{"selector", "$a = 1 ? { 2 => 3 }", "The selector has no entry for 1"},
		{"typed", "m::port { a: port => 0 }", "cannot be 0"},
		{"ruby_type", "augeas { a: }", "m/manifests/ruby_type.pp:1"},
		{"clock", "notify { a: message => strftime('%s') }", "compiling cannot read the clock"},
		{"no_class", "include other", "the import has no class other"},
		{"no_class_yet", "$x = 'other' include $x", "the import has no class other"},
		{"schedule", "notify { a: schedule => daily }", "a schedule is not translated"},
		{"endless", "m::again { a: }", "Defined types go on declaring each other"},
	}
	archive := &txtar.Archive{}
	add := func(name, text string) {
		archive.Files = append(archive.Files, txtar.File{Name: "m/manifests/" + name + ".pp", Data: []byte(text)})
	}
	add("port", "define m::port (Integer[1] $port) {}")
	add("again", `define m::again { m::again { "${title}a": } }`)
	add("broken", "class m::broken {\n  file { '/a'\n}")
	for _, c := range cases {
		add(c.class, "class m::"+c.class+" { "+c.body+" }")
	}
	dest, report := importOf(t, unpacked(t, archive))
	if len(report.Faults) != 1 || report.Faults[0].Pos != diag.At("m/manifests/broken.pp", 3, 0) {
		t.Errorf("faults: %v", report.Faults)
	}
	for _, c := range cases {
		job := runner.Job{Repo: dest, StateDir: t.TempDir(), Node: "web", RunList: new("m::" + c.class)}
		_, err := job.Compile(t.Context())
		faults := diag.From(err)
		if len(faults) == 0 || !strings.Contains(faults[0].Detail, c.want) || !strings.HasPrefix(faults[0].Pos.File, "cookbooks/m/") {
			t.Errorf("%s: got %v, want %q", c.class, err, c.want)
		}
	}
}

func TestHieraOfVersion3IsNamed(t *testing.T) {
	archive := txtar.Parse([]byte("-- manifests/site.pp --\nnode default {}\n-- environment.conf --\n-- hiera.yaml --\n:backends: [yaml]\n"))
	_, report := importOf(t, unpacked(t, archive))
	if len(report.Faults) != 1 || report.Faults[0].Pos.File != "hiera.yaml" {
		t.Errorf("faults: %v", report.Faults)
	}
}

func compiled(t *testing.T, dest, node, runList string) *plan.Plan {
	job := runner.Job{Repo: dest, StateDir: t.TempDir(), Node: node, RunList: &runList}
	result, err := job.Compile(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return result.Plan
}

func stepIDs(p *plan.Plan) string {
	var ids []string
	for _, s := range p.Steps {
		ids = append(ids, s.ID)
	}
	return strings.Join(ids, " ")
}

func write(t *testing.T, dir, files string) {
	if err := txtar.Write(txtar.Parse([]byte(files)), dir); err != nil {
		t.Fatal(err)
	}
}

func TestExportedResourcesReachOtherNodes(t *testing.T) {
	dest, _ := importOf(t, unpacked(t, txtar.Parse([]byte(`
-- m/manifests/init.pp --
class m {
  @@m::member { $trusted['certname']: port => 80, tag => 'pool' }
  @@file { "/spare/${trusted['certname']}": content => '' }
  M::Member <<| tag == 'pool' |>> { port => 8080 }
}
define m::member ($port) { file { "/pool/${title}:${port}": content => '' } }
`))))
	exports := compiled(t, dest, "a", "m").Exports
	write(t, dest, "-- exports/a.json --\n"+`{"exports": `+string(exports.AppendJSON(nil))+"}")
	if got, want := stepIDs(compiled(t, dest, "b", "m")), "file[/pool/b:8080] file[/pool/a:8080]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestImportedCodeMixesWithWrittenCode(t *testing.T) {
	dest, _ := importOf(t, unpacked(t, txtar.Parse([]byte(`
-- m/manifests/init.pp --
class m ($password = '') {
  file { '/after': content => '', require => Class['m::rewritten'] }
  include m::rewritten
  if $password != '' and $password != 'UNSET' and !empty($password) { file { '/password': content => "is ${password}" } }
}
class m::rewritten {}
define m::site (Integer $port = 80) { file { "/${title}:${port}": content => '' } }
`))))
	if err := os.Remove(dest + "/cookbooks/m/recipes/rewritten.star"); err != nil {
		t.Fatal(err)
	}
	write(t, dest, `
-- cookbooks/m/recipes/rewritten.star --
log("rewritten")
-- cookbooks/m/recipes/own.star --
load("from_puppet//libraries/puppet.star", "pp")

log("first")
include_recipe("m", password = generated("password"))
m_site("shop")
pp.declare("custom", "x", size = 1, before = "M::Site[shop]", instead = lambda r: log("%s %d" % (r.title, r.size)))
log("last")
`)
	want := "log[first] log[rewritten] file[/after] file[/password] log[x 1] file[/shop:80] log[last]"
	if got := stepIDs(compiled(t, dest, "a", "m::own")); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestFindsModules(t *testing.T) {
	class := "class ntp {}\n"
	for name, c := range map[string]struct{ files, missing string }{
		"one module":       {files: "-- manifests/init.pp --\n" + class},
		"a checkout":       {files: "-- puppetlabs-ntp/manifests/init.pp --\n" + class},
		"saved on Windows": {files: "-- ntp/manifests/init.pp --\n\ufeffclass ntp {\r\n}\r\n"},
		"in a subfolder":   {files: "-- docs/a.md --\n-- puppet/environment.conf --\n-- puppet/modules/ntp/manifests/init.pp --\n" + class},
		"r10k's folder": {
			files:   "-- Puppetfile --\nmoduledir 'forge'\nmod 'puppetlabs/ntp', '9.0.0'\nmod 'puppet-nginx'\n# mod 'old'\n-- forge/ntp/manifests/init.pp --\n" + class,
			missing: "puppet-nginx",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dest, report := importOf(t, unpacked(t, txtar.Parse([]byte(c.files))))
			if _, err := os.Stat(filepath.Join(dest, "cookbooks/ntp/recipes/default.star")); err != nil || len(report.Faults) > 0 {
				t.Errorf("%v; faults: %v", err, report.Faults)
			}
			missing := ""
			for _, p := range report.Missing {
				missing += p.Source
			}
			if missing != c.missing {
				t.Errorf("missing: %q", missing)
			}
		})
	}
}
