package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestServiceChecksThePackagedConfig(t *testing.T) {
	const packaged = "../../../packaging/config.yaml"
	t.Setenv("SIMMER_REPO", "/srv/site") // the service would not inherit it
	for _, config := range []string{packaged, "missing.yaml"} {
		if _, err := serviceArguments(config); err == nil || !strings.Contains(err.Error(), "set repo in") {
			t.Errorf("%s sets no repo, and the error is %v", config, err)
		}
	}
	text, err := os.ReadFile(packaged)
	if err != nil {
		t.Fatal(err)
	}
	config := filepath.Join(t.TempDir(), "config.yaml")
	if err := os.WriteFile(config, regexp.MustCompile(`(?m)^#(\w)`).ReplaceAll(text, []byte("$1")), 0o600); err != nil {
		t.Fatal(err)
	}
	if args, err := serviceArguments(config); !slices.Equal(args, []string{"agent", "--config", config}) {
		t.Errorf("with every example turned on, got %q, %v", args, err)
	}
}
