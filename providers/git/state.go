package git

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"simmer/internal/urlsecret"
	"simmer/providers"
	"simmer/providers/etc"
	"simmer/providers/host"
)

// simmer keeps these in a checkout's .git/config.
const (
	unfinishedKey = "simmer.unfinished" // simmer has started the checkout, and not got to its end
	depthKey      = "simmer.depth"      // the depth of the last fetch, or 0 for all of the history
)

// setting returns the value of one of simmer's keys. It reads the file, in the form in
// which git writes it, to save a process in every run.
func (c *checkout) setting(key string) string {
	text, _ := etc.Read(c.Host, host.Join(c.path, ".git/config")) // a linked work tree has none
	_, section, _ := strings.Cut(text, "[simmer]\n")
	section, _, _ = strings.Cut(section, "[")
	_, rest, _ := strings.Cut(section, "\t"+strings.TrimPrefix(key, "simmer.")+" = ")
	value, _, _ := strings.Cut(rest, "\n")
	return value
}

func (c *checkout) depth() string { return strconv.FormatInt(c.Props.Get("depth").Int(), 10) }

// depthChanged reports whether the history was fetched to another depth than is declared.
func (c *checkout) depthChanged() bool {
	if fetched := c.setting(depthKey); fetched != "" {
		return fetched != c.depth()
	}
	return false
}

// noteDepth proposes to record the depth, where .git is a folder that can hold it.
func (c *checkout) noteDepth() {
	dotGit, _ := c.Host.Stat(host.Join(c.path, ".git")) // inspect has read it
	if c.setting(depthKey) != c.depth() && (!c.cloned || dotGit.Kind == host.Folder) {
		c.propose(providers.Change{Summary: "note the depth in " + depthKey, Incidental: true}, "config", depthKey, c.depth())
	}
}

func (c *checkout) isShallow() bool {
	shallow, _ := c.Host.Exists(host.Join(c.path, ".git/shallow")) // a fetch says what is wrong
	return shallow
}

// fillSubmodules proposes to check out the submodules that are not, and leaves the others alone.
func (c *checkout) fillSubmodules(ctx context.Context) error {
	if !c.Props.Get("enable_submodules").Bool() {
		return nil
	}
	modules, err := etc.Read(c.Host, host.Join(c.path, ".gitmodules"))
	if err != nil {
		return err
	}
	suspect := false
	for line := range strings.Lines(modules) {
		if key, folder, _ := strings.Cut(line, "="); strings.TrimSpace(key) == "path" {
			filled, _ := c.Host.Exists(c.path + "/" + strings.TrimSpace(folder) + "/.git") // git is asked if in doubt
			suspect = suspect || !filled
		}
	}
	if !suspect {
		return nil
	}
	status, err := c.ask(ctx, "submodule", "status")
	if err != nil {
		return err
	}
	var empty []string
	for line := range strings.SplitSeq(status, "\n") {
		if commit, folder, _ := strings.Cut(line, " "); strings.HasPrefix(commit, "-") {
			empty = append(empty, ":(literal)"+folder)
		}
	}
	if len(empty) == 0 {
		return nil
	}
	if _, err := c.query(ctx, c.guard("check_new_submodules")); err != nil {
		return err
	}
	c.registerSubmodules()
	c.proposeLoggedIn(providers.Change{Summary: "check out the submodules"},
		append([]string{"submodule", "--quiet", "update", "--init", "--recursive", "--checkout", "--"}, empty...)...)
	return nil
}

// exported says what an export holds. Having no .git, it cannot tell by itself.
func (c *checkout) exported() string {
	repository, _ := urlsecret.Split(c.Props.Get("repository").Str())
	repository, _, _ = strings.Cut(repository, "?")
	what := fmt.Sprintf("%s of %s", c.Props.Get("revision").Str(), repository)
	if c.Props.Get("enable_submodules").Bool() {
		what += " with its submodules"
	}
	return what
}

func (c *checkout) exportNote() string { return "git export " + c.path }

// checkExport fails if simmer filled the folder with something other than is declared now.
func (c *checkout) checkExport() error {
	if was := string(c.Scratch.Recall(c.exportNote())); was != "" && was != c.exported() {
		return fmt.Errorf(`cannot export %s in place: %s holds %s; remove that folder, name another, or use the action "sync"`,
			c.exported(), c.path, was)
	}
	return nil
}

// finishExport proposes to take away all that makes the folder a checkout.
func (c *checkout) finishExport() {
	if c.Props.Get("enable_submodules").Bool() {
		unlink := host.Run{Command: c.guard("unlink_submodules"), Quiet: true}
		c.Propose(providers.Change{Summary: "delete the submodules' .git files", Op: unlink})
	}
	remove := host.Remove{Path: host.Join(c.path, ".git"), Recursive: true}
	if c.cloned { // it may hold branches that are nowhere else
		remove.Backups = host.DefaultBackups
	}
	c.Propose(providers.Change{Summary: "delete " + remove.Path, Op: remove})
	c.Next(func(context.Context, *providers.Turn) error {
		c.Scratch.Remember(c.exportNote(), []byte(c.exported()))
		return nil
	})
}
