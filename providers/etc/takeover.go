package etc

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"simmer/providers"
	"simmer/providers/host"
)

// Superseded returns a line of another file as the comment that it becomes when a resource takes it over.
func Superseded(line string) string { return "# superseded by simmer: " + line }

// TakeOver proposes to edit a file of someone else's that would undo the resource. Each line is
// passed through edit, which returns it as it is if it does no harm. A file that a package or a
// step would write again is refused, since the edit would not last.
func TakeOver(ctx context.Context, t *providers.Turn, path string, edit func(line string) string) error {
	old, err := ReadRegular(t.Host, path)
	if err != nil {
		return err
	}
	first := 0
	text := Rewrite(old, func(lines []string) []string {
		for i, line := range lines {
			lines[i] = edit(line)
			if first == 0 && lines[i] != line {
				first = i + 1
			}
		}
		return lines
	})
	if first == 0 {
		return nil
	}
	found, _, err := t.Host.Follow(path)
	switch {
	case err != nil:
		return err
	case slices.ContainsFunc([]string{"/usr", "/lib", "/run"}, func(top string) bool { return host.Within(found, top) }):
		return fmt.Errorf("line %d of %s would undo it; override that file with one of the same name under /etc", first, path)
	case t.Manages(ctx, path):
		return fmt.Errorf("line %d of %s would undo it, and another resource manages that file; take the line out there",
			first, path)
	}
	return Put(t, path, text, host.Meta{})
}

// ReadRegular is Read for a file that its reader would pass over if it were a folder or a link to /dev/null.
func ReadRegular(view *host.View, path string) (string, error) {
	if _, info, err := view.Follow(path); err != nil || info.Kind != host.Regular {
		return "", err
	}
	return Read(view, path)
}

// List returns the names in a folder, and none if it is not there.
func List(view *host.View, folder string) ([]string, error) {
	if _, info, err := view.Follow(folder); err != nil || info.Kind != host.Folder {
		return nil, err
	}
	return view.List(folder)
}

// ByChefOrPuppet reports whether the comments that open a file say that one of those wrote it.
func ByChefOrPuppet(text string) bool {
	for line := range strings.Lines(strings.ToLower(text)) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			break
		}
		for _, mark := range []string{"by chef", "by cinc", "by puppet"} {
			if strings.Contains(line, mark) {
				return true
			}
		}
	}
	return false
}

// Retire proposes to delete a file that Chef or Puppet wrote for the same thing as the resource,
// unless a step manages it.
func Retire(ctx context.Context, t *providers.Turn, path string) {
	if !t.Manages(ctx, path) {
		remove := host.Remove{Path: path, Backups: host.DefaultBackups}
		t.Propose(providers.Change{Summary: "delete " + path + ", which this takes over", Op: remove})
	}
}
