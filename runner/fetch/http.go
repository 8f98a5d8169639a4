package fetch

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"time"

	"simmer/internal/web"
	"simmer/runner/fetch/tree"
)

var errUnchanged = errors.New("it has not changed")

// validators are what a conditional request sends back.
type validators struct {
	ETag     string `json:"etag,omitempty"`
	Modified string `json:"modified,omitempty"`
}

// A statusError is an answer that brings no file.
type statusError int

func (e statusError) Error() string {
	return fmt.Sprintf("the server answered %d %s", int(e), http.StatusText(int(e)))
}

// Is counts 403 as absent too, since object stores answer so for a name that they lack.
func (e statusError) Is(target error) bool {
	return target == ErrDown || target == fs.ErrNotExist && (e == http.StatusNotFound || e == http.StatusForbidden)
}

// get copies at most limit bytes from a URL or a local file, or returns errUnchanged.
func get(ctx context.Context, a address, have validators, limit int64, w io.Writer) (validators, error) {
	body, now, err := open(ctx, a, have)
	if err != nil {
		return now, err
	}
	defer func() { _ = body.Close() }()
	n, err := io.Copy(w, io.LimitReader(arriving{ctx, body}, limit+1))
	if n > limit {
		err = tree.TooLarge(limit)
	}
	return now, err
}

// arriving tells a failure to read, which is the source's, from one to write.
type arriving struct {
	ctx context.Context
	r   io.Reader
}

func (a arriving) Read(p []byte) (int, error) {
	n, err := a.r.Read(p)
	if a.ctx.Err() != nil {
		err = context.Cause(a.ctx)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		err = down(fmt.Errorf("the download was cut off: %w", err))
	}
	return n, err
}

func open(ctx context.Context, a address, have validators) (body io.ReadCloser, now validators, err error) {
	if file := a.local(); file != "" {
		if info, err := os.Stat(file); err != nil {
			return nil, now, down(errors.Unwrap(err))
		} else if !info.Mode().IsRegular() {
			return nil, now, errors.New("it is not a regular file")
		}
		body, err = os.Open(file)
		return body, now, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, a.place, nil)
	if err != nil {
		return nil, now, errURL
	}
	req.URL.RawQuery = a.query
	password, _ := a.user.Password()
	if a.user != nil {
		req.SetBasicAuth(a.user.Username(), password)
	}
	if have.ETag != "" {
		req.Header.Set("If-None-Match", have.ETag)
	} else if have.Modified != "" {
		req.Header.Set("If-Modified-Since", have.Modified)
	}
	resp, err := new(web.Client).Do(req)
	if err != nil {
		return nil, now, down(errors.New(a.scrub(err.Error())))
	}
	if resp.StatusCode == http.StatusOK {
		return resp.Body, validatorsOf(resp.Header), nil
	}
	_ = resp.Body.Close()
	if resp.StatusCode == http.StatusNotModified && have != (validators{}) {
		return nil, have, errUnchanged
	}
	return nil, now, statusError(resp.StatusCode)
}

func validatorsOf(h http.Header) validators {
	v := validators{ETag: h.Get("ETag")}
	// A file can change again within the second that its time names.
	modified, err := http.ParseTime(h.Get("Last-Modified"))
	if served, _ := http.ParseTime(h.Get("Date")); err == nil && served.Sub(modified) > time.Second {
		v.Modified = h.Get("Last-Modified")
	}
	return v
}

// download is get into a file. It returns the file's hash.
func (s *Source) download(ctx context.Context, a address, have validators, file string) (hash string, now validators, err error) {
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return "", now, err
	}
	h := sha256.New()
	if now, err = get(ctx, a, have, s.spec.Limit, io.MultiWriter(f, h)); err == nil {
		err = f.Sync()
	}
	return fmt.Sprintf("sha256:%x", h.Sum(nil)), now, errors.Join(err, f.Close())
}
