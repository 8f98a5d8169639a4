package secrets

import (
	"bytes"
	"crypto/ed25519"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"filippo.io/age"
	"golang.org/x/crypto/ssh"

	"simmer/runner/plan"
	"simmer/runner/repo"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func ageKey(t *testing.T) *age.X25519Identity {
	identity, err := age.GenerateX25519Identity()
	check(t, err)
	return identity
}

func sshKey(t *testing.T) string {
	public, _, err := ed25519.GenerateKey(nil)
	check(t, err)
	key, err := ssh.NewPublicKey(public)
	check(t, err)
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key)))
}

func encryptTo(t *testing.T, plain string, keys ...string) string {
	r := repo.New(fstest.MapFS{"secrets/recipients": {Data: []byte(strings.Join(keys, "\n"))}})
	ciphertext, err := Encrypt(r, "secrets/a.age", []byte(plain))
	check(t, err)
	return ciphertext
}

// byTheAgeTool encrypts as the age tool does, with no fingerprints.
func byTheAgeTool(t *testing.T, recipients ...age.Recipient) string {
	var out bytes.Buffer
	w, err := age.Encrypt(&out, recipients...)
	check(t, err)
	check(t, w.Close())
	ciphertext, err := Armored("a.age", out.Bytes())
	check(t, err)
	return ciphertext
}

func TestReadersComeFromTheFileItself(t *testing.T) {
	first, second := ageKey(t).Recipient(), ageKey(t).Recipient()
	a, b, x, y := first.String(), second.String(), sshKey(t), sshKey(t)
	for name, c := range map[string]struct {
		ciphertext string
		listed     []string
		want       string // how many are listed, unlisted, missing and unsure
	}{
		"as listed":                {encryptTo(t, "v", a, x), []string{x, a}, "2 0 0 0"},
		"an SSH key removed":       {encryptTo(t, "v", x, y), []string{x}, "1 1 0 0"},
		"an SSH key added":         {encryptTo(t, "v", x), []string{x, y}, "1 0 1 0"},
		"an age key swapped":       {encryptTo(t, "v", a), []string{b}, "0 1 1 0"},
		"unnamed, and as many":     {byTheAgeTool(t, first), []string{a}, "0 0 0 1"},
		"unnamed, and one removed": {byTheAgeTool(t, first, second), []string{a}, "0 1 0 1"},
		"unnamed, and one added":   {byTheAgeTool(t, first), []string{a, b}, "0 0 1 0"},
	} {
		var listed []Recipient
		for _, key := range c.listed {
			listed = append(listed, Recipient{Key: key})
		}
		r, err := ReadersOf(c.ciphertext, listed)
		check(t, err)
		if got := fmt.Sprint(len(r.Listed), len(r.Unlisted), len(r.Missing), len(r.Unsure)); got != c.want {
			t.Errorf("%s: got %+v, want the counts %s", name, r, c.want)
		}
	}
	if _, err := ReadersOf(encryptTo(t, "v", a)[:100], nil); err == nil {
		t.Error("a file that is cut off has readers")
	}
}

func TestOnlyALineOfTextLosesItsNewline(t *testing.T) {
	identity := ageKey(t)
	keys := &Keys{loaded: true, keys: []age.Identity{identity}}
	for stored, want := range map[string]string{
		"word\n": "word", "word\r\n": "word", "zwölf\tx\n": "zwölf\tx", "a\nb\n": "a\nb\n",
		"\xff\xfe\n": "\xff\xfe\n", "a\x00b\n": "a\x00b\n", "\x05\x02\r\n": "\x05\x02\r\n",
	} {
		got, err := keys.Open(t.Context(), plan.Secret{Ciphertext: encryptTo(t, stored, identity.Recipient().String())})
		check(t, err)
		if got != want {
			t.Errorf("%q came back as %q, want %q", stored, got, want)
		}
	}
}
