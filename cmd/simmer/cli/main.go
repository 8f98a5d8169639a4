// Package cli is simmer's command line, one file a command. It is apart from package main so that tests can run it.
package cli

import (
	"errors"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"time"

	"simmer/internal/diag"
)

// Main runs the command that os.Args names, and exits.
func Main() {
	// Most of what a run allocates is its plan, which lives to the end. At this setting
	// a usual run never collects at all.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(200)
	}
	os.Exit(run(os.Args[1:], os.Stdout, os.Stderr))
}

// An exitStatus ends a command that has already said all there is to say.
type exitStatus int

func (exitStatus) Error() string { return "the command has failed" }

func run(args []string, stdout, stderr io.Writer) int {
	a := &app{began: time.Now(), args: args, withheld: withholdCredentials(), stdout: stdout, stderr: stderr}
	root := a.rootCommand()
	root.SetArgs(args)
	err := root.Execute()
	if status, ok := errors.AsType[exitStatus](err); ok || err == nil {
		return int(status)
	}
	if a.console == nil { // the flags could not all be read
		a.display.JSON = a.display.JSON || slices.Contains(args, "--json")
		a.openConsole()
	}
	faults := diag.From(err)
	faults.HideCredentials() // an error may quote a URL that was given in the wrong place
	a.console.Failure(faults)
	return 1
}
