package push

import (
	"bytes"
	"fmt"
	"io"
)

// maxHeld bounds the output that is held back for one host. It is listed in docs/reference/limits.md.
const maxHeld = 8 << 20

// heldOutput keeps the last lines of what is written to it, since failures and counts come last.
type heldOutput struct {
	text []byte
	cut  bool
}

func (h *heldOutput) Write(p []byte) (int, error) {
	h.text = append(h.text, p...)
	if len(h.text) > maxHeld+maxHeld/4 { // so that the copying is seldom
		h.trim()
	}
	return len(p), nil
}

func (h *heldOutput) trim() {
	if len(h.text) > maxHeld {
		_, lines, _ := bytes.Cut(h.text[len(h.text)-maxHeld-1:], []byte("\n"))
		h.text, h.cut = bytes.Clone(lines), true
	}
}

func (h *heldOutput) show(w io.Writer) {
	h.trim()
	if h.cut {
		fmt.Fprintf(w, "Only the last %d MiB of the output are shown. To see all, push to this host alone.\n", maxHeld>>20)
	}
	_, _ = w.Write(h.text)
}
