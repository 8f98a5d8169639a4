// Package git provides the git resource. It drives the git program, which knows
// its user's credentials and ssh settings.
package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"simmer/internal/git"
	"simmer/internal/urlsecret"
	"simmer/providers"
	"simmer/providers/files"
	"simmer/providers/host"
)

// Providers returns fresh values of this package's providers.
func Providers() []*providers.Provider {
	return []*providers.Provider{{
		Name: "git", Provides: []string{"git"},
		Doc: "Asks `git ls-remote` what the revision is, and fetches only if the checkout is elsewhere. It never forces a checkout. " +
			"Commits that only the checkout has get a branch, `" + savedPrefix + "COMMIT`, before it moves away from them. " +
			"A URL's user and password reach git through its environment, and are not written to `.git/config`.",
		Actions: map[string]providers.Action{
			"sync": sync, "checkout": sync, "export": sync, "delete": remove,
			"diff": show("diff", "--no-ext-diff", "--no-color", "HEAD", "--"), "log": show("log", "-1", "--no-color"),
		},
	}}
}

// A checkout is one turn of a git resource.
type checkout struct {
	*providers.Turn
	path   string
	have   host.Info
	cloned bool // it has a .git
}

func inspect(t *providers.Turn) (*checkout, error) {
	path, err := files.PathProp(t, "destination")
	if err != nil {
		return nil, err
	}
	c := &checkout{Turn: t}
	if c.path, c.have, err = t.Host.FollowSafely(path); err != nil {
		return nil, err
	}
	if c.have.Exists() && c.have.Kind != host.Folder {
		return nil, fmt.Errorf("cannot use %s as a checkout: it is a %s", path, c.have.Kind)
	}
	c.cloned, err = t.Host.Exists(host.Join(c.path, ".git"))
	return c, err
}

// command returns git with args, in the checkout.
func (c *checkout) command(args ...string) host.Command {
	parent, _ := host.Split(c.path)
	// The ceiling keeps a broken .git from leading git to a repository further up.
	env := append(git.Environment(), "GIT_CEILING_DIRECTORIES="+parent, "GIT_OPTIONAL_LOCKS=0")
	if wrapper := c.Props.Get("ssh_wrapper").Str(); wrapper != "" {
		env = append(env, "GIT_SSH_COMMAND", "GIT_SSH="+wrapper)
	}
	return host.Command{
		Argv: append([]string{"git"}, args...), Dir: c.path, StandardPath: true,
		Env:  append(env, providers.Environment(c.Props.Get("environment"))...),
		User: providers.Text(c.Props.Get("user")), Group: providers.Text(c.Props.Get("group")),
	}
}

// query returns what git prints. Status 1 is how some queries say "none".
func (c *checkout) query(ctx context.Context, command host.Command) (string, error) {
	out, err := c.Host.Query(ctx, command)
	if err == nil && (out.Exit != 1 || out.Stderr != "") {
		err = out.Err()
	}
	return strings.TrimRight(out.Stdout, "\n"), providers.Brings(err, "git")
}

func (c *checkout) ask(ctx context.Context, args ...string) (string, error) {
	return c.query(ctx, c.command(args...))
}

func (c *checkout) propose(change providers.Change, args ...string) {
	change.Op = host.Run{Command: c.command(args...), Quiet: true}
	c.Propose(change)
}

func show(args ...string) providers.Action {
	return func(ctx context.Context, t *providers.Turn) error {
		c, err := inspect(t)
		if err != nil {
			return err
		}
		if !c.cloned {
			return &host.MissingError{Need: "checkout", Name: c.path}
		}
		text, err := c.ask(ctx, args...)
		if text != "" {
			t.Log(slog.LevelInfo, text)
		}
		return err
	}
}

func remove(_ context.Context, t *providers.Turn) error {
	c, err := inspect(t)
	if err != nil || !c.have.Exists() {
		return err
	}
	if !c.cloned {
		return fmt.Errorf(`cannot delete checkout %s: it has no .git; use directory(..., action = "delete")`, c.path)
	}
	t.Propose(providers.Change{Summary: "delete checkout " + c.path, Op: host.Remove{Path: c.path, Recursive: true, Backups: host.DefaultBackups}})
	return nil
}

// A target is what a revision stands for.
type target struct {
	commit string
	ref    string // empty if the revision is a commit
}

func isCommit(revision string) bool {
	return (len(revision) == 40 || len(revision) == 64) && strings.Trim(revision, "0123456789abcdefABCDEF") == ""
}

// resolve asks the remote. As in git itself, a tag wins over a branch.
func (c *checkout) resolve(ctx context.Context) (target, error) {
	revision := c.Props.Get("revision").Str()
	repository, _ := urlsecret.Split(c.Props.Get("repository").Str())
	if isCommit(revision) {
		return target{commit: strings.ToLower(revision)}, nil
	}
	command := c.loggedIn(c.command("ls-remote", "--", repository, revision, revision+"^{}"))
	if !c.cloned {
		command.Dir = "/"
	}
	listing, err := c.query(ctx, command)
	if errors.As(err, new(*host.CommandError)) {
		err = unreachable{err}
	}
	if err != nil {
		return target{}, err
	}
	commits := map[string]string{}
	for line := range strings.Lines(listing) {
		if fields := strings.Fields(line); len(fields) == 2 && isCommit(fields[0]) {
			commits[fields[1]] = fields[0]
		}
	}
	for _, ref := range []string{revision, "refs/" + revision, "refs/tags/" + revision, "refs/heads/" + revision} {
		if commit := cmp.Or(commits[ref+"^{}"], commits[ref]); commit != "" {
			return target{commit, ref}, nil
		}
	}
	return target{}, fmt.Errorf("cannot find revision %s in the repository: name a tag, a branch or a whole commit id", revision)
}

// unreachable is a remote's failure to answer, which a dry run allows for: an
// earlier step may bring the key, or the repository itself.
type unreachable struct{ error }

func (e unreachable) Unwrap() []error {
	return []error{e.error, &host.MissingError{Need: "repository"}}
}
