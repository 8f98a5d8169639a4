//go:build system

package chef

import (
	"flag"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"simmer/runner"
	"simmer/runner/converge"
	"simmer/tools/format"
	"simmer/tools/importer"
)

var rewrite = flag.Bool("update", false, "rewrite the wanted files in testdata")

const shopFile = "testdata/shop.txtar"

// shop returns the sources of the sample repo, and its archive without the wanted files.
func shop(t testing.TB) (sources []importer.File, archive *txtar.Archive) {
	archive, err := txtar.ParseFile(shopFile)
	if err != nil {
		t.Fatal(err)
	}
	archive.Files = slices.DeleteFunc(archive.Files, func(f txtar.File) bool { return strings.HasPrefix(f.Name, "want/") })
	for _, f := range archive.Files {
		sources = append(sources, importer.File{Name: f.Name, Data: f.Data, Mode: 0o644})
	}
	return sources, archive
}

func translated(t testing.TB, sources []importer.File) ([]importer.File, *importer.Report) {
	written, report, err := Translate(t.Context(), "repo", sources)
	if err != nil {
		t.Fatal(err)
	}
	return written, report
}

func TestOutputIsAsWantedAndFormatted(t *testing.T) {
	sources, archive := shop(t)
	written, report := translated(t, sources)
	for _, f := range written {
		if path.Ext(f.Name) == ".star" {
			if formatted, err := format.Source(f.Name, f.Data); err != nil || string(formatted) != string(f.Data) {
				t.Errorf("%s is not formatted: %v", f.Name, err)
			}
		}
		if !strings.HasPrefix(f.Name, bookFile(supportBook)) {
			archive.Files = append(archive.Files, txtar.File{Name: "want/" + f.Name, Data: f.Data})
		}
	}
	var text strings.Builder
	report.Write(&text)
	archive.Files = append(archive.Files, txtar.File{Name: "want/report", Data: []byte(text.String())})
	if *rewrite {
		if err := os.WriteFile(shopFile, txtar.Format(archive), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, _ := os.ReadFile(shopFile); string(want) != string(txtar.Format(archive)) {
		t.Error("the output differs; run with -update, and read the diff")
	}
}

func TestImportedRepoCompiles(t *testing.T) {
	sources, _ := shop(t)
	written, _ := translated(t, sources)
	job := runner.Job{Repo: writeRepo(t, written), StateDir: t.TempDir(), Node: "web"}
	result, err := job.Compile(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, s := range result.Plan.Steps {
		if s.NeverActs() {
			continue
		}
		got = append(got, strings.TrimSpace(s.ID+" "+s.Props.Map().Get("content").Str()))
	}
	want := []string{
		"package[nginx, curl]", "user[a]", "user[b]", "user[c]",
		"template[/etc/shop.conf] workers 0 0\nlisten {{http}} 8080\nlisten {{admin}} \nshop 1",
		"shop_site[main]", "template[/etc/shop.names] added later",
		"file[/etc/motd.d/welcome] Hello", "service[shop]", "log[more]", "log[no bag]", "file[/etc/more] log[more]",
		"template[/etc/shop.sites] 8443",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

func TestConvergeIfChangedActsOnlyOnADifference(t *testing.T) {
	sources, _ := shop(t)
	written, _ := translated(t, sources)
	dir := t.TempDir()
	job := runner.Job{Repo: writeRepo(t, written), StateDir: dir, Node: "web", NodeFile: dir + "/node.json"}
	for i, turn := range []struct{ wanted, parts int }{{1, 2}, {1, 0}, {7, 2}, {7, 0}} {
		node := fmt.Sprintf(`{"run_list": ["shop::level"], "level": {"path": %q, "wanted": %d}}`, dir+"/level", turn.wanted)
		if err := os.WriteFile(job.NodeFile, []byte(node), 0o644); err != nil {
			t.Fatal(err)
		}
		compiled, err := job.Compile(t.Context())
		if err == nil {
			_, err = job.Converge(t.Context(), compiled.Plan, converge.Options{})
		}
		if err != nil {
			t.Fatal(err)
		}
		level, _ := os.ReadFile(dir + "/level")
		if parts := len(compiled.Plan.Steps[0].Parts["set"]); parts != turn.parts || string(level) != fmt.Sprint(turn.wanted) {
			t.Errorf("run %d has %d parts and leaves %q; want %v", i+1, parts, level, turn)
		}
	}
}

func TestBadFilesAreNamedAndTheOthersImported(t *testing.T) {
	var sources []importer.File
	for _, f := range [][2]string{
		{"metadata.rb", "name 'c'\n"},
		{"recipes/broken.rb", "log 'a'\nif\n"},
		{"recipes/latin.rb", "log 'a'\nlog 'caf\xe9'\n"},
		{"recipes/saved.rb", "\ufefffile '/a' do\r\n  content \"a\r\nb\"\r\nend"},
		{"recipes/trap.rb", "BEGIN { abort }\n"},
		{"templates/broken.erb", "a\n<% if x %>\nb <%= 1 + %>\n"},
	} {
		sources = append(sources, importer.File{Name: f[0], Data: []byte(f[1]), Mode: 0o644})
	}
	written, report := translated(t, sources)

	var named []string
	for _, d := range report.Faults {
		named = append(named, fmt.Sprintf("%s:%d", d.Pos.File, d.Pos.Line))
	}
	slices.Sort(named)
	if want := []string{"recipes/broken.rb:2", "recipes/latin.rb:2", "templates/broken.erb:3"}; !slices.Equal(named, want) {
		t.Errorf("named %q, want %q", named, want)
	}
	dir := writeRepo(t, written)
	for recipe, fails := range map[string]bool{"c::broken": true, "c::latin": true, "c::saved": false} {
		job := runner.Job{Repo: dir, StateDir: dir, Node: "web", RunList: &recipe}
		if _, err := job.Compile(t.Context()); (err != nil) != fails {
			t.Errorf("%s: %v", recipe, err)
		}
	}
}

func TestChainsDoNotDouble(t *testing.T) {
	for _, link := range []string{" || node['a']", " && node['a']", "&.strip"} {
		written, _ := translated(t, []importer.File{
			{Name: "metadata.rb", Data: []byte("name 'c'\n"), Mode: 0o644},
			{Name: "recipes/default.rb", Data: []byte("x = node['a']" + strings.Repeat(link, 30)), Mode: 0o644},
		})
		i := slices.IndexFunc(written, func(f importer.File) bool { return f.Name == "cookbooks/c/recipes/default.star" })
		if text := string(written[i].Data); len(text) > 10_000 || strings.Contains(text, "unported") {
			t.Errorf("%s gives %d bytes: %.200s", link, len(text), text)
		}
	}
}

func TestAMethodBeforeOrRunsOnce(t *testing.T) {
	const recipe = `def pick(calls, value)
  calls << value
  value
end
calls = []
x = pick(calls, "a") || node["b"]
y = pick(calls, nil) && node["b"]
z = pick(calls, "c")&.strip
log "#{calls.length} #{x} #{y} #{z}"
`
	written, _ := translated(t, []importer.File{
		{Name: "metadata.rb", Data: []byte("name 'c'\n"), Mode: 0o644}, {Name: "recipes/default.rb", Data: []byte(recipe), Mode: 0o644},
	})
	job := runner.Job{Repo: writeRepo(t, written), StateDir: t.TempDir(), Node: "web", RunList: new("c")}
	result, err := job.Compile(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if got := result.Plan.Steps[0].ID; got != "log[3 a  c]" {
		t.Errorf("got %s", got)
	}
}

func TestNilForAProperty(t *testing.T) {
	for recipe, want := range map[string]string{
		`c_site("a") { port node["none"] }`:       "Chef keeps this nil",
		`c_site("a") { port node["none"] || 81 }`: "log[81]",
		`c_site "a"`: "log[80]",
		`file("/a") { mode "0600"; mode node["none"] }`:         "0600",
		`file("/a") { mode "0600"; mode node["none"] if true }`: "0600",
	} {
		written, _ := translated(t, []importer.File{
			{Name: "metadata.rb", Data: []byte("name 'c'\n"), Mode: 0o644},
			{Name: "recipes/default.rb", Data: []byte(recipe), Mode: 0o644},
			{Name: "resources/site.rb", Data: []byte("property :port, [Integer, nil], default: 80\naction(:run) { log new_resource.port.to_s }"), Mode: 0o644},
		})
		job := runner.Job{Repo: writeRepo(t, written), StateDir: t.TempDir(), Node: "web", RunList: new("c")}
		result, err := job.Compile(t.Context())
		got := fmt.Sprint(err)
		if err == nil {
			for s := range result.Plan.All() {
				got += s.ID + s.Props.Map().Get("mode").Str()
			}
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", recipe, got, want)
		}
	}
}

func TestShortFormsOfResources(t *testing.T) {
	written, _ := translated(t, []importer.File{
		{Name: "metadata.rb", Data: []byte("name 'c'\n"), Mode: 0o644},
		{Name: "recipes/default.rb", Data: []byte("build_essential\ndeclare_resource(:file, '/a').action(:delete)\n"), Mode: 0o644},
	})
	i := slices.IndexFunc(written, func(f importer.File) bool { return f.Name == "cookbooks/c/recipes/default.star" })
	const want = "build_essential(\"build_essential\")\nfile(\"/a\", action = \"delete\")\n"
	if got := string(written[i].Data); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func writeRepo(t testing.TB, files []importer.File) string {
	dir := t.TempDir()
	dest, err := importer.OpenDest(dir, t.TempDir())
	if err == nil {
		_, err = dest.Write(files, nil, true)
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// BenchmarkImport imports the chef-repo that SIMMER_BENCH_CHEF_REPO names, or else the sample.
func BenchmarkImport(b *testing.B) {
	source := os.Getenv("SIMMER_BENCH_CHEF_REPO")
	if source == "" {
		sources, _ := shop(b)
		source = writeRepo(b, sources)
	}
	for b.Loop() {
		if _, err := Import(b.Context(), source, b.TempDir()); err != nil {
			b.Fatal(err)
		}
	}
}
