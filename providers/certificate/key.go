// Package certificate provides private keys and self-signed certificates, under
// the names of Chef's openssl resources. It needs no openssl program.
package certificate

import (
	"cmp"
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"

	"simmer/internal/value"
	"simmer/providers"
	"simmer/providers/files"
	"simmer/providers/host"
)

// Providers returns fresh values of this package's providers.
func Providers() []*providers.Provider {
	keys := func(kind string) *providers.Provider {
		name := "openssl_" + kind + "_private_key"
		return &providers.Provider{
			Name: name, Provides: []string{name},
			Doc:     "Makes the key in memory, and writes it as `file` does. It reads PKCS #1, PKCS #8 and SEC 1.",
			Actions: map[string]providers.Action{"create": createKey(kind), "delete": files.Delete},
		}
	}
	return []*providers.Provider{keys("rsa"), keys("ec"), {
		Name: "openssl_x509_certificate", Provides: []string{"openssl_x509_certificate"},
		Doc:     "Signs the certificate in memory, and writes it as `file` does.",
		Actions: map[string]providers.Action{"create": createCertificate, "delete": files.Delete},
	}}
}

// create is files.Create for a type whose unset mode depends on what is there. mode
// returns "" to leave that alone.
func create(ctx context.Context, t *providers.Turn, mode func(have host.Info) string, source files.Source) error {
	_, have, err := files.Locate(t)
	if err != nil {
		return err
	}
	if declared := t.Props; declared.Get("mode").IsNull() && mode(have) != "" {
		defer func() { t.Props = declared }()
		t.Props = declared.Clone()
		t.Props.Set("mode", value.String(mode(have)))
	}
	return files.Create(ctx, t, source)
}

// keyMode leaves an old key to its group, as a service may need, but never open to everyone.
func keyMode(have host.Info) string {
	if have.Kind == host.Regular && have.Mode&0o007 == 0 {
		return ""
	}
	return "0600"
}

func createKey(kind string) providers.Action {
	return func(ctx context.Context, t *providers.Turn) error {
		return create(ctx, t, keyMode, func(path string, have host.Info) (*host.Content, error) {
			// An empty file holds no key to lose.
			if have.Kind == host.Regular && have.Size > 0 {
				data, err := t.Host.ReadFile(path)
				if err != nil {
					return nil, err
				}
				key, err := parseKey(data)
				if err == nil && !fits(key, kind, t.Props) {
					err = fmt.Errorf("it is %s, not %s", describe(key), wanted(kind, t.Props))
				}
				if err == nil {
					return nil, nil
				}
				if !t.Props.Get("force").Bool() {
					return nil, fmt.Errorf("cannot keep the key %s: %w; set force = True to replace it", path, err)
				}
			}
			_, content, err := newKey(kind, t.Props)
			return &content, err
		})
	}
}

// fits reports whether key is of the kind, and of the length or curve if one is set.
func fits(key crypto.Signer, kind string, props *value.Map) bool {
	switch key := key.(type) {
	case *rsa.PrivateKey:
		if kind == "rsa" && props.Get("key_length").IsNull() {
			return key.N.BitLen() >= length(props)
		}
	case *ecdsa.PrivateKey:
		if kind == "ec" && props.Get("key_curve").IsNull() {
			return true
		}
	}
	return describe(key) == wanted(kind, props)
}

func length(props *value.Map) int { return cmp.Or(int(props.Get("key_length").Int()), 2048) }

func curve(props *value.Map) elliptic.Curve {
	switch props.Get("key_curve").Str() {
	case "secp384r1":
		return elliptic.P384()
	case "secp521r1":
		return elliptic.P521()
	}
	return elliptic.P256()
}

const (
	rsaKey = "an RSA key of %d bits"
	ecKey  = "an EC key on %s"
)

func wanted(kind string, props *value.Map) string {
	if kind == "rsa" {
		return fmt.Sprintf(rsaKey, length(props))
	}
	return fmt.Sprintf(ecKey, curve(props).Params().Name)
}

func describe(key crypto.Signer) string {
	switch key := key.(type) {
	case *rsa.PrivateKey:
		return fmt.Sprintf(rsaKey, key.N.BitLen())
	case *ecdsa.PrivateKey:
		return fmt.Sprintf(ecKey, key.Params().Name)
	}
	return "another kind of key"
}

func newKey(kind string, props *value.Map) (key crypto.Signer, content host.Content, err error) {
	if kind == "rsa" {
		key, err = rsa.GenerateKey(rand.Reader, length(props))
	} else {
		key, err = ecdsa.GenerateKey(curve(props), rand.Reader)
	}
	if err != nil {
		return nil, content, fmt.Errorf("cannot make a key: %w", err)
	}
	der, err := x509.MarshalPKCS8PrivateKey(key)
	return key, encode("PRIVATE KEY", der), err
}

// encode marks certificates as secret too: the file that one replaces may hold a
// key, and a diff of base64 tells nobody anything.
func encode(label string, der []byte) host.Content {
	return host.Content{Text: string(pem.EncodeToMemory(&pem.Block{Type: label, Bytes: der})), Secret: true}
}

func blocks(data []byte) (all []*pem.Block) {
	block, rest := pem.Decode([]byte(strings.TrimPrefix(string(data), "\uFEFF")))
	for ; block != nil; block, rest = pem.Decode(rest) {
		all = append(all, block)
	}
	return all
}

// findBlock returns the first PEM block whose label ends as given, or nil.
func findBlock(data []byte, label string) *pem.Block {
	for _, block := range blocks(data) {
		if strings.HasSuffix(block.Type, label) {
			return block
		}
	}
	return nil
}

func parseKey(data []byte) (crypto.Signer, error) {
	block := findBlock(data, "PRIVATE KEY")
	if block == nil {
		return nil, errors.New("it holds no PEM private key")
	}
	var key any
	var err error
	switch {
	case strings.Contains(block.Type+block.Headers["Proc-Type"], "ENCRYPTED"):
		return nil, errors.New("it has a passphrase")
	case block.Type == "RSA PRIVATE KEY":
		key, err = x509.ParsePKCS1PrivateKey(block.Bytes)
	case block.Type == "EC PRIVATE KEY":
		key, err = x509.ParseECPrivateKey(block.Bytes)
	default:
		key, err = x509.ParsePKCS8PrivateKey(block.Bytes)
	}
	if signer, ok := key.(crypto.Signer); ok && err == nil {
		return signer, nil
	}
	return nil, errors.New("it is damaged, or of a kind that simmer cannot read")
}
