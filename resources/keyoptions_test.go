package resources

import (
	"strings"
	"testing"

	"simmer/internal/value"
)

func TestKeyOptionsAreThoseThatSSHDTakes(t *testing.T) {
	for options, valid := range map[string]bool{
		`restrict No-X11-Forwarding pty`:                       true,
		`from="!10.0.0.1,10.0.0.0/8,*.a" command="a\"b"`:       true,
		`cert-authority principals="a" expiry-time="20301231"`: true,
		`permitopen="[::1]:22" permitopen="a:*"`:               true,
		`permitlisten="80" environment="A=" tunnel="1"`:        true,
		`no-ptty`:                  false,
		`no-restrict`:              false,
		`no-pty="yes"`:             false,
		`command`:                  false,
		`command=a`:                false,
		`command="a" COMMAND="b"`:  false,
		`from="10.0.0.1/8"`:        false,
		`from="a,"`:                false,
		`principals="a"`:           false,
		`expiry-time="2030-12-31"`: false,
		`permitopen="db"`:          false,
		`environment="A"`:          false,
	} {
		if err := checkKeyOptions(value.Strings(strings.Fields(options)...)); (err == nil) != valid {
			t.Errorf("%s: error %v", options, err)
		}
	}
}
