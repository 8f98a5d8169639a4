// Package parser runs the Ruby program that parses an importer's sources, and holds it to the limits
// on time, nesting and size. A source that passes one, or ends the program, fails alone.
package parser

import (
	"bufio"
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strconv"
	"time"

	"simmer/internal/diag"
)

// These are listed in docs/reference/limits.md.
const (
	maxTime    = time.Minute // for one source
	maxNesting = 1000        // of a tree's JSON, which takes one or two levels for each of the source
	maxTree    = 16 << 20    // bytes of one tree's JSON
)

//go:embed serve.rb
var serve string

// A Program is a parser. Its Script defines parse_source(source), which takes a source as JSON has it, and returns the tree.
type Program struct {
	Ruby, Script string
	Flags        []string

	patience time.Duration // in place of maxTime, for tests
}

// A StartError says that the program has failed before it came to any source.
type StartError struct{ Detail string }

func (e *StartError) Error() string { return e.Detail }

// Parse returns the tree of each source, or else a refusal at the same index, which has no position.
func Parse[Source, Tree any](ctx context.Context, p Program, sources []Source) (trees []*Tree, refusals []*diag.Diagnostic, err error) {
	trees, refusals = make([]*Tree, len(sources)), make([]*diag.Diagnostic, len(sources))
	var running *process
	defer func() { running.end() }()
	for i, source := range sources {
		if running == nil {
			running, err = p.start(ctx)
			if err != nil {
				return nil, nil, err
			}
		}
		line, refusal := running.parse(source)
		switch {
		case ctx.Err() != nil:
			return nil, nil, context.Cause(ctx)
		case refusal != nil:
			running.end()
			running, refusals[i] = nil, refusal
		case string(line) == "deep\n":
			refusals[i] = tooMuch("The code is nested more than about %d deep.", maxNesting/2)
		case string(line) == "large\n":
			refusals[i] = tooMuch("The file's syntax tree takes more than %d MiB.", maxTree>>20)
		default:
			if err := json.Unmarshal(line, &trees[i]); err != nil {
				return nil, nil, fmt.Errorf("cannot read a tree that %s printed: %w", p.Ruby, err)
			}
		}
	}
	return trees, refusals, nil
}

func tooMuch(format string, args ...any) *diag.Diagnostic {
	return diag.New(diag.Pos{}, "limit exceeded", format, args...).WithHint("Split it or simplify it, and import again.")
}

// A process is a Program that runs. It answers each line of JSON with one line.
type process struct {
	cmd       *exec.Cmd
	in        io.Writer
	out       *bufio.Reader
	complaint bytes.Buffer
	patience  time.Duration
}

func (p Program) start(ctx context.Context) (*process, error) {
	args := slices.Concat([]string{"-W0", "--disable=rubyopt"}, p.Flags,
		[]string{"-e", p.Script + serve, strconv.Itoa(maxNesting), strconv.Itoa(maxTree)})
	r := &process{cmd: exec.CommandContext(ctx, p.Ruby, args...), patience: maxTime}
	r.cmd.Dir, r.cmd.Stderr, r.cmd.WaitDelay = "/", &r.complaint, time.Second
	in, inErr := r.cmd.StdinPipe()
	out, outErr := r.cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	if err := r.cmd.Start(); err != nil {
		return nil, &StartError{fmt.Sprintf("%s failed: %v.", p.Ruby, err)}
	}
	r.in, r.out = in, bufio.NewReader(out)
	if line, _ := r.exchange(nil); string(line) != "ready\n" {
		return nil, &StartError{p.Ruby + " failed: " + r.end()}
	}
	if p.patience != 0 {
		r.patience = p.patience
	}
	return r, nil
}

// exchange sends a request and returns the answer, which is nil if the process has ended. It kills one that is late.
func (r *process) exchange(request []byte) (answer []byte, late bool) {
	deadline := time.AfterFunc(r.patience, func() { _ = r.cmd.Process.Kill() })
	_, _ = r.in.Write(request) // if the process has ended, so has its output
	answer, err := r.out.ReadBytes('\n')
	if err != nil {
		answer = nil
	}
	return answer, !deadline.Stop()
}

// parse returns the answer for a source. After a refusal the process is of no more use.
func (r *process) parse(source any) (answer []byte, refusal *diag.Diagnostic) {
	request, _ := json.Marshal(source) // it holds only text
	answer, late := r.exchange(append(request, '\n'))
	switch {
	case late:
		return nil, tooMuch("Parsing the file took more than %s.", r.patience)
	case answer == nil:
		return nil, diag.New(diag.Pos{}, "cannot parse the file", "Ruby failed: %s", r.end()).
			WithHint("If it has run out of memory, split the file, and import again.")
	}
	return answer, nil
}

// end stops the process, and says how it has ended. r may be nil, or have ended.
func (r *process) end() string {
	if r == nil {
		return ""
	}
	_ = r.cmd.Process.Kill()
	_ = r.cmd.Wait() // ProcessState has the status
	return fmt.Sprintf("%v. %s", r.cmd.ProcessState, diag.Line(r.complaint.String(), 1))
}
