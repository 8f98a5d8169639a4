package operate

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"simmer/agent/fleet"
	"simmer/internal/git"
)

// Describe returns what the git clone in dir knows of a revision, which Resolve has made of name.
func Describe(ctx context.Context, dir, name, revision string) git.Caption {
	if len(revision) < 40 { // a serial, which git might take for the start of a commit's id
		return git.Caption{}
	}
	return git.Describe(ctx, dir, name)
}

// Resolve returns the id that nodes know a revision by. name is that id, or a branch, tag
// or short commit of the git clone in dir, or the start of an id that some node is on.
// Nodes never get a name that could come to mean something else.
func Resolve(ctx context.Context, f *fleet.Fleet, dir, name string) (string, error) {
	only := func(text, alphabet string) bool { return text != "" && strings.Trim(text, alphabet) == "" }
	const digits, hex = "0123456789", "0123456789abcdef"
	if hash, hashed := strings.CutPrefix(name, "sha256:"); only(hash, hex) && (len(hash) == 64 || len(hash) == 40 && !hashed) {
		return name, nil
	}
	// git would take a serial for the start of a commit's id, but only one that it has.
	commit, err := git.Command{Dir: dir}.Output(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}")
	if err == nil {
		return commit, nil
	}
	if len(name) >= 7 && only(name, hex) {
		v, err := Take(ctx, f, Selection{Revision: name})
		if err != nil {
			return "", err
		}
		if len(v.Revisions) == 1 && len(v.Revisions[0].Revision) >= 40 {
			return v.Revisions[0].Revision, nil
		}
	}
	if only(name, digits) && len(name) < 19 && name[0] != '0' {
		return name, nil
	}
	return "", fmt.Errorf("cannot tell which revision %q is; give a commit's whole id or a release's serial, or name a git clone that has it with --repo", name)
}

// shareCaptions gives each node and rollout all that any of them knows of its revision. An older
// agent knows nothing, and neither does an operator who has no clone.
func (v *Survey) shareCaptions() {
	known := map[string]git.Caption{}
	learn := func(revision string, c git.Caption) {
		was := known[revision]
		if revision != "" && (was.Branch == "" || was.Subject == "") {
			known[revision] = git.NewCaption(cmp.Or(was.Branch, c.Branch), cmp.Or(was.Subject, c.Subject))
		}
	}
	rollouts := v.Rollouts()
	for _, r := range rollouts {
		learn(r.Revision, r.Caption)
	}
	for _, n := range v.all {
		learn(n.Revision, n.Caption)
	}
	for _, r := range rollouts {
		r.Branch, r.Subject = cmp.Or(r.Branch, known[r.Revision].Branch), known[r.Revision].Subject
	}
	for _, n := range v.all {
		n.Caption = known[n.Revision]
	}
}
