package e2e

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A kitchen is a repo of one recipe, with a folder of its own to converge.
type kitchen struct {
	*testing.T
	dir string
}

func newKitchen(t *testing.T) kitchen {
	t.Parallel()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	k := kitchen{t, dir}
	k.write("repo/nodes/default.json", `{"run_list": ["app"]}`)
	must(t, os.MkdirAll(dir+"/machine/out", 0o755))
	return k
}

func (k kitchen) write(name, text string) {
	k.Helper()
	writeFiles(k, k.dir, []string{name}, map[string]string{name: text})
}

// out returns the path of name in the folder that the recipe knows as @OUT@.
func (k kitchen) out(name string) string { return filepath.Join(k.dir, "machine/out", name) }

func (k kitchen) put(name, text string) { k.write("machine/out/"+name, text) }

func (k kitchen) cook(format string, args ...any) {
	k.write("repo/cookbooks/app/recipes/default.star", strings.ReplaceAll(fmt.Sprintf(format, args...), "@OUT@", k.out(""))+"\n")
}

func (k kitchen) simmer(args ...string) (status int, stdout, stderr string) {
	k.Helper()
	env := []string{
		"SIMMER_STATE_DIR=" + k.dir + "/machine/state", "SIMMER_NODE=web1", "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1",
		"http_proxy=", "HTTP_PROXY=", "https_proxy=", "HTTPS_PROXY=",
	}
	return execute(k, k.dir+"/repo", env, append([]string{"simmer"}, args...)...)
}

// changes converges, and returns each step's status and changes.
func (k kitchen) changes(args ...string) (changed int, steps string) {
	k.Helper()
	status, stdout, stderr := k.simmer(append([]string{"converge", "--json"}, args...)...)
	var result struct {
		Changed int
		Steps   []struct {
			Status  string
			Changes []struct{ Summary, From, To string }
		}
	}
	if err := json.Unmarshal([]byte(stdout), &result); err != nil || status != 0 {
		k.Fatalf("converge %v exited with %d:\n%s%s", args, status, stdout, stderr)
	}
	return result.Changed, fmt.Sprint(result.Steps)
}

// snapshot describes all that is in a folder of the machine.
func (k kitchen) snapshot(folder string) map[string]string {
	all := map[string]string{}
	must(k, filepath.Walk(filepath.Join(k.dir, "machine", folder), func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.IsDir() { // its time tells even of a staged file that was dropped
			all[path] = info.Mode().String()
		} else if err == nil {
			data, _ := os.ReadFile(path) // a link may lead to none
			all[path] = fmt.Sprint(info.Mode(), info.ModTime(), string(data))
		}
		return err
	}))
	return all
}

// converges checks that a dry run changes nothing and predicts the real run, that
// the run changes something, and that a second does not.
func (k kitchen) converges() {
	k.Helper()
	before := k.snapshot("")
	_, predicted := k.changes("--dry-run")
	if !maps.Equal(before, k.snapshot("")) {
		k.Fatal("the dry run changed the machine or the state directory")
	}
	if changed, done := k.changes(); changed == 0 || done != predicted {
		k.Fatalf("predicted %s\nbut did %s", predicted, done)
	}
	k.settled()
}

func (k kitchen) settled() {
	k.Helper()
	before := k.snapshot("out")
	if changed, done := k.changes(); changed != 0 || !maps.Equal(before, k.snapshot("out")) {
		k.Fatalf("a run that should change nothing did %s", done)
	}
}

// fails checks that a run fails with a message, and leaves the machine as it was.
func (k kitchen) fails(message string) {
	k.Helper()
	before := k.snapshot("out")
	if status, stdout, stderr := k.simmer("converge"); status != 1 || !strings.Contains(stdout+stderr, message) {
		k.Fatalf("want a failure with %q, got status %d:\n%s%s", message, status, stdout, stderr)
	}
	if !maps.Equal(before, k.snapshot("out")) {
		k.Fatal("the failed run changed the machine")
	}
}

func (k kitchen) read(name string) string {
	k.Helper()
	data, err := os.ReadFile(k.out(name))
	must(k, err)
	return string(data)
}

func (k kitchen) holds(name, want string) {
	k.Helper()
	if got := k.read(name); got != want {
		k.Fatalf("%s holds %q, want %q", name, got, want)
	}
}

func (k kitchen) lists(folder string, want ...string) {
	k.Helper()
	entries, err := os.ReadDir(k.out(folder))
	must(k, err)
	var got []string
	for _, e := range entries {
		got = append(got, e.Name())
	}
	if !slices.Equal(got, want) {
		k.Fatalf("folder %q holds %q, want %q", folder, got, want)
	}
}

func (k kitchen) hasMode(name string, want fs.FileMode) {
	k.Helper()
	info, err := os.Lstat(k.out(name))
	must(k, err)
	if got := info.Mode() &^ fs.ModeDir; got != want {
		k.Fatalf("%s has mode %v, want %v", name, got, want)
	}
}

// hides checks that no way of looking at the recipe shows the secret.
func (k kitchen) hides(secret string) {
	k.Helper()
	for _, args := range []string{"compile", "compile --json", "converge --dry-run", "converge --dry-run --json", "converge -v", "converge --json"} {
		status, stdout, stderr := k.simmer(strings.Fields(args)...)
		if text := stdout + stderr; strings.Contains(text, secret) || !strings.Contains(text, "[") || status > 1 {
			k.Fatalf("%s exited with %d, and must not show %q:\n%s", args, status, secret, text)
		}
	}
}

func TestPartialEdits(t *testing.T) {
	k := newKitchen(t)
	k.put("sshd", "\uFEFF# caf\xe9\r\n#Port 22\r\nUseDNS yes")
	k.put("app.yml", "# app\nserver:\n  port: 80 # plain\n")
	const recipe = `
line("port", path = "@OUT@/sshd", line = "Port 2222", match = "^#?Port ", action = "%[1]s")
block("admins", path = "@OUT@/sshd", content = "Match Group admin\n  X11Forwarding yes\n", action = "%[1]s")
setting("tls", path = "@OUT@/app.yml", key = "server.tls", value = True, action = "%[1]s")
setting("log", path = "@OUT@/new.json", key = "log.size", value = 10, create = True, mode = "0600", action = "%[1]s")
setting("pool", path = "@OUT@/new.ini", section = "db", key = "pool", value = 5, create = True, action = "%[1]s")`
	k.cook(recipe, "create")
	k.converges()
	const edited = "\uFEFF# caf\xe9\r\nPort 2222\r\nUseDNS yes\r\n# BEGIN simmer: admins\r\nMatch Group admin\r\n  X11Forwarding yes\r\n# END simmer: admins"
	k.holds("sshd", edited)
	k.holds("app.yml", "# app\nserver:\n  port: 80 # plain\n  tls: true\n")
	k.holds("new.json", "{\n  \"log\": {\n    \"size\": 10\n  }\n}\n")
	k.holds("new.ini", "[db]\npool = 5\n")
	k.hasMode("new.json", 0o600)

	k.put("sshd", strings.NewReplacer("2222", "23", "admin\r", "all\r").Replace(edited))
	k.put("new.ini", "[db]\npool=6 ; tuned\n")
	k.converges()
	k.holds("sshd", edited)
	k.holds("new.ini", "[db]\npool=5 ; tuned\n")

	k.cook(recipe, "delete")
	k.converges()
	k.holds("sshd", "\uFEFF# caf\xe9\r\nUseDNS yes")
	k.holds("app.yml", "# app\nserver:\n  port: 80 # plain\n")
	k.holds("new.ini", "[db]\n")

	k.cook(`line("x", path = "@OUT@/missing", line = "x")`)
	k.fails("set create = True")
	k.cook(`line("x", path = "@OUT@/sshd", line = "x", verify = "false")`)
	k.fails("verify rejected")
	must(t, os.Symlink("sshd", k.out("link")))
	k.cook(`line("x", path = "@OUT@/link", line = "x")`)
	k.fails("manage_symlink_source = True")
}
