package remote

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"

	"filippo.io/age"
)

// These are listed in docs/reference/limits.md.
const (
	maxLine      = 100 << 20 // has room for the largest file of machine.read, with every byte escaped
	maxPlan      = 4 << 30   // with the files that it holds
	maxFactFiles = 32 << 20  // of all cookbooks together
)

// A lineLimit fails once a line is longer than maxLine, so that the other end cannot use up the memory of this one.
type lineLimit struct {
	from   io.Reader
	length int
}

func (l *lineLimit) Read(p []byte) (int, error) {
	if err := l.err(); err != nil {
		return 0, err
	}
	n, err := l.from.Read(p[:min(len(p), maxLine+1-l.length)])
	l.length += n
	if end := bytes.LastIndexByte(p[:n], '\n'); end >= 0 {
		l.length = n - end - 1
	}
	return n, err
}

func (l *lineLimit) err() error {
	if l.length > maxLine {
		return fmt.Errorf("limit exceeded: the other end has sent a fact, an event or a result of more than %d MiB", maxLine>>20)
	}
	return nil
}

// A planMeter counts the bytes of a plan, and fails beyond maxPlan.
type planMeter struct{ size int64 }

func (m *planMeter) Write(p []byte) (int, error) {
	m.size += int64(len(p))
	if m.size > maxPlan {
		return 0, fmt.Errorf("limit exceeded: with its files it is larger than the %d GiB that can be sent; "+
			"have the machine fetch the largest with remote_file", maxPlan>>30)
	}
	return len(p), nil
}

// A pieceWriter sends what is written to it as the pieces of a run.
type pieceWriter struct{ requests *json.Encoder }

func (w pieceWriter) Write(p []byte) (int, error) {
	if len(p) > 0 && w.requests.Encode(request{Run: p}) != nil {
		return 0, ErrLost
	}
	return len(p), nil
}

// A pieceReader reads the pieces of a run, up to their End.
type pieceReader struct {
	requests *json.Decoder
	current  request
}

func (r *pieceReader) Read(p []byte) (int, error) {
	for len(r.current.Run) == 0 {
		if r.current.End {
			return 0, io.EOF
		}
		r.current = request{}
		if r.requests.Decode(&r.current) != nil {
			return 0, ErrLost
		}
	}
	n := copy(p, r.current.Run)
	r.current.Run = r.current.Run[n:]
	return n, nil
}

// seal writes v, and then what more writes, encrypted to the other end's key. ssh protects the pipes too, but sudo may be set to record them.
func seal(to io.Writer, key string, v any, more func(io.Writer) error) error {
	recipient, err := age.ParseX25519Recipient(key)
	if err != nil {
		return err
	}
	head, err := json.Marshal(v)
	if err != nil {
		return err
	}
	w, err := age.Encrypt(to, recipient)
	if err != nil {
		return err
	}
	if _, err := w.Write(head); err != nil {
		return err
	}
	if more != nil {
		if err := more(w); err != nil {
			return err
		}
	}
	return w.Close()
}

// unseal is the reverse of seal. It returns what follows v.
func unseal(from io.Reader, key age.Identity, v any) (more io.Reader, _ error) {
	r, err := age.Decrypt(from, key)
	if err != nil {
		return nil, err
	}
	head := json.NewDecoder(r)
	err = head.Decode(v)
	return io.MultiReader(head.Buffered(), r), err
}
