package etcd

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const (
	// minPing is safely above the 5s within which etcd takes a second ping for abuse.
	minPing = 6 * time.Second
	// maxReply allows for a watch that catches up on a thousand large values at once.
	maxReply = 1 << 30
)

// A link is one HTTP/2 connection to one endpoint.
type link struct {
	endpoint
	index int
	ctx   context.Context // ends when the link is given up, with the reason
	end   context.CancelCauseFunc
	ready chan struct{} // closed once conn is set
	conn  *http.ClientConn
}

// connect returns the link that all calls share, which may still be dialling.
func (c *Client) connect() *link {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.link != nil && c.link.lapsed() {
		c.link.end(errMoved)
		c.link = nil
	}
	if c.link == nil {
		c.link = &link{endpoint: c.endpoints[c.next], index: c.next, ready: make(chan struct{})}
		c.link.ctx, c.link.end = context.WithCancelCause(c.ctx)
		go c.dial(c.link)
	}
	return c.link
}

// lapsed reports whether l's connection was made, and has closed since.
func (l *link) lapsed() bool {
	select {
	case <-l.ready:
		return l.conn.Err() != nil
	default:
		return false
	}
}

// abandon ends everything that uses l. However many callers do so, the client moves on by one endpoint.
func (c *Client) abandon(l *link, why error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.link == l {
		c.link, c.next = nil, (l.index+1)%len(c.endpoints)
	}
	l.end(why)
}

func (c *Client) dial(l *link) {
	secure, err := c.config.tls()
	if err != nil {
		c.abandon(l, err)
		return
	}
	timeout := c.config.Timeout
	ping := max(3*timeout, minPing)
	transport := &http.Transport{
		Protocols:          new(http.Protocols),
		TLSClientConfig:    secure,
		DisableCompression: true,
		HTTP2:              &http.HTTP2Config{SendPingTimeout: ping, PingTimeout: timeout, WriteByteTimeout: timeout},
		// etcd hangs up, and logs a complaint, after a few pings with no stream open.
		IdleConnTimeout: ping * 5 / 2,
	}
	transport.Protocols.SetHTTP2(l.scheme == "https")
	transport.Protocols.SetUnencryptedHTTP2(l.scheme == "http")
	defer c.limit(l, timeout).Stop()
	if l.conn, err = transport.NewClientConn(l.ctx, l.scheme, l.address); err != nil {
		c.abandon(l, err)
		return
	}
	context.AfterFunc(l.ctx, func() { _ = l.conn.Close() })
	close(l.ready)
}

// limit abandons l after a while, unless the timer is stopped.
func (c *Client) limit(l *link, after time.Duration) *time.Timer {
	return time.AfterFunc(after, func() { c.abandon(l, errSilent) })
}

// A request is one gRPC call. Even etcd's streaming methods work with a single message.
type request struct {
	method string
	body   message
	most   int // the largest reply to take, if not maxReply
	// read, if set, is given each reply. An error from it ends the call.
	read func(field) error
}

// exchange sends r, and reads replies until etcd ends the call. It succeeds only if there was one.
func (l *link) exchange(ctx context.Context, token string, r request) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(l.ctx, cancel)()
	defer func() {
		if _, refused := errors.AsType[*refusal](err); err != nil && !refused && l.ctx.Err() != nil {
			err = context.Cause(l.ctx)
		}
	}()
	select {
	case <-l.ready:
	case <-ctx.Done():
		return ctx.Err()
	}
	frame := append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(r.body))), r.body...)
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, l.String()+"/etcdserverpb."+r.method, bytes.NewReader(frame))
	if err != nil {
		return err
	}
	// With hasleader, a member that is cut off from the quorum refuses calls and ends watches.
	post.Header = http.Header{"Content-Type": {"application/grpc"}, "Te": {"trailers"}, "Hasleader": {"true"}}
	if token != "" {
		post.Header.Set("Token", token)
	}
	response, err := l.conn.RoundTrip(post)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK || !strings.HasPrefix(response.Header.Get("Content-Type"), "application/grpc") {
		return errNotEtcd
	}
	for replied := false; ; replied = true {
		reply, err := receive(response.Body, cmp.Or(r.most, maxReply))
		if errors.Is(err, io.EOF) {
			return status(response, replied)
		}
		if err == nil && r.read != nil {
			err = r.read(reply)
			if *reply.broken {
				err = errNotEtcd
			}
		}
		if err != nil {
			return err
		}
	}
}

// receive reads one gRPC frame. It returns io.EOF only between frames.
func receive(body io.Reader, most int) (field, error) {
	var head [5]byte
	if _, err := io.ReadFull(body, head[:]); err != nil {
		return field{}, err
	}
	size := int64(binary.BigEndian.Uint32(head[1:]))
	switch {
	case head[0] != 0:
		return field{}, errNotEtcd
	case size > int64(most):
		return field{}, errTooLarge
	}
	// Beyond a page, memory is spent on bytes that arrive and not on the promise of them.
	data := bytes.NewBuffer(make([]byte, 0, min(size, maxPage)+bytes.MinRead))
	_, err := io.CopyN(data, body, size)
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return parse(data.Bytes()), err
}

// status reads how a call ended, which is in the header if nothing else was sent.
func status(response *http.Response, replied bool) error {
	value := func(name string) string { return cmp.Or(response.Trailer.Get(name), response.Header.Get(name)) }
	code, err := strconv.Atoi(value("Grpc-Status"))
	switch {
	case err != nil, code == 0 && !replied:
		return io.ErrUnexpectedEOF
	case code == 0:
		return nil
	}
	text := value("Grpc-Message")
	if plain, err := url.PathUnescape(text); err == nil {
		text = plain
	}
	return &refusal{code, cmp.Or(text, "gRPC status "+strconv.Itoa(code))}
}
