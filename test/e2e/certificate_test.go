package e2e

import (
	"crypto/ecdsa"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"os"
	"slices"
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
	leaf.NotAfter = time.Now().Add(left)
	if issuer != "" {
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

func TestRenewalKeepsWhatIsUnset(t *testing.T) {
	const day = 24 * time.Hour
	const recipe = `openssl_ec_private_key("@OUT@/site.key")
openssl_x509_certificate("@OUT@/site.crt", common_name = "root", %s)`
	k := newKitchen(t)
	k.cook(`openssl_ec_private_key("@OUT@/site.key", key_curve = "secp384r1")
openssl_x509_certificate("@OUT@/site.crt", common_name = "root")`)
	k.converges()
	pair := k.keyPair()
	custom := pkix.Extension{Id: asn1.ObjectIdentifier{1, 2, 3, 4}, Value: []byte{5, 0}}
	sign := func(c, parent *x509.Certificate) *x509.Certificate {
		der, err := x509.CreateCertificate(rand.Reader, c, parent, pair.Leaf.PublicKey, pair.PrivateKey)
		must(t, err)
		c, err = x509.ParseCertificate(der)
		must(t, err)
		return c
	}
	authority := func(left time.Duration) *x509.Certificate {
		c := &x509.Certificate{
			Subject:   pkix.Name{CommonName: "root", Organization: []string{"Shop"}, SerialNumber: "7"},
			NotBefore: time.Now().Add(left - 3000*day), NotAfter: time.Now().Add(left),
			IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign, SubjectKeyId: []byte{1},
			PermittedDNSDomains: []string{"shop.test"}, ExtraExtensions: []pkix.Extension{custom},
		}
		c = sign(c, c)
		k.put("site.crt", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.Raw})))
		return c
	}
	authority(100 * day)
	k.cook(recipe, "")
	k.settled()

	old := authority(day)
	leaf := sign(&x509.Certificate{Subject: pkix.Name{CommonName: "a"}, DNSNames: []string{"a.shop.test"}, NotAfter: time.Now().Add(4000 * day)}, old)
	k.converges()
	roots := x509.NewCertPool()
	roots.AddCert(k.keyPair().Leaf)
	_, err := leaf.Verify(x509.VerifyOptions{Roots: roots, CurrentTime: time.Now().Add(2999 * day)})
	must(t, err)

	k.cook(recipe, `city = "Oslo"`)
	k.converges()
	got := k.keyPair().Leaf
	same := func(a, b pkix.Extension) bool { return a.Id.Equal(b.Id) && string(a.Value) == string(b.Value) }
	if got.Subject.String() != "SERIALNUMBER=7,CN=root,O=Shop,L=Oslo" || !slices.EqualFunc(got.Extensions, old.Extensions, same) {
		t.Errorf("the subject is %s, with the extensions\n%v, want\n%v", got.Subject, got.Extensions, old.Extensions)
	}

	k.cook(recipe, `key_file = "@OUT@/other.key"`)
	k.fails("it is an authority's certificate, and its key is not at")
	k.lists("", "site.crt", "site.key")
}

func TestANewCommonNameReplacesTheOldAmongTheOtherNames(t *testing.T) {
	k := newKitchen(t)
	k.cook(`openssl_x509_certificate("@OUT@/site.crt", common_name = "a.test", key_type = "ec", subject_alt_name = ["DNS:a.test", "DNS:www.test"])`)
	k.converges()
	k.cook(`openssl_x509_certificate("@OUT@/site.crt", common_name = "b.test")`)
	k.converges()
	if got := k.keyPair().Leaf.DNSNames; !slices.Equal(got, []string{"b.test", "www.test"}) {
		t.Errorf("it is valid for %q", got)
	}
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
	must(t, os.Chmod(k.out("site.key"), 0o640))
	must(t, os.Chmod(k.out("site.crt"), 0o640))
	k.settled()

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

func TestACertificateFollowsItsLifetimeAndKey(t *testing.T) {
	k := newKitchen(t)
	const recipe = `openssl_x509_certificate("@OUT@/site.crt", common_name = "a.test", %s)`
	for _, c := range []struct {
		props      string
		days, bits int
	}{
		{`key_type = "ec", expire = 3650`, 3650, 256},
		{`key_type = "ec", expire = 90`, 90, 256},
		{`expire = 91`, 91, 256},
		{`key_curve = "secp384r1", expire = 91`, 91, 384},
	} {
		k.cook(recipe, c.props)
		k.converges()
		leaf := k.keyPair().Leaf
		days, bits := int(leaf.NotAfter.Sub(leaf.NotBefore).Hours()/24), leaf.PublicKey.(*ecdsa.PublicKey).Params().BitSize
		if days != c.days || bits != c.bits {
			t.Errorf("with %s it is valid for %d days, and its key has %d bits", c.props, days, bits)
		}
	}
	k.hasMode("site.key", 0o600)

	k.cook(`openssl_ec_private_key("@OUT@/site.key", key_curve = "prime256v1", force = True)`)
	k.converges()
	k.cook(recipe, `key_type = "rsa"`)
	k.fails("it is an EC key on P-256, not an RSA key of 2048 bits; this resource did not make it")
	k.cook(recipe, `key_curve = "secp521r1", force = True`)
	k.converges()
	k.keyPair()
}
