package fetch

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"simmer/runner/compile"
)

// A bench is a scratch folder with a node's state directory in it.
type bench struct {
	*testing.T
	dir  string
	spec Spec
}

func newBench(t *testing.T) *bench {
	t.Parallel()
	dir := t.TempDir()
	return &bench{T: t, dir: dir, spec: Spec{StateDir: dir + "/state"}}
}

func (b *bench) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// fails checks an error's words, and its kind unless that is nil.
func (b *bench) fails(err, kind error, words string) {
	b.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) || !strings.Contains(err.Error(), words) {
		b.Fatalf("got the error %v, want %q of the kind %v", err, words, kind)
	}
}

func (b *bench) write(name, text string) {
	b.must(os.MkdirAll(filepath.Dir(filepath.Join(b.dir, name)), 0o755))
	b.must(os.WriteFile(filepath.Join(b.dir, name), []byte(text), 0o644))
}

// policy writes a repo whose one resource is log(expression).
func (b *bench) policy(dir, expression string) {
	b.write(dir+"/nodes/default.json", `{"run_list": ["app"]}`)
	b.write(dir+"/cookbooks/app/recipes/default.star", "log("+expression+")\n")
}

func (b *bench) run(env []string, argv ...string) string {
	b.Helper()
	if !installed(argv[0]) {
		b.Skip(argv[0] + " is not installed")
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = b.dir, append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		b.Fatalf("%v: %v\n%s", argv, err, out)
	}
	return strings.TrimSpace(string(out))
}

func installed(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil || os.Getenv("CI") != "" // where a test that lacks a tool must fail
}

// gitOn runs git in a repository on the given day of January 2024.
func (b *bench) gitOn(day, repository string, args ...string) string {
	b.Helper()
	date := "2024-01-" + day + "T00:00:00Z"
	return b.run([]string{"GIT_AUTHOR_DATE=" + date, "GIT_COMMITTER_DATE=" + date}, append([]string{
		"git", "-C", repository, "-c", "user.name=t", "-c", "user.email=t@localhost", "-c", "gpg.format=ssh", "-c", "user.signingKey=" + b.dir + "/key",
	}, args...)...)
}

func (b *bench) commit(day, repository string, flags ...string) string {
	b.Helper()
	if !exists(filepath.Join(b.dir, repository, ".git")) {
		b.gitOn(day, repository, "init", "--quiet", "--initial-branch=main")
	}
	b.gitOn(day, repository, "add", ".")
	b.gitOn(day, repository, append([]string{"commit", "--quiet", "--message=a change\n\nand why"}, flags...)...)
	return b.gitOn(day, repository, "rev-parse", "HEAD")
}

// trust makes a new key, and makes it the node's only signer.
func (b *bench) trust() {
	_ = os.Remove(b.dir + "/key")
	b.run(nil, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", "key")
	public, err := os.ReadFile(b.dir + "/key.pub")
	b.must(err)
	b.write("signers", "ops "+string(public))
	b.spec.Signers = b.dir + "/signers"
}

func (b *bench) source() *Source {
	b.Helper()
	s, err := Open(b.spec)
	b.must(err)
	return s
}

// Use and Policy have the fields of runner's that these tests need. A DryRun adopts nothing.
type (
	Use struct {
		Pin             string
		Permit          *Permit
		DryRun, Persist bool
	}
	Policy struct {
		Revision *Revision
		Compiled *compile.Result
		Stale    error
		Warnings []error
		Keep     func() error
	}
)

// Load is runner's, as load_test.go sets it.
var Load func(ctx context.Context, src *Source, stateDir string, u Use) (*Policy, error)

func (b *bench) load(u Use) (*Policy, error) {
	return Load(b.Context(), b.source(), b.spec.StateDir, u)
}

// gives checks the names of a policy's resources.
func (b *bench) gives(u Use, want string) *Policy {
	b.Helper()
	p, err := b.load(u)
	b.must(err)
	var names []string
	for _, step := range p.Compiled.Plan.Steps {
		names = append(names, step.Name)
	}
	if got := strings.Join(names, " "); got != want {
		b.Fatalf("the plan has %q, want %q; stale: %v", got, want, p.Stale)
	}
	return p
}

// fresh checks that the source gives a new revision.
func (b *bench) fresh(want string) *Policy {
	b.Helper()
	p := b.gives(Use{}, want)
	b.must(errors.Join(append(p.Warnings, p.Stale)...))
	return p
}

// keeps checks that an agent falls back for the given reason, and a single run only if
// the source is down.
func (b *bench) keeps(want string, kind error, words string) {
	b.Helper()
	b.fails(b.gives(Use{Persist: true}, want).Stale, kind, words)
	p, err := b.load(Use{})
	if errors.Is(kind, ErrDown) {
		b.must(err)
		err = p.Stale
	}
	b.fails(err, kind, words)
}

// hides checks that no file of the state directory holds a secret.
func (b *bench) hides(secret string) {
	b.must(filepath.WalkDir(b.spec.StateDir, func(name string, _ os.DirEntry, err error) error {
		if data, _ := os.ReadFile(name); strings.Contains(name+string(data), secret) {
			b.Errorf("%s holds %q", name, secret)
		}
		return err
	}))
}
