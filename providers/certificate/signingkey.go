package certificate

import (
	"context"
	"crypto"
	"crypto/sha256"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"

	"simmer/internal/value"
	"simmer/providers"
	"simmer/providers/etc"
	"simmer/providers/files"
	"simmer/providers/host"
)

// signingKey reads a certificate's key_file, or proposes to make it. old may be nil.
func signingKey(ctx context.Context, t *providers.Turn, old *x509.Certificate) (crypto.Signer, error) {
	path, err := files.PathProp(t, "key_file")
	if err != nil {
		return nil, err
	}
	meta, err := files.WantedMeta(ctx, t, "owner", "group", "")
	if err != nil {
		return nil, err
	}
	kind := declaredKind(t.Props)
	data, err := t.Host.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		meta.Mode = new(uint32(0o600))
		return proposeKey(t, "create", kind, host.Write{Path: path, Meta: meta})
	}
	if err != nil {
		return nil, err
	}
	key, err := parseKey(data)
	if err != nil {
		return nil, fmt.Errorf("cannot use the key %s: %w", path, err)
	}
	path, have, err := t.Host.FollowSafely(path)
	if err != nil {
		return nil, err
	}
	own := string(t.Scratch.Recall(makerNote(key))) == t.Props.Get("path").Str()
	// A plan that lacks "force" is from when key_type had a default, and was only for a new key.
	if kind == "" || t.Props.Get("force").IsNull() || fits(key, kind, t.Props) {
		if own {
			etc.Align(t, path, have, meta)
		}
		return key, nil
	}
	misfit := fmt.Sprintf("cannot keep the key %s: it is %s, not %s", path, describe(key), wanted(kind, t.Props))
	switch {
	case old != nil && old.IsCA:
		return nil, fmt.Errorf("%s; an authority's key cannot be changed in place, since nothing that it has signed would be trusted", misfit)
	case !own && !t.Props.Get("force").Bool():
		return nil, fmt.Errorf("%s; this resource did not make it, so set force = True to replace it", misfit)
	}
	if keyMode(have) != "" {
		meta.Mode = new(uint32(0o600))
	}
	return proposeKey(t, "replace", kind, host.Write{Path: path, Meta: meta})
}

// declaredKind returns the kind of key that a certificate asks for, or "" for any.
func declaredKind(props *value.Map) string {
	switch {
	case !props.Get("key_type").IsNull():
		return props.Get("key_type").Str()
	case !props.Get("key_length").IsNull():
		return "rsa"
	case !props.Get("key_curve").IsNull():
		return "ec"
	}
	return ""
}

// proposeKey makes a key, and proposes write with that as its content.
func proposeKey(t *providers.Turn, verb, kind string, write host.Write) (crypto.Signer, error) {
	if kind == "" {
		kind = "rsa"
	}
	key, content, err := newKey(kind, t.Props)
	if err != nil {
		return nil, err
	}
	write.Content, write.Backups = content, int(t.Props.Get("backup").Int())
	t.Scratch.Remember(makerNote(key), []byte(t.Props.Get("path").Str()))
	t.Propose(providers.Change{Summary: verb + " " + write.Path, To: wanted(kind, t.Props), Op: write})
	return key, nil
}

// makerNote names the note that says for which certificate simmer made a key.
func makerNote(key crypto.Signer) string {
	public, _ := x509.MarshalPKIXPublicKey(key.Public()) // it knows every kind that parseKey does
	return fmt.Sprintf("certificate key %x", sha256.Sum256(public))
}
