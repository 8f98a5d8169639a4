package packages

import (
	"context"
	"encoding/xml"
	"fmt"
	"slices"
	"strings"

	"simmer/providers"
	"simmer/providers/etc"
	"simmer/providers/host"
)

const zypperMarks = "/var/lib/zypp/AutoInstalled"

// zypperSuccesses returns the statuses with which zypper has done its work.
func zypperSuccesses() []int { return []int{0, zypperReboot, zypperRestart, zypperSkippedRepo} }

func (z zypper) transact(ctx context.Context, args []string, moves []move, tx transaction) error {
	run := host.Run{Command: z.command(z.program, args, z.options, arguments(moves)), Returns: zypperSuccesses()}
	return z.proposeApproved(ctx, moves, run, tx, z.installed)
}

// A zypperStream is what matters of zypper's XML.
type zypperStream struct {
	Messages []string `xml:"message"`
	Problems []string `xml:"prompt>description"`
	Summary  struct {
		Groups []struct {
			XMLName   xml.Name
			Solvables []struct {
				Type    string `xml:"type,attr"`
				Name    string `xml:"name,attr"`
				Edition string `xml:"edition,attr"`
				Arch    string `xml:"arch,attr"`
			} `xml:"solvable"`
		} `xml:",any"`
	} `xml:"install-summary"`
}

func (z zypper) solve(ctx context.Context, args []string, moves []move) (tx transaction, err error) {
	argv := slices.Concat(z.program, []string{"--xmlout"}, args, []string{"--dry-run"}, z.options, arguments(moves))
	out, err := z.ask(ctx, argv)
	if err != nil || out.Exit == zypperNotRoot { // the real command could remove nothing
		return tx, err
	}
	var stream zypperStream
	err = xml.Unmarshal([]byte(out.Stdout), &stream)
	if !slices.Contains(zypperSuccesses(), out.Exit) {
		if err == nil {
			out.Stdout = strings.Join(append(stream.Messages, stream.Problems...), "\n")
		}
		return tx, solverError(z.command(argv), out)
	}
	if err != nil {
		return tx, fmt.Errorf("cannot read what `%s` printed: %w", z.command(argv), err)
	}
	for _, group := range stream.Summary.Groups {
		for _, s := range group.Solvables {
			e := rpmEntry([]string{s.Name, s.Arch, s.Edition})
			switch {
			case s.Type != "package":
			case group.XMLName.Local == "to-remove":
				tx.removals = append(tx.removals, e)
			default:
				tx.installs = append(tx.installs, e)
			}
		}
	}
	return tx, nil
}

func (z zypper) automatic(_ context.Context, _ want, e entry) (bool, error) {
	marked, err := providers.Cached(z.Turn, "zypper marks", func() ([]string, error) {
		text, err := etc.Read(z.Host, zypperMarks)
		return strings.Split(text, "\n"), err
	})
	return slices.Contains(marked, e.name), err
}

// markCommand edits libzypp's list, since zypper has no command for it.
func (zypper) markCommand(names []string) []string {
	argv := []string{"sed", "-i"}
	for _, name := range names {
		argv = append(argv, "-e", "/^"+strings.ReplaceAll(name, ".", `\.`)+"$/d")
	}
	return append(argv, zypperMarks)
}
