package trial

import (
	"bytes"
	"io"

	"simmer/runner/plan"
)

// A maskedWriter passes text on line by line, so that a sensitive value that comes in two pieces is still hidden.
type maskedWriter struct {
	to      io.Writer
	masks   plan.Masker
	pending []byte
}

func (w *maskedWriter) Write(p []byte) (int, error) {
	whole := bytes.LastIndexByte(p, '\n') + 1
	w.pending = append(w.pending, p[:whole]...)
	var err error
	if whole > 0 {
		err = w.flush()
	}
	w.pending = append(w.pending, p[whole:]...)
	return len(p), err
}

func (w *maskedWriter) flush() error {
	_, err := io.WriteString(w.to, w.masks.Hide(string(w.pending)))
	w.pending = w.pending[:0]
	return err
}
