package etcd

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

const (
	minBackoff = 50 * time.Millisecond
	maxBackoff = 5 * time.Second
)

// deletion is the type of an event that removes a key.
const deletion = 1

// errBehind says that a member has not reached a revision that a watch knows of.
var errBehind = errors.New("the member is behind")

// An Event is a change to a key. A deletion has only the Key, and its revision in Modified.
type Event struct {
	KV
	Deleted bool
}

// Watch calls tell with each batch of changes to s after a revision, in order, with none
// lost or repeated, and never with part of a transaction. It reconnects for as long as it
// takes. It returns ctx's cause, ErrDenied, or ErrGap if it cannot resume: because of a
// compaction, or a store that was wiped or restored and is now behind the watch.
func (c *Client) Watch(ctx context.Context, s Span, after int64, tell func([]Event)) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(c.ctx, func() { cancel(errClosed) })()
	w := watch{Client: c, span: s, tell: tell, after: after, seen: after}
	for backoff := minBackoff; ctx.Err() == nil; backoff = min(2*backoff, maxBackoff) {
		began := time.Now()
		if err := w.follow(ctx); err != nil && ctx.Err() == nil {
			return err
		}
		if w.running && time.Since(began) > backoff {
			backoff = minBackoff
		}
		sleep(ctx, backoff/2+rand.N(backoff/2))
	}
	return context.Cause(ctx)
}

// A watch is what outlives the streams of one call to Watch.
type watch struct {
	*Client
	span    Span
	tell    func([]Event)
	after   int64 // every change up to here is told
	seen    int64 // the store is known to have got this far
	cluster int64 // its id, once known
	running bool  // etcd accepted the latest stream
}

// follow reads one stream until it ends. It returns an error only if another would be no use.
func (w *watch) follow(ctx context.Context) error {
	l := w.connect()
	timer := w.limit(l, w.config.Timeout)
	// The stream starts a revision early. Older releases accept a start at the very revision
	// that was compacted, and then leave out its deletions.
	create := w.span.message().int(createStartRevision, max(w.after, 1)).flag(createProgress)
	w.running = false
	err := w.attempt(ctx, l, request{method: "Watch/Watch", body: message{}.bytes(watchCreate, create), read: func(reply field) error {
		timer.Stop()
		return w.read(reply)
	}})
	timer.Stop()
	switch {
	case ctx.Err() != nil, stale(err):
		return nil
	case errors.Is(err, errBehind), says(err, "permission denied"):
		return w.confirm(ctx)
	case errors.Is(err, ErrGap):
		return err
	case err == nil:
		err = errMoved
	}
	final := verdict(err)
	if final == nil {
		w.abandon(l, err)
	}
	return final
}

func (w *watch) read(reply field) error {
	revision := revisionOf(reply)
	cluster := reply.get(replyHeader).get(headerClusterID).n
	opened := reply.get(watchReplyCreated).n != 0
	canceled := reply.get(watchReplyCanceled).n != 0
	compacted := reply.get(watchReplyCompacted).n
	var events []Event
	for e := range reply.each(watchReplyEvents) {
		events = append(events, Event{KV: readKV(e.get(eventKV)), Deleted: e.get(eventType).n == deletion})
	}
	switch {
	case *reply.broken:
		return errNotEtcd
	case compacted != 0:
		return fmt.Errorf("%w: the changes after %d are compacted", ErrGap, w.after)
	case canceled && opened:
		return &refusal{codeInvalid, string(reply.get(watchReplyReason).data)}
	case canceled:
		return &refusal{codeCanceled, "the watch was canceled"}
	case opened && w.cluster != 0 && cluster != w.cluster:
		return fmt.Errorf("%w: it is not the cluster that it was", ErrGap)
	case opened && revision < w.seen:
		return errBehind
	}
	w.seen = max(w.seen, revision)
	switch {
	case opened:
		w.cluster, w.running = cluster, true
	case len(events) == 0: // a progress notification
		w.after = max(w.after, revision)
	default:
		if events = slices.DeleteFunc(events, func(e Event) bool { return e.Modified <= w.after }); len(events) > 0 {
			w.after = events[len(events)-1].Modified
			w.tell(events)
		}
	}
	return nil
}

// confirm checks one member's word with a read that the quorum answers. That tells a member
// that lags from a store that went back, and a real denial from an expired token, which
// older releases report to a watch in the same words. It also cures the harmless one of each pair.
func (w *watch) confirm(ctx context.Context) error {
	var revision int64
	countOnly := w.span.message().int(rangeLimit, 1).flag(rangeCountOnly)
	switch err := w.ask(ctx, "KV/Range", countOnly, func(reply field) { revision = revisionOf(reply) }); {
	case errors.Is(err, ErrDown):
		return nil
	case err != nil:
		return err
	case revision < w.seen:
		return fmt.Errorf("%w: it went back from %d to %d, as after a restore", ErrGap, w.seen, revision)
	}
	return nil
}
