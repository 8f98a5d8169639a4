package etcdtest

import (
	"bytes"
	"context"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// A Proxy is one network path to the cluster, which can fail for the clients that use it and no others.
type Proxy struct {
	ctx       context.Context // ends with the test
	endpoints []string
	cut       []atomic.Bool // by member
	delay     atomic.Int64
	up, down  atomic.Int64
	work      sync.WaitGroup
}

// Proxy returns a new proxy, with a port in front of each member.
func (c *Cluster) Proxy() *Proxy {
	c.tb.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	p := &Proxy{ctx: ctx, cut: make([]atomic.Bool, len(c.members))}
	c.tb.Cleanup(func() { cancel(); p.work.Wait() })
	for i, m := range c.members {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		c.must(err)
		context.AfterFunc(ctx, func() { _ = listener.Close() })
		p.endpoints = append(p.endpoints, c.url(listener.Addr().String()))
		p.work.Go(func() {
			for {
				client, err := listener.Accept()
				if err != nil {
					return
				}
				p.work.Go(func() { p.relay(client, m.client, &p.cut[i]) })
			}
		})
	}
	return p
}

// Endpoints returns the URLs to use in place of the cluster's, in the same order.
func (p *Proxy) Endpoints() []string { return slices.Clone(p.endpoints) }

// Cut makes a black hole of the path to some members, or to all if none is named. Nothing
// passes and nothing closes. As with TCP, what was sent may still arrive after Heal.
func (p *Proxy) Cut(members ...int) {
	for i := range p.cut {
		if len(members) == 0 || slices.Contains(members, i) {
			p.cut[i].Store(true)
		}
	}
}

// Delay adds latency in each direction.
func (p *Proxy) Delay(d time.Duration) { p.delay.Store(int64(d)) }

// Heal undoes Cut and Delay.
func (p *Proxy) Heal() {
	p.Delay(0)
	for i := range p.cut {
		p.cut[i].Store(false)
	}
}

// Bytes returns how much has passed towards etcd, and back.
func (p *Proxy) Bytes() (up, down int64) { return p.up.Load(), p.down.Load() }

func (p *Proxy) relay(client net.Conn, address string, cut *atomic.Bool) {
	ctx, hangUp := context.WithCancel(p.ctx)
	defer hangUp()
	context.AfterFunc(ctx, func() { _ = client.Close() })
	hold(ctx, time.Now(), cut)
	server, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return
	}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	p.work.Go(func() {
		defer hangUp()
		p.carry(ctx, client, server, cut, &p.down)
	})
	p.carry(ctx, server, client, cut, &p.up)
}

// carry moves bytes one way. It reads ahead, so that a delay does not also limit the rate.
func (p *Proxy) carry(ctx context.Context, to, from net.Conn, cut *atomic.Bool, count *atomic.Int64) {
	type chunk struct {
		data []byte
		due  time.Time
	}
	queue := make(chan chunk, 64)
	p.work.Go(func() {
		defer close(queue)
		for buffer, last := make([]byte, 16<<10), false; !last; {
			n, err := from.Read(buffer)
			last = err != nil
			select {
			case queue <- chunk{bytes.Clone(buffer[:n]), time.Now().Add(time.Duration(p.delay.Load()))}:
			case <-ctx.Done():
				return
			}
		}
	})
	for c := range queue {
		hold(ctx, c.due, cut)
		count.Add(int64(len(c.data)))
		if _, err := to.Write(c.data); err != nil {
			return
		}
	}
}

// hold waits until a time, and then for as long as the path is cut.
func hold(ctx context.Context, until time.Time, cut *atomic.Bool) {
	const poll = 10 * time.Millisecond
	for ctx.Err() == nil {
		switch left := time.Until(until); {
		case left > 0:
			time.Sleep(min(left, poll))
		case cut.Load():
			time.Sleep(poll)
		default:
			return
		}
	}
}
