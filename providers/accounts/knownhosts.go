package accounts

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha1"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"simmer/providers"
	"simmer/providers/etc"
	"simmer/providers/files"
	"simmer/providers/host"
	"simmer/resources"
)

// A knownHost is a host as a known_hosts file names it.
type knownHost string

func (h knownHost) hashed(salt []byte) string {
	mac := hmac.New(sha1.New, salt)
	mac.Write([]byte(h))
	return "|1|" + base64.StdEncoding.EncodeToString(salt) + "|" + base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

func (h knownHost) is(name string) bool {
	if parts := strings.Split(name, "|"); len(parts) == 4 {
		salt, err := base64.StdEncoding.DecodeString(parts[2])
		return err == nil && h.hashed(salt) == name
	}
	return strings.EqualFold(name, string(h))
}

// on returns the words of a line that gives h a key whose type starts with typ.
// Comments, and lines that revoke a key or trust an authority, never do.
func (h knownHost) on(line, typ string) []string {
	words := strings.Fields(line)
	if len(words) < 3 || strings.ContainsAny(words[0][:1], "#@") || !strings.HasPrefix(words[1], typ) || !slices.ContainsFunc(strings.Split(words[0], ","), h.is) {
		return nil
	}
	return words
}

// offLine returns a line without h among its names, or nothing if it has no other.
func (h knownHost) offLine(line string, words []string) []string {
	others := slices.DeleteFunc(strings.Split(words[0], ","), h.is)
	if len(others) == 0 {
		return nil
	}
	return []string{strings.Replace(line, words[0], strings.Join(others, ","), 1)}
}

// forget takes key from h. A key with no data stands for all of its type, and one
// with no type either for all.
func (h knownHost) forget(lines []string, key resources.PublicKey) (kept []string) {
	for _, line := range lines {
		if words := h.on(line, key.Type); words != nil && (key.Data == "" || words[2] == key.Data) {
			kept = append(kept, h.offLine(line, words)...)
		} else {
			kept = append(kept, line)
		}
	}
	return kept
}

// learn leaves h with just key among those of its type.
func (h knownHost) learn(lines []string, key resources.PublicKey, hash bool) (kept []string) {
	settled := false
	for _, line := range lines {
		switch words := h.on(line, key.Type); {
		case words == nil:
			kept = append(kept, line)
		case !settled && words[2] == key.Data && (!hash || words[0][0] == '|'):
			kept, settled = append(kept, line), true
		default:
			kept = append(kept, h.offLine(line, words)...)
		}
	}
	if settled {
		return kept
	}
	name := string(h)
	if hash {
		name = h.hashed([]byte(rand.Text()[:sha1.Size]))
	}
	return append(kept, name+" "+key.Type+" "+key.Data)
}

func knowHost(ctx context.Context, t *providers.Turn) error {
	path, h := t.Props.Get("file_location").Str(), knownHost(strings.ToLower(t.Props.Get("host").Str()))
	if port := t.Props.Get("port").Int(); port != 22 {
		h = knownHost(fmt.Sprintf("[%s]:%d", h, port))
	}
	old, err := etc.Read(t.Host, path)
	if err != nil {
		return err
	}
	var key resources.PublicKey
	if given := t.Props.Get("key"); !given.IsNull() {
		key, err = resources.ParsePublicKey(given.Str())
	} else if t.Action == "create" {
		key, err = findKey(ctx, t, h, old)
	} else if t.Props.Get("key_type").Str() != resources.DefaultHostKeyType {
		key.Type = keyType(t)
	}
	if err != nil {
		return err
	}
	if t.Action == "delete" {
		return etc.Edit(t, path, func(lines []string) []string { return h.forget(lines, key) })
	}
	meta, err := files.WantedMeta(ctx, t, "owner", "group", "mode")
	if err != nil {
		return err
	}
	text := etc.Rewrite(old, func(lines []string) []string { return h.learn(lines, key, t.Props.Get("hash_entries").Bool()) })
	return etc.Put(t, path, text, meta)
}

// keyType returns how a key of the resource's key_type starts.
func keyType(t *providers.Turn) string {
	typ := t.Props.Get("key_type").Str()
	if typ == "rsa" || typ == "ed25519" {
		return "ssh-" + typ
	}
	return typ
}

// findKey returns the key that the file has for h, or else the one that h offers.
func findKey(ctx context.Context, t *providers.Turn, h knownHost, file string) (resources.PublicKey, error) {
	asked, typ := t.Props.Get("key_type").Str(), keyType(t)
	find := func(text string) []string {
		for line := range strings.Lines(text) {
			if words := h.on(line, typ); words != nil {
				return words
			}
		}
		return nil
	}
	if words := find(file); words != nil {
		return resources.PublicKey{Type: words[1], Data: words[2]}, nil
	}
	keyscan := etc.Tool{Name: "ssh-keyscan", Package: "openssh-client"}
	out, err := keyscan.Query(ctx, t, "-t", asked, "-p", t.Props.Get("port").String(), strings.ToLower(t.Props.Get("host").Str()))
	if err != nil {
		return resources.PublicKey{}, err
	}
	if words := find(out.Stdout); words != nil {
		return resources.ParsePublicKey(words[1] + " " + words[2])
	}
	return resources.PublicKey{}, &host.MissingError{Need: "SSH key", Name: asked + " of " + string(h), Hint: "the host did not offer one; check that it is up, or set key"}
}
