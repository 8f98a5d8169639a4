package accounts

import (
	"strings"
	"testing"

	"simmer/internal/value"
	"simmer/resources"
)

func TestAuthorizesSeesOnlyTheLinesOwnKey(t *testing.T) {
	for line, want := range map[string]bool{
		"ssh-rsa AAAA":                            true,
		"  ssh-rsa\tAAAA me":                      true,
		`no-pty,command="a \" b" ssh-rsa AAAA`:    true,
		`command="x ssh-rsa AAAA y" ssh-rsa BBBB`: false,
		"ssh-rsa BBBB replaces ssh-rsa AAAA":      false,
		"# ssh-rsa AAAA":                          false,
		"ssh-rsa AAAAB":                           false,
		"":                                        false,
	} {
		if got := authorizes(line, resources.PublicKey{Type: "ssh-rsa", Data: "AAAA"}); got != want {
			t.Errorf("authorizes(%q) = %v, want %v", line, got, want)
		}
	}
}

func TestAKeyKeepsWhatIsUnset(t *testing.T) {
	const office, lab = `from="a b"  ssh-rsa AAAA office`, "restrict ssh-rsa AAAA lab"
	isPeers := func(options string) bool { return strings.Contains(options, "peer") }
	for _, x := range []struct{ lines, props, want string }{
		{office + "|" + lab, `{}`, office + "|" + lab},
		{office, `{"comment": "new"}`, `from="a b" ssh-rsa AAAA new`},
		{office + "|" + lab, `{"options": ["no-pty"]}`, "no-pty ssh-rsa AAAA office"},
		{lab, `{"options": []}`, "ssh-rsa AAAA lab"},
		{`from="peer" ssh-rsa AAAA|` + lab, `{"options": ["pty"]}`, `from="peer" ssh-rsa AAAA|pty ssh-rsa AAAA lab`},
		{"peer ssh-rsa AAAA", `{"options": ["from=\"a\""]}`, `from="a" ssh-rsa AAAA name|peer ssh-rsa AAAA`},
		{"ssh-rsa BBBB", `{}`, "ssh-rsa BBBB|ssh-rsa AAAA name"},
	} {
		props, err := value.ParseJSON("props", []byte(x.props))
		if err != nil {
			t.Fatal(err)
		}
		got := withKey(strings.Split(x.lines, "|"), resources.PublicKey{Type: "ssh-rsa", Data: "AAAA"}, props.Map(), "name", isPeers)
		if strings.Join(got, "|") != x.want {
			t.Errorf("%q with %s became %q, want %q", x.lines, x.props, got, x.want)
		}
	}
}
