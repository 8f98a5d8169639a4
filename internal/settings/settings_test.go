package settings

import (
	"fmt"
	"os"
	"testing"

	"github.com/spf13/pflag"
)

func TestOneFileTakesAnothersPlace(t *testing.T) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	given, text, list := flags.String("given", "", ""), flags.String("text", "default", ""), flags.StringSlice("list", nil, "")
	file := File{Path: t.TempDir() + "/simmer.yaml", Known: func() []*pflag.Flag {
		return []*pflag.Flag{flags.Lookup("given"), flags.Lookup("text"), flags.Lookup("list")}
	}}
	if err := flags.Set("given", "flag"); err != nil {
		t.Fatal(err)
	}
	for _, c := range [][2]string{{"{given: x, text: a, list: [a, b]}", "flag a [a b]"}, {"list: [c]", "flag default [c]"}, {"", "flag default []"}} {
		if err := os.WriteFile(file.Path, []byte(c[0]), 0o644); err != nil {
			t.Fatal(err)
		}
		undo, err := file.Try(flags)
		if got := fmt.Sprintf("%s %s %v", *given, *text, *list); err != nil || got != c[1] {
			t.Errorf("%s gives %s and %v, want %s", c[0], got, err, c[1])
		}
		undo()
	}
}

func TestAWordIsABoolOnlyForASwitch(t *testing.T) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	drift, node, prune, quiet := flags.String("drift", "", ""), flags.String("node", "", ""), flags.Bool("prune", false, ""), flags.Bool("quiet", true, "")
	file := File{Path: t.TempDir() + "/config.yaml", Known: func() (all []*pflag.Flag) {
		flags.VisitAll(func(f *pflag.Flag) { all = append(all, f) })
		return all
	}}
	if err := os.WriteFile(file.Path, []byte("drift: off\nnode: No\nprune: yes\nquiet: Off\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	if err := file.Apply(flags); err != nil || *drift != "off" || *node != "No" || !*prune || *quiet {
		t.Errorf("got %q, %q, %v, %v and %v", *drift, *node, *prune, *quiet, err)
	}
}
