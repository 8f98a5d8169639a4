package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"simmer/internal/memcap"
	"simmer/internal/value"
	"simmer/runner"
	"simmer/runner/converge"
	"simmer/runner/plan"
	"simmer/runner/stream"
	"simmer/runner/undo"
)

// run carries out a sealed order.
func (s *Server) run(soft, hard context.Context, sealed *pieceReader, out io.Writer) {
	to := newSender(out)
	o, p, err := s.receive(sealed)
	_, lost := io.Copy(io.Discard, sealed) // the client listens only once it has sent all
	if err := cmp.Or(err, lost); err != nil {
		to.finish(Outcome{}, err)
		return
	}
	hard, kill := context.WithCancel(hard)
	defer kill()
	soft, stop := context.WithCancel(soft)
	defer stop()
	go func() {
		for _, end := range []func(){stop, kill} {
			var r request
			if sealed.requests.Decode(&r) != nil {
				return
			}
			end()
		}
	}()
	outcome, err := s.converge(soft, hard, o, p, to)
	to.finish(outcome, err)
}

// receive reads an order and its plan, which stays in memory.
func (s *Server) receive(sealed io.Reader) (o order, _ *plan.Plan, _ error) {
	more, err := unseal(sealed, s.key, &o)
	if err != nil {
		return o, nil, err
	}
	if most := min(maxPlan, memcap.Bytes()/2); o.PlanSize < 0 || o.PlanSize > most {
		return o, nil, fmt.Errorf("limit exceeded: the plan with its files takes %d MiB, and this machine has memory for %d MiB; "+
			"have it fetch the largest with remote_file", o.PlanSize>>20, most>>20)
	}
	encoded := make([]byte, o.PlanSize)
	if _, err := io.ReadFull(more, encoded); err != nil {
		return o, nil, fmt.Errorf("cannot read the plan: %w", err)
	}
	p, err := plan.Decode(bytes.NewReader(encoded), o.PlanSize)
	return o, p, err
}

func (s *Server) converge(soft, hard context.Context, o order, p *plan.Plan, to *sender) (outcome Outcome, err error) {
	sent := runner.Sent{Plan: p, Secrets: o.Secrets, Origin: o.Origin, Whole: o.Whole, Offline: o.Offline, ReadAt: s.readAt}
	run := s.Runner.PrepareSent(runner.Request{Cause: o.Cause, DryRun: s.Runner.Settings().DryRun, Admit: s.Admit}, sent)
	defer run.Close()
	run.AllDiffs = o.AllDiffs
	if o.TellSensitive {
		run.Sensitive = func(values ...value.Value) { outcome.Sensitive = append(outcome.Sensitive, values...) }
	}
	if o.Confirmation == nil || run.DryRun() {
		outcome.Result, err = run.Converge(soft, hard, view(to.event))
		return outcome, err
	}

	guard := &lockoutGuard{plan: p, confirmation: *o.Confirmation, to: to}
	run.Confirm = guard.confirm
	outcome.Result, err = run.Converge(soft, hard, view(guard.event))
	outcome.Confirmed = guard.confirmed
	if guard.unconfirmed && outcome.Result != nil {
		outcome.Reverted = s.revert(sent, outcome.Result.Run, guard)
	}
	return outcome, err
}

// revert takes back a run. It cannot be interrupted, since nobody may be able to log in and finish it.
func (s *Server) revert(sent runner.Sent, journal int, guard *lockoutGuard) *Revert {
	ctx, reverted := context.Background(), &Revert{}
	var undoErr error
	if journal != 0 { // which would mean the last run, whichever that was
		run := s.Runner.PrepareSent(runner.Request{Cause: "undo"}, sent)
		defer run.Close()
		reverted.Undo, undoErr = run.TakeBack(ctx, view(guard.to.event), func(job *runner.Job, o converge.Options) (*undo.Result, error) {
			o.VerifyIdempotent, o.Prune, o.PruneAll = false, false, false
			return job.Undo(ctx, journal, o, guard.files.all()...)
		})
	}
	if reverted.Undo != nil && !reverted.Undo.OK() {
		undoErr = errors.New(`a part of the undo has failed; see "simmer history" on the host`)
	}
	restored, err := guard.before.restore()
	reverted.Restored = restored
	if err := errors.Join(undoErr, err); err != nil {
		reverted.Error = err.Error()
	}
	return reverted
}

// A view passes a run's events on.
type view func(converge.Event)

func (v view) Event(e converge.Event)            { v(e) }
func (view) End(*converge.Result, time.Duration) {}

// A sender writes a run's streams to the client. It never holds up the run, even if the connection hangs.
type sender struct {
	outbox *stream.Outbox
	out    io.Writer
	sent   chan struct{} // closed once the outbox, and those before it, have been written
}

func newSender(out io.Writer) *sender {
	s := &sender{out: out, sent: make(chan struct{})}
	close(s.sent)
	s.startStream()
	return s
}

func (s *sender) startStream() {
	outbox, earlier, sent := stream.NewOutbox(), s.sent, make(chan struct{})
	s.outbox, s.sent = outbox, sent
	go func() {
		defer close(sent)
		<-earlier
		for done := false; !done; {
			var lines []byte
			lines, done = outbox.Take()
			_, _ = s.out.Write(lines) // without its client the run goes on, and is recorded
		}
	}()
}

func (s *sender) event(e converge.Event) { s.outbox.Event(e) }

func (s *sender) askForConfirmation() {
	s.outbox.Finish(report{Waits: true}, nil)
	s.startStream()
}

func (s *sender) finish(outcome Outcome, err error) {
	s.outbox.Finish(report{Outcome: outcome}, err)
	const patience = 5 * time.Minute // for a connection that has died without a word
	select {
	case <-s.sent:
	case <-time.After(patience):
	}
}
