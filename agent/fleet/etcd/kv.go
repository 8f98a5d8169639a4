package etcd

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"
)

// A KV is a key, with its value, the revisions that created and last modified it, and its lease or 0.
type KV struct {
	Key                      string
	Value                    []byte
	Created, Modified, Lease int64
}

// readKV copies the value, so that keeping one does not keep a whole reply in memory.
func readKV(f field) KV {
	return KV{
		Key: string(f.get(kvKey).data), Value: bytes.Clone(f.get(kvValue).data),
		Created: f.get(kvCreated).n, Modified: f.get(kvModified).n, Lease: f.get(kvLease).n,
	}
}

// readRange returns the keys in a RangeResponse.
func readRange(f field) (kvs []KV) {
	for kv := range f.each(rangeReplyKVs) {
		kvs = append(kvs, readKV(kv))
	}
	return kvs
}

// revisionOf returns the store's revision, from the header of any reply.
func revisionOf(reply field) int64 { return reply.get(replyHeader).get(headerRevision).n }

// A Span is the keys from Key up to, but not including, End. With no End it is Key alone.
type Span struct{ Key, End string }

// Key is the span of one key.
func Key(key string) Span { return Span{Key: key} }

// Prefix is the span of the keys that start with prefix.
func Prefix(prefix string) Span {
	for end := []byte(prefix); len(end) > 0; end = end[:len(end)-1] {
		if last := &end[len(end)-1]; *last < 0xff {
			*last++
			return Span{prefix, string(end)}
		}
	}
	// To etcd a zero byte is the first key, and as an end it is no end at all.
	return Span{cmp.Or(prefix, "\x00"), "\x00"}
}

// message starts a request to read, delete or watch s.
func (s Span) message() message { return s.at(message{}, spanKey, spanEnd) }

// at adds s to m, in two fields. An empty end is left out: to some releases it means no end at all.
func (s Span) at(m message, key, end protowire.Number) message {
	m = m.text(key, s.Key)
	if s.End != "" {
		m = m.text(end, s.End)
	}
	return m
}

// An Op is one step of a transaction.
type Op struct{ encoded message }

// Get reads a span.
func Get(s Span) Op { return GetAt(s, 0) }

// GetAt reads a span as it was at a revision.
func GetAt(s Span, revision int64) Op {
	return Op{message{}.bytes(opRange, s.message().int(rangeRevision, revision))}
}

// Put writes a key, which lasts as long as the lease, or for good if that is 0.
func Put(key string, value []byte, lease int64) Op {
	return Op{message{}.bytes(opPut, message{}.text(putKey, key).bytes(putValue, value).int(putLease, lease))}
}

// Delete removes a span.
func Delete(s Span) Op { return Op{message{}.bytes(opDelete, s.message())} }

// A Cond is a condition of a transaction.
type Cond struct{ encoded message }

// The relations and targets of a Compare.
const (
	equal, less       = 0, 2
	created, modified = 1, 2
)

func compare(s Span, target, relation, revision int64) Cond {
	m := message{}.int(compareRelation, relation).int(compareTarget, target)
	m = m.int(compareOperand+protowire.Number(target), revision)
	return Cond{s.at(m, compareKey, compareEnd)}
}

// ModifiedAt holds if key was last written at a revision, or is absent and that is 0.
func ModifiedAt(key string, revision int64) Cond { return compare(Key(key), modified, equal, revision) }

// CreatedAt holds if key was created at a revision, or is absent and that is 0.
func CreatedAt(key string, revision int64) Cond { return compare(Key(key), created, equal, revision) }

// UnchangedSince holds if no key in s was written after a revision. It does not see deletions.
func UnchangedSince(s Span, revision int64) Cond { return compare(s, modified, less, revision+1) }

// Absent holds if s has no keys.
func Absent(s Span) Cond { return compare(s, created, equal, 0) }

// MaxOps is how many steps, and how many conditions, etcd allows a transaction by default.
const MaxOps = 128

// A Result is the outcome of a transaction.
type Result struct {
	Revision int64  // the store's, afterwards
	OK       bool   // the conditions held, and so the steps were taken
	Got      [][]KV // one entry for each step, in order; nil but for gets
}

// Txn takes the steps, atomically, if all the conditions hold. It is linearizable. If an
// answer is lost and Txn tries again, the conditions may fail on its own first attempt.
func (c *Client) Txn(ctx context.Context, when []Cond, then ...Op) (Result, error) {
	var body message
	for _, cond := range when {
		body = body.bytes(txnCompare, cond.encoded)
	}
	for _, op := range then {
		body = body.bytes(txnSuccess, op.encoded)
	}
	if len(then) == 0 {
		// With no steps a member would answer alone, from what may be old data. An empty
		// nested transaction sends it to the quorum, and needs no permission.
		body = body.bytes(txnFailure, message{}.bytes(opTxn, nil))
	}
	var result Result
	err := c.call(ctx, request{method: "KV/Txn", body: body, read: func(reply field) error {
		result = Result{Revision: revisionOf(reply), OK: reply.get(txnReplySucceeded).n != 0}
		if !result.OK || len(then) == 0 {
			result.Got = make([][]KV, len(then))
			return nil
		}
		for step := range reply.each(txnReplyResponses) {
			result.Got = append(result.Got, readRange(step.get(opRange)))
		}
		if len(result.Got) != len(then) {
			return errNotEtcd
		}
		return nil
	}})
	if err != nil {
		return Result{}, err
	}
	return result, nil
}

// etcd limits a page by keys, not bytes. So List starts small, aims at pageBytes from the
// sizes it has seen, and asks again for less if a page would pass maxPage.
const (
	firstPageKeys = 64
	maxPageKeys   = 4096
	pageBytes     = 2 << 20
	maxPage       = 8 << 20
)

// List reads a span in pages, all at one revision, or the newest if that is 0. It returns
// the keys in order, and the revision it used.
func (c *Client) List(ctx context.Context, s Span, revision int64) ([]KV, int64, error) {
	var all []KV
	for keys := firstPageKeys; ; {
		var page []KV
		var last field
		body := s.message().int(rangeLimit, int64(keys)).int(rangeRevision, revision)
		r := request{method: "KV/Range", body: body, read: func(reply field) error {
			page, last = readRange(reply), reply
			return nil
		}}
		if keys > 1 {
			r.most = maxPage
		}
		switch err := c.call(ctx, r); {
		case errors.Is(err, errTooLarge) && keys > 1:
			keys = max(keys/8, 1)
			continue
		case err != nil:
			return nil, 0, err
		}
		all = append(all, page...)
		revision = cmp.Or(revision, revisionOf(last))
		if last.get(rangeReplyMore).n == 0 {
			return all, revision, nil
		}
		if len(page) == 0 || page[len(page)-1].Key < s.Key {
			return nil, 0, fmt.Errorf("cannot list %q: %w", s.Key, errNotEtcd)
		}
		s.Key = page[len(page)-1].Key + "\x00"
		keys = max(min(pageBytes/(len(last.data)/len(page)), 8*keys, maxPageKeys), 1)
	}
}
