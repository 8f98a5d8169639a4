package etcd_test

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"simmer/agent/fleet/etcd"
	"simmer/test/etcdtest"
)

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fails(t *testing.T, err, kind error, phrase string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), phrase) {
		t.Fatalf("got %v, want %v with %q", err, kind, phrase)
	}
}

func open(t *testing.T, config etcd.Config) *etcd.Client {
	t.Helper()
	c, err := etcd.New(config)
	ok(t, err)
	t.Cleanup(c.Close)
	return c
}

func do(t *testing.T, c *etcd.Client, ops ...etcd.Op) etcd.Result {
	t.Helper()
	result, err := c.Txn(t.Context(), nil, ops...)
	ok(t, err)
	return result
}

func try(t *testing.T, c *etcd.Client, ops ...etcd.Op) error {
	_, err := c.Txn(t.Context(), nil, ops...)
	return err
}

func put(key string) etcd.Op { return etcd.Put(key, []byte("v"), 0) }

func TestTxn(t *testing.T) {
	t.Parallel()
	cluster := etcdtest.Start(t, etcdtest.Options{})
	c := cluster.Client()
	first := do(t, c, put("a/1"), put("a/2"), put("a0")).Revision
	second := do(t, c, etcd.Put("a/2", []byte("w"), 0)).Revision
	for i, test := range []struct {
		cond etcd.Cond
		want bool
	}{
		{etcd.ModifiedAt("a/2", second), true}, {etcd.ModifiedAt("a/2", first), false},
		{etcd.ModifiedAt("a/", 0), true}, {etcd.ModifiedAt("a/2", 0), false},
		{etcd.CreatedAt("a/2", first), true}, {etcd.CreatedAt("a/2", second), false},
		{etcd.UnchangedSince(etcd.Prefix("a/"), second), true}, {etcd.UnchangedSince(etcd.Prefix("a/"), first), false},
		{etcd.UnchangedSince(etcd.Key("a/1"), first), true}, {etcd.UnchangedSince(etcd.Prefix("b"), 0), true},
		{etcd.Absent(etcd.Prefix("a/")), false}, {etcd.Absent(etcd.Prefix("A")), true},
	} {
		for _, ops := range [][]etcd.Op{nil, {etcd.Get(etcd.Key("a0"))}} {
			got, err := c.Txn(t.Context(), []etcd.Cond{test.cond}, ops...)
			if err != nil || got.OK != test.want || len(got.Got) != len(ops) || got.Revision != second {
				t.Errorf("condition %d: got %v, %v", i, got, err)
			}
		}
	}
	got := do(t, c, etcd.Delete(etcd.Key("a/1")), etcd.Get(etcd.Prefix("a/")), etcd.GetAt(etcd.Key("a/2"), first)).Got
	want := [][]etcd.KV{
		nil,
		{{Key: "a/2", Value: []byte("w"), Created: first, Modified: second}},
		{{Key: "a/2", Value: []byte("v"), Created: first, Modified: first}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	cluster.Compact()
	fails(t, try(t, c, etcd.GetAt(etcd.Key("a0"), first)), etcd.ErrGap, "compacted")
	fails(t, try(t, c, etcd.GetAt(etcd.Key("a0"), 99)), etcd.ErrGap, "future")
}

func TestListPages(t *testing.T) {
	t.Parallel()
	cluster := etcdtest.Start(t, etcdtest.Options{})
	c := cluster.Client()
	// Small values first, so that the large ones come as a surprise.
	const small, large = 600, 100
	var revision int64
	for i := 0; i < small+large; i += 10 {
		var ops []etcd.Op
		for j := i; j < i+10; j++ {
			ops = append(ops, etcd.Put(fmt.Sprintf("k/%04d", j), make([]byte, 1+j/small*100_000), 0))
		}
		revision = do(t, c, ops...).Revision
	}
	newest := do(t, c, etcd.Delete(etcd.Key("k/0650")), put("l")).Revision
	kvs, used, err := c.List(t.Context(), etcd.Prefix("k/"), revision)
	if err != nil || used != revision || len(kvs) != small+large {
		t.Fatalf("got %d keys at %d, %v", len(kvs), used, err)
	}
	for i, kv := range kvs {
		if kv.Key != fmt.Sprintf("k/%04d", i) || len(kv.Value) != 1+i/small*100_000 {
			t.Fatalf("key %d is %s, of %d bytes", i, kv.Key, len(kv.Value))
		}
	}
	if pages := cluster.Metric(`grpc_server_started_total{grpc_method="Range"}`); pages < 5 || pages > 12 {
		t.Errorf("it took %v pages", pages)
	}
	if kvs, used, err = c.List(t.Context(), etcd.Prefix(""), 0); err != nil || used != newest || len(kvs) != small+large {
		t.Errorf("got %d keys at %d, %v", len(kvs), used, err)
	}
}

func TestLeases(t *testing.T) {
	t.Parallel()
	c, ctx := etcdtest.Start(t, etcdtest.Options{}).Client(), t.Context()
	long, err := c.Grant(ctx, time.Hour)
	ok(t, err)
	revision := do(t, c, etcd.Put("long", nil, long)).Revision
	ok(t, c.KeepAlive(ctx, long))
	if got := do(t, c, etcd.Get(etcd.Key("long"))).Got[0]; len(got) != 1 || got[0].Lease != long {
		t.Errorf("got %v", got)
	}
	w := follow(t, c, etcd.Prefix(""), revision)
	short, err := c.Grant(ctx, 1500*time.Millisecond)
	ok(t, err)
	do(t, c, etcd.Put("short", nil, short))
	w.expect("short", "-short")
	fails(t, c.KeepAlive(ctx, short), etcd.ErrNoLease, "")
	fails(t, try(t, c, etcd.Put("short", nil, short)), etcd.ErrNoLease, "")
	ok(t, c.Revoke(ctx, short))
	ok(t, c.Revoke(ctx, long))
	w.expect("-long")
}
