package converge

import (
	"bytes"

	"simmer/providers/host"
	"simmer/runner/plan"
)

// maxLine is where a line that does not end is broken, to bound memory.
const maxLine = 64 << 10

// A liner turns a command's output into whole lines, so that a sensitive value
// that arrives in two pieces is still masked.
type liner struct {
	masks   plan.Masker
	emit    func(line string)
	pending [2][]byte // by stream
}

func (l *liner) add(stream host.Stream, data []byte) {
	pending := &l.pending[0]
	if stream == host.Stderr {
		pending = &l.pending[1]
	}
	for len(data) > 0 {
		line, rest, ended := bytes.Cut(data, []byte("\n"))
		*pending, data = append(*pending, line...), rest
		switch {
		case ended:
			l.emit(l.masks.Hide(string(bytes.TrimSuffix(*pending, []byte("\r")))))
			*pending = (*pending)[:0]
		case len(*pending) >= maxLine+l.masks.Longest():
			// The end may be the start of a sensitive value, so it waits for more.
			text := l.masks.Hide(string(*pending))
			cut := max(0, len(text)-l.masks.Longest())
			l.emit(text[:cut])
			*pending = append((*pending)[:0], text[cut:]...)
		}
	}
}

func (l *liner) flush() {
	for _, pending := range l.pending {
		if len(pending) > 0 {
			l.emit(l.masks.Hide(string(pending)))
		}
	}
}
