package cli

import (
	"slices"
	"strings"
	"testing"

	"simmer/agent/fleet/operate"
	"simmer/internal/settings"
	"simmer/runner"
	"simmer/runner/fetch"
	"simmer/runner/state"
	"simmer/tools/doc"
)

// A stage has its own default for a caller that gives none, and a tag cannot name a constant.
func TestTagsAgreeWithTheStages(t *testing.T) {
	s := settings.Defaults[runner.Settings]()
	if s.FetchTimeout != fetch.DefaultTimeout || s.FetchMiB<<20 != fetch.DefaultLimit {
		t.Errorf("a fetch is limited to %v and %d MiB", s.FetchTimeout, s.FetchMiB)
	}
	if s.BackupMiB != state.DefaultBackupMiB || s.BackupDays != state.DefaultBackupDays {
		t.Errorf("backups are limited to %d MiB and %d days", s.BackupMiB, s.BackupDays)
	}
	root := documentedCommands()
	for command, want := range map[string][]string{
		"doc --format":         doc.Formats(),
		"fleet enroll --as":    {operate.AsNode, operate.AsOperator, operate.AsViewer},
		"fleet status --state": operate.Conditions(),
	} {
		path, name, _ := strings.Cut(command, " --")
		cmd, _, err := root.Find(strings.Fields(path))
		must(t, err)
		flag := cmd.Flag(name)
		if !slices.Equal(settings.Of(flag).Choices(), want) && !strings.HasSuffix(flag.Usage, strings.Join(want, ", ")) {
			t.Errorf("%s does not offer %v", command, want)
		}
	}
}

func TestWhatChangesTheMachineMindsSigners(t *testing.T) {
	for _, cmd := range rootCommand().subs {
		takes := strings.Fields(cmd.takes)
		// watch reads a folder, and refuses a real run where there are signers.
		safe := slices.Contains([]reading{readsConfig, readsTrustedSettings, readsFolder}, cmd.reads)
		if slices.Contains(takes, "change") && (!safe || !slices.Contains(takes, "signers")) {
			t.Errorf("%s changes the machine, and could go by settings that are not signed", cmd.use)
		}
	}
}
