package git

import (
	_ "embed" // for guard.sh

	"simmer/providers/host"
)

//go:embed guard.sh
var guardFunctions string

// guard returns a command that calls a function of guard.sh in the checkout. The functions
// travel in the environment, so that they reach submodules and stay out of error messages.
func (c *checkout) guard(function string, args ...string) host.Command {
	command := c.command()
	command.Argv = append([]string{"sh", "-c", `eval "$GUARD_FUNCTIONS"; "$@"`, "sh", function}, args...)
	command.Env = append(command.Env, "GUARD_FUNCTIONS="+guardFunctions)
	return command
}
