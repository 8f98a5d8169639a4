// Package standin gives providers' unit tests a machine that needs no root: its
// files are in a temporary folder, and its programs are Go functions.
package standin

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/providers"
	"simmer/providers/host"
	"simmer/resources"
	"simmer/resources/claim"
)

// A Program stands in for one, and returns its stdout and exit status.
type Program func(p *host.Process) (string, int)

// A Machine is a stand-in host, and one run on it.
type Machine struct {
	// Started lists the command lines of the programs that have run, queries too.
	Started []string
	// Type is the type of the resources that it takes; if empty, the provider's first.
	Type string

	t        *testing.T
	root     string
	programs map[string]Program
	machine  *host.Machine
	history  []host.Op
	cache    map[string]any
	peers    []providers.Resource
	notes    notes
}

// New returns a Machine that holds files, by absolute path.
func New(t *testing.T, files map[string]string) *Machine {
	t.Helper()
	m := &Machine{t: t, root: t.TempDir(), programs: map[string]Program{}, cache: map[string]any{}, notes: notes{}}
	m.machine = host.NewMachine(host.SystemFunc(m.do), "standin")
	for path, content := range files {
		m.Write(path, content)
	}
	return m
}

func (m *Machine) do(c host.Call) (host.Reply, error) {
	if c.Verb == host.CallSpawn {
		m.Started = append(m.Started, strings.Join(c.Process.Argv, " "))
		stdout, status := m.programs[filepath.Base(c.Process.Path)](c.Process)
		c.Process.Output(host.Stdout, []byte(stdout))
		return host.Reply{N: status}, nil
	}
	if c.At == host.Top {
		c.Name = m.Path(c.Name)
	}
	return host.OS().Do(c)
}

// Path returns where one of the machine's paths really is.
func (m *Machine) Path(path string) string { return filepath.Join(m.root, path) }

// Write writes a file, making its parents.
func (m *Machine) Write(path, content string) {
	m.t.Helper()
	m.check(os.MkdirAll(filepath.Dir(m.Path(path)), 0o755))
	m.check(os.WriteFile(m.Path(path), []byte(content), 0o755))
}

// Install puts programs in /bin that all behave as p, or if that is nil, succeed.
func (m *Machine) Install(p Program, names ...string) {
	m.t.Helper()
	if p == nil {
		p = func(*host.Process) (string, int) { return "", 0 }
	}
	for _, name := range names {
		m.Write("/bin/"+name, "")
		m.programs[name] = p
	}
}

// Take has p take one action of a resource, whose properties are the members of a
// JSON object, with p's extras under "extra". It makes the changes and returns their
// summaries, joined by "; ".
func (m *Machine) Take(p *providers.Provider, action, name, props string) (string, error) {
	m.t.Helper()
	turn := &providers.Turn{Resource: m.declare(p, name, props), Run: run{m}, Action: action, Host: m.machine.View, Scratch: m.notes}
	var summaries []string
	var carryOut func([]providers.Proposal, error) error
	carryOut = func(proposals []providers.Proposal, err error) error {
		for i := 0; i < len(proposals) && err == nil; i++ {
			if proposal := proposals[i]; proposal.Round != nil {
				err = carryOut(proposal.Round(m.t.Context()))
			} else if proposal.Doubt == "" {
				summaries = append(summaries, proposal.Change.Summary)
				err = m.Apply(proposal.Change.Op)
			}
		}
		return err
	}
	err := carryOut(turn.Inspect(m.t.Context(), p))
	return strings.Join(summaries, "; "), err
}

// Plan adds a resource, given as for Take, to those that providers see as Peers.
func (m *Machine) Plan(p *providers.Provider, name, props string) {
	m.t.Helper()
	m.peers = append(m.peers, m.declare(p, name, props))
}

// Apply carries out op as a part of the run.
func (m *Machine) Apply(op host.Op) error {
	m.history = append(m.history, op)
	if _, everything := op.Touches(); everything {
		clear(m.cache)
	}
	_, err := m.machine.Apply(m.t.Context(), op, host.NoJournal{}, nil)
	return err
}

func (m *Machine) declare(p *providers.Provider, name, props string) providers.Resource {
	m.t.Helper()
	parsed, err := value.ParseJSON("props", []byte("{"+props+"}"))
	m.check(err)
	given, extra := parsed.Map().Clone(), value.NewMap(1)
	extra.Set(p.Name, given.Get("extra"))
	given.Delete("extra")
	d := resources.Draft{Name: name, Props: &value.Map{}, Report: func(_ string, fault *diag.Diagnostic) { m.t.Fatal(fault) }}
	typeName := cmp.Or(m.Type, p.Provides[0])
	for _, typ := range resources.Builtin() {
		if typ.Name == typeName {
			d.SetAll(typ.Props, given)
			d.Complete(typ.Props)
		}
	}
	received, err := p.Receives(extra, d)
	m.check(err)
	return providers.Resource{ID: resources.ID(typeName, name), Type: typeName, Name: name, Props: d.Props, Extra: received}
}

func (m *Machine) check(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}

// notes is a providers.Scratch that has no room for files.
type notes map[string][]byte

func (notes) NewFile() (providers.ScratchFile, error) { return nil, os.ErrInvalid }
func (n notes) Recall(key string) []byte              { return n[key] }
func (n notes) Remember(key string, note []byte)      { n[key] = note }
func (notes) Progress(string)                         {}

// run is a Machine as a providers.Run.
type run struct{ *Machine }

func (run) OpenBlob(string) (io.ReadCloser, error)         { return nil, os.ErrNotExist }
func (run) Manages(context.Context, string) bool           { return false }
func (run) Declared(context.Context, claim.Thing) []string { return nil }
func (run) Claim(string)                                   {}

func (run) Claims(context.Context, func(claim.Claim) bool) ([]claim.Claim, error) {
	return nil, nil
}

func (run) Yields(string) bool                 { return false }
func (r run) History() []host.Op               { return r.history }
func (r run) Peers() []providers.Resource      { return r.peers }
func (r run) Cache() map[string]any            { return r.cache }
func (r run) Log(_ slog.Level, message string) { r.t.Log(message) }
