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
	"strings"

	"filippo.io/age"

	"simmer/internal/buildinfo"
	"simmer/runner"
	"simmer/runner/facts"
	"simmer/runner/secrets"
	"simmer/runner/state"
)

// A Server answers one client, for one run.
type Server struct {
	Runner runner.Runner
	// Admit is as in runner.Request.
	Admit func() error
	// Scratch is a folder from which programs can run. If it is "", the temporary folder serves.
	Scratch string
	// InstallAgent sets up the machine's agent, and starts it.
	InstallAgent func(AgentSetup) error

	facts     *facts.Set
	key       *age.X25519Identity
	clientKey string
	readAt    state.Mark // from before the first fact was read
}

// Serve reads requests until a run has ended or the client has gone. soft and hard are as for runner.Run.Converge.
func (s *Server) Serve(soft, hard context.Context, in io.Reader, out io.Writer) error {
	requests, answers := json.NewDecoder(&lineLimit{from: in}), json.NewEncoder(out)
	for {
		var r request
		err := requests.Decode(&r)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil || r.Hello == nil && s.facts == nil:
			return errors.New(`this command answers "simmer push" and "simmer try", and has been sent something else`)
		case r.Run != nil:
			s.run(soft, hard, &pieceReader{requests: requests, current: r}, out)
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
		s.key, err = age.GenerateX25519Identity()
		if err != nil {
			return a, err
		}
		s.clientKey = r.Hello.Key
		a.Key, a.HostKey = s.key.Recipient().String(), hostKey()
		err = s.loadFacts(ctx, r.Hello.FactFiles)
	case r.Agent != nil:
		var setup AgentSetup
		if _, err := unseal(bytes.NewReader(r.Agent), s.key, &setup); err != nil {
			return a, err
		}
		err = s.InstallAgent(setup)
	case r.Fact != nil:
		return s.fact(*r.Fact)
	case r.Names:
		a.Names, err = s.facts.Names()
	}
	return a, err
}

func (s *Server) fact(name string) (a answer, err error) {
	if s.readAt == "" {
		s.readAt = state.MarkNow(s.Runner.Settings().Job.StateDir)
	}
	a.Value, a.Found, err = s.facts.Get(name)
	if err != nil || !s.facts.Private(name) {
		return a, err
	}
	var sealed bytes.Buffer
	err = seal(&sealed, s.clientKey, a.Value, nil)
	return answer{Found: a.Found, Private: sealed.Bytes()}, err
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

// hostKey returns the first of the machine's SSH keys that can open secrets, or "".
func hostKey() string {
	for _, file := range secrets.DefaultIdentities() {
		data, _ := os.ReadFile(file + ".pub") // a machine need not have each sort
		if words := strings.Fields(string(data)); len(words) >= 2 && strings.HasPrefix(file, "/etc/ssh/") {
			return words[0] + " " + words[1]
		}
	}
	return ""
}
