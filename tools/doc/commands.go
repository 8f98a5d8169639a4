package doc

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"simmer/internal/settings"
)

// commandName returns a command's path without the program, such as "service install".
func commandName(cmd *cobra.Command) string {
	return strings.TrimPrefix(cmd.CommandPath(), cmd.Root().Name()+" ")
}

// commandEntries documents cmd and the commands beneath it.
func commandEntries(cmd *cobra.Command) []*Entry {
	e := &Entry{Name: commandName(cmd), Kind: Command, Usage: cmd.UseLine(), Doc: cmp.Or(cmd.Long, cmd.Short), Example: cmd.Example}
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		if !f.Hidden {
			e.Members = append(e.Members, flagEntry(f))
		}
	})
	entries := []*Entry{e}
	var beneath []string
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			beneath = append(beneath, commandName(sub))
			entries = append(entries, commandEntries(sub)...)
		}
	}
	if !cmd.Runnable() {
		e.Usage = cmd.CommandPath() + " COMMAND [flags]"
	}
	e.relate("Commands", Command, beneath...)
	if cmd.HasParent() {
		e.relate("Also takes the output flags and --config of", Command, cmd.Root().Name())
	}
	return entries
}

func flagEntry(f *pflag.Flag) *Entry {
	argument, usage := pflag.UnquoteUsage(f)
	e := &Entry{Name: "--" + f.Name, Kind: Flag, Usage: strings.TrimSpace("--" + f.Name + " " + argument), Doc: sentence(usage)}
	if f.Shorthand != "" {
		e.Usage = "-" + f.Shorthand + ", " + e.Usage
	}
	if !slices.Contains([]string{"false", "0", "0s", "[]"}, f.DefValue) {
		e.Default = f.DefValue
	}
	s := settings.Of(f)
	if s == nil || s.Is(settings.FlagOnly) {
		return e
	}
	e.note("Variable", quoted(s.Variable()))
	switch {
	case s.Is(settings.NoKey):
	case s.Is(settings.Machine):
		e.note("Config key", quoted(s.Key())+", but not in a repo's `simmer.yaml`")
	default:
		e.note("Config key", quoted(s.Key()))
	}
	return e
}

// sentence makes one of a flag's usage, which starts in lower case and has no full stop.
func sentence(phrase string) string {
	if phrase == "" {
		return ""
	}
	return strings.ToUpper(phrase[:1]) + strings.TrimSuffix(phrase[1:], ".") + "."
}
