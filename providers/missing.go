package providers

import (
	"errors"

	"simmer/providers/host"
)

// Brings names the package to install, if err says that a program is missing.
// It returns any other error as it is.
func Brings(err error, pkg string) error {
	if missing, ok := errors.AsType[*host.MissingError](err); ok && missing.Need == host.NeedTool {
		named := *missing
		named.Hint = "install the package " + pkg + " in an earlier step"
		return &named
	}
	return err
}
