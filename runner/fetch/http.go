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
	for backoff := new(web.Backoff); web.IsPassing(err) && backoff.Wait(ctx, err); {
		body, now, err = open(ctx, a, have)
	}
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
	resp, err := new(web.Client).DoIfChanged(req, have.ETag, have.Modified)
	if err != nil {
		return nil, now, down(scrubbed{a.scrub(err.Error()), err})
	}
	if resp.StatusCode == http.StatusOK {
		body, err = fileIn(resp, req.URL.Path)
		return body, validatorsOf(resp.Header), err
	}
	_ = resp.Body.Close()
	if resp.StatusCode == http.StatusNotModified && have != (validators{}) {
		return nil, have, errUnchanged
	}
	return nil, now, web.Passing(statusError(resp.StatusCode), resp)
}

// scrubbed is an error whose text has no credentials.
type scrubbed struct {
	text  string
	cause error
}

func (e scrubbed) Error() string { return e.text }
func (e scrubbed) Unwrap() error { return e.cause }

// fileIn returns the file that resp brings. If it fails, it closes resp.
func fileIn(resp *http.Response, name string) (io.ReadCloser, error) {
	if !web.IsEncoded(resp, name) {
		return resp.Body, nil
	}
	decoded, err := web.Decode(resp, resp.Body)
	if err != nil {
		return nil, errors.Join(down(err), resp.Body.Close())
	}
	return struct {
		io.Reader
		io.Closer
	}{decoded, resp.Body}, nil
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
