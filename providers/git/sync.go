package git

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"simmer/internal/terminal"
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
	unfinished := c.cloned && c.setting(unfinishedKey) != ""
	finished := head != "" && !unfinished
	switch {
	case err != nil, finished && t.Action == "export":
		return err
	case finished && t.Action == "checkout":
		return c.fillSubmodules(ctx)
	case occupied && t.Action == "export":
		return c.checkExport()
	case occupied:
		return fmt.Errorf("cannot check out into %s: it holds files and no .git; move them, or name another folder", c.path)
	}
	want := target{commit: head}
	if !t.ReadBack || head == "" { // the remote may have moved on since it was asked
		if want, err = c.resolve(ctx); err != nil {
			return err
		}
	}
	if err := c.create(ctx, want); err != nil {
		return err
	}
	remotesChanged, err := c.alignRemotes(ctx)
	if err != nil {
		return err
	}
	if head != want.commit || c.depthChanged() {
		c.fetch(want)
	}
	c.noteDepth()
	submodulesDue, err := c.submodulesDue(ctx, head != want.commit || remotesChanged || unfinished)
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
	switch {
	case t.Action == "export":
		c.finishExport()
	case unfinished || !c.cloned:
		c.propose(providers.Change{Summary: "note that the checkout is whole", Incidental: true}, "config", "--unset", unfinishedKey)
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
	c.propose(providers.Change{Summary: "note that the checkout is begun", Incidental: true}, "config", unfinishedKey, "true")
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
		if c.depthChanged() && c.isShallow() {
			args = append(args, "--unshallow")
		}
		args, refs = append(args, "--tags", "--prune"), append(refs, "+refs/heads/*:refs/remotes/"+remote+"/*")
	}
	// Alone it changes no file, so a checkout that then fails notifies nobody.
	change := providers.Change{Summary: "fetch from " + remote, Incidental: true}
	if c.depthChanged() {
		change = providers.Change{Summary: "fetch the history to another depth", From: c.setting(depthKey), To: c.depth()}
	}
	c.proposeLoggedIn(change, append(append(args, "--", remote), refs...)...)
	if want.ref == "" && c.Props.Get("depth").IsNull() {
		byID := host.Run{Command: c.loggedIn(c.guard("fetch_if_missing", remote, want.commit)), Quiet: true}
		c.Propose(providers.Change{Summary: "fetch the commit, if no branch or tag has it", Op: byID, Incidental: true})
	}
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
	seemsEdited := false
	if head != "" && (head != commit || c.Props.Get("local_changes").Str() == "stash") {
		var err error
		if seemsEdited, err = c.stashEdits(ctx); err != nil {
			return err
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
	args := slices.Concat([]string{"checkout", "--quiet", "--no-overwrite-ignore", "--no-recurse-submodules"}, place, []string{commit, "--"})
	command := c.command(args...)
	if seemsEdited {
		command = c.guard("past_unedited", append([]string{commit, "git"}, args...)...)
	}
	if _, err := c.Host.LookPath("git-lfs"); err == nil { // it downloads during a checkout
		command = c.loggedIn(command)
	}
	change.Op = host.Run{Command: command, Quiet: true}
	c.Propose(change)
	c.propose(providers.Change{Summary: "note the commit in " + syncedRef, Incidental: true}, "update-ref", syncedRef, commit)
	return nil
}

// stashEdits proposes to stash the edits to tracked files, unless they are to be kept. It
// reports whether git sees edits that nobody made, as it does in a file whose committed line
// endings disagree with .gitattributes.
func (c *checkout) stashEdits(ctx context.Context) (seemsEdited bool, err error) {
	status, err := c.ask(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=all")
	if err != nil || status == "" {
		return false, err
	}
	listing, err := c.query(ctx, c.guard("list_unedited"))
	if err != nil {
		return false, err
	}
	unedited := strings.Split(listing, "\n")
	var edits []string
	for entry := range strings.SplitSeq(strings.TrimSuffix(status, "\x00"), "\x00") {
		if state, file := entry[:3], entry[3:]; state != " M " || !slices.Contains(unedited, file) {
			edits = append(edits, file)
		}
	}
	if len(edits) == 0 || c.Props.Get("local_changes").Str() != "stash" {
		return listing != "", nil
	}
	if _, err := c.query(ctx, c.guard("check_stash")); err != nil {
		return false, err
	}
	c.propose(providers.Change{Summary: "stash the local changes to " + terminal.List(edits, 1)},
		"-c", "user.name=simmer", "-c", "user.email=simmer@localhost", "stash", "push", "--quiet", "--message=set aside by simmer")
	return true, nil // the stash may bring such a file back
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

// registerSubmodules proposes to take the submodules' URLs from .gitmodules.
func (c *checkout) registerSubmodules() {
	url, _ := urlsecret.Split(c.Props.Get("repository").Str())
	register := host.Run{Command: c.guard("register_submodules", url), Quiet: true}
	c.Propose(providers.Change{Summary: "take the submodules' URLs from .gitmodules", Op: register, Incidental: true})
}

func (c *checkout) updateSubmodules() {
	c.registerSubmodules()
	if c.cloned {
		move := host.Run{Command: c.loggedIn(c.guard("move_submodules")), Quiet: true}
		c.Propose(providers.Change{Summary: "move the submodules that are checked out", Op: move})
	}
	c.proposeLoggedIn(providers.Change{Summary: "update the submodules"},
		"submodule", "--quiet", "update", "--init", "--recursive", "--checkout")
}
