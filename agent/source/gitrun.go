package source

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"simmer/agent/source/tree"
	"simmer/internal/terminal"
)

// git runs the git program in the source's bare repository, and returns what it prints.
func (s *Source) git(ctx context.Context, args ...string) (string, error) {
	var out bytes.Buffer
	err := s.gitTo(ctx, &out, s.path("git"), args...)
	return out.String(), err
}

func (s *Source) gitTo(ctx context.Context, out io.Writer, dir string, args ...string) error {
	cmd := exec.CommandContext(ctx, "git", append([]string{"--git-dir=" + dir}, args...)...)
	var complaints bytes.Buffer
	cmd.Stdout, cmd.Stderr, cmd.Env = out, &complaints, s.address.gitEnvironment()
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
func (a address) gitEnvironment() []string {
	// A git hook that runs simmer sets these for another repository.
	foreign := []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES",
		"GIT_COMMON_DIR", "GIT_NAMESPACE", "GIT_QUARANTINE_PATH", "GIT_SHALLOW_FILE", "GIT_DEFAULT_HASH"}
	env := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains(foreign, name)
	})
	config := [][2]string{{"core.hooksPath", os.DevNull}, {"gc.autoDetach", "false"}, {"maintenance.autoDetach", "false"}, {"core.fsync", "committed"}}
	config = append(config, [2]string{"fetch.unpackLimit", "1"}) // what arrives stays one file, which pull can measure
	if u, err := url.Parse(a.place); err == nil && a.user != nil {
		password, _ := a.user.Password()
		env = append(env, "SOURCE_USERNAME="+a.user.Username(), "SOURCE_PASSWORD="+password)
		config = append(config,
			[2]string{"credential.helper", ""}, // the user's own helpers would store it
			[2]string{"credential." + u.Scheme + "://" + u.Host + ".helper", `!printf 'username=%s\npassword=%s\n' "$SOURCE_USERNAME" "$SOURCE_PASSWORD" #`})
	}
	n, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT"))
	for _, pair := range config {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", n, pair[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", n, pair[1]))
		n++
	}
	return append(env, "GIT_CONFIG_COUNT="+strconv.Itoa(n), "GIT_TERMINAL_PROMPT=0", "GIT_NO_REPLACE_OBJECTS=1", "LC_ALL=C")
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
	_, err := s.git(ctx, "fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--", s.address.place, "+"+ref+":"+into)
	if err == nil {
		return nil
	}
	if s.sweepGit(); errors.Is(err, tooLarge) {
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
