package git

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"simmer/internal/urlsecret"
	"simmer/internal/value"
	"simmer/providers"
	"simmer/providers/files"
	"simmer/providers/host"
)

// sync makes a checkout by init and fetch, not by clone, so that one path serves
// new and old ones, and a run that was cut short is taken up where it stopped.
func sync(ctx context.Context, t *providers.Turn) error {
	c, err := inspect(t)
	if err != nil {
		return err
	}
	if err := c.checkURLs(); err != nil {
		return err
	}
	head, occupied, err := c.head(ctx)
	switch {
	case err != nil, head != "" && t.Action != "sync", occupied && t.Action == "export":
		return err
	case occupied:
		return fmt.Errorf("cannot check out into %s: it holds files and no .git; move them, or name another folder", c.path)
	}
	want, err := c.resolve(ctx)
	if err != nil {
		return err
	}
	if err := c.create(ctx, want); err != nil {
		return err
	}
	remotesChanged, err := c.alignRemotes(ctx)
	if err != nil {
		return err
	}
	if head != want.commit {
		c.fetch(want)
	}
	submodulesDue, err := c.submodulesDue(ctx, head != want.commit || remotesChanged)
	if err != nil {
		return err
	}
	if submodulesDue && head != "" { // before the checkout, which may take a submodule's folder away
		if err := c.saveSubmoduleCommits(ctx); err != nil {
			return err
		}
	}
	if err := c.alignFiles(ctx, head, want.commit); err != nil {
		return err
	}
	if submodulesDue {
		c.updateSubmodules()
	}
	dotGit := host.Join(c.path, ".git")
	if t.Action == "export" {
		remove := host.Remove{Path: dotGit, Recursive: true}
		if c.cloned { // it may hold branches that are nowhere else
			remove.Backups = host.DefaultBackups
		}
		t.Propose(providers.Change{Summary: "delete " + dotGit, Op: remove})
	}
	return nil
}

// head returns the commit that is checked out, or else whether the folder holds
// something other than a checkout.
func (c *checkout) head(ctx context.Context) (commit string, occupied bool, err error) {
	switch {
	case c.cloned:
		commit, err = c.ask(ctx, "rev-parse", "--verify", "--quiet", "HEAD")
		return commit, false, err
	case c.have.Exists():
		names, err := c.Host.List(c.path)
		return "", len(names) > 0, err
	}
	return "", false, nil
}

func (c *checkout) create(ctx context.Context, want target) error {
	if c.cloned {
		return nil
	}
	version := c.command("--version") // so that a missing git is named before anything is made
	version.Dir = "/"
	if _, err := c.query(ctx, version); err != nil {
		return err
	}
	if !c.have.Exists() {
		meta, err := files.WantedMeta(ctx, c.Turn, "user", "group", "")
		if err != nil {
			return err
		}
		if meta.UID != nil && meta.GID == nil {
			user, err := c.Host.User(ctx, c.Props.Get("user").String())
			if err != nil {
				return err
			}
			meta.GID = &user.GID
		}
		c.Propose(providers.Change{Summary: "create folder " + c.path, Op: host.Mkdir{Path: c.path, Meta: meta}})
	}
	args := []string{"init", "--quiet"}
	if len(want.commit) == 64 {
		args = append(args, "--object-format=sha256")
	}
	c.propose(providers.Change{Summary: "start a repository in " + c.path}, args...)
	return nil
}

// alignRemotes reports whether it proposes to change a URL.
func (c *checkout) alignRemotes(ctx context.Context) (changed bool, err error) {
	have := map[string]string{}
	if c.cloned {
		listing, err := c.ask(ctx, "config", "--local", "--get-regexp", `^remote\..*\.url$`)
		if err != nil {
			return false, err
		}
		for line := range strings.SplitSeq(listing, "\n") {
			key, url, _ := strings.Cut(line, " ")
			have[key] = cmp.Or(have[key], url) // the first is the one fetched from
		}
	}
	want := &value.Map{}
	for name, url := range c.Props.Get("additional_remotes").Map().All() {
		want.Set(name, url)
	}
	want.Set(c.Props.Get("remote").Str(), c.Props.Get("repository"))
	for name, given := range want.All() {
		// Anyone may read .git/config. The old URL is not shown, since nothing would hide its credentials.
		url, _ := urlsecret.Split(given.Str())
		change := providers.Change{Summary: "set remote " + name, To: url}
		switch old, known := have["remote."+name+".url"]; {
		case !known:
			c.propose(change, "remote", "add", "--", name, url)
		case old != url:
			changed = true
			c.propose(change, "remote", "set-url", "--", name, url)
		}
	}
	return changed, nil
}

func (c *checkout) fetch(want target) {
	remote := c.Props.Get("remote").Str()
	args := []string{"fetch", "--quiet", "--force", "--no-recurse-submodules"}
	refs := []string{cmp.Or(want.ref, want.commit)}
	if strings.HasPrefix(want.ref, "refs/tags/") {
		refs[0] += ":" + want.ref
	}
	if depth := c.Props.Get("depth"); !depth.IsNull() {
		args = append(args, "--depth="+depth.String())
	} else {
		if want.ref == "" { // not every server lets a commit be asked for by its id
			refs = nil
		}
		args, refs = append(args, "--tags", "--prune"), append(refs, "+refs/heads/*:refs/remotes/"+remote+"/*")
	}
	// Alone it changes no file, so a checkout that then fails notifies nobody.
	c.proposeLoggedIn(providers.Change{Summary: "fetch from " + remote, Incidental: true}, append(append(args, "--", remote), refs...)...)
}

func (c *checkout) alignFiles(ctx context.Context, head, commit string) error {
	branch, onBranch := c.Props.Get("checkout_branch").Str(), true
	if head != "" && branch != "" {
		current, err := c.ask(ctx, "symbolic-ref", "--quiet", "HEAD")
		if err != nil {
			return err
		}
		onBranch = current == "refs/heads/"+branch
	}
	if head != "" && c.Props.Get("local_changes").Str() == "stash" {
		edits, err := c.ask(ctx, "status", "--porcelain", "--untracked-files=no", "--ignore-submodules=all")
		if err != nil {
			return err
		}
		if edits != "" {
			if _, err := c.query(ctx, c.guard("check_stash")); err != nil {
				return err
			}
			first, _, more := strings.Cut(edits[min(3, len(edits)):], "\n")
			if more {
				first += fmt.Sprintf(" and %d more", strings.Count(edits, "\n"))
			}
			c.propose(providers.Change{Summary: "stash the local changes to " + first},
				"-c", "user.name=simmer", "-c", "user.email=simmer@localhost", "stash", "push", "--quiet", "--message=set aside by simmer")
		}
	}
	if head == commit && onBranch {
		return nil
	}
	if err := c.saveLocalCommits(ctx, head, branch, commit); err != nil {
		return err
	}
	if c.cloned {
		check := host.Run{Command: c.guard("check_checkout", commit), Quiet: true}
		c.Propose(providers.Change{Summary: "check that no local file is in the way", Op: check, Incidental: true})
	}
	change := providers.Change{Summary: "check out " + c.Props.Get("revision").Str(), From: head[:min(len(head), 12)], To: commit[:12]}
	place := []string{"--detach"}
	if branch != "" {
		change.Summary += " as branch " + branch
		place = []string{"-B", branch}
	}
	propose := c.propose
	if _, err := c.Host.LookPath("git-lfs"); err == nil { // it downloads during a checkout
		propose = c.proposeLoggedIn
	}
	propose(change, slices.Concat([]string{"checkout", "--quiet", "--no-overwrite-ignore", "--no-recurse-submodules"}, place, []string{commit, "--"})...)
	c.propose(providers.Change{Summary: "note the commit in " + syncedRef, Incidental: true}, "update-ref", syncedRef, commit)
	return nil
}

// submodulesDue reports whether the submodules need an update.
func (c *checkout) submodulesDue(ctx context.Context, moved bool) (bool, error) {
	if !c.Props.Get("enable_submodules").Bool() {
		return false, nil
	}
	if moved {
		return true, nil
	}
	status, err := c.ask(ctx, "submodule", "status", "--recursive")
	return strings.Contains("\n"+status, "\n-") || strings.Contains("\n"+status, "\n+"), err
}

func (c *checkout) updateSubmodules() {
	c.propose(providers.Change{Summary: "take the submodules' URLs from .gitmodules", Incidental: true},
		"submodule", "--quiet", "sync", "--recursive")
	if c.cloned {
		move := host.Run{Command: c.loggedIn(c.guard("move_submodules")), Quiet: true}
		c.Propose(providers.Change{Summary: "move the submodules that are checked out", Op: move})
	}
	c.proposeLoggedIn(providers.Change{Summary: "update the submodules"},
		"submodule", "--quiet", "update", "--init", "--recursive", "--checkout")
}
