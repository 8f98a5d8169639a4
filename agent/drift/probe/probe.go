// Package probe tells when a service, an account, a package, a mount, a kernel setting or the firewall
// may have changed. The kernel has no one event for these, so it polls what the system keeps of them in
// files. It starts no process, and while nothing changes it does little more than call stat.
package probe

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"sync"
	"time"

	"simmer/resources/claim"
)

const (
	// A round of polling comes every pollEvery, or less often if it has very many things to read.
	pollEvery = 2 * time.Second
	pollEach  = 25 * time.Millisecond
	// settleFor is how long a change must stand. A restart or a remount is over by then.
	settleFor = 500 * time.Millisecond
)

// An indicator is one reading of the machine, which changes when some things may have.
type indicator struct {
	read func() string
	gate gate        // if it is set, a new reading is needed only once it has changed
	busy func() bool // if it is set, it reports whether a tool is in the middle of changing the things

	value string
	moved bool // the last round found a new value
}

// A gate is a cheap sign that the readings of many indicators may have changed.
type gate interface {
	// changed reports whether they may have since it was last called.
	changed() bool
}

// A Probe follows the things that one step manages.
type Probe struct {
	indicators []*indicator
	known      string // the fingerprint that the caller has dealt with
	changed    bool   // another has been found, and has stood
}

func (p *Probe) fingerprint() string {
	var values []string
	for _, i := range p.indicators {
		values = append(values, i.value)
	}
	sum := sha256.Sum256([]byte(strings.Join(values, "\x00")))
	return hex.EncodeToString(sum[:8])
}

// A Poller polls the probes of one plan. It is safe for concurrent use.
type Poller struct {
	notify  func()
	stop    chan struct{}
	polling sync.WaitGroup

	mu       sync.Mutex
	machine  *machine
	probes   []*Probe
	gates    map[gate]int // how many more rounds their indicators are to be read
	unjudged bool         // some probe may not have the fingerprint that is known
}

// New returns a Poller for the machine whose files are under root, which is "" for this one.
// notify is called when a probe has changed, and must not block.
func New(root string, notify func()) *Poller {
	return &Poller{notify: notify, stop: make(chan struct{}), machine: newMachine(root), gates: map[gate]int{}}
}

// Add returns a probe for claims that Covers accepts. It reports a change unless Read or Assume comes first.
func (p *Poller) Add(claims []claim.Claim) *Probe {
	p.mu.Lock()
	defer p.mu.Unlock()
	probe := new(Probe)
	for _, c := range claims {
		for _, i := range p.machine.indicatorsOf(c) {
			if !slices.Contains(probe.indicators, i) {
				probe.indicators = append(probe.indicators, i)
			}
			if i.gate != nil {
				p.gates[i.gate] = 2
			}
		}
	}
	p.probes, p.unjudged = append(p.probes, probe), true
	return probe
}

// Start begins the polling, if there are probes.
func (p *Poller) Start() {
	if len(p.probes) == 0 {
		return
	}
	p.polling.Go(func() {
		timer := time.NewTimer(0)
		defer timer.Stop()
		for {
			select {
			case <-p.stop:
				return
			case <-timer.C:
				timer.Reset(p.poll())
			}
		}
	})
}

// Close ends the polling.
func (p *Poller) Close() {
	close(p.stop)
	p.polling.Wait()
	p.machine.mounts.close()
}

// Read returns a fingerprint of how a probe's things are now. Only a later change is reported.
func (p *Poller) Read(probe *Probe) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, i := range probe.indicators {
		i.value = i.read()
	}
	probe.known, probe.changed, p.unjudged = probe.fingerprint(), false, true
	return probe.known
}

// Assume has a probe report a change unless its things are as they were when Read returned fingerprint.
func (p *Poller) Assume(probe *Probe, fingerprint string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	probe.known, probe.changed, p.unjudged = fingerprint, false, true
}

// Changed reports whether a probe's things have changed since Read, and then been left alone.
func (p *Poller) Changed(probe *Probe) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return probe.changed
}

// poll makes one round, and returns how long to wait for the next.
func (p *Poller) poll() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	for g, rounds := range p.gates {
		p.gates[g] = max(rounds-1, 0)
		if g.changed() { // a file's times are coarse, so a second change may leave them as the first did
			p.gates[g] = 2
		}
	}
	ungated := 0
	for _, i := range p.machine.indicators {
		i.moved = false
		if i.gate == nil {
			ungated++
		} else if p.gates[i.gate] == 0 {
			continue
		}
		value := i.read()
		i.moved, i.value = value != i.value, value
		p.unjudged = p.unjudged || i.moved
	}
	if p.unjudged && p.judge() {
		return settleFor
	}
	return max(pollEvery, time.Duration(ungated)*pollEach)
}

// judge marks the probes whose change has stood, and reports whether another's has yet to.
func (p *Poller) judge() (settling bool) {
	p.unjudged = false
	asked := map[*indicator]bool{}
	busy := func(i *indicator) bool {
		if _, known := asked[i]; !known {
			asked[i] = i.busy != nil && i.busy()
		}
		return asked[i]
	}
	for _, probe := range p.probes {
		switch {
		case probe.changed || probe.fingerprint() == probe.known:
		case slices.ContainsFunc(probe.indicators, func(i *indicator) bool { return i.moved }):
			p.unjudged, settling = true, true
		case slices.ContainsFunc(probe.indicators, busy):
			p.unjudged = true
		default:
			probe.changed = true
			p.notify()
		}
	}
	return settling
}
