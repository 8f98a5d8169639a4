package remote

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"path"
	"strconv"
	"sync"

	"filippo.io/age"

	"simmer/internal/diag"
	"simmer/internal/settings"
	"simmer/internal/value"
	"simmer/runner"
	"simmer/runner/converge"
	"simmer/runner/plan"
	"simmer/runner/stream"
)

// ErrLost says that the other end has gone, or has never spoken. Whatever carries the pipes may know why.
var ErrLost = errors.New("lost the connection")

// A Client has one run made at the other end of two pipes.
type Client struct {
	// Version is that of the simmer there, and Node the name that the machine goes by.
	Version, Node string
	// HostKey is the machine's public SSH key, or "".
	HostKey string

	key      string // for seal
	ownKey   *age.X25519Identity
	job      runner.Job
	mu       sync.Mutex
	requests *json.Encoder
	answers  *json.Decoder
	lines    *lineLimit // under answers
	facts    map[string]answer
}

// ServerArguments returns those of the simmer that is to answer. They carry the settings that were given for this run, and hold no secret.
func ServerArguments(r runner.Runner) []string {
	s := r.Settings()
	args := []string{"receive"}
	for _, flag := range []struct {
		name string
		set  bool
	}{{"dry-run", s.DryRun}, {"keep-going", s.KeepGoing}, {"prune", s.Prune}, {"prune-all", s.PruneAll},
		{"verify-idempotent", s.VerifyIdempotent}} {
		args = append(args, "--"+flag.name+"="+strconv.FormatBool(flag.set))
	}
	if r.Values().Source("lock-wait") == settings.Typed {
		args = append(args, "--lock-wait="+s.LockWait.String())
	}
	return args
}

// Open greets the server. job has the repo, and the keys.
func Open(job runner.Job, from io.Reader, to io.Writer) (*Client, error) {
	lines := &lineLimit{from: from}
	c := &Client{job: job, requests: json.NewEncoder(to), answers: json.NewDecoder(lines), lines: lines, facts: map[string]answer{}}
	files, err := factFiles(job)
	if err != nil {
		return nil, err
	}
	if c.ownKey, err = age.GenerateX25519Identity(); err != nil {
		return nil, err
	}
	a, err := c.ask(request{Hello: &hello{FactFiles: files, Key: c.ownKey.Recipient().String()}})
	c.Version, c.Node = a.Version, cmp.Or(job.Node, a.Node)
	c.key, c.HostKey = a.Key, a.HostKey
	c.job.Node, c.job.StateDir = c.Node, a.StateDir
	if job.FactsFile == "" {
		c.job.Elsewhere = machineFacts{c}
	}
	return c, err
}

func factFiles(job runner.Job) (files []factFile, _ error) {
	folders, err := job.FactFolders()
	if err != nil {
		return nil, err
	}
	var size int64
	for _, folder := range folders() {
		entries, _ := fs.ReadDir(folder.FS, folder.Dir) // most cookbooks have none
		for _, entry := range entries {
			name := path.Join(folder.Dir, entry.Name())
			info, err := fs.Stat(folder.FS, name)
			if err != nil || !info.Mode().IsRegular() {
				continue
			}
			size += info.Size()
			if size > maxFactFiles {
				return nil, diag.New(diag.Pos{File: name}, "limit exceeded", "The cookbooks' facts.d hold more than the %d MiB that can be sent.", maxFactFiles>>20).
					WithHint("Install a large program with a resource, and call it from a short script.")
			}
			data, err := fs.ReadFile(folder.FS, name)
			if err != nil {
				return nil, err
			}
			files = append(files, factFile{folder.Dir, entry.Name(), data, info.Mode()})
		}
	}
	return files, nil
}

func (c *Client) ask(r request) (a answer, err error) {
	if c.requests.Encode(r) != nil || c.answers.Decode(&a) != nil {
		return a, cmp.Or(c.lines.err(), ErrLost)
	}
	if a.Error != "" {
		return a, errors.New(a.Error)
	}
	if a.Private != nil {
		_, err = unseal(bytes.NewReader(a.Private), c.ownKey, &a.Value)
	}
	return a, err
}

// machineFacts are the other end's. They implement compile.Facts.
type machineFacts struct{ *Client }

func (m machineFacts) Get(name string) (_ value.Value, _ bool, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	a, known := m.facts[name]
	if !known {
		a, err = m.ask(request{Fact: &name})
	}
	if err == nil {
		m.facts[name] = a
	}
	return a.Value, a.Found, err
}

func (m machineFacts) Names() ([]string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	a, err := m.ask(request{Names: true})
	return a.Names, err
}

func (m machineFacts) Private(name string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.facts[name].Private != nil
}

func (machineFacts) Warnings() diag.List { return nil }

// Compile compiles the machine's plan, and returns the part that r's settings select.
func (c *Client) Compile(ctx context.Context, r runner.Runner) (_ *plan.Plan, warnings []error, err error) {
	compiled, warnings, err := r.Compile(ctx, c.job, false)
	if err != nil {
		return nil, warnings, err
	}
	selected, more, err := r.Settings().Select(compiled)
	return selected, append(warnings, more...), err
}

// Options say how a plan is to be converged.
type Options struct {
	Cause    string // as in history.Record
	Offline  bool   // as in converge.Options
	AllDiffs bool
	// TellSensitive has the Outcome hold the secrets in the clear, so it is only for pipes that nothing records.
	TellSensitive bool
	Events        func(converge.Event)
	// Confirmation may be nil. Otherwise Confirm is called when the server starts to wait, and must not block.
	Confirmation *Confirmation
	Confirm      func()
}

// Converge opens the plan's secrets, sends both, and follows the run. soft and hard are as for runner.Run.Converge.
func (c *Client) Converge(soft, hard context.Context, p *plan.Plan, o Options) (Outcome, error) {
	if err := c.sendOrder(soft, p, o); err != nil {
		return Outcome{}, err
	}
	for _, ctx := range []context.Context{soft, hard} {
		defer context.AfterFunc(ctx, c.stop)()
	}
	for {
		r, err := stream.Follow[report](c.answers, o.Events)
		switch {
		case errors.Is(err, io.ErrUnexpectedEOF):
			return Outcome{}, cmp.Or(c.lines.err(), ErrLost)
		case err != nil:
			return Outcome{}, err
		case r.Waits && o.Confirm != nil:
			o.Confirm()
		case r.Result == nil:
			return Outcome{}, errors.New("the run has ended without a result")
		default:
			return r.Outcome, nil
		}
	}
}

// sendOrder streams the plan. The server starts nothing unless all of it arrives.
func (c *Client) sendOrder(ctx context.Context, p *plan.Plan, o Options) error {
	sent := order{
		Secrets: openedSecrets{}, Origin: c.job.Origin, Whole: !p.Partial,
		Offline: o.Offline, Cause: o.Cause, AllDiffs: o.AllDiffs, TellSensitive: o.TellSensitive, Confirmation: o.Confirmation,
	}
	keys := c.job.Secrets
	if keys == nil {
		keys = c.job.Keys()
	}
	var failures []error
	for _, s := range p.Secrets {
		if s.Length == 0 { // the machine makes the others itself
			text, err := keys.Open(ctx, s)
			sent.Secrets[s.Name], failures = []byte(text), append(failures, err)
		}
	}
	var meter planMeter
	if err := errors.Join(append(failures, p.Encode(&meter), context.Cause(ctx))...); err != nil {
		return err
	}
	sent.PlanSize = meter.size
	if err := seal(pieceWriter{c.requests}, c.key, sent, p.Encode); err != nil {
		return err
	}
	if c.requests.Encode(request{End: true}) != nil {
		return ErrLost
	}
	return nil
}

// InstallAgent has the machine set up and start its agent.
func (c *Client) InstallAgent(setup AgentSetup) error {
	var sealed bytes.Buffer
	if err := seal(&sealed, c.key, setup, nil); err != nil {
		return err
	}
	_, err := c.ask(request{Agent: sealed.Bytes()})
	return err
}

func (c *Client) stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	_ = c.requests.Encode(request{Stop: true}) // if it is lost, Converge says so
}
