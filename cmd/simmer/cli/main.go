// Package cli is simmer's command line, one file a command: flags in, one call, output out.
// It is apart from package main so that tests can run it.
package cli

import (
	"errors"
	"io"
	"os"
	"slices"
	"time"

	"simmer/internal/buildinfo"
	"simmer/internal/diag"
	"simmer/internal/heap"
	"simmer/runner/report"
	"simmer/tools/sandbox"
)

// Main runs the command that os.Args names, and exits.
func Main() {
	sandbox.ServeInit()
	heap.FavourSpeed()
	os.Exit(execute(os.Args[1:], os.Stdout, os.Stderr))
}

// An exitStatus ends a command that has already said all there is to say.
type exitStatus int

func (exitStatus) Error() string { return "the command has failed" }

func execute(args []string, stdout, stderr io.Writer) int {
	c := &call{began: time.Now(), withheld: withholdCredentials(), stdout: stdout, stderr: stderr}
	root := rootCommand().only(args).build(c, sharedSettings())
	// Finding the commit may start git. A version template would do it lazily, but text/template
	// makes the linker keep every method, which adds 4 MB.
	if slices.Contains(args, "--version") {
		root.Version = buildinfo.Describe()
	}
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.Execute()
	if status, ok := errors.AsType[exitStatus](err); ok || err == nil {
		return int(status)
	}
	if c.console == nil { // the flags could not all be read
		c.console = report.NewConsole(stdout, stderr, report.Options{Color: "auto", JSON: slices.Contains(args, "--json")})
	}
	faults := diag.From(err)
	faults.HideCredentials() // an error may quote a URL that was given in the wrong place
	c.console.Failure(faults)
	return 1
}
