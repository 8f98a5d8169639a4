package web

import (
	"bufio"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"
	"strings"
)

// DoIfChanged is Do for a GET of which the caller has a copy, known by an ETag, a Last-Modified
// time, both or neither. The answer is 304 only if the server still has that very content.
func (c *Client) DoIfChanged(req *http.Request, etag, modified string) (*http.Response, error) {
	conditional := req.Clone(req.Context())
	switch {
	case etag != "":
		conditional.Header.Set("If-None-Match", etag)
		return c.Do(conditional)
	case modified == "":
		return c.Do(req)
	}
	conditional.Header.Set("If-Modified-Since", modified)
	resp, err := c.Do(conditional)
	if err != nil || resp.StatusCode != http.StatusNotModified {
		return resp, err
	}
	// That says only that the content is no newer. After a rollback it is older.
	now := resp.Header.Get("Last-Modified")
	if now == "" {
		now = c.lastModified(req)
	}
	if now == modified {
		return resp, nil
	}
	_ = resp.Body.Close() // it is empty
	return c.Do(req)
}

// lastModified returns the time of what get would bring, or "" if the server does not tell.
func (c *Client) lastModified(get *http.Request) string {
	head := get.Clone(get.Context())
	head.Method = http.MethodHead
	resp, err := c.Do(head)
	if err != nil {
		return ""
	}
	_ = resp.Body.Close() // it is empty
	if resp.StatusCode != http.StatusOK {
		return ""
	}
	return resp.Header.Get("Last-Modified")
}

// IsEncoded reports whether resp's body was compressed for the transfer, and so is not the file
// itself. Servers also call a .gz file an encoding, so one that is gzip by its type, by its URL
// or by the name that it is saved under is not.
func IsEncoded(resp *http.Response, savedAs string) bool {
	isGzip := func(name string) bool {
		return slices.Contains([]string{".gz", ".tgz", ".svgz"}, strings.ToLower(path.Ext(name)))
	}
	switch encoding(resp) {
	case "gzip", "x-gzip":
		return !isGzip(savedAs) && !isGzip(resp.Request.URL.Path) && !strings.Contains(resp.Header.Get("Content-Type"), "gzip")
	case "br", "zstd", "deflate", "compress":
		return !slices.Contains([]string{".br", ".zst", ".Z"}, path.Ext(resp.Request.URL.Path))
	}
	return false
}

func encoding(resp *http.Response) string {
	return strings.ToLower(resp.Header.Get("Content-Encoding"))
}

// Decode returns the file in body, which came with a resp that IsEncoded.
func Decode(resp *http.Response, body io.Reader) (io.Reader, error) {
	if !strings.HasSuffix(encoding(resp), "gzip") {
		return nil, fmt.Errorf("the server sent it with Content-Encoding %q, and simmer reads only gzip", encoding(resp))
	}
	decoded, err := gzip.NewReader(bufio.NewReader(body))
	if err != nil {
		return nil, fmt.Errorf("the server sent it with Content-Encoding gzip: %w", err)
	}
	return decoded, nil
}
