// Package command provides the resources that run something or say something:
// execute, script, bash, config_check, log and notify_group.
package command

import (
	"context"
	"fmt"
	"log/slog"
	"os"

	"simmer/internal/value"
	"simmer/providers"
	"simmer/providers/host"
	"simmer/resources"
)

// Providers returns fresh values of this package's providers.
func Providers() []*providers.Provider {
	return []*providers.Provider{
		{
			Name: "execute", Provides: []string{"execute"},
			Doc:     "Runs a command in a process group of its own.",
			Actions: map[string]providers.Action{"run": execute}, ReadsOnlyFiles: creates,
		},
		{
			Name: "script", Provides: []string{"script", "bash"},
			Doc:     "Runs a script from a temporary file that only its user can read.",
			Actions: map[string]providers.Action{"run": script}, ReadsOnlyFiles: creates,
		},
		{
			Name: "config_check", Provides: []string{"config_check"},
			Doc:     "Runs a command once the files that it covers have changed, and has them put back if it fails.",
			Actions: map[string]providers.Action{"check": checkConfig},
		},
		{
			Name: "log", Provides: []string{"log"},
			Doc:     "Prints a message through simmer's log.",
			Actions: map[string]providers.Action{"write": write},
		},
		{
			Name: "notify_group", Provides: []string{"notify_group"},
			Doc:     "Counts as a change, and touches nothing.",
			Actions: map[string]providers.Action{"run": notify},
		},
	}
}

// creates reports whether a command may turn out to have nothing to do.
func creates(_ string, props *value.Map) bool { return !props.Get("creates").IsNull() }

// SettingProps returns the names of the properties that Setting reads.
func SettingProps() []string {
	return []string{"cwd", "environment", "user", "group", "umask", "login", "default_env"}
}

// Setting returns where, as whom and with what environment a resource's command
// runs, and its guards with it.
func Setting(props *value.Map) host.Command {
	c := host.Command{
		Dir:          props.Get("cwd").Str(),
		Env:          providers.Environment(props.Get("environment")),
		User:         providers.Text(props.Get("user")),
		Group:        providers.Text(props.Get("group")),
		Login:        props.Get("login").Bool(),
		StandardPath: props.Get("default_env").Bool(),
	}
	if mask, ok := resources.ModeBits(props.Get("umask")); ok {
		c.Umask = &mask
	}
	return c
}

func execute(_ context.Context, t *providers.Turn) error {
	run := newRun(t.Props)
	run.Argv = Argv(t.Props.Get("command"))
	return propose(t, "run "+run.String(), run)
}

// Argv returns the arguments for a command that is a list, or a string for /bin/sh.
func Argv(command value.Value) []string {
	if command.Kind() == value.ListKind {
		return command.Strings()
	}
	return host.Shell(command.Str())
}

func checkConfig(_ context.Context, t *providers.Turn) error {
	check := Setting(t.Props)
	check.Argv, check.StandardPath = Argv(t.Props.Get("command")), true
	t.CheckCovered(check)
	return nil
}

func script(_ context.Context, t *providers.Turn) error {
	// As in Chef, the interpreter may bring arguments: "/usr/bin/env python3".
	argv, err := providers.Words(t.Props.Get("interpreter"))
	if err != nil {
		return fmt.Errorf("cannot split interpreter into words: %w", err)
	}
	flags, err := providers.Words(t.Props.Get("flags"))
	if err != nil {
		return fmt.Errorf("cannot split flags into words: %w", err)
	}
	run := newRun(t.Props)
	run.Argv = append(argv, flags...) //nolint:gocritic // argv is not used again.
	run.Script = new(t.Props.Get("code").Str())
	return propose(t, "run a script with "+run.String(), run)
}

func newRun(props *value.Map) host.Run {
	run := host.Run{Command: Setting(props), Quiet: props.Get("live_stream").Equal(value.Bool(false))}
	run.Stdin = props.Get("input").Str()
	for _, status := range props.Get("returns").Items() {
		run.Returns = append(run.Returns, int(status.Int()))
	}
	return run
}

// propose asks for run, unless what it creates is there.
func propose(t *providers.Turn, summary string, run host.Run) error {
	if creates := t.Props.Get("creates").Str(); creates != "" {
		dir := run.Dir
		if dir == "" {
			dir, _ = os.Getwd() // without one, relative names start from the root
		}
		if exists, err := t.Host.Exists(host.Join(dir, creates)); exists || err != nil {
			return err
		}
	}
	t.Propose(providers.Change{Summary: summary, Op: run})
	return nil
}

func write(_ context.Context, t *providers.Turn) error {
	level := slog.LevelInfo
	switch t.Props.Get("level").Str() {
	case "debug":
		level = slog.LevelDebug
	case "warn":
		level = slog.LevelWarn
	case "error", "fatal":
		level = slog.LevelError
	}
	t.Log(level, t.Props.Get("message").Str())
	return nil
}

func notify(_ context.Context, t *providers.Turn) error {
	t.Propose(providers.Change{Summary: "send its notifications"})
	return nil
}

// Runs reports whether p is, or extends, a provider that runs its resource's own
// command. Such a resource lends its Setting to its guards.
func Runs(p *providers.Provider) bool {
	for ; p != nil; p = p.Parent {
		if p.Name == "execute" || p.Name == "script" {
			return true
		}
	}
	return false
}
