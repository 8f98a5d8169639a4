package accounts

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"simmer/providers"
	"simmer/providers/etc"
	"simmer/providers/files"
	"simmer/providers/host"
	"simmer/resources"
)

// sudoersProvider serves the part of a sudo resource that is its file.
func sudoersProvider() *providers.Provider {
	return &providers.Provider{
		Name: "sudoers", Provides: []string{"file", "template"}, Parent: providers.NewRegistry(files.Providers()...).Find("file"),
		Doc: "Writes a file in `sudoers.d`, as a part of `sudo`. It fails if sudo does not read that folder, and puts the old file " +
			"back unless `visudo` accepts the new one together with all the others. It deletes Puppet's file of the same name.",
		Extra:   resources.Schema{{Name: "visudo", Kind: resources.Path, Doc: "The program that checks. If unset, the one in `PATH`."}},
		Actions: map[string]providers.Action{"create": writeSudoers, "delete": deleteSudoers},
	}
}

// checkSudoers has visudo read the whole configuration, and fails for a complaint that is new.
// It takes visudo, the main file, the new file, and as lines the complaints to pass over.
// A command alias that nothing defines is only a warning to visudo, though its rule grants nothing.
const checkSudoers = `said=$("$1" -c -f "$2" 2>&1)
status=$?
new=$(printf '%s\n' "$said" | grep -v -e ': parsed OK$' -e ': unused ' | grep -vF -e "$4")
[ "$status" != 0 ] || new=$(printf '%s\n' "$new" | grep -F -e "$3:" | grep 'Cmnd_Alias .* not defined')
[ -z "$new" ] || { printf '%s\n' "$new"; exit 1; }`

func writeSudoers(ctx context.Context, t *providers.Turn) error {
	folder, _ := host.Split(t.Props.Get("path").Str())
	main, err := mainSudoers(t, folder)
	if err != nil {
		return err
	}
	if err := retirePuppetsSudoers(ctx, t); err != nil {
		return err
	}
	if err := t.Super(ctx); err != nil || !t.Proposed() {
		return err
	}
	return checkWhole(ctx, t, main)
}

// checkWhole has the proposed change put back if it gives visudo a new complaint about the main file.
func checkWhole(ctx context.Context, t *providers.Turn, main string) error {
	file := t.Props.Get("path").Str()
	visudo := etc.Tool{Name: "visudo", Package: "sudo"}
	if given := t.Extra.Get("visudo"); !given.IsNull() {
		visudo.Name = given.Str()
	}
	// A fault that another file has already must not keep rights from being changed.
	before, err := visudo.Query(ctx, t, "-c", "-f", main)
	if err != nil {
		return err
	}
	known, err := aliasesToCome(t)
	if err != nil {
		return err
	}
	for line := range strings.Lines(before.Stderr) {
		if line = strings.TrimSpace(line); line != "" && !strings.Contains(line, file+":") {
			known = append(known, line)
		}
	}
	known = append(known, ": parsed OK") // an empty list would match every line
	check, err := visudo.Command(t)
	check.Argv = append(host.Shell(checkSudoers), "sh", visudo.Name, main, file, strings.Join(known, "\n"))
	t.Check(check)
	return err
}

// aliasesToCome returns what visudo would say of the command aliases that the plan's files define,
// were it to meet one before its file is written.
func aliasesToCome(t *providers.Turn) (complaints []string, err error) {
	definition := regexp.MustCompile(`(?m)^\s*Cmn?d_Alias\s+(\w+)`)
	for _, peer := range t.Peers() {
		content, err := t.Content(peer.Props.Get("content")).Open()
		if err != nil {
			return nil, err
		}
		text, err := io.ReadAll(content)
		_ = content.Close() // it was only read
		if err != nil {
			return nil, err
		}
		for _, match := range definition.FindAllSubmatch(text, -1) {
			complaints = append(complaints, fmt.Sprintf("Cmnd_Alias %q referenced but not defined", match[1]))
		}
	}
	return complaints, nil
}

func deleteSudoers(ctx context.Context, t *providers.Turn) error {
	if err := retirePuppetsSudoers(ctx, t); err != nil {
		return err
	}
	if err := t.Super(ctx); err != nil || !t.Proposed() {
		return err
	}
	// Another file may include this one by its name.
	folder, _ := host.Split(t.Props.Get("path").Str())
	main, err := mainSudoers(t, folder)
	if err == nil {
		err = checkWhole(ctx, t, main)
	}
	if errors.As(err, new(*host.CommandError)) {
		return err
	}
	return nil // rights can be taken away where sudo is gone, or does not read the folder
}

// retirePuppetsSudoers deletes Puppet's file for the same rule, whose old rights would stay in force.
// Its name starts with a priority, and has "-" for a dot. Chef's has the same name as simmer's.
func retirePuppetsSudoers(ctx context.Context, t *providers.Turn) error {
	folder, own := host.Split(t.Props.Get("path").Str())
	names, err := etc.List(t.Host, folder)
	for _, name := range names {
		priority, rule, _ := strings.Cut(name, "_")
		if strings.Trim(priority, "0123456789") != "" || rule != own && rule != strings.ReplaceAll(own, "__", "-") {
			continue
		}
		text, err := etc.ReadRegular(t.Host, host.Join(folder, name))
		if err != nil {
			return err
		}
		if etc.ByChefOrPuppet(text) {
			etc.Retire(ctx, t, host.Join(folder, name))
		}
	}
	return err
}

// mainSudoers returns the file from which sudo comes to read a folder.
func mainSudoers(t *providers.Turn, folder string) (string, error) {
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
