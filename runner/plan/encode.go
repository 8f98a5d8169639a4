package plan

import (
	"bufio"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"simmer/internal/value"
)

// opening starts a plan of any format.
const opening = `{"format":`

// Encode writes p with all that it needs: one line of JSON, a line with the hash of
// that one, and then the bytes of each blob, in the order that the steps first name them.
func (p *Plan) Encode(w io.Writer) error {
	h := sha256.New()
	enc := json.NewEncoder(io.MultiWriter(w, h))
	enc.SetEscapeHTML(false)
	err := enc.Encode(p)
	if err == nil {
		_, err = io.WriteString(w, hashName(h)+"\n")
	}
	if err != nil {
		return fmt.Errorf("cannot encode the plan: %w", err)
	}
	for _, blob := range p.blobs() {
		hash, _ := blob.Blob()
		r, err := p.Contents.Open(hash)
		if err == nil {
			_, err = io.Copy(w, r)
			err = errors.Join(err, r.Close())
		}
		if err != nil {
			return fmt.Errorf("cannot encode the plan: %w", err)
		}
	}
	return nil
}

// Decode reads what Encode wrote, and refuses it if it is cut off, altered or of
// a newer format. The plan streams its blobs from r, which must stay open.
func Decode(r io.ReaderAt, size int64) (*Plan, error) {
	p, err := decode(r, size)
	if err != nil {
		return nil, fmt.Errorf("cannot read the plan: %w", err)
	}
	return p, nil
}

func decode(r io.ReaderAt, size int64) (*Plan, error) {
	lines := bufio.NewReader(io.NewSectionReader(r, 0, size))
	if start, _ := lines.Peek(len(opening)); !strings.HasPrefix(opening, string(start)) {
		return nil, errors.New(`it is not one that "simmer compile -o" wrote`)
	}
	line, err := lines.ReadBytes('\n')
	if err != nil {
		return nil, errors.New("it is cut off")
	}
	var format int
	_, _ = fmt.Sscanf(string(line[:min(len(line), 32)]), opening+"%d", &format)
	if format > Format {
		return nil, fmt.Errorf("it has format %d, and this simmer reads up to %d; upgrade simmer", format, Format)
	}
	h := sha256.New()
	h.Write(line)
	sum, _ := lines.ReadSlice('\n')
	if string(sum) != hashName(h)+"\n" {
		return nil, errors.New("it is cut off or altered")
	}
	p := &Plan{Contents: Contents{}}
	if err := json.Unmarshal(line, p); err != nil {
		return nil, err
	}
	if p.Format < 1 || hasGap(p.Steps) || p.digest() != p.ID {
		return nil, errors.New("its steps do not match its id")
	}
	offset := int64(len(line) + len(sum))
	for _, blob := range p.blobs() {
		start := offset
		want, length := blob.Blob()
		offset += length
		got, err := p.Contents.Add(func() (io.ReadCloser, error) { return io.NopCloser(io.NewSectionReader(r, start, length)), nil })
		if err != nil || !got.Equal(blob) {
			return nil, errors.Join(fmt.Errorf("content %s is cut off or altered", want), err)
		}
	}
	if offset != size {
		return nil, errors.New("something follows its end")
	}
	return p, nil
}

func hasGap(steps []*Step) bool {
	return !walk(steps, func(s *Step) bool { return s != nil && len(s.Actions) > 0 })
}

// blobs returns the blobs that the steps name, each once.
func (p *Plan) blobs() []value.Value {
	var all []value.Value
	for s := range p.All() {
		if s.Props.Holds(value.BlobKind) {
			_, _ = s.Props.Rewrite(func(leaf value.Value) (value.Value, error) {
				all = append(all, leaf)
				return leaf, nil
			})
		}
	}
	return value.Union(slices.DeleteFunc(all, func(v value.Value) bool { return v.Kind() != value.BlobKind }))
}
