package remote

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"simmer/internal/buildinfo"
	"simmer/runner"
	"simmer/runner/converge"
	"simmer/runner/facts"
	"simmer/runner/plan"
	"simmer/runner/stream"
)

// A Server answers one client, for one run.
type Server struct {
	Runner runner.Runner
	// Admit is as in runner.Request.
	Admit func() error
	// Scratch is a folder from which programs can run. If it is "", the temporary folder serves.
	Scratch string

	facts *facts.Set
}

// Serve reads requests until a run has ended or the client has gone. soft and hard are as for runner.Run.Converge.
func (s *Server) Serve(soft, hard context.Context, in io.Reader, out io.Writer) error {
	requests, answers := json.NewDecoder(in), json.NewEncoder(out)
	for {
		var r request
		err := requests.Decode(&r)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil || r.Hello == nil && s.facts == nil:
			return errors.New(`this command answers "simmer push" and "simmer try", and has been sent something else`)
		case r.Run != nil:
			s.run(soft, hard, r.Run, requests, out)
			return nil
		}
		a, err := s.answer(hard, r)
		if err != nil {
			a.Error = err.Error()
		}
		if err := answers.Encode(a); err != nil {
			return err
		}
	}
}

func (s *Server) answer(ctx context.Context, r request) (a answer, err error) {
	switch {
	case r.Hello != nil:
		job := s.Runner.Settings().Job
		a.Version, a.Node, a.StateDir = buildinfo.Version(), job.NodeName(), job.StateDir
		err = s.loadFacts(ctx, r.Hello.FactFiles)
	case r.Fact != nil:
		a.Value, a.Found, err = s.facts.Get(*r.Fact)
		a.Private = s.facts.Private(*r.Fact)
	case r.Names:
		a.Names, err = s.facts.Names()
	}
	return a, err
}

// loadFacts readies the machine's facts. The cookbooks' programs run from a folder that lasts only as long as they do.
func (s *Server) loadFacts(ctx context.Context, files []factFile) error {
	var folders []facts.Folder
	s.facts = facts.New(ctx, facts.Options{MachineDirs: facts.MachineDirs(), Cookbooks: func() []facts.Folder { return folders }})
	if len(files) == 0 {
		return nil
	}
	top, err := os.MkdirTemp(s.Scratch, "simmer-facts-")
	if err != nil {
		return fmt.Errorf("cannot store the cookbooks' facts.d: %w", err)
	}
	defer func() { _ = os.RemoveAll(top) }()
	for i, f := range files {
		dir := filepath.Join(top, filepath.Clean("/"+f.Dir))
		if err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, filepath.Base(f.Name)), f.Data, f.Mode&0o700|0o600)); err != nil {
			return fmt.Errorf("cannot store the cookbooks' facts.d: %w", err)
		}
		if i == 0 || files[i-1].Dir != f.Dir {
			folders = append(folders, facts.Folder{FS: os.DirFS(top), Dir: f.Dir, OnDisk: dir})
		}
	}
	_, err = s.facts.Names() // which reads them
	return err
}

func (s *Server) run(soft, hard context.Context, o *order, requests *json.Decoder, out io.Writer) {
	hard, kill := context.WithCancel(hard)
	defer kill()
	soft, stop := context.WithCancel(soft)
	defer stop()
	go func() {
		for _, end := range []func(){stop, kill} {
			var r request
			if requests.Decode(&r) != nil {
				return
			}
			end()
		}
	}()
	outbox, sent := stream.NewOutbox(), make(chan struct{})
	go func() {
		defer close(sent)
		for done := false; !done; {
			var lines []byte
			lines, done = outbox.Take()
			_, _ = out.Write(lines) // without its client the run goes on, and is recorded
		}
	}()
	outbox.Finish(s.converge(soft, hard, o, view{outbox}))
	const patience = 5 * time.Minute // for a connection that has died without a word
	select {
	case <-sent:
	case <-time.After(patience):
	}
}

func (s *Server) converge(soft, hard context.Context, o *order, v view) (*converge.Result, error) {
	p, err := plan.Decode(bytes.NewReader(o.Plan), int64(len(o.Plan)))
	if err != nil {
		return nil, err
	}
	req := runner.Request{Cause: o.Cause, DryRun: s.Runner.Settings().DryRun, Admit: s.Admit}
	run := s.Runner.PrepareSent(req, runner.Sent{Plan: p, Secrets: o.Secrets, Origin: o.Origin, Whole: o.Whole, Offline: o.Offline})
	defer run.Close()
	run.AllDiffs = o.AllDiffs
	return run.Converge(soft, hard, v)
}

// A view passes a run's events on.
type view struct{ *stream.Outbox }

func (view) End(*converge.Result, time.Duration) {}
