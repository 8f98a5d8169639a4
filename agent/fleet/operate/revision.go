package operate

import (
	"context"
	"fmt"
	"strings"

	"simmer/agent/fleet"
	"simmer/internal/git"
)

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
