package report

import (
	"fmt"
	"io"
	"sync"
	"time"

	"simmer/internal/terminal"
	"simmer/runner/converge"
)

// redrawEvery is long enough that a quick run draws nothing at all.
const redrawEvery = 120 * time.Millisecond

// progress keeps one line on a terminal that says what the run is doing.
type progress struct {
	c    *Console
	stop chan struct{}
	wg   sync.WaitGroup

	// Guarded by c.mu.
	doing       string
	status      func() string // if it is set, it gives the whole line
	since       time.Time
	done, total int
}

// startProgress returns nil, on which the methods do nothing, unless standard
// error is a terminal.
func (c *Console) startProgress() *progress {
	if c.Quiet || terminal.Width(c.rawErr) == 0 {
		return nil
	}
	p := &progress{c: c, stop: make(chan struct{})}
	p.wg.Go(func() {
		ticker := time.NewTicker(redrawEvery)
		defer ticker.Stop()
		for {
			select {
			case <-p.stop:
				return
			case <-ticker.C:
				p.draw()
			}
		}
	})
	return p
}

func (p *progress) started(e converge.Event) {
	if p != nil {
		p.c.mu.Lock()
		defer p.c.mu.Unlock()
		p.doing, p.since, p.done, p.total = e.Step.Resource+" "+e.Step.Action, time.Now(), e.Done, e.Total
	}
}

func (p *progress) draw() {
	p.c.mu.Lock()
	defer p.c.mu.Unlock()
	line := p.line()
	if line == "" {
		return
	}
	// Wrapping is turned off while it is drawn, since only one row can be erased.
	fmt.Fprint(p.c.rawErr, "\r\x1b[K\x1b[?7l"+p.c.errColors.Paint(terminal.Faint, line)+"\x1b[?7h")
	p.c.drawn = true
}

func (p *progress) line() string {
	if p.status != nil {
		return terminal.Safe(p.status())
	}
	if p.doing == "" {
		return ""
	}
	line := fmt.Sprintf("[%d/%d] %s", min(p.done+1, p.total), p.total, terminal.Safe(p.doing))
	if took := time.Since(p.since); took >= time.Second {
		line += " " + took.Truncate(time.Second).String()
	}
	return line
}

// ShowStatus keeps what status returns on the progress line, until end is called. status must not use the Console.
func (c *Console) ShowStatus(status func() string) (end func()) {
	p := c.startProgress()
	if p != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		p.status = status
	}
	return p.end
}

func (p *progress) end() {
	if p != nil {
		close(p.stop)
		p.wg.Wait()
		p.c.mu.Lock()
		defer p.c.mu.Unlock()
		p.c.erase()
	}
}

// erase takes the progress line away. The caller holds c.mu.
func (c *Console) erase() {
	if c.drawn {
		_, _ = io.WriteString(c.rawErr, "\r\x1b[K")
		c.drawn = false
	}
}
