// Package web makes HTTP requests. Its errors never quote a URL's credentials or query,
// and a redirect never takes them to another host.
package web

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"time"
)

// These limits are listed in docs/reference/limits.md.
const (
	connectLimit = 30 * time.Second
	maxRedirects = 10
)

// A Client makes each request on a new connection. Its zero value is ready for use.
type Client struct {
	Proxy       func(*http.Request) (*url.URL, error) // nil takes the proxy from the environment
	TLS         *tls.Config
	Private     []string // the headers, besides Authorization, that only the first host may see
	Final       []int    // the statuses that are the answer, even if they are those of a redirect
	NoRedirects bool     // a redirect is the answer
}

// Do sends a request, and follows redirects that keep its method.
func (c *Client) Do(req *http.Request) (*http.Response, error) {
	transport := &http.Transport{
		Proxy:               c.Proxy,
		DialContext:         (&net.Dialer{Timeout: connectLimit}).DialContext,
		TLSHandshakeTimeout: connectLimit,
		TLSClientConfig:     c.TLS,
		DisableKeepAlives:   true,
		DisableCompression:  true, // or a .gz that is served as an encoding would arrive unpacked
	}
	if c.Proxy == nil {
		transport.Proxy = http.ProxyFromEnvironment
	}
	if req.UserAgent() == "" {
		req.Header.Set("User-Agent", "simmer")
	}
	client := http.Client{Transport: transport, CheckRedirect: c.redirect}
	resp, err := client.Do(req)
	if err != nil && req.Context().Err() != nil {
		return nil, context.Cause(req.Context())
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return nil, wrapped.Err // the wrapper quotes the URL
	}
	return resp, err
}

func (c *Client) redirect(next *http.Request, via []*http.Request) error {
	last := via[len(via)-1]
	switch {
	case c.NoRedirects, slices.Contains(c.Final, next.Response.StatusCode):
		return http.ErrUseLastResponse
	case next.Method != last.Method:
		return http.ErrUseLastResponse // a POST that became a GET would seem to succeed
	case len(via) > maxRedirects:
		return fmt.Errorf("it redirects more than %d times", maxRedirects)
	case last.URL.Scheme == "https" && next.URL.Scheme != "https":
		return fmt.Errorf("it redirects from HTTPS to %s; name that URL itself if you trust it", Shown(next.URL))
	}
	next.Header.Del("Referer") // it would carry the query
	if next.URL.Host != via[0].URL.Host {
		next.Header.Del("Authorization")
		for _, name := range c.Private {
			next.Header.Del(name)
		}
	} else if next.URL.User == nil {
		next.URL.User = via[0].URL.User // a Location that is a whole URL lacks it
	}
	return nil
}

// Shown returns a URL without the parts that may hold credentials.
func Shown(address *url.URL) string {
	return (&url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path}).String()
}
