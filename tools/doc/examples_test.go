package doc

import (
	"cmp"
	"context"
	"io/fs"
	"path"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/spf13/cobra"

	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/providers/builtin"
	"simmer/runner/compile"
	"simmer/runner/converge"
	"simmer/runner/facts"
	"simmer/tools/cooktest"
	"simmer/tools/trial"
)

const debianFacts = `{
"disks": {"sda": {"size": "20.00 GiB", "size_bytes": 21474836480, "type": "ssd"}},
"identity": {"gid": 0, "group": "root", "privileged": true, "uid": 0, "user": "root"},
"service_provider": "systemd", "is_virtual": true, "virtual": "kvm", "timezone": "UTC",
"filesystems": "ext4", "load_averages": {"1m": 0.1}, "partitions": {}, "path": "/usr/bin", "packages": {}, "users": {}, "groups": {},
"kernel": "Linux", "kernelmajversion": "6.1", "kernelrelease": "6.1.0-18-amd64", "kernelversion": "6.1.0",
"memory": {"system": {"total": "4.00 GiB", "total_bytes": 4294967296}},
"mountpoints": {"/": {"device": "/dev/sda1", "filesystem": "ext4", "options": ["rw"]}},
"networking": {"domain": "example.com", "fqdn": "web1.example.com", "hostname": "web1", "ip": "192.0.2.10", "primary": "eth0",
  "interfaces": {"eth0": {"ip": "192.0.2.10"}}},
"os": {"architecture": "amd64", "family": "Debian", "hardware": "x86_64", "name": "Debian", "selinux": {"enabled": false},
  "release": {"full": "12.11", "major": "12", "minor": "11"}, "distro": {"id": "Debian", "codename": "bookworm"}},
"processors": {"count": 2, "isa": "x86_64", "models": ["QEMU", "QEMU"]},
"system_uptime": {"days": 1, "hours": 24, "seconds": 86400, "uptime": "1 day"},
"uptime": "1 day", "uptime_days": 1, "uptime_hours": 24, "uptime_seconds": 86400
}`

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func input(t testing.TB, files map[string]string) compile.Input {
	given, err := value.ParseJSON("facts.json", []byte(debianFacts))
	must(t, err)
	repo := fstest.MapFS{}
	for name, text := range files {
		repo[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return compile.Input{
		Repo: repo, Providers: builtin.Providers(), Node: "web1.example.com", CacheDir: "/var/lib/simmer/cache",
		Facts: facts.New(t.Context(), facts.Options{Given: withNoFiles(given.Map())}),
	}
}

// reference documents a repo. The real commands are tested where they are declared.
func reference(t testing.TB, files map[string]string) *Reference {
	catalog, err := compile.Describe(t.Context(), input(t, files))
	must(t, err)
	return New(catalog, &cobra.Command{Use: "simmer", Short: "The program."})
}

// fixture returns a repo that holds an example, and all that it refers to.
func fixture(e *Entry) map[string]string {
	const app = "cookbooks/app/"
	files := map[string]string{
		"nodes/default.json":                     `{"run_list": ["app"], "tags": ["webserver"]}`,
		"data_bags/users/deploy.json":            `{"id": "deploy", "shell": "/bin/bash"}`,
		"secrets/db/password.age":                "-----BEGIN AGE ENCRYPTED FILE-----\n",
		"cookbooks/base/metadata.yaml":           "name: base\nversion: 1.0.0\n",
		"cookbooks/base/attributes/default.star": "",
		"cookbooks/base/recipes/default.star":    "",
		app + "metadata.yaml":                    "name: app\nversion: 1.0.0\ndepends: [base]\n",
		app + "libraries/ports.star":             "HTTP, HTTPS = 80, 443\n",
		app + "recipes/default.star":             "",
	}
	// Any string may name a template or a file. With no suffix it is a folder of files, and with .d one of templates.
	const template = "{% macro listen(port) %}listen {{ port }};{% endmacro %}{% block limits %}{% endblock %}\n"
	for _, match := range regexp.MustCompile(`["']/?([\w.@/-]+)["']`).FindAllStringSubmatch(e.Example, -1) {
		for _, name := range []string{match[1], path.Base(match[1])} {
			if !fs.ValidPath(name) || name == "." {
				continue
			}
			if path.Ext(name) == ".d" {
				files[app+"templates/"+name+"/main.conf.j2"] = template
				continue
			}
			files[app+"templates/"+name], files[app+"templates/"+name+".j2"] = template, template
			if path.Ext(name) == "" {
				name += "/index.html"
			}
			files[app+"files/"+name] = "text\n"
		}
	}
	file := cmp.Or(e.ExampleIn, "recipes/default.star")
	if name, ok := strings.CutPrefix(file, "templates/"); ok {
		files[app+"recipes/default.star"] = `template("/etc/example", source = "` + name + `")`
	}
	if strings.Contains(file, "/") {
		file = app + file
	}
	files[file] = e.Example
	return files
}

func compileExample(t *testing.T, e *Entry) error {
	if strings.HasPrefix(e.ExampleIn, "tests/") {
		files := fixture(e)
		files["cookbooks/app/recipes/default.star"] = `notify(file("/etc/motd", content = "Welcome.\n", mode = "0644"), service("ssh"), action = "reload")`
		cases, err := cooktest.Run(t.Context(), input(t, files), nil, "", func(context.Context, trial.Request) (*trial.Outcome, error) {
			return &trial.Outcome{First: &converge.Result{}}, nil // test/system makes real ones
		})
		must(t, err)
		return cases[0].Failure.Err()
	}
	compiled, err := compile.Compile(t.Context(), input(t, fixture(e)))
	if err == nil && len(compiled.Warnings) > 0 {
		return compiled.Warnings
	}
	return err
}

func TestEveryExampleCompiles(t *testing.T) {
	for _, e := range reference(t, nil).Entries {
		for _, d := range diag.From(compileExample(t, e)) {
			t.Errorf("the example of the %s %s:\n%s", e.Kind, e.Name, d.Render(false))
		}
	}
}

func TestFixtureRunsExampleWhereverItBelongs(t *testing.T) {
	for _, e := range reference(t, nil).Entries {
		if e.ExampleIn == "" && e.Name != "file" {
			continue
		}
		broken := &Entry{ExampleIn: e.ExampleIn, Example: `fail("reached")`}
		if e.language() == "jinja" {
			broken.Example = "{{ reached }}"
		}
		if err := compileExample(t, broken); err == nil || !strings.Contains(err.Error(), "reached") {
			t.Errorf("the example of %s is never run in %q: %v", e.Name, e.ExampleIn, err)
		}
	}
}

func TestNoDeclarationLacksDocs(t *testing.T) {
	for _, e := range reference(t, nil).everything() {
		if strings.TrimSpace(e.Doc) == "" {
			t.Errorf("the %s %s has no doc", e.Kind, e.Name)
		}
		if strings.Count(e.Doc, "`")%2 != 0 {
			t.Errorf("the doc of the %s %s leaves a backquote open", e.Kind, e.Name)
		}
		switch e.Kind {
		case Command, Provider, Fact, CommonProperty, CommonRefusal, Action, Property, Refusal, Extra:
		default:
			if e.Example == "" {
				t.Errorf("the %s %s has no example", e.Kind, e.Name)
			}
		}
	}
}

func withNoFiles(given *value.Map) *value.Map {
	absent := &value.Map{}
	absent.Set("*", value.Bool(false))
	given.Set(facts.SavedReads, absent.Value())
	return given
}
