package fetch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"simmer/internal/terminal"
	"simmer/internal/urlsecret"
	"simmer/runner/fetch/tree"
)

// git runs the git program in the source's bare repository, and returns what it prints.
func (s *Source) git(ctx context.Context, args ...string) (string, error) {
	var out bytes.Buffer
	err := s.gitTo(ctx, &out, s.path("git"), args...)
	return out.String(), err
}

func (s *Source) gitTo(ctx context.Context, out io.Writer, dir string, args ...string) error {
	return s.runGit(ctx, gitCall{dir: dir, out: out}, args...)
}

// A gitCall says how to run git.
type gitCall struct {
	dir    string // a bare repository
	input  string
	out    io.Writer
	login  bool // it talks to the server, and so gets the credentials
	config [][2]string
}

func (s *Source) runGit(ctx context.Context, call gitCall, args ...string) error {
	cmd := exec.CommandContext(ctx, "git", append([]string{"--git-dir=" + call.dir}, args...)...)
	var complaints bytes.Buffer
	cmd.Stdout, cmd.Stderr, cmd.Env = call.out, &complaints, s.address.gitEnvironment(call)
	if call.input != "" {
		cmd.Stdin = strings.NewReader(call.input)
	}
	// With no terminal ssh cannot ask questions, and a time limit ends git's helpers too.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second
	err := cmd.Run()
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay): // a shared ssh connection may keep the pipes
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, exec.ErrNotFound):
		return errors.New("the git program is not installed; install it, or use an archive or a bundle")
	}
	said := strings.Join(strings.Fields(strings.ReplaceAll(complaints.String(), "fatal: ", "")), " ")
	said = s.address.scrub(cmp.Or(said, err.Error()))
	return fmt.Errorf("git %s: %s", args[0], terminal.Safe(said[:min(len(said), 1000)]))
}

// gitEnvironment carries settings and credentials, since anyone can list a process's arguments.
func (a address) gitEnvironment(call gitCall) []string {
	// A git hook that runs simmer sets these for another repository.
	foreign := []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES",
		"GIT_COMMON_DIR", "GIT_NAMESPACE", "GIT_QUARANTINE_PATH", "GIT_SHALLOW_FILE", "GIT_DEFAULT_HASH", "GIT_LFS_SKIP_SMUDGE"}
	env := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains(foreign, name)
	})
	config := [][2]string{{"core.hooksPath", os.DevNull}, {"gc.autoDetach", "false"}, {"maintenance.autoDetach", "false"}, {"core.fsync", "committed"}}
	config = append(config, [2]string{"fetch.unpackLimit", "1"}) // what arrives stays one file, which pull can measure
	if call.login {
		variables, settings := urlsecret.GitLogin(a.place, a.user)
		env, config = append(env, variables...), append(config, settings...)
	}
	env = append(env, urlsecret.GitConfig(os.Getenv("GIT_CONFIG_COUNT"), append(config, call.config...))...)
	return append(env, "GIT_TERMINAL_PROMPT=0", "GIT_NO_REPLACE_OBJECTS=1", "LC_ALL=C")
}

// initGit makes the bare repository, or clears what a killed git left in it.
func (s *Source) initGit(ctx context.Context) error {
	err := s.store.install(s.path("git"), func(tmp string) error {
		if err := s.gitTo(ctx, io.Discard, tmp, "init", "--quiet", "--bare", "--template="); err != nil {
			return err
		}
		// "git archive" must give the files as they were committed, whatever .gitattributes says.
		return writeText(filepath.Join(tmp, "info", "attributes"), "* -export-ignore -export-subst -text -ident -filter -working-tree-encoding\n")
	})
	s.sweepGit()
	return err
}

func (s *Source) sweepGit() {
	for _, pattern := range []string{"*.lock", "refs/*/*.lock", "objects/*.lock", "objects/pack/tmp_*"} {
		left, _ := fs.Glob(os.DirFS(s.path("git")), pattern)
		for _, name := range left {
			_ = os.Remove(s.path("git", name)) // if it stays, git says so
		}
	}
}

// pull fetches a ref and its history as into. git has no limit on size, so this watches it.
func (s *Source) pull(ctx context.Context, ref, into string) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	tooLarge, most := tree.TooLarge(s.spec.Limit), sizeOf(s.path("git", "objects", "pack"))+s.spec.Limit
	go func() {
		for tick := time.Tick(250 * time.Millisecond); sizeOf(s.path("git", "objects", "pack")) <= most; {
			select {
			case <-ctx.Done():
				return
			case <-tick:
			}
		}
		cancel(tooLarge)
	}()
	err := s.runGit(ctx, gitCall{dir: s.path("git"), out: io.Discard, login: true},
		"fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--", s.address.place, "+"+ref+":"+into)
	if err == nil {
		return nil
	}
	s.sweepGit()
	if errors.Is(err, tooLarge) {
		return err
	}
	return down(err)
}

func sizeOf(dir string) (size int64) {
	_ = filepath.WalkDir(dir, func(_ string, e fs.DirEntry, err error) error {
		if err == nil {
			if info, err := e.Info(); err == nil {
				size += info.Size()
			}
		}
		return nil // git removes files as it goes
	})
	return size
}
