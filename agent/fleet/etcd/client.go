// Package etcd is a small client for etcd's v3 API. It speaks gRPC over net/http, since
// the official client slows the start of every command, and etcd's JSON gateway cannot
// authenticate by certificate.
package etcd

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// A Client talks to one cluster, over one connection to one member at a time. It is safe
// for concurrent use.
//
// A call that a member does not serve is tried on the next, until it fails with ErrDown
// after about twice the Timeout. That goes for writes too, so one may be applied twice:
// make each idempotent, or guard it with a Cond.
type Client struct {
	config    Config
	endpoints []endpoint
	ctx       context.Context // ends at Close
	end       context.CancelCauseFunc

	mu   sync.Mutex
	link *link
	next int // the endpoint in use, or else the one to try

	token     atomic.Pointer[string] // nil until it is known; empty if etcd wants none
	loggingIn chan struct{}          // a lock that a waiter can give up on
}

// New checks the settings and their files. It connects to nothing.
func New(config Config) (*Client, error) {
	endpoints, err := config.check()
	if err != nil {
		return nil, err
	}
	config.Timeout = cmp.Or(config.Timeout, 5*time.Second)
	// A random start spreads a fleet over the members.
	c := &Client{config: config, endpoints: endpoints, next: rand.N(len(endpoints)), loggingIn: make(chan struct{}, 1)}
	c.ctx, c.end = context.WithCancelCause(context.Background())
	return c, nil
}

// Close ends the connection, and makes every call and watch fail.
func (c *Client) Close() { c.end(errClosed) }

// call makes attempts at r until one settles it, or time is up.
func (c *Client) call(ctx context.Context, r request) error {
	timeout, members := c.config.Timeout, len(c.endpoints)
	deadline := time.Now().Add(2 * timeout)
	faults := make([]fault, members)
	for tries := 0; ; tries++ {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		allowed := time.Until(deadline)
		if tries > 0 {
			// A member should not be blamed for missing a sliver of time.
			if allowed < timeout/5 {
				return down(c.endpoints, faults)
			}
			// Silent members must leave time for those not yet tried.
			allowed /= time.Duration(max(members-tries, 1))
		}
		l := c.connect()
		timer := c.limit(l, min(allowed, timeout))
		err := c.attempt(ctx, l, r)
		timer.Stop()
		if err == nil {
			return nil
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if final := verdict(err); final != nil {
			return final
		}
		faults[l.index] = diagnose(err)
		if !stale(err) {
			c.abandon(l, err)
		}
		if !slices.ContainsFunc(faults, func(f fault) bool { return !f.lasting }) {
			return down(c.endpoints, faults)
		}
		if (tries+1)%members == 0 {
			sleep(ctx, min(timeout/10, 250*time.Millisecond))
		}
	}
}

// attempt makes r on one link, logging in first if need be, and once more if the token
// turns out to be no good.
func (c *Client) attempt(ctx context.Context, l *link, r request) error {
	if c.config.User == "" {
		return l.exchange(ctx, "", r)
	}
	for again := true; ; again = false {
		token, err := c.login(ctx, l)
		if err != nil {
			return err
		}
		err = l.exchange(ctx, *token, r)
		enabledSince := *token == "" && says(err, "user name is empty", "permission denied")
		if !stale(err) && !enabledSince {
			return err
		}
		c.token.CompareAndSwap(token, nil)
		if !again {
			return err
		}
	}
}

// login returns the token, which only one of any concurrent callers fetches: checking a
// password costs etcd a bcrypt.
func (c *Client) login(ctx context.Context, l *link) (*string, error) {
	if token := c.token.Load(); token != nil {
		return token, nil
	}
	select {
	case c.loggingIn <- struct{}{}:
		defer func() { <-c.loggingIn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-l.ctx.Done():
		return nil, context.Cause(l.ctx)
	}
	if token := c.token.Load(); token != nil {
		return token, nil
	}
	password, err := c.config.password()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDenied, err)
	}
	var token string
	err = l.exchange(ctx, "", request{method: "Auth/Authenticate", body: named(c.config.User).text(userPassword, password), read: func(reply field) error {
		token = string(reply.get(loginReplyToken).data)
		return nil
	}})
	if err := unless("authentication is not enabled", err); err != nil {
		return nil, err
	}
	c.token.Store(&token)
	return &token, nil
}

// ask is call for a method with one reply. Since an attempt can fail after its reply,
// read, which may be nil, must start afresh each time.
func (c *Client) ask(ctx context.Context, method string, body message, read func(field)) error {
	return c.call(ctx, request{method: method, body: body, read: func(reply field) error {
		if read != nil {
			read(reply)
		}
		return nil
	}})
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
