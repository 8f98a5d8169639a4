package host

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"
)

// Need is a sort of thing that a resource needs and does not make.
type Need string

// The needs. A provider may name others.
const (
	NeedUser    Need = "user"
	NeedGroup   Need = "group"
	NeedFolder  Need = "folder"
	NeedFile    Need = "file"
	NeedTool    Need = "program"
	NeedUnit    Need = "unit"
	NeedPackage Need = "package"
)

// A MissingError says that something a resource needs is not there. In a dry
// run, if an earlier change might have brought it, the runner assumes that it did.
type MissingError struct {
	Need    Need
	Name    string
	Hint    string // the remedy, in lower case
	Pending bool   // a change that a dry run held back makes it
}

func (e *MissingError) Error() string {
	text := fmt.Sprintf("cannot find %s %s", e.Need, e.Name)
	if e.Hint != "" {
		text += ": " + e.Hint
	}
	return text
}

// A CommandError says that a command ran and did not succeed. Its message
// leaves Output out, since the runner shows that on its own.
type CommandError struct {
	Command string // as a person would type it
	Exit    int    // minus the signal's number, if one ended it
	Cause   error  // why it was cut short, if it was
	Output  string // the last of what it printed
}

func (e *CommandError) Error() string { return "`" + e.Command + "` " + e.Ending() }

// Ending says how the command ended, without saying what it was.
func (e *CommandError) Ending() string {
	switch {
	case e.Cause != nil:
		return "was killed: " + e.Cause.Error()
	case e.Exit < 0:
		return "was ended by " + unix.SignalName(unix.Signal(-e.Exit))
	}
	return fmt.Sprintf("exited with status %d", e.Exit)
}

func (e *CommandError) Unwrap() error { return e.Cause }

// isAbsent reports whether err means that a path leads to nothing.
func isAbsent(err error) bool { return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) }

// cannot wraps err, if there is one, as "cannot verb thing: err".
func cannot(verb, thing string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot %s %s: %w", verb, thing, err)
}
