package etcdtest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"time"
)

// An authority signs the certificates of one cluster and its clients.
type authority struct {
	cluster *Cluster
	cert    *x509.Certificate
	key     *ecdsa.PrivateKey
	file    string
}

func newAuthority(c *Cluster) *authority {
	a := &authority{cluster: c}
	a.cert, a.key = a.issue(&x509.Certificate{
		Subject: pkix.Name{CommonName: "etcdtest CA"},
		IsCA:    true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	})
	a.file = a.save("CERTIFICATE", a.cert.Raw)
	return a
}

// issue makes a key and its certificate. The first signs itself.
func (a *authority) issue(template *x509.Certificate) (*x509.Certificate, *ecdsa.PrivateKey) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	a.cluster.must(err)
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	parent, signer := a.cert, a.key
	if parent == nil {
		parent, signer = template, key
	}
	der, err := x509.CreateCertificate(rand.Reader, template, parent, &key.PublicKey, signer)
	a.cluster.must(err)
	cert, err := x509.ParseCertificate(der)
	a.cluster.must(err)
	return cert, key
}

func (a *authority) save(kind string, der []byte) string {
	file := a.cluster.path(rand.Text() + ".pem")
	a.cluster.must(os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
	return file
}

func (a *authority) asRoot() *tls.Config {
	pair, err := tls.LoadX509KeyPair(a.cluster.Cert("root"))
	a.cluster.must(err)
	config := &tls.Config{RootCAs: x509.NewCertPool(), Certificates: []tls.Certificate{pair}}
	config.RootCAs.AddCert(a.cert)
	return config
}

func (c *Cluster) needTLS() {
	c.tb.Helper()
	if !c.options.TLS {
		c.tb.Fatal("etcdtest: this needs a cluster with Options.TLS")
	}
}

// CA returns the file that holds the certificate of the cluster's authority.
func (c *Cluster) CA() string {
	c.tb.Helper()
	c.needTLS()
	return c.ca.file
}

// Cert issues a new certificate with a common name, good for a client or for a server on loopback.
func (c *Cluster) Cert(cn string) (certFile, keyFile string) {
	c.tb.Helper()
	c.needTLS()
	cert, key := c.ca.issue(&x509.Certificate{
		Subject:     pkix.Name{CommonName: cn},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth, x509.ExtKeyUsageServerAuth},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	})
	der, err := x509.MarshalPKCS8PrivateKey(key)
	c.must(err)
	return c.ca.save("CERTIFICATE", cert.Raw), c.ca.save("PRIVATE KEY", der)
}
