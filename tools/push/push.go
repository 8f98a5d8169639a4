// Package push converges machines that have only sshd. For each it runs the user's own ssh, becomes root,
// copies simmer there unless it is there already, and has package remote do the rest over that one connection.
package push

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"simmer/runner"
	"simmer/runner/report"
	"simmer/runner/secrets"
	"simmer/tools/remote"
	"simmer/tools/vault"
)

// A Push is one use of the command.
type Push struct {
	Runner  runner.Runner
	Job     runner.Job // with the repo, and no node
	Keys    *secrets.Keys
	Console *report.Console
	SSH     SSH

	Parallel      int
	MaxFailures   int           // 0 for no limit
	ConfirmWithin time.Duration // 0 to ask for no confirmation
	RemoteDir     string
	Binaries      string // the folder that has simmers for other platforms, or ""
	Force         bool   // go on though a host is paused
	AllowUnsigned bool   // go on though a host has signers
	// Agent, unless it is nil, is installed on each host that has converged. Its Node is filled in.
	Agent *remote.AgentSetup

	nodes    []string // those that the repo knows by name
	binaries *binaries
	keyring  *keyring
	failures atomic.Int64
}

// A Summary is the record of a push.
type Summary struct {
	Status  string    `json:"status"` // "ok" or "failed"
	OK      int       `json:"ok"`
	Failed  int       `json:"failed"`
	Skipped int       `json:"skipped"`
	Hosts   []*Record `json:"hosts"` // in the order given
}

// A Record is that of one host.
type Record struct {
	Host   string `json:"host"` // as it was given
	Node   string `json:"node,omitempty"`
	Status Status `json:"status"`
	Error  string `json:"error,omitempty"` // a failure that is not the run's, or why the host was skipped
	Copied bool   `json:"copied,omitempty"`
	remote.Outcome
	Agent   bool     `json:"agent_installed,omitempty"`
	Written []string `json:"written,omitempty"` // the files of the repo that were changed for the agent
}

// Status says how it went with a host.
type Status string

// The statuses. A host is skipped if the push has stopped before sending it a plan.
const (
	OK      Status = "ok"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// Run pushes to the hosts, and shows how it goes. Once soft ends, no host is begun and the runs stop
// before their next steps. hard also kills those steps' commands.
func (p *Push) Run(soft, hard context.Context, args []string) (*Summary, error) {
	var err error
	p.nodes, err = p.Job.Nodes()
	if err != nil {
		return nil, err
	}
	p.keyring = &keyring{vault: vault.Vault{Dir: p.Job.Repo, Keys: p.Keys, Bags: p.Job.SecretBags}, opened: map[string]string{}}
	p.binaries = &binaries{folder: p.Binaries, opened: map[string]*binary{}}
	defer p.binaries.close()

	summary := &Summary{Status: "failed"}
	for i, arg := range args {
		if !slices.Contains(args[:i], arg) {
			summary.Hosts = append(summary.Hosts, &Record{Host: arg})
		}
	}
	screen := newScreen(p.Console, len(summary.Hosts), p.Parallel)
	if p.Keys.Passphrase != nil {
		p.Keys.Passphrase = screen.makingRoomFor(p.Keys.Passphrase)
	}
	var workers sync.WaitGroup
	workers.Go(func() { _, _ = p.binaries.find(ownPlatform) }) // while ssh connects; a host that needs it gets the error
	slots := make(chan struct{}, p.Parallel)
	for _, record := range summary.Hosts {
		slots <- struct{}{}
		if why := p.stopped(soft); why != nil {
			record.Status, record.Error = Skipped, why.Error()
			<-slots
			continue
		}
		workers.Go(func() {
			defer func() { <-slots }()
			h := &host{push: p, record: record, section: screen.begin(record.Host)}
			h.run(soft, hard)
			if record.Status == Failed {
				p.failures.Add(1)
			}
			screen.finish(h.section)
		})
	}
	workers.Wait()
	summary.count()
	screen.end(summary)
	return summary, nil
}

// A stopError says why no more hosts get a plan.
type stopError string

func (e stopError) Error() string { return string(e) }

// stopped returns a stopError, or nil.
func (p *Push) stopped(soft context.Context) error {
	switch {
	case soft.Err() != nil:
		return stopError("the push was interrupted")
	case p.MaxFailures > 0 && p.failures.Load() >= int64(p.MaxFailures):
		return stopError(fmt.Sprintf("--max-failures %d was reached", p.MaxFailures))
	}
	return nil
}

func (s *Summary) count() {
	s.OK, s.Failed, s.Skipped = len(s.named(OK)), len(s.named(Failed)), len(s.named(Skipped))
	if s.OK == len(s.Hosts) {
		s.Status = "ok"
	}
}

func (s *Summary) named(status Status) (hosts []string) {
	for _, record := range s.Hosts {
		if record.Status == status {
			hosts = append(hosts, record.Host)
		}
	}
	return hosts
}

// ExitCode is as for converge.Result, over all the hosts.
func (s *Summary) ExitCode(detailed bool) int {
	code := 0
	for _, record := range s.Hosts {
		if record.Result != nil && detailed && record.Result.Changed > 0 {
			code = 2
		}
	}
	switch {
	case s.Status == "ok":
		return code
	case detailed:
		return code + 4
	}
	return 1
}
