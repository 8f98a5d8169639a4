package packages

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"simmer/providers"
	"simmer/providers/etc"
	"simmer/providers/host"
)

// repoID returns the id that a line of a .repo file opens, or "".
func repoID(line string) string {
	rest, opens := strings.CutPrefix(strings.TrimPrefix(line, "\uFEFF"), "[")
	id, _, closes := strings.Cut(rest, "]")
	if !opens || !closes {
		return ""
	}
	return id
}

// withoutRepos returns text less the sections of the ids, and whether any other is left.
// The comments that end a section are about the next, and stay.
func withoutRepos(text string, ids []string) (rest string, others bool) {
	dropping, comments := false, ""
	for line := range strings.Lines(text) {
		trimmed := strings.TrimSpace(line)
		if id := repoID(line); id != "" {
			dropping = slices.Contains(ids, id)
			others = others || !dropping
			rest, comments = rest+comments, ""
		}
		switch {
		case !dropping:
			rest += line
		case trimmed == "" || trimmed[0] == '#' || trimmed[0] == ';':
			comments += line
		default:
			comments = ""
		}
	}
	return rest + comments, others
}

// takeOverRepos proposes to take the repositories of text out of the files beside own, where
// Puppet or a package may have put them. Of two with one id, dnf uses only the first that it reads.
func takeOverRepos(ctx context.Context, t *providers.Turn, own, text string) error {
	var ids []string
	for line := range strings.Lines(text) {
		if id := repoID(line); id != "" {
			ids = append(ids, id)
		}
	}
	names, err := listIfThere(t.Host, path.Dir(own))
	if err != nil {
		return err
	}
	for _, name := range names {
		file := host.Join(path.Dir(own), name)
		if file == own || path.Ext(name) != ".repo" {
			continue
		}
		theirs, _ := etc.Read(t.Host, file) // dnf says so if it cannot read one either
		rest, others := withoutRepos(theirs, ids)
		switch {
		case rest == theirs:
			continue
		case t.Manages(ctx, file):
			return fmt.Errorf("cannot write %s: %s has the repository %s too, and another resource manages that file; declare it once",
				own, file, strings.Join(ids, ", "))
		case !others:
			rest = ""
		}
		if err := etc.Own(t, file, rest); err != nil {
			return err
		}
	}
	return nil
}
