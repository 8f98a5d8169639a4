package git

import (
	"context"
	"slices"
	"strings"

	"simmer/providers"
)

const (
	// syncedRef is the commit that simmer last checked out. A shallow checkout has no other
	// ref to show that this came from the remote.
	syncedRef   = "refs/simmer/synced"
	savedPrefix = "simmer-saved-"
)

// saveLocalCommits proposes a branch for the commits that nothing would reach once HEAD, and
// branch if that is set, have moved to target.
func (c *checkout) saveLocalCommits(ctx context.Context, head, branch, target string) error {
	if !c.cloned {
		return nil
	}
	var tips, saved []string
	if head != "" {
		tips = append(tips, head)
	}
	// Tags do not count, since the fetch may move them.
	kept := []string{"--not", target, syncedRef, "--remotes"}
	if branch != "" {
		tips, kept = append(tips, "refs/heads/"+branch), append(kept, "--exclude="+branch)
	}
	for _, tip := range tips {
		local, err := c.ask(ctx, slices.Concat([]string{"rev-list", "--ignore-missing", "--max-count=1", "--topo-order", tip}, kept, []string{"--branches", "--"})...)
		if err != nil {
			return err
		}
		if local != "" && !slices.Contains(saved, local) {
			saved = append(saved, local)
			c.save(".", local)
		}
	}
	return nil
}

// listLocalHead prints a submodule's folder and commit, if only its HEAD reaches that commit.
const listLocalHead = `commit=$(git rev-list --max-count=1 --topo-order HEAD --not --branches --remotes --tags --) &&
{ test -z "$commit" || printf '%s %s\0' "$commit" "$displaypath"; }`

func (c *checkout) saveSubmoduleCommits(ctx context.Context) error {
	listing, err := c.ask(ctx, "submodule", "--quiet", "foreach", "--recursive", listLocalHead)
	if err != nil {
		return err
	}
	for entry := range strings.SplitSeq(listing, "\x00") {
		if commit, folder, ok := strings.Cut(entry, " "); ok && isCommit(commit) {
			c.save(folder, commit)
		}
	}
	return nil
}

// save proposes a branch at a commit of the repository in folder.
func (c *checkout) save(folder, commit string) {
	branch := savedPrefix + commit[:12]
	summary := "keep the local commits as branch " + branch
	if folder != "." {
		summary += " of " + folder
	}
	// With the empty old value, git refuses to move a branch of that name.
	c.propose(providers.Change{Summary: summary, Incidental: true}, "-C", folder, "update-ref", "refs/heads/"+branch, commit, "")
}
