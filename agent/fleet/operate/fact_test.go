package operate

import (
	"encoding/json"
	"testing"

	"simmer/agent/fleet"
)

const someFacts = `{"motd": "a \"}, \\", "os": {"family": "Debian", "release": {"major": "12"}}, "o": 1, "a<b.c": [1, {"d": true}], "ips": ["x", "y=z"]}`

func TestHolds(t *testing.T) {
	stored := fleet.Encode(json.RawMessage(someFacts))
	for fact, want := range map[string]bool{
		"os.family=Debian": true, "os.release.major=12": true, `motd=a "}, \`: true, "o=1": true, "a<b.c.1.d=true": true, `"a<b.c"=1`: true, "ips=y=z": true,
		"os.family=debian": false, "family=Debian": false, "os=Debian": false, "absent=": false, "absent=null": false, "format=1": false,
	} {
		if got := holds(stored, fact); got != want {
			t.Errorf("%s: got %v", fact, got)
		}
	}
}

// FuzzMembers checks that no text panics, and that an object's members are those that encoding/json finds.
func FuzzMembers(f *testing.F) {
	f.Add([]byte(someFacts))
	f.Add([]byte(`{"a\`))
	f.Fuzz(func(t *testing.T, text []byte) {
		holds(text, "os.family=Debian")
		got, want := map[string]json.RawMessage{}, map[string]json.RawMessage{}
		for key, member := range members(text) {
			got[key] = member
		}
		if json.Unmarshal(text, &want) != nil || len(want) == 0 {
			return
		}
		a, _ := json.Marshal(got)
		if b, _ := json.Marshal(want); string(a) != string(b) {
			t.Errorf("got %s, want %s", a, b)
		}
	})
}
