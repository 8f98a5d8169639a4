// Package etcdtest runs real etcd clusters on loopback, for tests and benchmarks, and
// breaks them on demand. It works with etcd 3.4 to 3.7.
package etcdtest

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"simmer/agent/fleet/etcd"
)

// patience bounds every wait. It is long, since only a broken test uses it up.
const patience = time.Minute

// Options describe a cluster.
type Options struct {
	Members int      // 1 by default
	TLS     bool     // serve clients over TLS, and require their certificates
	Disk    bool     // keep the data on disk, and pay for its syncs, even where there is /dev/shm
	Flags   []string // more for etcd; they override the usual ones
}

// A Cluster lasts as long as its test, which any method fails if it cannot do its job.
// Members are numbered from 0, in the order of Endpoints.
type Cluster struct {
	tb      testing.TB
	options Options
	program string
	dir     string
	members []*member
	ca      *authority

	client func() *etcd.Client
}

// Start starts a cluster with the etcd on PATH, and waits until it serves. Without etcd
// it skips the test, or fails it if $CI is set.
func Start(tb testing.TB, options Options) *Cluster {
	tb.Helper()
	program, err := exec.LookPath("etcd")
	if err != nil && os.Getenv("CI") == "" {
		tb.Skip("etcd is not on PATH")
	}
	c := &Cluster{tb: tb, options: options, program: program}
	c.must(err)
	c.dir = tb.TempDir()
	if !options.Disk {
		if dir, err := os.MkdirTemp("/dev/shm", "etcdtest"); err == nil {
			c.dir = dir
			tb.Cleanup(func() { _ = os.RemoveAll(dir) })
		}
	}
	if options.TLS {
		c.ca = newAuthority(c)
	}
	for i := range max(options.Members, 1) {
		c.members = append(c.members, &member{name: fmt.Sprint("m", i), client: c.reserve(), peer: c.reserve(), metrics: c.reserve()})
	}
	c.client = sync.OnceValue(func() *etcd.Client {
		client, err := etcd.New(c.Config("root"))
		c.must(err)
		tb.Cleanup(client.Close)
		return client
	})
	tb.Cleanup(c.stop)
	c.boot()
	return c
}

func (c *Cluster) must(err error) {
	c.tb.Helper()
	if err != nil {
		c.tb.Fatalf("etcdtest: %v", err)
	}
}

// await polls until done holds.
func (c *Cluster) await(what string, done func() bool) {
	c.tb.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.tb.Fatalf("etcdtest: gave up waiting for %s", what)
		}
	}
}

func (c *Cluster) url(address string) string {
	if c.options.TLS {
		return "https://" + address
	}
	return "http://" + address
}

// Endpoints returns the members' client URLs.
func (c *Cluster) Endpoints() []string {
	var urls []string
	for _, m := range c.members {
		urls = append(urls, c.url(m.client))
	}
	return urls
}

// Config returns settings that reach the cluster; under TLS, with a certificate for user.
func (c *Cluster) Config(user string) etcd.Config {
	config := etcd.Config{Endpoints: c.Endpoints()}
	if c.options.TLS {
		config.CA = c.CA()
		config.Cert, config.Key = c.Cert(user)
	}
	return config
}

// Client returns the cluster's own client, which is root. Do not close it.
func (c *Cluster) Client() *etcd.Client { return c.client() }

// Leader waits until exactly one running member says that it leads, and returns it.
func (c *Cluster) Leader() (leader int) {
	c.tb.Helper()
	c.await("a leader", func() bool {
		leaders := 0
		for i, m := range c.members {
			if n, _ := m.metric("etcd_server_is_leader"); n == 1 {
				leader = i
				leaders++
			}
		}
		return leaders == 1
	})
	return leader
}

// Metric sums a Prometheus metric over the running members and all its labels. To narrow
// it, add labels to the name, as in `grpc_server_started_total{grpc_method="Txn"}`.
func (c *Cluster) Metric(name string) (sum float64) {
	c.tb.Helper()
	known := false
	for _, m := range c.members {
		n, found := m.metric(name)
		sum, known = sum+n, known || found
	}
	if !known {
		c.tb.Fatalf("etcdtest: no member reports %s", name)
	}
	return sum
}

func (m *member) metric(query string) (sum float64, found bool) {
	name, labels, _ := strings.Cut(strings.TrimSuffix(query, "}"), "{")
	wanted := strings.Split(labels, ",")
	for line := range strings.Lines(m.get("/metrics")) {
		match := strings.HasPrefix(line, name+" ") || strings.HasPrefix(line, name+"{")
		for _, label := range wanted {
			match = match && strings.Contains(line, label)
		}
		if match {
			n, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndex(line, " "):]), 64)
			sum, found = sum+n, found || err == nil
		}
	}
	return sum, found
}

// Compact discards all history before the present revision.
func (c *Cluster) Compact() {
	c.tb.Helper()
	now, err := c.Client().Txn(context.Background(), nil)
	c.must(err)
	const revisionTag, physicalTag = 1 << 3, 2 << 3
	request := append(binary.AppendUvarint([]byte{revisionTag}, uint64(now.Revision)), physicalTag, 1)
	if refusal := c.call("KV/Compact", request); refusal != "" && !strings.Contains(refusal, "has been compacted") {
		c.tb.Fatalf("etcdtest: cannot compact: %s", refusal)
	}
}

// EnableAuth turns authentication on, with a root user that is known by certificate. It needs TLS.
func (c *Cluster) EnableAuth() {
	c.tb.Helper()
	c.needTLS()
	c.must(c.Client().SetRole(context.Background(), "root"))
	c.must(c.Client().SetUser(context.Background(), "root", "", "", "root"))
	if refusal := c.call("Auth/AuthEnable", nil); refusal != "" {
		c.tb.Fatalf("etcdtest: cannot enable authentication: %s", refusal)
	}
}

// call makes a gRPC call that the client has no use for, as root, and returns the refusal, if any.
func (c *Cluster) call(method string, request []byte) string {
	c.tb.Helper()
	transport := &http.Transport{Protocols: new(http.Protocols)}
	defer transport.CloseIdleConnections()
	transport.Protocols.SetHTTP2(true)
	transport.Protocols.SetUnencryptedHTTP2(true)
	if c.options.TLS {
		transport.TLSClientConfig = c.ca.asRoot()
	}
	frame := append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(request))), request...)
	client := http.Client{Transport: transport, Timeout: patience}
	response, err := client.Post(c.Endpoints()[c.Leader()]+"/etcdserverpb."+method, "application/grpc", bytes.NewReader(frame))
	c.must(err)
	defer func() { _ = response.Body.Close() }()
	_, err = io.Copy(io.Discard, response.Body)
	c.must(err)
	if response.Trailer.Get("Grpc-Status") == "0" {
		return ""
	}
	return fmt.Sprint(response.Status, " ", response.Header.Get("Grpc-Message"), response.Trailer.Get("Grpc-Message"))
}

func (c *Cluster) path(name string) string { return filepath.Join(c.dir, name) }
