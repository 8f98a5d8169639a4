// Package remote converges a machine that has no repo and no keys. A Client compiles here, asking there for each
// fact and each read of the machine, and sends the plan with its secrets opened. Serve answers at the other end.
//
// The two speak in lines of JSON over a pair of pipes, such as those of ssh. The server keeps the plan and the secrets in memory only.
package remote

import (
	"context"
	"fmt"
	"io/fs"
	"time"

	"simmer/internal/value"
	"simmer/runner"
	"simmer/runner/converge"
	"simmer/runner/plan"
	"simmer/runner/undo"
)

// A request is one line from the client. It has one of its fields.
type request struct {
	Hello *hello  `json:"hello,omitempty"`
	Fact  *string `json:"fact,omitempty"`
	Names bool    `json:"names,omitempty"`
	// Run is a piece of an order and the plan after it, sealed together. End follows the last piece, and is
	// answered by streams of package stream, each of which ends in a report. While those last, only Stop may be sent.
	Run []byte `json:"run,omitempty"`
	End bool   `json:"end,omitempty"`
	// Agent is an AgentSetup, sealed.
	Agent []byte `json:"agent,omitempty"`
	// Stop ends the run before its next step, and a second one kills that step's command. If the pipe closes instead, the run goes on.
	Stop bool `json:"stop,omitempty"`
}

// A hello comes first.
type hello struct {
	FactFiles []factFile `json:"fact_files"`
	Key       string     `json:"key"` // for seal; it lasts as long as the client
}

// A factFile is one of a cookbook's facts.d.
type factFile struct {
	Dir, Name string
	Data      []byte
	Mode      fs.FileMode
}

type order struct {
	PlanSize       int64
	Secrets        openedSecrets
	Origin         runner.Origin
	Whole, Offline bool
	Cause          string
	AllDiffs       bool
	TellSensitive  bool
	Confirmation   *Confirmation
}

// A Confirmation is how a client shows that it can still log in, after a run has changed sshd or a firewall:
// the server makes the file Path, and takes the run back unless that is renamed to Path+Confirmed in time.
type Confirmation struct {
	Path   string
	Within time.Duration
}

// Confirmed ends the name of a Confirmation's file, once it is given.
const Confirmed = ".confirmed"

// A report ends a stream.
type report struct {
	// Waits says that the server waits for the confirmation, and that another stream follows.
	Waits bool `json:"waits,omitempty"`
	Outcome
}

// An Outcome is how a run has ended.
type Outcome struct {
	Result *converge.Result `json:"result,omitempty"`
	// Confirmed says that the run needed a Confirmation, and got it.
	Confirmed bool `json:"confirmed,omitempty"`
	// Reverted is set if it got none.
	Reverted *Revert `json:"reverted,omitempty"`
	// Sensitive holds what the run has masked, if Options.TellSensitive asks for it.
	Sensitive []value.Value `json:"sensitive,omitempty"`
}

// A Revert is the taking back of a run.
type Revert struct {
	Undo     *undo.Result `json:"undo,omitempty"`
	Restored []string     `json:"restored,omitempty"` // what was put back beside files
	Error    string       `json:"error,omitempty"`
}

// An AgentSetup says what a machine's agent is to follow.
type AgentSetup struct {
	Node, Repo string
	Signers    string // the text of an allowed_signers file, or ""
}

// openedSecrets holds their texts, by name.
type openedSecrets map[string][]byte

// Open implements converge.Secrets.
func (o openedSecrets) Open(_ context.Context, s plan.Secret) (string, error) {
	text, sent := o[s.Name]
	if !sent {
		return "", fmt.Errorf("cannot open secret %s: it was not sent with the plan", s.Name)
	}
	return string(text), nil
}

// An answer is one line from the server.
type answer struct {
	Error string `json:"error,omitempty"`

	// To a hello.
	Version  string `json:"version,omitempty"`
	Node     string `json:"node,omitempty"`
	StateDir string `json:"state_dir,omitempty"`
	Key      string `json:"key,omitempty"`      // for seal; it lasts as long as the server
	HostKey  string `json:"host_key,omitempty"` // the public one with which the machine's agent would open secrets

	// To a question about facts.
	Value   value.Value `json:"value"`
	Found   bool        `json:"found,omitempty"`
	Private []byte      `json:"private,omitempty"` // in place of Value, sealed, if other users cannot know it
	Names   []string    `json:"names,omitempty"`
}
