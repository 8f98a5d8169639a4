package chef

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"simmer/runner"
	"simmer/tools/importer/verify"
	"simmer/tools/importer/verify/chef"
)

// unpack writes the files of testdata/verify/NAME.txtar to a new folder.
func unpack(t *testing.T, name string) (dir string) {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/verify/" + name + ".txtar")
	must(t, err)
	dir = t.TempDir()
	must(t, txtar.Write(archive, dir))
	return dir
}

// record has Chef record a recipe of the cookbook "shop" in the repo, with the script that users get.
func record(t *testing.T, repo, recipe, file string) {
	t.Helper()
	dir := t.TempDir()
	write(t, dir+"/record.rb", chef.Script)
	write(t, dir+"/node.json", fmt.Sprintf(`{"run_list": ["shop::%s"]}`, recipe))
	runChef(t, "-r", "./testdata/verify/from_source.rb", dir+"/record.rb", "--repo", repo,
		"--ohai", "testdata/verify/ohai.json", "-j", dir+"/node.json", dir+"/out.json")
	info, err := os.Stat(dir + "/out.json")
	must(t, err)
	if info.Mode().Perm() != 0o600 {
		t.Errorf("the recording has mode %v, want 0600", info.Mode())
	}
	data, err := os.ReadFile(dir + "/out.json")
	must(t, err)
	if bytes.Contains(data, []byte(repo)) {
		t.Errorf("the recording of %s names the folder %s", recipe, repo)
	}
	write(t, file, string(data))
}

// compare verifies a recipe of the cookbook "shop" in the repo against a recording.
func compare(t *testing.T, repo, recipe, file string) *verify.Report {
	t.Helper()
	data, err := os.ReadFile(file)
	must(t, err)
	recording, err := chef.Parse(file, data)
	must(t, err)
	job := runner.Job{Repo: repo, StateDir: t.TempDir(), Node: "web1", RunList: new("shop::" + recipe)}
	compiled, err := job.Compile(t.Context())
	must(t, err)
	report, err := chef.Plan(recording, compiled.Plan)
	must(t, err)
	return report
}

func text(report *verify.Report) string {
	var b strings.Builder
	report.Text(&b, false)
	return b.String()
}

func portedRecording(recipe string) string { return "testdata/verify/ported/" + recipe + ".json" }

// TestVerifyAcceptsAPort records again under -chef DIR; see the package's comment.
func TestVerifyAcceptsAPort(t *testing.T) {
	dir := unpack(t, "ported")
	for recipe, want := range map[string]verify.Counts{
		"plain": {Agree: 15}, "custom": {Agree: 8}, "defaults": {Agree: 25}, "unknown": {Uncompared: 5},
		// Its file /acted lists what has been made by then. The port lacks the type that only Ruby can have.
		"early": {Agree: 9, Differ: 1},
	} {
		if *checkout != "" {
			record(t, dir+"/chef", recipe, portedRecording(recipe))
		}
		report := compare(t, dir+"/simmer", recipe, portedRecording(recipe))
		if report.Steps != want {
			t.Errorf("%s: got %+v, want %+v\n%s", recipe, report.Steps, want, text(report))
		}
	}
}

func TestRecordingHoldsNoSensitiveText(t *testing.T) {
	for _, recipe := range []string{"plain", "early"} {
		data, err := os.ReadFile(portedRecording(recipe))
		must(t, err)
		if bytes.Contains(data, []byte("hunter2")) {
			t.Errorf("the recording of %s holds a secret", recipe)
		}
	}
}

// TestVerifyCatches makes one mistake at a time in the port.
func TestVerifyCatches(t *testing.T) {
	const plain, custom, defaults = "recipes/plain.star", "recipes/custom.star", "recipes/defaults.star"
	const notifies = `("run", "execute[warm]", "immediately"), ("reload", "service[shop]")`
	for _, c := range []struct {
		name, recipe, file, old, new string
		want                         []string // each difference, as "kind resource"
		shows                        string
	}{
		{"a missing resource", "plain", plain, `apt_package("curl")`, ``,
			[]string{"missing package[curl]"}, "Chef shop/recipes/plain.rb:1\n"},
		{"an extra resource", "plain", plain, `package("nginx")`, `package(["nginx", "vim"])`,
			[]string{"extra package[vim]"}, "simmer shop/recipes/plain.star:1\n"},
		{"another action", "plain", plain, `["enable", "start"]`, `["enable", "restart"]`,
			[]string{"missing service[shop]", "extra service[shop]"}, "service[shop] restart"},
		{"a resource twice", "plain", plain, `package("nginx")`, "link(\"/srv/current\", to = \"/srv/shop\")\npackage(\"nginx\")",
			[]string{"extra link[/srv/current]"}, ""},
		{"a moved resource", "plain", plain, `sudo(`, "before(\"link[/srv/current]\", \"package[nginx]\")\nsudo(",
			[]string{"order link[/srv/current]"}, "after execute[migrate] run in Chef, and first in simmer"},
		{"another mode", "plain", plain, `"0750"`, `"0755"`, []string{"property directory[/srv/shop/]"},
			"Chef shop/recipes/plain.rb:3, simmer shop/recipes/plain.star:3\n" + `    property: mode is "0750" in Chef, and "0755" in simmer`},
		{"a property left out", "plain", plain, `, recursive = True`, ``,
			[]string{"property directory[/srv/shop/]"}, "recursive is true in Chef, and false in simmer"},
		{"a property added", "plain", plain, `uid = 1500`, `uid = 1500, home = "/x"`,
			[]string{"property user[ann]"}, "home is unset in Chef"},
		{"a default changed", "plain", plain, `robots.txt"`, `robots.txt", backup = 2`,
			[]string{"property cookbook_file[/srv/shop/robots.txt]"}, "backup is 5 in Chef"},
		{"a common property", "plain", plain, `"start"]`, `"start"], ignore_failure = True`,
			[]string{"property service[shop]"}, "ignore_failure"},
		{"a check left out", "plain", plain, `verify = "shop --check %{path}",`, ``, []string{"property template[the config]"}, "verify"},
		{"a type made of parts", "plain", plain, `nopasswd = True`, `nopasswd = False`, []string{"property sudo[deploy]"}, "nopasswd"},
		{"a notified resource", "plain", plain, `"shop warm"`, `"shop cool"`, []string{"property execute[warm]"}, "when notified"},
		{"another template", "plain", "templates/shop.conf.j2", `port {{`, `listen {{`,
			[]string{"content template[the config]"}, "      -port 8080\n      +listen 8080\n"},
		{"another file", "plain", "files/robots.txt", `cart`, `till`,
			[]string{"content cookbook_file[/srv/shop/robots.txt]"}, "+Disallow: /till"},
		{"a binary file", "plain", "files/robots.txt", `cart`, "\xff",
			[]string{"content cookbook_file[/srv/shop/robots.txt]"}, "binary"},
		{"a file in a folder", "plain", "files/static/css/shop.css", `red`, `blue`,
			[]string{"content remote_directory[/srv/shop/static]"}, "the file css/shop.css differs"},
		{"sensitive content", "plain", plain, `hunter2-is`, `hunter2-was`, []string{"content file[/etc/shop.key]"}, "is sensitive"},
		{"sensitive left out", "plain", plain, `sensitive = True, `, ``, []string{"property file[/etc/shop.key]"}, "sensitive only in Chef"},
		{"a guard left out", "plain", plain, `, not_if = "shop migrated"`, ``,
			[]string{"guard execute[migrate]"}, `only Chef has not_if "shop migrated"`},
		{"a guard turned round", "plain", plain, `not_if = "shop`, `only_if = "shop`,
			[]string{"guard execute[migrate]", "guard execute[migrate]"}, `only simmer has only_if "shop migrated"`},
		{"skipped only by Chef", "plain", plain, `only_if = False`, `only_if = True`,
			[]string{"guard file[/etc/redhat-only]"}, "skips it in Chef"},
		{"skipped only by simmer", "plain", plain, `to = "/srv/shop"`, `to = "/srv/shop", not_if = True`,
			[]string{"guard link[/srv/current]"}, "skips it in simmer"},
		{"left out where Chef skips", "plain", plain, `file("/etc/redhat-only", only_if = False)`, ``, nil, ""},
		{"a block's guard left out", "unknown", "recipes/unknown.star", `, not_if = exists("/srv/shop/unpacked")`, ``,
			[]string{"guard execute[unpack]"}, "looks at the machine"},
		{"a ruby_block left out", "unknown", "recipes/unknown.star", `execute("register", command = "shop register")`, ``,
			[]string{"missing ruby_block[register]"}, ""},
		{"another timing", "plain", plain, notifies, `("run", "execute[warm]"), ("reload", "service[shop]")`,
			[]string{"notification template[the config]", "notification template[the config]"}, "execute[warm] to run (immediately)"},
		{"a subscription left out", "plain", plain, `, notifies = [("restart", "service[shop]")]`, ``,
			[]string{"notification file[/etc/shop.key]"}, "only Chef notifies service[shop] to restart (delayed)"},
		{"a part", "custom", "resources/site.star", `"%d\n"`, `"%d\n\n"`,
			[]string{"content file[/srv/a/port]"}, "Chef shop/resources/site.rb:6, simmer shop/resources/site.star:5"},
		{"a notified action's part", "custom", "resources/site.star", `execute("flush " + r.name)`, `pass`,
			[]string{"missing execute[flush a]"}, ""},
		{"a notified action's order", "custom", "resources/site.star", `    log("flushed")`,
			`    before(log("flushed"), "execute[flush a]")`, []string{"order execute[flush a]"}, "first in Chef"},
		{"a custom resource's guard", "custom", custom, `only_if = "test -d /srv", `, ``,
			[]string{"guard directory[/srv/a]", "guard file[/srv/a/port]", "guard execute[flush a]", "guard log[flushed]"}, ""},
		{"a package's version", "defaults", defaults, `"1.2"`, `"1.3"`, []string{"property package[shop]"}, ""},
		{"a unit's content", "defaults", defaults, `"/bin/shop"`, `"/bin/shed"`, []string{"content systemd_unit[shop.service]"}, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			repo := unpack(t, "ported") + "/simmer"
			file := filepath.Join(repo, "cookbooks/shop", c.file)
			source, err := os.ReadFile(file)
			must(t, err)
			if !strings.Contains(string(source), c.old) {
				t.Fatalf("%s lacks %s", c.file, c.old)
			}
			write(t, file, strings.Replace(string(source), c.old, c.new, 1))
			report := compare(t, repo, c.recipe, portedRecording(c.recipe))
			var got []string
			for _, f := range report.Differences {
				got = append(got, string(f.Kind)+" "+f.Resource)
			}
			printed := text(report)
			if !slices.Equal(got, c.want) || !strings.Contains(printed, c.shows) || (report.Steps.Differ > 0) != (got != nil) {
				t.Errorf("got %q, want %q with %q\n%s", got, c.want, c.shows, printed)
			}
			if strings.Contains(printed, "hunter2") {
				t.Errorf("the report shows sensitive content:\n%s", printed)
			}
		})
	}
}
