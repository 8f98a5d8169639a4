package etcd

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// fake serves what a real etcd cannot be made to.
func fake(t *testing.T, handle http.HandlerFunc) string {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/grpc")
		handle(w, r)
	}))
	server.Config.Protocols = new(http.Protocols)
	server.Config.Protocols.SetUnencryptedHTTP2(true)
	server.Start()
	t.Cleanup(server.Close)
	return server.URL
}

func send(w http.ResponseWriter, m message) {
	_, _ = w.Write(append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(m))), m...))
	w.(http.Flusher).Flush()
	w.Header().Set(http.TrailerPrefix+"Grpc-Status", "0")
}

func refuse(code int, text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Grpc-Status", fmt.Sprint(code))
		w.Header().Set("Grpc-Message", text)
	}
}

func header(revision int64) message { return message{}.bytes(1, message{}.int(3, revision)) }

func silent(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

// inOrder returns a client that starts at its first endpoint.
func inOrder(t *testing.T, timeout time.Duration, endpoints ...string) *Client {
	c, err := New(Config{Endpoints: endpoints, Timeout: timeout})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	c.next = 0
	return c
}

func TestBadServers(t *testing.T) {
	t.Parallel()
	raw := func(data string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(data)) }
	}
	for name, c := range map[string]struct {
		handle http.HandlerFunc
		down   bool
		want   string
	}{
		"silent":     {silent, true, "no answer in time"},
		"no status":  {func(w http.ResponseWriter, r *http.Request) { send(w, header(1)); silent(w, r) }, true, "no answer in time"},
		"web server": {http.NotFound, true, "not etcd's"},
		"cut short":  {raw("\x00\x00\x00\x00\x09a"), true, "closed the connection"},
		"no reply":   {refuse(0, ""), true, "closed the connection"},
		"huge":       {raw("\x00\xff\xff\xff\xff"), false, "too large"},
		"garbage":    {func(w http.ResponseWriter, _ *http.Request) { send(w, message("\x0a\x7f")) }, true, "not etcd's"},
		"few steps":  {func(w http.ResponseWriter, _ *http.Request) { send(w, header(1).int(2, 1)) }, true, "not etcd's"},
		"no leader":  {refuse(14, "etcdserver: no leader"), true, "(no leader)"},
		"busy":       {refuse(8, "etcdserver: too many requests"), true, "too many requests"},
		"full":       {refuse(8, "etcdserver: mvcc: database space exceeded"), false, "alarm disarm"},
		"escapes":    {refuse(3, "a%20b%1B[2J"), false, "refuses the request: a b"},
	} {
		t.Run(name, func(t *testing.T) {
			endpoint := fake(t, c.handle)
			var err error
			// On a busy machine, any server can seem silent for a while.
			for patience := 250 * time.Millisecond; patience < 10*time.Second; patience *= 4 {
				_, err = inOrder(t, patience, endpoint).Txn(t.Context(), nil, Get(Key("a")))
				if strings.Contains(fmt.Sprint(err), c.want) {
					break
				}
			}
			got := fmt.Sprint(err)
			if errors.Is(err, ErrDown) != c.down || strings.Contains(got, endpoint) != c.down || !strings.Contains(got, c.want) || strings.Contains(got, "\x1b") {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestOneCallGetsPastTwoSilentMembers(t *testing.T) {
	t.Parallel()
	healthy := fake(t, func(w http.ResponseWriter, _ *http.Request) { send(w, header(7)) })
	got, err := inOrder(t, time.Second, fake(t, silent), fake(t, silent), healthy).Txn(t.Context(), nil)
	if err != nil || got.Revision != 7 {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestCloseAndCancelEndWhatWaits(t *testing.T) {
	t.Parallel()
	arrived, ended := make(chan bool), make(chan error)
	c := inOrder(t, time.Hour, fake(t, func(w http.ResponseWriter, r *http.Request) { arrived <- true; silent(w, r) }))
	ctx, cancel := context.WithCancelCause(t.Context())
	enough := errors.New("enough")
	for _, step := range []struct {
		ctx  context.Context
		end  func()
		want error
	}{{ctx, func() { cancel(enough) }, enough}, {t.Context(), c.Close, errClosed}} {
		go func() { ended <- c.KeepAlive(step.ctx, 1) }()
		go func() { ended <- c.Watch(step.ctx, Key("a"), 1, nil) }()
		_, _ = <-arrived, <-arrived
		step.end()
		if a, b := <-ended, <-ended; !errors.Is(a, step.want) || !errors.Is(b, step.want) {
			t.Errorf("got %v and %v, want %v", a, b, step.want)
		}
	}
}

func TestWatchWaitsForALaggingMemberAndResumesFromProgress(t *testing.T) {
	t.Parallel()
	var streams atomic.Int64
	starts := make(chan int64, 3)
	c := inOrder(t, time.Minute, fake(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/Range") {
			send(w, header(10))
			return
		}
		body, _ := receive(r.Body, maxPage)
		starts <- body.get(1).get(3).n
		switch streams.Add(1) {
		case 1:
			send(w, header(5).int(3, 1))
		case 2:
			send(w, header(10).int(3, 1))
			send(w, header(20))
		default:
			put := func(revision int64) message { return message{}.bytes(2, message{}.int(3, revision)) }
			send(w, header(21).int(3, 1))
			send(w, header(21).bytes(11, put(20)).bytes(11, put(21)))
			silent(w, r)
		}
	}))
	ctx, cancel := context.WithCancel(t.Context())
	var told []Event
	err := c.Watch(ctx, Key("a"), 10, func(events []Event) { told = events; cancel() })
	if !errors.Is(err, context.Canceled) || len(told) != 1 || told[0].Modified != 21 {
		t.Fatalf("got %v, %v", told, err)
	}
	if got := []int64{<-starts, <-starts, <-starts}; !slices.Equal(got, []int64{10, 10, 20}) {
		t.Errorf("the streams started at %v", got)
	}
}
