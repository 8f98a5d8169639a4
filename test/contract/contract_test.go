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

	"simmer/resources"
	"simmer/runner"
	"simmer/runner/converge"
)

const key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f"

// samples gives the arguments of one resource of each type that needs no root. @ stands for
// the folder that it may change, and @/.. for one with its inputs.
var samples = map[string]string{
	"file":                     `"@/a", content = "x"`,
	"template":                 `"@/a", source = "a.j2"`,
	"cookbook_file":            `"@/a", source = "tree/sub/a"`,
	"directory":                `"@/a/b", recursive = True`,
	"remote_directory":         `"@/a/b", source = "tree"`,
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
}

// Package system holds these to the contract, since they need root or a tool of the system's.
var elsewhere = strings.Fields(`package apt_package dpkg_package dnf_package rpm_package zypper_package pacman_package
	apk_package portage_package solaris_package gem_package pip_package apt_update apt_keyring service systemd_unit user group
	ssh_authorized_key cron cron_d mount swap_file sysctl kernel_module hostname locale alternatives`)

// These propose no change to any path.
var pathless = strings.Fields("log notify_group http_request wait_for prerequisite reboot")

func TestEveryTypeIsHeldToTheContract(t *testing.T) {
	for _, typ := range resources.Builtin() {
		if typ.Manages == nil {
			t.Errorf("%s does not declare what it manages", typ.Name)
		}
		if samples[typ.Name] == "" && !slices.Contains(elsewhere, typ.Name) && !slices.Contains(pathless, typ.Name) {
			t.Errorf("%s has no sample", typ.Name)
		}
	}
}

func TestProvidersTouchOnlyWhatTheirTypesDeclare(t *testing.T) {
	for name, arguments := range samples {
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
		tar cf ../../../a.tar files; cd ../../..
		command -v git >/dev/null || exit 0
		git init -q upstream; cd upstream; echo x >a; git add a; git -c user.name=a -c user.email=a@a.test commit -qm one`)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if _, err := os.Stat(dir + "/upstream"); err != nil && strings.HasSuffix(t.Name(), "/git") && os.Getenv("CI") == "" {
		t.Skip("it needs git")
	}
}

func run(t *testing.T, dir, recipe string) (touched, unclaimed []string) {
	t.Helper()
	if err := os.WriteFile(dir+"/repo/cookbooks/app/recipes/default.star", []byte(recipe), 0o644); err != nil {
		t.Fatal(err)
	}
	job := runner.Job{Repo: dir + "/repo", StateDir: dir + "/state", Node: "web1", RunList: new("app")}
	compiled, err := job.Compile(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	before := snapshot(t, dir+"/out")
	result, err := job.Converge(t.Context(), compiled.Plan, converge.Options{})
	if err != nil {
		t.Fatal(err)
	}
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
	return touched, Unclaimed(compiled.Plan, touched, nil)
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
