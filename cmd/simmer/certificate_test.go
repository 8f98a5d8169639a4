package main

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"os"
	"strings"
	"testing"
	"time"
)

func (k kitchen) keyPair() tls.Certificate {
	k.Helper()
	pair, err := tls.LoadX509KeyPair(k.out("site.crt"), k.out("site.key"))
	must(k, err)
	return pair
}

// reissue replaces the certificate with one that ends sooner, from the named issuer.
func (k kitchen) reissue(left time.Duration, issuer string) {
	pair := k.keyPair()
	leaf, parent := *pair.Leaf, *pair.Leaf
	if leaf.NotAfter = time.Now().Add(left); issuer != "" {
		parent.RawSubject, parent.Subject.CommonName = nil, issuer
	}
	der, err := x509.CreateCertificate(rand.Reader, &leaf, &parent, leaf.PublicKey, pair.PrivateKey)
	must(k, err)
	k.put("site.crt", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})))
}

func TestCertificateIsRenewed(t *testing.T) {
	const day = 24 * time.Hour
	const recipe = `openssl_x509_certificate("@OUT@/site.crt", common_name = "shop.test", org = "Café", email = "a@shop.test", key_type = "ec", %s)`
	k := newKitchen(t)
	k.cook(recipe, "")
	k.converges()
	k.hasMode("site.key", 0o600)
	k.hasMode("site.crt", 0o644)
	key := k.read("site.key")
	verify := func(name string) {
		t.Helper()
		leaf, roots := k.keyPair().Leaf, x509.NewCertPool()
		roots.AddCert(leaf)
		_, err := leaf.Verify(x509.VerifyOptions{DNSName: name, Roots: roots, CurrentTime: time.Now().Add(364 * day)})
		must(t, err)
	}
	verify("shop.test")

	k.reissue(31*day, "")
	k.settled()
	k.reissue(29*day, "")
	k.converges()
	verify("shop.test")
	k.cook(recipe, `subject_alt_name = ["DNS:www.shop.test", "IP:192.0.2.1"]`)
	k.converges()
	verify("192.0.2.1")
	k.holds("site.key", key)

	must(t, os.Remove(k.out("site.key")))
	k.converges()
	verify("www.shop.test")
	k.reissue(day, "An authority")
	k.settled()

	k.cook(recipe, "renew_before_expiry = 365")
	k.fails("renewed in every run")
	k.cook(recipe, `action = "delete"`)
	k.converges()
	k.lists("", "site.key")
}

func TestPrivateKeys(t *testing.T) {
	k := newKitchen(t)
	k.cook(`openssl_rsa_private_key("@OUT@/site.key")
openssl_x509_certificate("@OUT@/site.crt", common_name = "shop.test")`)
	k.converges()
	k.keyPair()
	key := k.read("site.key")
	must(t, os.Chmod(k.out("site.key"), 0o644))
	k.converges()
	k.hasMode("site.key", 0o600)
	k.holds("site.key", key)

	k.cook(`openssl_ec_private_key("@OUT@/site.key")`)
	k.fails("it is an RSA key of 2048 bits, not an EC key on P-256; set force = True")
	k.cook(`openssl_ec_private_key("@OUT@/site.key", force = True)`)
	k.hides(strings.Split(key, "\n")[2])
	k.settled()
	must(t, os.Remove(k.out("site.key")))
	k.hides("PRIVATE KEY")

	k.cook(`openssl_ec_private_key("@OUT@/site.key", action = "delete")`)
	k.converges()
	k.lists("", "site.crt")
}
