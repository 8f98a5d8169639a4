package etc

import (
	"context"

	"simmer/providers"
	"simmer/providers/host"
)

// A Tool is a program, and the package that brings it.
type Tool struct{ Name, Package string }

// Command returns the tool with its arguments, set to speak English and to count
// days as UTC does. If the tool is missing, the error names its package.
func (tool Tool) Command(t *providers.Turn, args ...string) (host.Command, error) {
	_, err := t.Host.LookPath(tool.Name)
	return host.Command{Argv: append([]string{tool.Name}, args...), Env: []string{"LC_ALL=C", "TZ=UTC"}, StandardPath: true},
		providers.Brings(err, tool.Package)
}

// Propose proposes c, as a run of the tool.
func (tool Tool) Propose(t *providers.Turn, c providers.Change, args ...string) error {
	return tool.Feed(t, c, "", args...)
}

// Feed is Propose with text for the tool's standard input, which is never shown.
func (tool Tool) Feed(t *providers.Turn, c providers.Change, input string, args ...string) error {
	command, err := tool.Command(t, args...)
	if err == nil {
		command.Stdin = input
		c.Op = host.Run{Command: command, Quiet: true}
		t.Propose(c)
	}
	return err
}

// Query runs the tool with arguments that only read.
func (tool Tool) Query(ctx context.Context, t *providers.Turn, args ...string) (host.Output, error) {
	command, err := tool.Command(t, args...)
	if err != nil {
		return host.Output{}, err
	}
	return t.Host.Query(ctx, command)
}
