package systemd

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"simmer/providers"
	"simmer/providers/host"
)

// verifyScript has systemd load a unit with all its files, but with standard input in place of one.
// It takes the flag for the manager, the unit, that file's name, and the name of an empty unit to
// add. Either name may be empty. What it prints names the file without its folder.
const verifyScript = `folder=$(mktemp -d) || exit
trap 'rm -rf "$folder"' EXIT
cd "$folder" || exit
[ -z "$3" ] || { mkdir -p "./$(dirname -- "$3")" && cat >"./$3"; } || exit
[ -z "$4" ] || echo '[Unit]' >"./$4"
XDG_RUNTIME_DIR=$folder SYSTEMD_UNIT_PATH=$folder: systemd-analyze "$1" --man=no verify -- "$2" >.said 2>&1
status=$?
sed "s|^$folder/||" .said
exit "$status"`

// anyInstance stands for the instances of a template while that is checked.
const anyInstance = "anyinstance"

// A candidate is the new text of a unit's file or drop-in.
type candidate struct {
	id   string // the unit
	name string // the file, relative to a folder of units
	text string
}

// loaded returns the unit to load for c.
func (c candidate) loaded() string {
	if isTemplate(c.id) {
		return stem(c.id) + anyInstance + path.Ext(c.id)
	}
	return c.id
}

// ignored returns systemd's complaints of those lines of c that it would pass over. It also
// reports whether it left any out, since their meaning depends on the instance.
func (c candidate) ignored(said string) (complaints []string, excused bool) {
	lines := strings.Split(c.text, "\n")
	for complaint := range strings.Lines(said) {
		rest, isOwn := strings.CutPrefix(complaint, c.name+":")
		if !isOwn || !strings.Contains(strings.ToLower(rest), "ignoring") {
			continue
		}
		digits, _, _ := strings.Cut(rest, ":")
		number, _ := strconv.Atoi(digits)
		varies := strings.Contains(rest, anyInstance) ||
			number >= 1 && number <= len(lines) && strings.Contains(strings.ToLower(lines[number-1]), "%i")
		if isTemplate(c.id) && varies && !strings.Contains(rest, "Unknown") {
			excused = true
		} else {
			complaints = append(complaints, complaint)
		}
	}
	return complaints, excused
}

// A verifier has systemd-analyze judge a unit's file before it is written.
type verifier struct {
	view    *host.View
	manager manager
	history []host.Op // of the run so far
}

func (s service) verifier() verifier { return verifier{s.Host, s.manager, s.History()} }

func (v verifier) analyze(ctx context.Context, c candidate, stub string) (host.Output, error) {
	scope := "--system"
	if v.manager.user != "" {
		scope = "--user"
	}
	command := v.manager.systemctl() // for its user and environment
	command.Argv = append(host.Shell(verifyScript), "sh", scope, c.loaded(), c.name, stub)
	command.Stdin = c.text
	return v.view.Query(ctx, command)
}

// verify refuses a file that systemd would not load, or of which it would ignore a line.
func (v verifier) verify(ctx context.Context, c candidate) error {
	if _, err := v.view.LookPath("systemd-analyze"); err != nil {
		return providers.Brings(err, "systemd")
	}
	out, err := v.analyze(ctx, c, "")
	if err != nil {
		return err
	}
	// A drop-in may come before its unit, and then only its own lines can be judged.
	alone := c.name != c.id && strings.Contains(out.Stdout, "Unit "+c.loaded()+" not found")
	if alone {
		if out, err = v.analyze(ctx, c, c.id); err != nil {
			return err
		}
	}
	complaints, excused := c.ignored(out.Stdout)
	if len(complaints) > 0 {
		return fmt.Errorf("cannot write %s: systemd would ignore a line, so mend that, or if it is for a newer systemd, "+
			"set verify = False: %w", c.name, rejection(strings.Join(complaints, "")))
	}
	if out.Exit == 0 || alone {
		return nil
	}
	if c.name != c.id {
		before, err := v.analyze(ctx, candidate{id: c.id}, "")
		if err != nil || before.Exit != 0 { // the fault is not this drop-in's
			return err
		}
	}
	needs := needsIn(out.Stdout)
	for _, need := range needs {
		if strings.Contains(need.Name, anyInstance) {
			continue
		}
		pending, err := v.sees(need)
		if err != nil {
			return err
		}
		if !pending {
			return need
		}
	}
	if len(needs) > 0 || excused {
		return nil
	}
	return fmt.Errorf("cannot write %s: %w", c.name, rejection(out.Stdout+out.Stderr))
}

// rejection keeps what systemd said out of the message, since it may quote a secret.
func rejection(said string) error {
	return &host.CommandError{Command: "systemd-analyze verify", Exit: 1, Output: said}
}

// needsIn returns the programs and units that systemd-analyze says it could not find.
func needsIn(said string) (needs []*host.MissingError) {
	const hint = "systemd needs it to load the unit, so check the name, or bring it in an earlier step"
	for line := range strings.Lines(said) {
		for _, form := range []struct {
			need          host.Need
			before, after string
		}{
			{host.NeedTool, ": Command ", " is not executable"},
			{host.NeedUnit, ": Unit ", " not found"},
			{host.NeedUnit, ": service ", " not loaded"},
		} {
			_, rest, _ := strings.Cut(line, form.before)
			if name, _, found := strings.Cut(rest, form.after); found {
				needs = append(needs, &host.MissingError{Need: form.need, Name: name, Hint: hint})
			}
		}
	}
	return needs
}

// sees reports whether the view has what systemd could not find, as when a dry run has held it back.
func (v verifier) sees(need *host.MissingError) (bool, error) {
	if need.Need == host.NeedUnit {
		return unitFiles{v.view, v.manager}.hasFile(need.Name)
	}
	wrote := func(op host.Op) bool {
		paths, _ := op.Touches()
		return slices.ContainsFunc(paths, func(touched string) bool {
			return host.Within(need.Name, touched) || path.Base(touched) == need.Name
		})
	}
	program, err := v.view.LookPath(need.Name)
	if err != nil || !slices.ContainsFunc(v.history, wrote) {
		return false, nil
	}
	_, info, err := v.view.Follow(program)
	return info.Kind == host.Regular && info.Mode&0o111 != 0, err
}
