package fetch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"simmer/internal/git"
	"simmer/internal/terminal"
	"simmer/runner/fetch/tree"
)

// git runs the git program in the source's bare repository, and returns what it prints.
func (s *Source) git(ctx context.Context, args ...string) (string, error) {
	var out strings.Builder
	command := inBare(s.path("git"))
	command.Stdout = &out
	err := s.runGit(ctx, command, args...)
	return out.String(), err
}

// inBare returns a git that works in a bare repository of the store.
func inBare(dir string) git.Command {
	return git.Command{
		Env: []string{"GIT_DIR=" + dir, "GIT_DEFAULT_HASH", "GIT_LFS_SKIP_SMUDGE", "GIT_NO_REPLACE_OBJECTS=1"},
		Config: []git.Setting{
			{Key: "core.hooksPath", Value: os.DevNull},
			{Key: "core.fsync", Value: "committed"},
			{Key: "gc.autoDetach", Value: "false"},
			{Key: "maintenance.autoDetach", Value: "false"},
			{Key: "fetch.unpackLimit", Value: "1"}, // what arrives stays one file, which pull can measure
		},
	}
}

// loggedIn returns a git that talks to the server, and so has the credentials.
func (s *Source) loggedIn() git.Command {
	command := inBare(s.path("git"))
	env, config := git.Login(s.address.place, s.address.user)
	command.Env = append(command.Env, env...)
	command.Config = append(command.Config, config...)
	return command
}

// runGit runs command, and puts its complaint on one line that holds no credentials.
func (s *Source) runGit(ctx context.Context, command git.Command, args ...string) error {
	err := command.Run(ctx, args...)
	switch {
	case err == nil || ctx.Err() != nil:
		return err
	case errors.Is(err, git.ErrNotInstalled):
		return fmt.Errorf("%w; install it, or use an archive or a bundle", err)
	}
	said := strings.Join(strings.Fields(strings.ReplaceAll(err.Error(), "fatal: ", "")), " ")
	said = s.address.scrub(said)
	return fmt.Errorf("git %s: %s", args[0], terminal.Safe(said[:min(len(said), 1000)]))
}

// initGit makes the bare repository, or clears what a killed git left in it.
func (s *Source) initGit(ctx context.Context, flags ...string) error {
	err := s.store.install(s.path("git"), func(tmp string) error {
		if err := s.runGit(ctx, inBare(tmp), append([]string{"init", "--quiet", "--bare", "--template="}, flags...)...); err != nil {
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

// pull fetches a ref and its history as into. A repository has ids of one kind, SHA-1 or
// SHA-256, so if the origin turns out to have the other, the local one is made again.
func (s *Source) pull(ctx context.Context, ref, into string) error {
	failure := s.pullWithinLimit(ctx, ref, into)
	if failure == nil || !mayBeOtherIDs(failure) {
		return failure
	}
	var refs strings.Builder
	list := s.loggedIn()
	list.Stdout = &refs
	if err := s.runGit(ctx, list, "ls-remote", "--", s.address.place); err != nil {
		return failure
	}
	id, _, _ := strings.Cut(refs.String(), "\t")
	theirs := map[int]string{40: "sha1", 64: "sha256"}[len(id)]
	ours, err := s.git(ctx, "rev-parse", "--show-object-format")
	if err != nil || theirs == "" || theirs == strings.TrimSpace(ours) {
		return failure
	}
	if err := os.RemoveAll(s.path("git")); err != nil {
		return err
	}
	if err := s.initGit(ctx, "--object-format="+theirs); err != nil {
		return err
	}
	return s.pullWithinLimit(ctx, ref, into)
}

// mayBeOtherIDs knows how git fails on ids of the other kind: by saying so, on
// the pack that arrives, or when it takes such an id for the name of a ref.
func mayBeOtherIDs(err error) bool {
	return slices.ContainsFunc([]string{"algorithm", "object format", "index-pack", "find remote ref"}, func(words string) bool {
		return strings.Contains(err.Error(), words)
	})
}

// pullWithinLimit watches the size of what arrives, since git has no limit on it.
func (s *Source) pullWithinLimit(ctx context.Context, ref, into string) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	tooLarge := tree.TooLarge(s.spec.Limit)
	most := sizeOf(s.path("git", "objects", "pack")) + s.spec.Limit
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
	err := s.runGit(ctx, s.loggedIn(),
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
