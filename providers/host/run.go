package host

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/sys/unix"

	"simmer/internal/process"
	"simmer/internal/value"
)

func (a *act) command(ctx context.Context, op Run, output func(Stream, []byte)) error {
	if err := a.Sync(); err != nil {
		return err
	}
	p, err := a.prepare(ctx, op.Command)
	if err != nil {
		return err
	}
	if op.Script != nil {
		path := scriptPath(p)
		defer func() { _ = a.top.do(Call{Verb: CallUnlink, Name: path}) }() // else the journal has the name
		if err := a.writeScript(path, *op.Script, p); err != nil {
			return cannot("write", "the script to "+path, err)
		}
		p.Argv = append(slices.Clip(p.Argv), path)
	}
	p.Started = a.journal.Started
	var last process.Tail
	p.Output = func(stream Stream, data []byte) {
		last.Add(data)
		if output != nil && !op.Quiet {
			output(stream, data)
		}
	}
	exit, err := a.spawn(ctx, op.Command, p, &last)
	if err != nil {
		return err
	}
	a.Changed = slices.Contains(op.Returns, exit) || len(op.Returns) == 0 && exit == 0
	if !a.Changed {
		return &CommandError{Command: op.String(), Exit: exit, Output: last.String()}
	}
	return nil
}

func scriptPath(p *prepared) string {
	folder := os.TempDir()
	if p.Credential != nil || !strings.HasPrefix(folder, "/") { // simmer's own may be closed to others
		folder = "/tmp"
	}
	return Join(folder, tempPrefix+rand.Text())
}

func (a *act) writeScript(path, code string, p *prepared) error {
	if err := a.journal.Staging(path); err != nil {
		return err
	}
	f, err := a.top.open(path, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, 0o400)
	if err != nil {
		return err
	}
	_, err = io.WriteString(f, code)
	if err == nil && p.Credential != nil {
		err = f.do(Call{Verb: CallChown, UID: int(p.Credential.Uid), GID: -1})
	}
	return errors.Join(err, f.Close())
}

// verify runs op's checks on the staged copy. A dry run has none, and so makes
// only the checks that need no command.
func (m *Machine) verify(ctx context.Context, op Write, staged string) error {
	for _, check := range op.Verify {
		var err error
		switch {
		case check == "json" || check == "yaml":
			err = parses(op.Content, check)
		case !m.dry && strings.Contains(check, "%{path}"):
			err = m.check(ctx, check, staged)
		}
		if err != nil {
			return fmt.Errorf("verify rejected the new content: %w", err)
		}
	}
	return nil
}

func (m *Machine) check(ctx context.Context, check, staged string) error {
	quoted := value.ShellQuote(staged)
	text := strings.NewReplacer(`'%{path}'`, quoted, `"%{path}"`, quoted, "%{path}", quoted).Replace(check)
	err := m.Verify(ctx, Command{Argv: Shell(text)})
	if rejected, ok := errors.AsType[*CommandError](err); ok {
		rejected.Command = check
	}
	return err
}

// Verify is Check for a command that is to judge the changes so far.
func (m *Machine) Verify(ctx context.Context, c Command) error {
	if err := m.Sync(); err != nil {
		return err
	}
	return m.Check(ctx, c)
}

// A SyntaxError says that content is not in the format that verify asked for.
type SyntaxError struct {
	Format string
	Detail string // kept out of the message, since it may quote the content
}

func (e *SyntaxError) Error() string { return "it is not valid " + strings.ToUpper(e.Format) }

func parses(c Content, format string) error {
	if c.Len() > value.MaxText {
		return fmt.Errorf("it is larger than the %d MiB that can be parsed", value.MaxText>>20)
	}
	r, err := c.Open()
	if err != nil {
		return err
	}
	defer func() { _ = r.Close() }()
	data, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	if format == "json" {
		err = json.Unmarshal(data, new(json.RawMessage))
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			err = fmt.Errorf("line %d: %w", 1+strings.Count(string(data[:syntax.Offset]), "\n"), err)
		}
	} else {
		for documents := yaml.NewDecoder(strings.NewReader(string(data))); err == nil; {
			err = documents.Decode(new(yaml.Node))
		}
	}
	if err == nil || errors.Is(err, io.EOF) {
		return nil
	}
	return &SyntaxError{Format: format, Detail: err.Error()}
}
