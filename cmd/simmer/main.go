// Command simmer keeps a machine in the state that its cookbooks describe.
package main

//go:generate go run . doc --builtin --format markdown -o ../../docs/reference

import (
	"simmer/cmd/simmer/cli"
	"simmer/internal/memcap"
	"simmer/internal/quietinit"
)

func main() {
	quietinit.End()
	memcap.TuneCollector()
	cli.Main()
}
