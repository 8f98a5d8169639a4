package etcd

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"simmer/internal/diag"
)

// A Config says where etcd is and who is calling. Its files are read again whenever they
// are needed, so rotating one takes no restart.
type Config struct {
	// Endpoints are http:// or https:// URLs. A bare host:port is https if CA or Cert is set,
	// and otherwise http. The port defaults to 2379.
	Endpoints []string
	// CA, Cert and Key are PEM files. Without a User, etcd takes Cert's common name for one.
	CA, Cert, Key string
	// User and PasswordFile are optional, and go together.
	User, PasswordFile string
	// Timeout bounds one attempt on one endpoint. The default is 5s.
	Timeout time.Duration
}

type endpoint struct{ scheme, address string }

func (e endpoint) String() string { return e.scheme + "://" + e.address }

// check finds what is wrong with c and its files, or else returns its endpoints.
func (c Config) check() ([]endpoint, error) {
	switch {
	case len(c.Endpoints) == 0:
		return nil, errors.New("no etcd endpoint is given; name one, such as https://etcd.example.com:2379")
	case (c.Cert == "") != (c.Key == ""):
		return nil, errors.New("a client certificate and its key go together; give both or neither")
	case (c.User == "") != (c.PasswordFile == ""):
		return nil, errors.New("an etcd user and a password file go together; give both or neither")
	case c.Timeout < 0:
		return nil, fmt.Errorf("the timeout for etcd is %s; make it positive", c.Timeout)
	}
	var endpoints []endpoint
	for _, text := range c.Endpoints {
		e, err := c.endpoint(strings.TrimSpace(text))
		if err != nil {
			return nil, err
		}
		if !slices.Contains(endpoints, e) {
			endpoints = append(endpoints, e)
		}
	}
	_, err := c.tls()
	if err == nil && c.User != "" {
		_, err = c.password()
	}
	return endpoints, err
}

func (c Config) endpoint(text string) (endpoint, error) {
	if strings.ContainsAny(text, "@?") {
		return endpoint{}, errors.New("an etcd endpoint holds credentials or a query; give only its host and port, and keep a password in a password file")
	}
	secure, full := c.CA != "" || c.Cert != "", text
	switch {
	case strings.Contains(text, "://"):
	case secure:
		full = "https://" + text
	default:
		full = "http://" + text
	}
	malformed := fmt.Errorf("%q is not an etcd endpoint; write one like https://etcd.example.com:2379", text)
	u, err := url.Parse(full)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || strings.Trim(u.Path, "/")+u.Fragment != "" {
		return endpoint{}, malformed
	}
	host, port := u.Hostname(), cmp.Or(u.Port(), "2379")
	if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 || host == "" || strings.Contains(host, ",") {
		return endpoint{}, malformed
	}
	e := endpoint{u.Scheme, net.JoinHostPort(host, port)}
	switch {
	case e.scheme == "https":
	case secure:
		return e, fmt.Errorf("%s would not use the TLS files; write https://, or leave them out", e)
	case c.User != "" && host != "localhost" && !net.ParseIP(host).IsLoopback():
		return e, fmt.Errorf("%s would carry the password in the clear; use https://", e)
	}
	return e, nil
}

func (c Config) tls() (*tls.Config, error) {
	config := &tls.Config{}
	if c.CA != "" {
		pem, err := readText("etcd's CA certificate", c.CA)
		if err != nil {
			return nil, err
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM([]byte(pem)) {
			return nil, fmt.Errorf("%s holds no certificate; give etcd's CA certificate in PEM form", c.CA)
		}
	}
	if c.Cert != "" {
		cert, err := readText("the client certificate", c.Cert)
		if err != nil {
			return nil, err
		}
		key, err := readText("the client key", c.Key)
		if err != nil {
			return nil, err
		}
		pair, err := tls.X509KeyPair([]byte(cert), []byte(key))
		if err != nil {
			return nil, fmt.Errorf("cannot use %s with %s: %w; give a certificate and its own unencrypted key, in PEM form", c.Cert, c.Key, err)
		}
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
	}
	return config, nil
}

func (c Config) password() (string, error) {
	text, err := readText("the etcd password", c.PasswordFile)
	if err != nil {
		return "", err
	}
	if text = strings.TrimRight(text, "\r\n"); text == "" || strings.ContainsAny(text, "\r\n") {
		return "", fmt.Errorf("%s must hold the etcd password alone, on one line", c.PasswordFile)
	}
	return text, nil
}

func readText(what, file string) (string, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return "", fmt.Errorf("cannot read %s: %w", what, err)
	}
	return diag.Text(file, data)
}
