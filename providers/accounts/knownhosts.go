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

// edit leaves h with just key among those of its type, or with none if it has no data.
func (h knownHost) edit(lines []string, key resources.PublicKey, hash bool) (kept []string) {
	settled := key.Data == ""
	for _, line := range lines {
		words := h.on(line, key.Type)
		if words == nil || !settled && words[2] == key.Data && (!hash || words[0][0] == '|') {
			kept, settled = append(kept, line), settled || words != nil
		} else if others := slices.DeleteFunc(strings.Split(words[0], ","), h.is); len(others) > 0 {
			kept = append(kept, strings.Replace(line, words[0], strings.Join(others, ","), 1))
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
	old, err := etc.Read(t, path)
	if err != nil {
		return err
	}
	var key resources.PublicKey
	if given := t.Props.Get("key"); !given.IsNull() {
		key, err = resources.ParsePublicKey(given.Str())
	} else if t.Action == "create" {
		key, err = learnKey(ctx, t, h, old)
	}
	if err != nil {
		return err
	}
	if t.Action == "delete" {
		return etc.Edit(t, path, func(lines []string) []string { return h.edit(lines, resources.PublicKey{Type: key.Type}, false) })
	}
	meta, err := files.WantedMeta(ctx, t, "owner", "group", "mode")
	if err != nil {
		return err
	}
	text := etc.Rewrite(old, func(lines []string) []string { return h.edit(lines, key, t.Props.Get("hash_entries").Bool()) })
	return etc.Put(t, path, text, meta)
}

// learnKey returns the key that the file has for h, or else the one that h offers.
func learnKey(ctx context.Context, t *providers.Turn, h knownHost, file string) (resources.PublicKey, error) {
	asked := t.Props.Get("key_type").Str()
	typ := asked
	if typ == "rsa" || typ == "ed25519" {
		typ = "ssh-" + typ
	}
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
