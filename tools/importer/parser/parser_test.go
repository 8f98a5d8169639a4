//go:build system

package parser

import (
	"os/exec"
	"strings"
	"testing"
	"time"
)

func TestASourceFailsAlone(t *testing.T) {
	ruby, err := exec.LookPath("ruby")
	if err != nil {
		t.Skip(err)
	}
	const script = `require "json"
def parse_source(source)
  case source
  when "slow" then sleep
  when "crash" then abort "no memory"
  when "deep" then 2000.times.inject([]) { |inner, _| [inner] }
  when "large" then "x" * (17 << 20)
  else source
  end
end
`
	sources := []string{"a", "slow", "crash", "deep", "large", "b"}
	trees, refusals, err := Parse[string, string](t.Context(), Program{Ruby: ruby, Script: script, patience: 3 * time.Second}, sources)
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []string{"", "took more than 3s", "no memory", "nested more than", "more than 16 MiB", ""} {
		if want == "" && (trees[i] == nil || *trees[i] != sources[i]) || want != "" && (refusals[i] == nil || !strings.Contains(refusals[i].Detail, want)) {
			t.Errorf("%s: got %v and %v, want %q", sources[i], trees[i], refusals[i], want)
		}
	}
}
