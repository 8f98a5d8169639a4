package certificate

import (
	"context"
	"crypto"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"simmer/internal/value"
	"simmer/providers"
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
	key, err := signingKey(ctx, t, old)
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
			reason = otherLifetime(old, t.Props)
		}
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

// otherLifetime says so if have is valid for other days than are declared. Makers start a
// certificate a little early, so a part of a day does not count.
func otherLifetime(have *x509.Certificate, props *value.Map) string {
	days := have.NotAfter.Sub(have.NotBefore).Round(day) / day
	if declared := props.Get("expire"); declared.IsNull() || declared.Int() == int64(days) {
		return ""
	}
	return fmt.Sprintf("it was made for %d days", days)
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
