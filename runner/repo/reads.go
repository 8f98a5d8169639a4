package repo

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"io/fs"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// A Read is one thing that was asked of the Repo.
type Read struct {
	Path string
	Kind ReadKind
	// Sum is the "sha256:..." hash of the answer, or "" if there was an error. An
	// absent folder has that of an empty one, and a file's absence shows in its folder.
	Sum string
}

// ReadKind says how a path was read.
type ReadKind uint8

// The kinds of Read.
const (
	Listed   ReadKind = iota // a folder
	Loaded                   // a source or data file
	Streamed                 // a file that the plan names by its hash
	Probed                   // whether a file is executable
	Guarded                  // whether other users can read a file of the machine
)

// Reads returns what has been asked so far, in order.
func (r *Repo) Reads() []Read {
	reads := slices.Clone(r.reads)
	for i, read := range reads {
		if entries, ok := r.listings[read.Path]; ok && read.Kind == Listed {
			reads[i].Sum = listingSum(entries)
		} else if data, ok := r.files[read.Path]; ok && read.Kind == Loaded {
			reads[i].Sum = sumName(sha256.Sum256(data))
		}
	}
	return reads
}

// NoteStreamed records that a file was read through an Opener, and its hash.
func (r *Repo) NoteStreamed(name, sum string) { r.reads = append(r.reads, Read{name, Streamed, sum}) }

// Executable reports whether a file's owner may run it, which is all that git keeps of a mode.
func (r *Repo) Executable(name string) bool {
	answer := executableSum(r.FS, name)
	r.reads = append(r.reads, Read{name, Probed, answer})
	return answer == "executable"
}

// executableSum is short enough to be its own hash.
func executableSum(fsys fs.FS, name string) string {
	info, err := fs.Stat(fsys, name)
	switch {
	case err != nil:
		return ""
	case info.Mode()&0o100 != 0:
		return "executable"
	}
	return "plain"
}

func sumName(sum [sha256.Size]byte) string { return "sha256:" + hex.EncodeToString(sum[:]) }

func listingSum(entries []Entry) string {
	var b []byte
	for _, e := range entries {
		b = append(b, e.Name...)
		if e.IsDir {
			b = append(b, '/')
		}
		b = append(b, 0)
	}
	return sumName(sha256.Sum256(b))
}

// Unchanged reports whether each of reads would get the same answer now. It reads
// every file whole, and trusts neither sizes nor times.
func Unchanged(fsys fs.FS, reads []Read) bool {
	var next atomic.Int64
	var changed atomic.Bool
	work := func() {
		buf := make([]byte, 32<<10)
		for i := next.Add(1) - 1; int(i) < len(reads) && !changed.Load(); i = next.Add(1) - 1 {
			if read := reads[i]; read.Sum == "" || currentSum(fsys, read, buf) != read.Sum {
				changed.Store(true)
			}
		}
	}
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), 4) - 1 {
		workers.Go(work)
	}
	work()
	workers.Wait()
	return !changed.Load()
}

func currentSum(fsys fs.FS, read Read, buf []byte) string {
	if read.Kind == Probed {
		return executableSum(fsys, read.Path)
	}
	if read.Kind == Guarded {
		return privacySum(read.Path)
	}
	if read.Kind == Listed {
		entries, err := list(fsys, read.Path)
		if err != nil {
			return ""
		}
		return listingSum(entries)
	}
	f, _, err := open(fsys, read.Path)
	if err != nil {
		return ""
	}
	defer func() { _ = f.Close() }()
	h := sha256.New()
	if _, err := io.CopyBuffer(h, struct{ io.Reader }{f}, buf); err != nil {
		return ""
	}
	return sumName([sha256.Size]byte(h.Sum(nil)))
}
