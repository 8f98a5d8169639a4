package firewall

import (
	"reflect"
	"testing"
	"unicode/utf8"
)

// FuzzScript checks that a script gives back the ruleset that it was made from, whatever a rule is named.
func FuzzScript(f *testing.F) {
	f.Add("web \"1\"\n# firewall {}")
	f.Add(`# firewall {"input": "drop"}` + "\n" + `# firewall_rule {"chain": "input", "source": ["::/0"], "port": ["22"]}`)
	f.Fuzz(func(t *testing.T, text string) {
		if damaged := parse(text); damaged != nil {
			damaged.admits(22)
			damaged.script()
		}
		want := &ruleset{Input: "drop", Forward: "drop", Output: "accept", rules: []rule{{Name: text, Chain: "input", Verdict: "accept", Log: true}}}
		if got := parse(want.script()); utf8.ValidString(text) && !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	})
}
