package certificate

import (
	"context"
	"crypto"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"slices"
	"strings"
	"time"

	"simmer/internal/value"
	"simmer/providers"
	"simmer/providers/files"
	"simmer/providers/host"
)

const day = 24 * time.Hour

func createCertificate(ctx context.Context, t *providers.Turn) error {
	mode := func(have host.Info) string {
		if have.Kind == host.Regular {
			return ""
		}
		return "0644"
	}
	return create(ctx, t, mode, func(path string, have host.Info) (*host.Content, error) {
		if have.Kind != host.Regular {
			return issue(ctx, t, path, nil)
		}
		old, rest, err := readCertificate(t, path)
		if err != nil {
			return nil, err
		}
		if old != nil && string(old.RawIssuer) != string(old.RawSubject) {
			if time.Now().After(old.NotAfter) {
				t.Log(slog.LevelWarn, path+" has expired. An authority signed it, so simmer does not renew it.")
			}
			return nil, nil
		}
		content, err := issue(ctx, t, path, old)
		if content != nil {
			content.Text += rest
		}
		return content, err
	})
}

// issue returns a new certificate, or nil if old is still as it should be.
func issue(ctx context.Context, t *providers.Turn, path string, old *x509.Certificate) (*host.Content, error) {
	key, err := signingKey(ctx, t)
	if err != nil {
		return nil, err
	}
	if old != nil && old.IsCA && !isFor(old, key) {
		return nil, fmt.Errorf("cannot manage %s: it is an authority's certificate, and its key is not at %s; "+
			"with another key, nothing that it has signed would be trusted; set key_file, or delete the certificate first",
			path, t.Props.Get("key_file").Str())
	}
	now := time.Now()
	want, err := template(t.Props, old, key, now)
	if err != nil {
		return nil, fmt.Errorf("cannot sign %s: %w", path, err)
	}
	if old != nil {
		reason := outdated(old, want, key, now, margin(t.Props, want.NotAfter.Sub(now)))
		if reason == "" {
			return nil, nil
		}
		t.Log(slog.LevelInfo, path+" needs renewing: "+reason+".")
	}
	der, err := x509.CreateCertificate(rand.Reader, want, want, key.Public(), key)
	if err != nil {
		return nil, fmt.Errorf("cannot sign %s: %w", path, err)
	}
	return new(encode("CERTIFICATE", der)), nil
}

// readCertificate returns the file's first certificate, or nil if that cannot be
// read, and its other PEM blocks.
func readCertificate(t *providers.Turn, path string) (first *x509.Certificate, others string, err error) {
	data, err := t.Host.ReadFile(path)
	if err != nil {
		return nil, "", err
	}
	if findBlock(data, "PRIVATE KEY") != nil {
		return nil, "", fmt.Errorf("cannot manage %s as a certificate: it holds a private key, which renewing would lose; "+
			"keep that in key_file", path)
	}
	found := false
	for _, block := range blocks(data) {
		if found || !strings.HasSuffix(block.Type, "CERTIFICATE") {
			others += string(pem.EncodeToMemory(block))
			continue
		}
		found = true
		first, _ = x509.ParseCertificate(block.Bytes) // a damaged one is drift
	}
	return first, others, nil
}

// signingKey reads key_file, or proposes to make it.
func signingKey(ctx context.Context, t *providers.Turn) (crypto.Signer, error) {
	path, err := files.PathProp(t, "key_file")
	if err != nil {
		return nil, err
	}
	data, err := t.Host.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		if err != nil {
			return nil, err
		}
		key, err := parseKey(data)
		if err != nil {
			return nil, fmt.Errorf("cannot use the key %s: %w", path, err)
		}
		return key, nil
	}
	meta, err := files.WantedMeta(ctx, t, "owner", "group", "")
	if err != nil {
		return nil, err
	}
	meta.Mode = new(uint32(0o600))
	kind := t.Props.Get("key_type").Str()
	key, content, err := newKey(kind, t.Props)
	t.Propose(providers.Change{Summary: "create " + path, To: wanted(kind, t.Props), Op: host.Write{Path: path, Content: content, Meta: meta, Backups: host.DefaultBackups}})
	return key, err
}

func margin(props *value.Map, lifetime time.Duration) time.Duration {
	if days := props.Get("renew_before_expiry"); !days.IsNull() {
		return time.Duration(days.Int()) * day
	}
	return min(30*day, lifetime/3)
}

func isFor(c *x509.Certificate, key crypto.Signer) bool {
	public, ok := key.Public().(interface{ Equal(crypto.PublicKey) bool })
	return ok && public.Equal(c.PublicKey)
}

// outdated says why have must give way to want, or returns "".
func outdated(have, want *x509.Certificate, key crypto.Signer, now time.Time, margin time.Duration) string {
	switch {
	case !isFor(have, key):
		return "it is for another key"
	case string(have.RawSubject) != string(want.RawSubject) || !slices.Equal(altNames(have), altNames(want)):
		return "its names have changed"
	case now.Before(have.NotBefore):
		return "it is not valid yet"
	case !now.Add(margin).Before(have.NotAfter):
		return "it is valid only until " + have.NotAfter.UTC().Format(time.DateOnly)
	}
	return ""
}
