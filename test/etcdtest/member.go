package etcdtest

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

type member struct {
	name                  string
	client, peer, metrics string // addresses
	process               atomic.Pointer[process]
}

// A process is one life of a member.
type process struct {
	*os.Process
	gone   chan struct{}
	frozen atomic.Bool
}

func (p *process) alive() bool {
	select {
	case <-p.gone:
		return false
	default:
		return true
	}
}

func (m *member) running() bool {
	p := m.process.Load()
	return p != nil && p.alive() && !p.frozen.Load()
}

// get returns a page from m's metrics port, or nothing.
func (m *member) get(path string) string {
	if !m.running() {
		return ""
	}
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true, DisableCompression: true}, Timeout: 10 * time.Second}
	response, err := client.Get("http://" + m.metrics + path)
	if err != nil {
		return ""
	}
	defer func() { _ = response.Body.Close() }()
	page, _ := io.ReadAll(response.Body)
	return string(page)
}

// reserve finds an address that stays free while its member is down. The port is below
// those that kernels hand out, and its UDP twin is held as a lock against other tests.
func (c *Cluster) reserve() (address string) {
	c.tb.Helper()
	c.await("a free port", func() bool {
		address = fmt.Sprint("127.0.0.1:", 12000+rand.N(20000))
		lock, err := net.ListenPacket("udp", address)
		if err != nil {
			return false
		}
		c.tb.Cleanup(func() { _ = lock.Close() })
		trial, err := net.Listen("tcp", address)
		return err == nil && trial.Close() == nil
	})
	return address
}

func (c *Cluster) flags(m *member) []string {
	var peers []string
	for _, other := range c.members {
		peers = append(peers, other.name+"=http://"+other.peer)
	}
	flags := []string{
		"--name=" + m.name, "--data-dir=" + c.path(m.name), "--logger=zap",
		"--listen-client-urls=" + c.url(m.client), "--advertise-client-urls=" + c.url(m.client),
		"--listen-peer-urls=http://" + m.peer, "--initial-advertise-peer-urls=http://" + m.peer,
		"--listen-metrics-urls=http://" + m.metrics, "--initial-cluster=" + strings.Join(peers, ","),
		"--heartbeat-interval=50", "--election-timeout=500", "--bcrypt-cost=4", "--enable-grpc-gateway=false",
	}
	if c.options.TLS {
		cert, key := c.Cert("etcd")
		flags = append(flags, "--client-cert-auth", "--trusted-ca-file="+c.CA(), "--cert-file="+cert, "--key-file="+key)
	}
	return append(flags, c.options.Flags...)
}

func (c *Cluster) launch(m *member) {
	c.tb.Helper()
	log, err := os.OpenFile(c.path(m.name+".log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	c.must(err)
	defer func() { _ = log.Close() }()
	cmd := exec.Command(c.program, c.flags(m)...)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, dieWithParent()
	// etcd takes settings from the environment too.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "ETCD_") && !strings.HasPrefix(v, "ETCD_UNSUPPORTED_ARCH=")
	})
	started, gone := make(chan error), make(chan struct{})
	go func() {
		// On Linux the parent that counts is the thread, so it must last.
		runtime.LockOSThread()
		defer close(gone)
		started <- cmd.Start()
		_ = cmd.Wait()
	}()
	c.must(<-started)
	m.process.Store(&process{Process: cmd.Process, gone: gone})
}

// settle waits for the running members to serve, if they are enough for a quorum.
func (c *Cluster) settle(launched ...*member) {
	c.tb.Helper()
	up := slices.DeleteFunc(slices.Clone(c.members), func(m *member) bool { return !m.running() })
	c.await("etcd to serve", func() bool {
		for _, m := range launched {
			if !m.process.Load().alive() {
				c.tb.Fatalf("etcdtest: %s has exited", m.name)
			}
		}
		return 2*len(up) <= len(c.members) ||
			!slices.ContainsFunc(up, func(m *member) bool { return m.running() && !strings.Contains(m.get("/health"), `"health":"true"`) })
	})
}

func (c *Cluster) boot() {
	c.tb.Helper()
	for _, m := range c.members {
		c.launch(m)
	}
	c.settle(c.members...)
}

// stop ends every member, and shows the end of its log if the test failed.
func (c *Cluster) stop() {
	for i, m := range c.members {
		c.Kill(i)
		if c.tb.Failed() {
			log, _ := os.ReadFile(c.path(m.name + ".log"))
			lines := strings.SplitAfter(string(log), "\n")
			c.tb.Logf("the log of etcd %s ends:\n%s", m.name, strings.Join(lines[max(len(lines)-15, 0):], ""))
		}
	}
}

// PID returns the id of a member's latest process.
func (c *Cluster) PID(i int) int { return c.members[i].process.Load().Pid }

// Kill ends a member as a crash would, if it is alive.
func (c *Cluster) Kill(i int) {
	if p := c.members[i].process.Load(); p != nil {
		_ = p.Kill()
		<-p.gone
	}
}

// Restart starts a member again with its data, killing it first if need be. If that makes
// a quorum, it waits until the running members serve.
func (c *Cluster) Restart(i int) {
	c.tb.Helper()
	c.Kill(i)
	c.launch(c.members[i])
	c.settle(c.members[i])
}

// Wipe brings every member back empty, on the same ports.
func (c *Cluster) Wipe() {
	c.tb.Helper()
	for i, m := range c.members {
		c.Kill(i)
		c.must(os.RemoveAll(c.path(m.name)))
	}
	c.boot()
}

// Freeze stops a member in its tracks: its ports still accept, and nothing answers.
func (c *Cluster) Freeze(i int) {
	c.tb.Helper()
	p := c.members[i].process.Load()
	p.frozen.Store(true)
	c.must(p.Signal(syscall.SIGSTOP))
}

// Thaw lets a frozen member go on.
func (c *Cluster) Thaw(i int) {
	c.tb.Helper()
	p := c.members[i].process.Load()
	c.must(p.Signal(syscall.SIGCONT))
	p.frozen.Store(false)
}
