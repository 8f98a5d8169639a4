// Package e2e tests simmer as its users run it: through the real command line, on temporary folders.
package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"simmer/cmd/simmer/cli"
)

// TestMain puts the real main on the PATH as "simmer".
func TestMain(m *testing.M) {
	syscall.Umask(0o022)
	_ = os.Setenv("GORACE", "atexit_sleep_ms=0")
	if os.Getenv("SIMMER_CONFIG") == "" {
		_ = os.Setenv("SIMMER_CONFIG", os.DevNull)
	}
	testscript.Main(m, map[string]func(){"simmer": cli.Main})
}

func TestScripts(t *testing.T) { runScripts(t, "testdata/scripts") }

// runScripts runs each txtar file in dir. Its files are the repo, with @WORK@
// replaced; its node runs "app" unless it has nodes/; and $OUT is an empty folder.
func runScripts(t *testing.T, dir string) {
	examples, err := filepath.Abs("../../examples")
	must(t, err)
	testscript.Run(t, testscript.Params{
		Dir:                 dir,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			for name, v := range map[string]string{
				"SIMMER_STATE_DIR": env.WorkDir + "/state", "SIMMER_NODE": "web1", "SIMMER_CONFIG": os.DevNull,
				"OUT": env.WorkDir + "/out", "EXAMPLES": examples, "GORACE": "atexit_sleep_ms=0",
			} {
				env.Setenv(name, v)
			}
			openToOthers(env.WorkDir)
			return prepareRepo(env.WorkDir)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "mode": mode, "recipe": recipe, "json": jsonAt, "holds": holds, "settled": settled,
		},
	})
}

// openToOthers lets other users into a temporary folder, as they are let into /etc.
// A diff of a file that they cannot reach would show only what the recipe wrote.
func openToOthers(dir string) {
	for ; strings.HasPrefix(dir, os.TempDir()+"/"); dir = filepath.Dir(dir) {
		_ = os.Chmod(dir, 0o755)
	}
}

func prepareRepo(work string) error {
	err := filepath.WalkDir(work, func(path string, entry os.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		if err == nil && bytes.HasPrefix(data, []byte("#!")) {
			err = os.Chmod(path, 0o755)
		}
		data = bytes.ReplaceAll(data, []byte("@OUT@"), []byte("@WORK@/out"))
		return errors.Join(err, os.WriteFile(path, bytes.ReplaceAll(data, []byte("@WORK@"), []byte(work)), 0o644))
	})
	_, noNodes := os.Stat(work + "/nodes")
	_, noSite := os.Stat(work + "/site.star")
	if noNodes != nil && noSite != nil {
		err = errors.Join(err, os.Mkdir(work+"/nodes", 0o755), os.WriteFile(work+"/nodes/default.json", []byte(`{"run_list": ["app"]}`), 0o644))
	}
	return errors.Join(err, os.MkdirAll(work+"/out", 0o755), os.MkdirAll(work+"/cookbooks/app/recipes", 0o755))
}

// exits N PROGRAM ARG... runs a program that must end with status N.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	if exit, ok := errors.AsType[*exec.ExitError](ts.Exec(args[1], args[2:]...)); ok {
		status = exit.ExitCode()
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

// settled ARG... checks that one more converge changes nothing.
func settled(ts *testscript.TestScript, _ bool, args []string) {
	exits(ts, false, append([]string{"0", "simmer", "converge", "--detailed-exitcodes"}, args...))
}

// mode PATH MODE checks permission bits.
func mode(ts *testscript.TestScript, _ bool, args []string) {
	var info syscall.Stat_t
	ts.Check(syscall.Lstat(ts.MkAbs(args[0]), &info))
	if got := strconv.FormatInt(int64(info.Mode&0o7777), 8); got != args[1] {
		ts.Fatalf("%s has mode %s, want %s", args[0], got, args[1])
	}
}

// recipe LINE... replaces the default recipe of "app".
func recipe(ts *testscript.TestScript, _ bool, lines []string) {
	text := strings.ReplaceAll(strings.Join(lines, "\n"), "@OUT@", ts.Getenv("OUT"))
	ts.Check(os.WriteFile(ts.MkAbs("cookbooks/app/recipes/default.star"), []byte(text+"\n"), 0o644))
}

// holds PATH TEXT checks a file's bytes against a Go string's inside.
func holds(ts *testscript.TestScript, _ bool, args []string) {
	want, err := strconv.Unquote(`"` + args[1] + `"`)
	ts.Check(err)
	if got := ts.ReadFile(args[0]); got != want {
		ts.Fatalf("%s holds %q, want %q", args[0], got, want)
	}
}

// json PATH WANT checks a dotted path in the JSON on stdout. A "*" maps over a list.
func jsonAt(ts *testscript.TestScript, _ bool, args []string) {
	var doc, want any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &doc))
	ts.Check(json.Unmarshal([]byte(strings.ReplaceAll(args[1], "@OUT@", ts.Getenv("OUT"))), &want))
	if got := canonical(dig(doc, strings.FieldsFunc(args[0], func(r rune) bool { return r == '.' }))); got != canonical(want) {
		ts.Fatalf("%s is %s, want %s", args[0], got, canonical(want))
	}
}

func dig(doc any, path []string) any {
	if len(path) == 0 {
		return doc
	}
	switch doc := doc.(type) {
	case map[string]any:
		return dig(doc[path[0]], path[1:])
	case []any:
		if i, err := strconv.Atoi(path[0]); err == nil && i < len(doc) {
			return dig(doc[i], path[1:])
		}
		each := []any{}
		for i := 0; i < len(doc) && path[0] == "*"; i++ {
			each = append(each, dig(doc[i], path[1:]))
		}
		return each
	}
	return nil
}

func canonical(v any) string {
	text, _ := json.Marshal(v)
	return string(text)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// writeFiles writes a tree, in the order of names.
func writeFiles(t testing.TB, dir string, names []string, files map[string]string) {
	t.Helper()
	for _, name := range names {
		path, perm := filepath.Join(dir, name), os.FileMode(0o644)
		if strings.HasPrefix(files[name], "#!") {
			perm = 0o755
		}
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		// A fork elsewhere must not inherit the open file, which could then not be run.
		syscall.ForkLock.RLock()
		err := os.WriteFile(path, []byte(files[name]), perm)
		syscall.ForkLock.RUnlock()
		must(t, err)
	}
}

// execute runs a program in dir.
func execute(t testing.TB, dir string, env []string, argv ...string) (status int, stdout, stderr string) {
	t.Helper()
	var out, errOut strings.Builder
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, append(os.Environ(), env...), &out, &errOut
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		must(t, err)
	}
	return cmd.ProcessState.ExitCode(), out.String(), errOut.String()
}
