// Package cache keeps the last compile, with a hash of everything that it read. It
// is used only while all of that is unchanged, byte for byte, so it never changes
// a result. Only the binary that wrote it reads it, and one that is damaged or
// cannot be written is only a compile that has to be done again.
package cache

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"
	"syscall"
	"unsafe"

	"simmer/internal/diag"
	"simmer/internal/heap"
	"simmer/internal/value"
	"simmer/runner/compile"
	"simmer/runner/peers"
	"simmer/runner/plan"
	"simmer/runner/repo"
)

// header holds all but the steps and the reads.
type header struct {
	*plan.Plan
	// NoSteps hides the plan's steps, whose type encoding/json would otherwise spend time on in every run.
	NoSteps  struct{} `json:"resources"`
	Warnings []*fields
	Printed  []compile.Printed
}

// fields is a diagnostic without the JSON that is meant for people.
type fields diag.Diagnostic

// Save writes a compile to the file at path, unless it is of a kind that is not kept:
// one with sensitive values, or one that read the list of all facts. Then it deletes the
// file, which may hold the same values from before they were sensitive.
func Save(path string, in compile.Input, r *compile.Result) error {
	keep := len(r.Plan.Masks) == 0 && !r.ReadAllFacts
	for s := range r.Plan.All() {
		keep = keep && !mayHoldSecret(s)
	}
	if !keep {
		if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	id, err := key(in)
	if err != nil {
		return err
	}
	h := header{Plan: r.Plan, Printed: r.Printed}
	for _, d := range r.Warnings {
		h.Warnings = append(h.Warnings, (*fields)(d))
	}
	text, err := json.Marshal(h)
	if err != nil {
		return err
	}
	// It is written in place and not synced, since the checksum tells a torn one.
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0o600)
	if err != nil {
		return err
	}
	if err = write(f, id, r.Reads(), string(text), r.Plan.Steps); err != nil {
		_ = f.Truncate(0) // give the room back
	}
	closeErr := f.Close()
	if err == nil {
		err = closeErr
	}
	return err
}

// write lays a file out: the checksum of the rest, the key, the reads, the header and the steps.
func write(f io.WriterAt, id string, reads []repo.Read, header string, steps []*plan.Step) error {
	sum := crc32.NewIEEE()
	p := packer{out: io.MultiWriter(io.NewOffsetWriter(f, crc32.Size), sum)}
	p.text(id)
	p.count(len(reads))
	for _, read := range reads {
		p.text(read.Path, read.Sum)
		p.count(int(read.Kind))
	}
	p.text(header)
	p.steps(steps)
	p.flush()
	if p.err != nil {
		return p.err
	}
	_, err := f.WriteAt(binary.LittleEndian.AppendUint32(nil, sum.Sum32()), 0)
	return err
}

// Load returns the compile in the file at path if compiling in would give the same,
// and otherwise nil.
func Load(path string, in compile.Input) *compile.Result {
	data := readOwn(path)
	id, err := key(in)
	if err != nil || len(data) <= crc32.Size || binary.LittleEndian.Uint32(data) != crc32.ChecksumIEEE(data[crc32.Size:]) {
		return nil
	}
	// Nothing changes data from here on, and a copy would double the largest allocation of a run.
	u := unpacker{Unpacker: value.Unpacker{Rest: unsafe.String(&data[crc32.Size], len(data)-crc32.Size)}}
	if u.Text() != id {
		return nil
	}
	reads := make([]repo.Read, u.Count())
	for i := range reads {
		reads[i] = repo.Read{Path: u.Text(), Sum: u.Text(), Kind: repo.ReadKind(u.Uint())}
	}
	var checking sync.WaitGroup
	unchanged := false
	checking.Go(func() { unchanged = repo.Unchanged(in.Repo, reads) })
	defer checking.Wait()

	var h header
	if json.Unmarshal([]byte(u.Text()), &h) != nil || h.Plan == nil || len(h.StaleFacts(in.Facts.Get, nil)) > 0 || !sameAnswers(h.Plan, in.Peers) {
		return nil
	}
	nowPrivate := func(f plan.Fact) bool { return f.Source != "" && in.Facts.Private(f.Path[0]) }
	if slices.ContainsFunc(h.Facts, nowPrivate) {
		return nil
	}
	h.Steps, h.Contents = u.steps(), plan.Contents{}
	checking.Wait()
	if !unchanged || u.Err != nil {
		return nil
	}
	for _, read := range reads {
		if read.Kind == repo.Streamed {
			h.Contents[read.Sum] = repo.Opener(in.Repo, read.Path)
		}
	}
	r := &compile.Result{Plan: h.Plan, Printed: h.Printed, Reads: func() []repo.Read { return reads }}
	for _, d := range h.Warnings {
		r.Warnings = append(r.Warnings, (*diag.Diagnostic)(d))
	}
	return r
}

// sameAnswers reports whether a fleet still answers p's searches as it did. Without one
// the answers came from files, which are among the reads.
func sameAnswers(p *plan.Plan, fleet peers.Snapshot) bool {
	return fleet == nil || !slices.ContainsFunc(p.Searches, func(s plan.Search) bool {
		answer, err := fleet.Search(s.Query)
		return err != nil || plan.NewSearch(s.Query, answer).Hash != s.Hash
	})
}

// growth is about how much memory a run with nothing to change takes for each byte of the cache.
const growth = 6

// readOwn returns a regular file's bytes if nobody but this user could have written them.
func readOwn(path string) []byte {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer func() { _ = f.Close() }()
	info, err := f.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Mode()&0o022 != 0 || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		return nil
	}
	heap.Expect(growth * info.Size())
	data := make([]byte, info.Size())
	if _, err := io.ReadFull(f, data); err != nil {
		return nil
	}
	return data
}
