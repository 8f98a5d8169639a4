// Package remote converges a machine that has no repo and no keys. A Client compiles here, asking there for each
// fact and each read of the machine, and sends the plan with its secrets opened. Serve answers at the other end.
//
// The two speak in lines of JSON over a pair of pipes, such as those of ssh. The server keeps the plan and the secrets in memory only.
package remote

import (
	"context"
	"fmt"
	"io/fs"

	"simmer/internal/value"
	"simmer/runner"
	"simmer/runner/plan"
)

// A request is one line from the client. It has one of its fields.
type request struct {
	Hello *hello  `json:"hello,omitempty"`
	Fact  *string `json:"fact,omitempty"`
	Names bool    `json:"names,omitempty"`
	// Run is answered by a stream of package stream. While that lasts, only Stop may be sent.
	Run *order `json:"run,omitempty"`
	// Stop ends the run before its next step, and a second one kills that step's command. If the pipe closes instead, the run goes on.
	Stop bool `json:"stop,omitempty"`
}

// A hello comes first.
type hello struct {
	FactFiles []factFile `json:"fact_files"`
}

// A factFile is one of a cookbook's facts.d.
type factFile struct {
	Dir, Name string
	Data      []byte
	Mode      fs.FileMode
}

type order struct {
	Plan           []byte
	Secrets        openedSecrets
	Origin         runner.Origin
	Whole, Offline bool
	Cause          string
	AllDiffs       bool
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

	// To a question about facts.
	Value   value.Value `json:"value"`
	Found   bool        `json:"found,omitempty"`
	Private bool        `json:"private,omitempty"`
	Names   []string    `json:"names,omitempty"`
}
