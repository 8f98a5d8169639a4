package accounts

import (
	"testing"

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
