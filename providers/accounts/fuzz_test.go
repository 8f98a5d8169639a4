package accounts

import (
	"strings"
	"testing"

	"simmer/providers/sshd"
	"simmer/resources"
)

// FuzzKeyLine checks that a line which x/crypto/ssh takes to grant a key is seen, so that it can be revoked,
// and that a line which is seen reads back the same once it is rewritten.
func FuzzKeyLine(f *testing.F) {
	key := resources.PublicKey{Type: "ssh-ed25519", Data: "AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f"}
	f.Add(`no-pty,command="a \" b" `, " ", " me")
	f.Add("", "\t", "")
	f.Fuzz(func(t *testing.T, before, gap, after string) {
		line := before + key.Type + gap + key.Data + after
		if strings.ContainsAny(line, "\r\n") || strings.Trim(gap, " \t") != "" {
			return
		}
		have, seen := readKeyLine(line, key)
		standsAlone := gap != "" && (before == "" || strings.HasSuffix(before, " "))
		if theirs, _ := sshd.ParseKeyLine(line); theirs.Data == key.Data && standsAlone && !seen {
			t.Errorf("%q grants the key, and is not seen", line)
		}
		if again, _ := readKeyLine(have.text(key), key); seen && again != have {
			t.Errorf("%q is read as %q, and then as %q", line, have, again)
		}
	})
}
