package access

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"simmer/providers"
	"simmer/providers/etc"
	"simmer/providers/host"
)

// CheckPurge guards the removal of paths from a folder, which the turn has proposed. If sudo
// reads the folder, visudo must accept what is left.
func CheckPurge(ctx context.Context, t *providers.Turn, folder string, paths []string) error {
	if len(paths) == 0 || !strings.Contains(folder+"/", "/etc/") && !strings.Contains(folder+"/", "/.ssh/") {
		return nil
	}
	if err := Check(t, Removal{Paths: paths}); err != nil {
		return fmt.Errorf("cannot purge %s: %w", folder, err)
	}
	main, err := MainSudoers(t, folder)
	if err != nil {
		return nil //nolint:nilerr // sudo does not read the folder
	}
	err = CheckSudoers(ctx, t, etc.Tool{Name: "visudo", Package: "sudo"}, main, "", nil)
	if errors.As(err, new(*host.MissingError)) { // rights can be taken away where sudo is gone
		return nil
	}
	return err
}

// checkSudoers has visudo read the whole configuration, and fails for a complaint that is new.
// It takes visudo, the main file, the new file, and as lines the complaints to pass over.
// A command alias that nothing defines is only a warning to visudo, though its rule grants nothing.
const checkSudoers = `said=$("$1" -c -f "$2" 2>&1)
status=$?
new=$(printf '%s\n' "$said" | grep -v -e ': parsed OK$' -e ': unused ' | grep -vF -e "$4")
[ "$status" != 0 ] || new=$(printf '%s\n' "$new" | grep -F -e "$3:" | grep 'Cmnd_Alias .* not defined')
[ -z "$new" ] || { printf '%s\n' "$new"; exit 1; }`

// CheckSudoers has the turn's change to a file, or with "" to any, put back if it gives
// visudo a complaint about the main file that is new, and not among known.
func CheckSudoers(ctx context.Context, t *providers.Turn, visudo etc.Tool, main, file string, known []string) error {
	// A fault that another file has already must not keep rights from being changed.
	before, err := visudo.Query(ctx, t, "-c", "-f", main)
	if err != nil {
		return err
	}
	for line := range strings.Lines(before.Stderr) {
		if line = strings.TrimSpace(line); line != "" && (file == "" || !strings.Contains(line, file+":")) {
			known = append(known, line)
		}
	}
	known = append(known, ": parsed OK") // an empty list would match every line
	check, err := visudo.Command(t)
	check.Argv = append(host.Shell(checkSudoers), "sh", visudo.Name, main, file, strings.Join(known, "\n"))
	t.Check(check)
	return err
}

// MainSudoers returns the file from which sudo comes to read a folder.
func MainSudoers(t *providers.Turn, folder string) (string, error) {
	first := ""
	for _, main := range []string{host.Join(path.Dir(folder), "sudoers"), "/etc/sudoers", "/usr/etc/sudoers"} {
		there, err := t.Host.Exists(main)
		if err != nil {
			return "", err
		}
		if !there {
			continue
		}
		if found, err := includes(t.Host, main, folder, nil); found || err != nil {
			return main, err
		}
		if first == "" {
			first = main
		}
	}
	if first == "" {
		return "", &host.MissingError{Need: host.NeedFile, Name: "/etc/sudoers", Hint: "install the package sudo in an earlier step"}
	}
	return "", fmt.Errorf("cannot grant rights in %s: sudo does not read that folder; "+
		"in an earlier step, add the line \"@includedir %[1]s\" to %s", folder, first)
}

// includes reports whether a sudoers file, or one that it includes, has sudo read folder.
// outer holds the files that led to this one.
func includes(view *host.View, file, folder string, outer []string) (bool, error) {
	if slices.Contains(outer, file) {
		return false, nil
	}
	text, err := etc.ReadRegular(view, file)
	if err != nil {
		return false, err
	}
	want, _, err := view.Follow(folder)
	if err != nil {
		return false, err
	}
	for line := range strings.Lines(text) {
		words := strings.Fields(line)
		if len(words) < 2 || !slices.Contains([]string{"@include", "#include", "@includedir", "#includedir"}, words[0]) {
			continue
		}
		written := strings.ReplaceAll(strings.Trim(strings.Join(words[1:], " "), `"`), `\ `, " ")
		target, _, err := view.Follow(host.Join(path.Dir(file), written))
		if err != nil || target == want {
			return err == nil, err
		}
		inner := []string{target}
		if strings.HasSuffix(words[0], "dir") {
			if inner, err = sudoersIn(view, target); err != nil {
				return false, err
			}
		}
		for _, next := range inner {
			if found, err := includes(view, next, folder, append(outer, file)); found || err != nil {
				return found, err
			}
		}
	}
	return false, nil
}

// sudoersIn returns the files of a folder that sudo reads.
func sudoersIn(view *host.View, folder string) (paths []string, err error) {
	names, err := etc.List(view, folder)
	for _, name := range names {
		if !strings.Contains(name, ".") && !strings.HasSuffix(name, "~") {
			paths = append(paths, host.Join(folder, name))
		}
	}
	return paths, err
}
