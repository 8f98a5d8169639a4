package fetch

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"syscall"
	"time"

	"simmer/internal/value"
	"simmer/internal/web"
	"simmer/providers"
	"simmer/providers/files"
	"simmer/providers/host"
)

// silenceLimit is how long a server may send nothing before the next mirror is tried.
const silenceLimit = time.Minute

// othersRead is the permission bit that lets any user read a file.
const othersRead = 0o004

// A download is one turn of a remote_file.
type download struct {
	*providers.Turn
	path string
	have files.Checksum // that of the file that is there, if one is
	want files.Checksum
	// sources are the URLs to try.
	sources value.Value
}

// A receipt says by what a server knows some content. It holds for the file only
// while that has the hash, so drift and failed writes cannot make it lie.
type receipt struct{ Hash, ETag, Modified string }

func createRemote(ctx context.Context, t *providers.Turn) error {
	return files.Create(ctx, t, func(path string, have host.Info) (_ *host.Content, err error) {
		if t.ReadBack && have.Kind == host.Regular { // it was written whole, and the server may have moved on
			return nil, nil
		}
		d := download{Turn: t, path: path, want: files.ParseChecksum(t.Props.Get("checksum").Str()), sources: t.Props.Get("source")}
		if !t.Props.Get("checksum_source").IsNull() {
			if d.want, err = d.listedChecksum(ctx); err != nil {
				return nil, err
			}
		}
		if have.Kind == host.Regular {
			if d.have, err = d.want.Of(t.Host, t.Host.Content(path, have.Size)); err != nil || d.have == d.want {
				return nil, err
			}
		}
		return d.fromMirrors(ctx)
	})
}

// fromMirrors returns the content, or nil if the file has it already. Once every mirror
// has failed, it goes back to those whose failure may pass.
func (d download) fromMirrors(ctx context.Context) (*host.Content, error) {
	sources := d.sources.Strings()
	if len(sources) == 0 {
		return nil, fmt.Errorf("cannot download %s: it has no source", d.path)
	}
	failures := make([]error, len(sources))
	var backoff web.Backoff
	for {
		var passing []error
		for i, source := range sources {
			if failures[i] != nil && !mayPass(failures[i]) {
				continue
			}
			address, err := parse(source)
			if err != nil {
				return nil, err
			}
			content, err := d.from(ctx, address)
			if err == nil {
				d.warnOf(failures)
				return content, nil
			}
			failures[i] = fmt.Errorf("cannot download %s: %w", web.Shown(address), err)
			if ctx.Err() != nil {
				return nil, errors.Join(failures...)
			}
			if mayPass(err) {
				passing = append(passing, err)
			}
		}
		if len(passing) == 0 || !backoff.Wait(ctx, passing...) {
			return nil, errors.Join(failures...)
		}
	}
}

// mayPass counts a refused connection too, since the server may be restarting.
func mayPass(err error) bool { return web.IsPassing(err) || errors.Is(err, syscall.ECONNREFUSED) }

func (d download) warnOf(failures []error) {
	for _, failure := range failures {
		if failure != nil {
			d.Log(slog.LevelWarn, failure.Error())
		}
	}
}

func (d download) from(ctx context.Context, address *url.URL) (*host.Content, error) {
	if address.Scheme == "file" {
		return d.fromFile(address.Path)
	}
	c, err := newClient(d.Turn)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(silenceLimit, func() { cancel(fmt.Errorf("the server sent nothing for %v", silenceLimit)) })
	defer silence.Stop()

	// The URL and headers are in the note, as a hash, so that a path has only one.
	asked := sha256.Sum256(d.Props.Get("headers").AppendJSON([]byte(address.String())))
	key, receipts := "remote_file "+d.path, map[string]receipt{}
	_ = json.Unmarshal(d.Scratch.Recall(key), &receipts) // without one, the content is fetched
	known := d.usable(receipts[hex.EncodeToString(asked[:])])
	req, err := c.newRequest(ctx, http.MethodGet, address, nil, "")
	if err != nil {
		return nil, err
	}
	resp, err := c.web.DoIfChanged(req, known.ETag, known.Modified)
	if err != nil {
		return nil, maybeEarly(err)
	}
	defer func() { _ = resp.Body.Close() }()
	if known.ETag+known.Modified != "" && resp.StatusCode == http.StatusNotModified {
		return nil, nil
	}
	if err := checkStatus(resp, value.Int(http.StatusOK)); err != nil {
		return nil, web.Passing(err, resp)
	}
	m := &meter{total: resp.ContentLength, heard: func() { silence.Reset(silenceLimit) }}
	if d.Props.Get("show_progress").Bool() {
		m.report = func(text string) { d.Scratch.Progress(d.path + ": " + text) }
	}
	content, err := d.spool(io.TeeReader(resp.Body, m))
	switch {
	case err != nil && ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, fmt.Errorf("it was cut off after %s: %w", m, err)
	case err != nil:
		return nil, err
	}
	sum, err := d.want.Of(d.Host, content)
	if err != nil {
		return nil, err
	}
	if sum != d.want && web.IsEncoded(resp, d.path) {
		if content, err = d.decode(resp, content); err != nil {
			return nil, err
		}
	}
	if d.want == "" {
		note, _ := json.Marshal(map[string]receipt{hex.EncodeToString(asked[:]): {content.Hash, resp.Header.Get("ETag"), lastModified(resp)}})
		d.Scratch.Remember(key, note)
	}
	return d.accept(content)
}

// lastModified returns the content's time, unless that is the second in which it
// was sent: it could then change again and keep its time.
func lastModified(resp *http.Response) string {
	if modified := resp.Header.Get("Last-Modified"); modified != resp.Header.Get("Date") {
		return modified
	}
	return ""
}

// usable returns what a conditional request may use of r.
func (d download) usable(r receipt) receipt {
	if d.want != "" || d.have == "" || files.ParseChecksum(r.Hash) != d.have {
		return receipt{}
	}
	if !d.Props.Get("use_etag").Bool() {
		r.ETag = ""
	}
	if !d.Props.Get("use_last_modified").Bool() {
		r.Modified = ""
	}
	return r
}

func (d download) decode(resp *http.Response, encoded host.Content) (host.Content, error) {
	body, err := encoded.Open()
	if err != nil {
		return host.Content{}, err
	}
	defer func() { _ = body.Close() }()
	decoded, err := web.Decode(resp, body)
	if err != nil {
		return host.Content{}, err
	}
	return d.spool(decoded)
}

func (d download) fromFile(path string) (*host.Content, error) {
	found, info, err := d.Host.Follow(path)
	if err != nil {
		return nil, err
	}
	if info.Kind != host.Regular {
		return nil, &host.MissingError{Need: host.NeedFile, Name: path}
	}
	r, err := d.Host.Open(found)
	if err != nil {
		return nil, err
	}
	defer func() { _ = r.Close() }()
	content, err := d.spool(r) // so that what is checked is what is written
	if err != nil {
		return nil, err
	}
	content.Secret = info.Mode&othersRead == 0
	return d.accept(content)
}

func (d download) spool(r io.Reader) (host.Content, error) {
	f, err := d.Scratch.NewFile()
	if err != nil {
		return host.Content{}, err
	}
	h := sha256.New()
	size, err := io.Copy(io.MultiWriter(f, h), r)
	return providers.Section(f, 0, size, "sha256:"+hex.EncodeToString(h.Sum(nil))), err
}

func (d download) accept(content host.Content) (*host.Content, error) {
	sum, err := d.want.Of(d.Host, content)
	switch {
	case err != nil:
		return nil, err
	case d.want != "" && sum != d.want:
		return nil, fmt.Errorf("its checksum is %s, not %s", sum, d.want)
	case sum == d.have:
		return nil, nil
	}
	return &content, nil
}

// An earlyError is a failure that an earlier step might have prevented, as by
// starting the server or installing its authority. A dry run allows for that.
type earlyError struct{ error }

func (e earlyError) Unwrap() []error { return []error{e.error, &host.MissingError{Need: "server"}} }

func maybeEarly(err error) error {
	if errors.As(err, new(*net.OpError)) || errors.As(err, new(*tls.CertificateVerificationError)) {
		return earlyError{err}
	}
	return err
}

// A meter counts the bytes that are written to it.
type meter struct {
	done, total int64 // total is negative if the server did not say
	steps       int64
	heard       func()
	report      func(string) // may be nil
}

func (m *meter) Write(p []byte) (int, error) {
	m.heard()
	m.done += int64(len(p))
	step := int64(16 << 20)
	if m.total > 0 {
		step = max(m.total/10, 1)
	}
	if m.report != nil && (m.done/step > m.steps || m.done == m.total) {
		m.steps = m.done / step
		m.report(m.String())
	}
	return len(p), nil
}

func (m *meter) String() string {
	if m.total <= 0 {
		return fmt.Sprintf("%d bytes", m.done)
	}
	return fmt.Sprintf("%d of %d bytes (%d%%)", m.done, m.total, 100*m.done/m.total)
}
