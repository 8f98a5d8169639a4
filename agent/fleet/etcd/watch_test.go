package etcd_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"simmer/agent/fleet/etcd"
	"simmer/test/etcdtest"
)

// A follower is a watch in the background. It hears keys, with a minus before a deleted one.
type follower struct {
	t     *testing.T
	heard chan string
	ended chan error
}

func follow(t *testing.T, c *etcd.Client, s etcd.Span, after int64) follower {
	f := follower{t, make(chan string, 1000), make(chan error, 1)}
	go func() {
		f.ended <- c.Watch(t.Context(), s, after, func(events []etcd.Event) {
			for _, e := range events {
				if e.Deleted {
					e.Key = "-" + e.Key
				}
				f.heard <- e.Key
			}
		})
	}()
	return f
}

func (f follower) next() (string, error) {
	select {
	case key := <-f.heard:
		return key, nil
	case err := <-f.ended:
		return "", err
	case <-time.After(time.Minute):
		return "", errors.New("silence")
	}
}

func (f follower) expect(keys ...string) {
	f.t.Helper()
	for _, want := range keys {
		if got, err := f.next(); got != want {
			f.t.Fatalf("heard %q, %v; want %q", got, err, want)
		}
	}
}

func (f follower) expectEnd(kind error, phrase string) {
	f.t.Helper()
	_, err := f.next()
	fails(f.t, err, kind, phrase)
}

// create writes a key once, however often the client has to try.
func create(t *testing.T, c *etcd.Client, key string) {
	t.Helper()
	_, err := c.Txn(t.Context(), []etcd.Cond{etcd.Absent(etcd.Key(key))}, put(key))
	ok(t, err)
}

func TestEachMemberFailsInTurn(t *testing.T) {
	t.Parallel()
	for name, faults := range map[string][2]func(*etcdtest.Cluster, int){
		"killed": {(*etcdtest.Cluster).Kill, (*etcdtest.Cluster).Restart},
		"frozen": {(*etcdtest.Cluster).Freeze, (*etcdtest.Cluster).Thaw},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cluster := etcdtest.Start(t, etcdtest.Options{Members: 3})
			c := open(t, etcd.Config{Endpoints: cluster.Endpoints(), Timeout: 2 * time.Second})
			w := follow(t, c, etcd.Prefix("k"), 0)
			leader := cluster.Leader()
			for i := range 3 {
				before, during := fmt.Sprint("k-before", i), fmt.Sprint("k-during", i)
				create(t, c, before)
				faults[0](cluster, (leader+i)%3)
				if name == "frozen" {
					cluster.Leader() // the silent members alone may use up one call
				}
				create(t, c, during)
				w.expect(before, during)
				faults[1](cluster, (leader+i)%3)
			}
		})
	}
}

func TestAnIdleWatchNoticesABlackHole(t *testing.T) {
	t.Parallel()
	cluster := etcdtest.Start(t, etcdtest.Options{})
	paths := []*etcdtest.Proxy{cluster.Proxy(), cluster.Proxy()}
	c := open(t, etcd.Config{Endpoints: append(paths[0].Endpoints(), paths[1].Endpoints()...), Timeout: time.Second})
	w := follow(t, c, etcd.Prefix(""), 0)
	do(t, cluster.Client(), put("a"))
	w.expect("a")
	if _, down := paths[0].Bytes(); down > 0 {
		paths[0].Cut()
	} else {
		paths[1].Cut()
	}
	do(t, cluster.Client(), put("b"), etcd.Delete(etcd.Key("a")))
	w.expect("b", "-a")
}

func TestPartitionsAndGaps(t *testing.T) {
	t.Parallel()
	cluster := etcdtest.Start(t, etcdtest.Options{})
	root, proxy := cluster.Client(), cluster.Proxy()
	c := open(t, etcd.Config{Endpoints: proxy.Endpoints(), Timeout: 500 * time.Millisecond})
	w := follow(t, c, etcd.Prefix(""), do(t, root, put("old")).Revision)
	do(t, root, put("a"))
	w.expect("a")
	partition := func() {
		proxy.Cut()
		fails(t, try(t, c), etcd.ErrDown, proxy.Endpoints()[0]+" (no answer in time)")
	}

	partition()
	do(t, root, put("b"))
	proxy.Heal()
	w.expect("b")

	// The hard case: the one change that was missed is a deletion, at the revision compacted.
	partition()
	revision := do(t, root, etcd.Delete(etcd.Key("a"))).Revision
	cluster.Compact()
	proxy.Heal()
	w.expectEnd(etcd.ErrGap, "compacted")

	w = follow(t, root, etcd.Prefix(""), revision)
	do(t, root, put("c"))
	w.expect("c")
	cluster.Wipe()
	w.expectEnd(etcd.ErrGap, "went back")
}

func TestWithoutAQuorum(t *testing.T) {
	t.Parallel()
	cluster := etcdtest.Start(t, etcdtest.Options{Members: 2})
	w := follow(t, cluster.Client(), etcd.Prefix(""), 0)
	create(t, cluster.Client(), "a")
	w.expect("a")
	cluster.Kill(0)
	for cluster.Metric("etcd_server_has_leader") > 0 {
		time.Sleep(50 * time.Millisecond)
	}
	hasty := open(t, etcd.Config{Endpoints: cluster.Endpoints(), Timeout: 500 * time.Millisecond})
	fails(t, try(t, hasty), etcd.ErrDown, cluster.Endpoints()[1]+" (no leader)")

	cluster.Kill(1)
	patient := open(t, etcd.Config{Endpoints: cluster.Endpoints(), Timeout: time.Hour})
	fails(t, try(t, patient), etcd.ErrDown, cluster.Endpoints()[0]+", "+cluster.Endpoints()[1]+" (connection refused)")

	cluster.Restart(0)
	cluster.Restart(1)
	create(t, patient, "b")
	w.expect("b")
}
