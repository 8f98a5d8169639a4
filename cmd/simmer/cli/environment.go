package cli

import (
	"maps"
	"os"
	"slices"
	"strings"

	"simmer/internal/urlsecret"
)

// withheld holds the SIMMER_* variables that have credentials in them. They are taken out of
// the process's environment, so that no program that simmer starts inherits them.
type withheld map[string]string

func withholdCredentials() withheld {
	w := withheld{}
	for _, pair := range os.Environ() {
		name, text, _ := strings.Cut(pair, "=")
		if strings.HasPrefix(name, "SIMMER_") && holdsCredentials(name, text) {
			w[name] = text
			_ = os.Unsetenv(name) // it cannot fail on Unix
		}
	}
	return w
}

func holdsCredentials(name, text string) bool {
	// Any query may be a signature, and a webhook's path is its password.
	web := strings.Contains(strings.ToLower(text), "http") && !strings.HasPrefix(text, "/")
	return name == "SIMMER_REPORT_URL" || web && strings.ContainsAny(text, "@?") || urlsecret.FindAll(text) != nil
}

// getenv is os.Getenv, as it was when simmer started.
func (w withheld) getenv(name string) string {
	if text, ok := w[name]; ok {
		return text
	}
	return os.Getenv(name)
}

// environ is os.Environ, for a simmer that takes this one's place.
func (w withheld) environ() []string {
	all := os.Environ()
	for _, name := range slices.Sorted(maps.Keys(w)) {
		all = append(all, name+"="+w[name])
	}
	return all
}
