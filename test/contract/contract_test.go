package contract

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"simmer/providers"
	"simmer/providers/builtin"
	"simmer/resources"
	"simmer/runner"
	"simmer/runner/converge"
	"simmer/runner/plan"
)

const key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f"

// samples gives the arguments of one resource of each type. @ stands for
// the folder that it may change, and @/.. for one with its inputs.
var samples = map[string]string{
	"file":                     `"@/a", content = "x"`,
	"template":                 `"@/a", source = "a.j2"`,
	"cookbook_file":            `"@/a", source = "tree/sub/a"`,
	"directory":                `"@/a/b", recursive = True`,
	"remote_directory":         `"@/a/b", source = "tree"`,
	"template_directory":       `"@/a/b", source = "folder"`,
	"link":                     `"@/a", to = "b"`,
	"execute":                  `"touch a", cwd = "@", creates = "a"`,
	"script":                   `"a", interpreter = "sh", code = "touch @/a", creates = "@/a"`,
	"bash":                     `"a", code = "touch @/a", creates = "@/a"`,
	"remote_file":              `"@/a", source = "file://@/../a.tar"`,
	"archive_file":             `"@/../a.tar", destination = "@/a/b"`,
	"git":                      `"@/a", repository = "@/../upstream"`,
	"line":                     `"a", path = "@/a", line = "x", create = True`,
	"block":                    `"a", path = "@/a", content = "x", create = True`,
	"setting":                  `"a", path = "@/a.json", key = "x", value = 1, create = True`,
	"openssl_rsa_private_key":  `"@/a.key"`,
	"openssl_ec_private_key":   `"@/a.key"`,
	"openssl_x509_certificate": `"@/a.crt", common_name = "a.test", key_type = "ec"`,
	"ssh_known_hosts_entry":    `"a.test", file_location = "@/a", key = "` + key + `"`,
	"apt_source":               `"@/a.sources", content = "URIs: https://a:b@a.test/\n", auth_file = "@/auth/a.conf"`,
	"yum_source":               `"@/a.repo", content = "[a]\nbaseurl=https://a:b@a.test/\n"`,
	"hosts_entry":              `"a.test", path = "@/a", ip_address = "192.0.2.1"`,

	"package": needsRoot, "apt_package": needsRoot, "dpkg_package": needsRoot, "dnf_package": needsRoot,
	"rpm_package": needsRoot, "zypper_package": needsRoot, "pacman_package": needsRoot, "apk_package": needsRoot,
	"portage_package": needsRoot, "solaris_package": needsRoot, "gem_package": needsRoot, "pip_package": needsRoot,
	"apt_update": needsRoot, "apt_keyring": needsRoot, "service": needsRoot, "systemd_unit": needsRoot,
	"user": needsRoot, "group": needsRoot, "ssh_authorized_key": needsRoot, "cron": needsRoot, "cron_d": needsRoot,
	"mount": needsRoot, "swap_file": needsRoot, "sysctl": needsRoot, "kernel_module": needsRoot,
	"hostname": needsRoot, "locale": needsRoot, "alternatives": needsRoot, "purge_users": needsRoot, "purge_authorized_keys": needsRoot,
	"firewall": needsRoot, "firewall_rule": needsRoot, "swap_device": needsRoot, "permissions": needsRoot,

	"config_check": noPaths, "log": noPaths, "notify_group": noPaths, "http_request": noPaths, "wait_for": noPaths, "prerequisite": noPaths,
	"reboot": noPaths,
}

// These stand in for a sample.
const (
	needsRoot = "root" // or a tool of the system's, so package system holds the type to the contract
	noPaths   = "none" // it proposes no change to any path
)

func TestEveryTypeIsHeldToTheContract(t *testing.T) {
	for _, typ := range resources.Builtin() {
		if typ.Manages == nil {
			t.Errorf("%s does not declare what it manages", typ.Name)
		}
		if samples[typ.Name] == "" {
			t.Errorf("%s has no test: give it a row in samples", typ.Name)
		}
	}
}

func TestTypesAndProvidersMatch(t *testing.T) {
	all := builtin.Providers()
	for _, typ := range resources.Builtin() {
		for _, action := range typ.Actions {
			takes := func(p *providers.Provider) bool { return p.Serves(typ) && p.Owner(action.Name) != nil }
			if action.Name != resources.Nothing && !slices.ContainsFunc(all, takes) {
				t.Errorf("no provider can %s a %s", action.Name, typ.Name)
			}
		}
	}
	for _, p := range all {
		for _, name := range p.Provides {
			if resources.Find(name) == nil {
				t.Errorf("provider %s provides %s, which resources.Builtin lacks", p.Name, name)
			}
		}
	}
}

func TestProvidersTouchOnlyWhatTheirTypesDeclare(t *testing.T) {
	for name, arguments := range samples {
		if arguments == needsRoot || arguments == noPaths {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			prepare(t, dir)
			typ := resources.Find(name)
			for _, action := range append([]string{typ.Actions[0].Name}, typ.RemovalActions()...) {
				recipe := fmt.Sprintf("%s(%s, action = %q)", name, strings.ReplaceAll(arguments, "@", dir+"/out"), action)
				touched, unclaimed := run(t, dir, recipe)
				if len(touched) == 0 {
					t.Errorf("%s touched nothing, so the test shows nothing", recipe)
				}
				if len(unclaimed) > 0 {
					t.Errorf("%s touched %q, which its type does not declare", recipe, unclaimed)
				}
			}
		})
	}
}

func TestAnUndeclaredPathIsFound(t *testing.T) {
	dir := t.TempDir()
	prepare(t, dir)
	_, unclaimed := run(t, dir, `execute("touch a b", cwd = "`+dir+`/out", creates = "a")`)
	if want := []string{dir + "/out/b"}; !slices.Equal(unclaimed, want) {
		t.Errorf("got %q, want %q", unclaimed, want)
	}
}

func prepare(t *testing.T, dir string) {
	cmd := exec.Command("sh", "-ec", `mkdir -p out repo/cookbooks/app; cd repo/cookbooks/app
		mkdir -p recipes templates files/tree/sub; echo x >templates/a.j2; echo x >files/tree/sub/a
		printf 'name: app\nversion: 1.0.0\n' >metadata.yaml
		tar cf ../../../a.tar files; mkdir files/other; echo y | tee files/other/b >templates/b.j2; echo '{{ v }}' >templates/v.j2
		mkdir templates/folder templates/other; echo '{{ v | default(0) }}' >templates/folder/a.j2; echo y >templates/other/b
		tar cf ../../../b.tar files; cd ../../..
		command -v git >/dev/null || exit 0
		git init -q upstream; cd upstream; echo x >a; git add a; git -c user.name=a -c user.email=a@a.test commit -qm one
		echo y >a; git -c user.name=a -c user.email=a@a.test commit -qam two; git clone -q . ../fork`)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if _, err := os.Stat(dir + "/upstream"); err != nil && strings.HasSuffix(t.Name(), "/git") && os.Getenv("CI") == "" {
		t.Skip("it needs git")
	}
}

func converged(t *testing.T, dir, recipe string) (*plan.Plan, *converge.Result) {
	t.Helper()
	if err := os.WriteFile(dir+"/repo/cookbooks/app/recipes/default.star", []byte(recipe), 0o644); err != nil {
		t.Fatal(err)
	}
	job := runner.Job{Repo: dir + "/repo", StateDir: dir + "/state", Node: "web1", RunList: new("app")}
	compiled, err := job.Compile(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	result, err := job.Converge(t.Context(), compiled.Plan, converge.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return compiled.Plan, result
}

func run(t *testing.T, dir, recipe string) (touched, unclaimed []string) {
	t.Helper()
	before := snapshot(t, dir+"/out")
	p, result := converged(t, dir, recipe)
	if !result.OK() {
		t.Fatalf("%s failed: %s%s", recipe, result.Error, result.Steps[0].Error)
	}
	after := snapshot(t, dir+"/out")
	either := maps.Clone(before)
	maps.Copy(either, after)
	for _, path := range slices.Sorted(maps.Keys(either)) {
		if before[path] != after[path] {
			touched = append(touched, path)
		}
	}
	return touched, Unclaimed(p, touched, nil)
}

func snapshot(t *testing.T, dir string) map[string]string {
	found := map[string]string{}
	err := filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			content, _ := os.ReadFile(path)
			found[path] = info.Mode().String() + string(content)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}
