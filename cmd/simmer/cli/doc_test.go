package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"simmer/tools/doc"
)

func builtInReference(t *testing.T) *doc.Reference {
	ref, err := doc.Of(t.Context(), nil, nil, documentedCommands())
	must(t, err)
	return ref
}

func TestReferenceIsNotStale(t *testing.T) {
	const dir, remedy = "../../../docs/reference", "run: go generate ./cmd/simmer"
	files, err := builtInReference(t).Files("markdown")
	must(t, err)
	generated := map[string]bool{}
	for _, f := range files {
		generated[f.Name] = true
		if got, err := os.ReadFile(filepath.Join(dir, f.Name)); err != nil || string(got) != f.Text {
			t.Errorf("docs/reference/%s is stale; %s", f.Name, remedy)
		}
	}
	present, err := os.ReadDir(dir)
	must(t, err)
	for _, f := range present {
		text, err := os.ReadFile(filepath.Join(dir, f.Name()))
		must(t, err)
		if !generated[f.Name()] && strings.HasPrefix(string(text), "<!-- Generated") {
			t.Errorf("docs/reference/%s is no longer generated; %s", f.Name(), remedy)
		}
	}
}

func TestCommandsAndFlagsHaveDocs(t *testing.T) {
	for _, e := range builtInReference(t).Entries {
		if e.Kind != doc.Command {
			continue
		}
		if e.Doc == "" || e.Example == "" && !strings.Contains(e.Name, " ") {
			t.Errorf("the command %s lacks a doc or an example", e.Name)
		}
		for _, flag := range e.Members {
			if flag.Doc == "" {
				t.Errorf("%s of the command %s has no doc", flag.Name, e.Name)
			}
		}
	}
}

func TestCommandExamplesParse(t *testing.T) {
	calls, words := regexp.MustCompile(`(?m)(?:^|[|(;&] ?)simmer((?: +(?:'[^']*'|"[^"]*"|[^\s|<>()#;&]+))*)`), regexp.MustCompile(`'[^']*'|"[^"]*"|\S+`)
	for _, e := range builtInReference(t).Entries {
		if e.Kind != doc.Command || e.Example == "" {
			continue
		}
		found := calls.FindAllStringSubmatch(e.Example, -1)
		if found == nil {
			t.Errorf("the example of %s does not call simmer", e.Name)
		}
		for _, call := range found {
			args := words.FindAllString(call[1], -1)
			for i := range args {
				args[i] = strings.Trim(args[i], `'"`)
			}
			cmd, args, err := documentedCommands().Find(args)
			if err == nil {
				err = cmd.ParseFlags(args)
			}
			if err == nil {
				err = cmd.ValidateArgs(cmd.Flags().Args())
			}
			if err != nil {
				t.Errorf("%s: %v", call[0], err)
			}
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
