package certificate

import (
	"context"
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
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
	return files.Create(ctx, t, func(path string, have host.Info) (*host.Content, error) {
		var old *x509.Certificate
		var err error
		if have.Kind == host.Regular {
			if old, err = readCertificate(t, path); err != nil {
				return nil, err
			}
		}
		now := time.Now()
		if old != nil && string(old.RawIssuer) != string(old.RawSubject) {
			if now.After(old.NotAfter) {
				t.Log(slog.LevelWarn, path+" has expired. An authority signed it, so simmer does not renew it.")
			}
			return nil, nil
		}
		key, err := signingKey(ctx, t)
		if err != nil {
			return nil, err
		}
		want := template(t.Props, key, now)
		der, err := x509.CreateCertificate(rand.Reader, want, want, key.Public(), key)
		if err == nil {
			want, err = x509.ParseCertificate(der) // so that both sides are compared as they are read
		}
		if err != nil {
			return nil, fmt.Errorf("cannot sign %s: %w", path, err)
		}
		if old != nil {
			reason := outdated(old, want, now, margin(t.Props))
			if reason == "" {
				return nil, nil
			}
			t.Log(slog.LevelInfo, path+" needs renewing: "+reason+".")
		}
		return new(encode("CERTIFICATE", der)), nil
	})
}

// readCertificate returns nil if the file holds none that can be read.
func readCertificate(t *providers.Turn, path string) (*x509.Certificate, error) {
	data, err := t.Host.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if findBlock(data, "PRIVATE KEY") != nil {
		return nil, fmt.Errorf("cannot manage %s as a certificate: it holds a private key, which renewing would lose; keep that in key_file", path)
	}
	block := findBlock(data, "CERTIFICATE")
	if block == nil {
		return nil, nil
	}
	certificate, _ := x509.ParseCertificate(block.Bytes) // a damaged one is drift
	return certificate, nil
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

func template(props *value.Map, key crypto.Signer, now time.Time) *x509.Certificate {
	name := props.Get("common_name").Str()
	c := &x509.Certificate{
		Subject: pkix.Name{
			CommonName: name, Organization: props.Get("org").Strings(), OrganizationalUnit: props.Get("org_unit").Strings(),
			Country: props.Get("country").Strings(), Province: props.Get("state").Strings(), Locality: props.Get("city").Strings(),
		},
		NotBefore:             now.Add(-time.Hour), // for clients whose clocks lag
		NotAfter:              now.Add(time.Duration(props.Get("expire").Int()) * day),
		KeyUsage:              x509.KeyUsageDigitalSignature,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
		BasicConstraintsValid: true,
	}
	if _, ok := key.(*rsa.PrivateKey); ok {
		c.KeyUsage |= x509.KeyUsageKeyEncipherment
	}
	if email := props.Get("email").Str(); email != "" {
		c.Subject.ExtraNames = []pkix.AttributeTypeAndValue{{
			Type: asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 9, 1}, Value: asn1.RawValue{Tag: asn1.TagIA5String, Bytes: []byte(email)},
		}}
	}
	names := props.Get("subject_alt_name").Strings()
	if props.Get("subject_alt_name").IsNull() { // clients no longer read the common name
		if net.ParseIP(name) != nil {
			names = []string{"IP:" + name}
		} else if strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789.-_*") == "" {
			names = []string{"DNS:" + name}
		}
	}
	for _, alt := range names {
		switch kind, name, _ := strings.Cut(alt, ":"); kind {
		case "IP":
			c.IPAddresses = append(c.IPAddresses, net.ParseIP(name))
		case "email":
			c.EmailAddresses = append(c.EmailAddresses, name)
		default:
			c.DNSNames = append(c.DNSNames, name)
		}
	}
	return c
}

func margin(props *value.Map) time.Duration {
	if days := props.Get("renew_before_expiry"); !days.IsNull() {
		return time.Duration(days.Int()) * day
	}
	return min(30*day, time.Duration(props.Get("expire").Int())*day/3)
}

// outdated says why have must give way to want, or returns "".
func outdated(have, want *x509.Certificate, now time.Time, margin time.Duration) string {
	switch {
	case string(have.RawSubjectPublicKeyInfo) != string(want.RawSubjectPublicKeyInfo):
		return "it is for another key"
	case !slices.Equal(names(have), names(want)):
		return "its names have changed"
	case now.Before(have.NotBefore):
		return "it is not valid yet"
	case !now.Add(margin).Before(have.NotAfter):
		return "it is valid only until " + have.NotAfter.UTC().Format(time.DateOnly)
	}
	return ""
}

// names lists all that a certificate says of its subject, in an order of its own.
func names(c *x509.Certificate) []string {
	all := slices.Concat(c.DNSNames, c.EmailAddresses)
	for _, address := range c.IPAddresses {
		all = append(all, address.String())
	}
	for _, part := range c.Subject.Names {
		all = append(all, fmt.Sprintf("%v=%v", part.Type, part.Value))
	}
	slices.Sort(all)
	return all
}
