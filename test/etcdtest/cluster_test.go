package etcdtest_test

import (
	"errors"
	"syscall"
	"testing"
	"time"

	"simmer/agent/fleet/etcd"
	"simmer/test/etcdtest"
)

func TestAProxyHoldsBackOnlyItsOwnClients(t *testing.T) {
	cluster := etcdtest.Start(t, etcdtest.Options{})
	proxy := cluster.Proxy()
	c, err := etcd.New(etcd.Config{Endpoints: proxy.Endpoints(), Timeout: 500 * time.Millisecond})
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	proxy.Delay(time.Hour)
	if _, err := c.Txn(t.Context(), nil); !errors.Is(err, etcd.ErrDown) {
		t.Errorf("through a delay of an hour: %v", err)
	}
	if _, err := cluster.Client().Txn(t.Context(), nil, etcd.Put("a", make([]byte, 50_000), 0)); err != nil {
		t.Fatal(err)
	}
	proxy.Heal()
	if _, err := c.Txn(t.Context(), nil, etcd.Get(etcd.Key("a"))); err != nil {
		t.Fatal(err)
	}
	if up, down := proxy.Bytes(); up == 0 || up > 5000 || down < 50_000 {
		t.Errorf("counted %d bytes up and %d down", up, down)
	}
}

func TestMembersEndWithTheirTest(t *testing.T) {
	var pid int
	t.Run("frozen", func(t *testing.T) {
		cluster := etcdtest.Start(t, etcdtest.Options{Disk: true})
		cluster.Freeze(0)
		pid = cluster.PID(0)
	})
	if pid == 0 {
		t.Skip("no cluster started")
	}
	if err := syscall.Kill(pid, 0); !errors.Is(err, syscall.ESRCH) {
		t.Errorf("process %d is still there: %v", pid, err)
	}
}
