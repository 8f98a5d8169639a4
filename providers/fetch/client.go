// Package fetch provides the resources that talk to other processes over the
// network: remote_file, http_request and wait_for.
package fetch

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"simmer/internal/value"
	"simmer/internal/web"
	"simmer/providers"
	"simmer/providers/files"
	"simmer/providers/host"
)

// Providers returns fresh values of this package's providers.
func Providers() []*providers.Provider {
	requests := map[string]providers.Action{}
	for _, method := range []string{"get", "head", "options", "post", "put", "patch", "delete"} {
		requests[method] = request
	}
	return []*providers.Provider{
		RemoteFileProvider(),
		{Name: "http_request", Provides: []string{"http_request"}, Doc: "Sends one request, and checks the answer's status.", Actions: requests},
		{
			Name: "wait_for", Provides: []string{"wait_for"}, Doc: "Looks at intervals until the thing is ready.",
			Actions: map[string]providers.Action{"wait": wait, "wait_until_gone": wait},
		},
	}
}

// RemoteFileProvider returns a fresh value of the provider of remote_file.
func RemoteFileProvider() *providers.Provider {
	return &providers.Provider{
		Name: "remote_file", Provides: []string{"remote_file"},
		Doc: "Downloads into a scratch file, checks it, and then writes the file as `file` does.",
		Actions: map[string]providers.Action{
			"create": createRemote, "create_if_missing": createRemote, "touch": createRemote, "delete": files.Delete,
		},
	}
}

// A client makes one resource's requests.
type client struct {
	web     web.Client
	headers *value.Map
}

func newClient(t *providers.Turn) (*client, error) {
	c := &client{headers: t.Props.Get("headers").Map()}
	c.web.TLS = &tls.Config{InsecureSkipVerify: t.Props.Get("ssl_verify_mode").Str() == "verify_none"}
	for name := range c.headers.All() {
		c.web.Private = append(c.web.Private, name)
	}
	for _, status := range t.Props.Get("status").Items() {
		c.web.Final = append(c.web.Final, int(status.Int()))
	}
	proxy := t.Props.Get("proxy")
	switch {
	case proxy.IsNull():
	case proxy.Str() == "":
		c.web.Proxy = http.ProxyURL(nil)
	default:
		address, err := parse(proxy.Str())
		if err != nil {
			return nil, err
		}
		c.web.Proxy = http.ProxyURL(address)
	}
	if path := t.Props.Get("ca_file").Str(); path != "" {
		pem, err := t.Host.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			err = &host.MissingError{Need: host.NeedFile, Name: path}
		}
		if err != nil {
			return nil, err
		}
		c.web.TLS.RootCAs = x509.NewCertPool()
		if !c.web.TLS.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("cannot use ca_file %s: it holds no PEM certificate", path)
		}
	}
	return c, nil
}

// send makes a request. The resource's own headers win over those in header.
func (c *client) send(ctx context.Context, method string, address *url.URL, header http.Header, body string) (*http.Response, error) {
	req, err := c.newRequest(ctx, method, address, header, body)
	if err != nil {
		return nil, err
	}
	return c.web.Do(req)
}

func (c *client) newRequest(ctx context.Context, method string, address *url.URL, header http.Header, body string) (*http.Request, error) {
	req, err := http.NewRequestWithContext(ctx, method, address.String(), strings.NewReader(body))
	if err != nil {
		return nil, errNoURL
	}
	if header != nil {
		req.Header = header
	}
	for name, text := range c.headers.All() {
		if strings.EqualFold(name, "Host") {
			req.Host = providers.Text(text)
		} else if !text.IsNull() {
			req.Header.Set(name, text.String())
		}
	}
	return req, nil
}

var errNoURL = errors.New("cannot read the URL: write special characters in the form %2F")

func parse(text string) (*url.URL, error) {
	address, err := url.Parse(text)
	if err != nil {
		return nil, errNoURL // the parser's error quotes it
	}
	return address, nil
}

// checkStatus accepts the wanted statuses, or if none is given those of success.
func checkStatus(resp *http.Response, wanted value.Value) error {
	if wanted.IsNull() && resp.StatusCode/100 == 2 || slices.ContainsFunc(wanted.Items(), value.Int(int64(resp.StatusCode)).Equal) {
		return nil
	}
	return errors.New(strings.TrimSpace(fmt.Sprintf("the server answered %d %s", resp.StatusCode, http.StatusText(resp.StatusCode))))
}
