package flat

import (
	"errors"
	"io"
	"runtime"

	"simmer/internal/memcap"
	"simmer/providers/edit/page"
)

// checkRoom refuses a text whose entries and words would not fit in memory.
func (s Setting) checkRoom(text string) error {
	if s.Format == "shell" {
		const node = 800
		return page.CheckRoom(text, memcap.Cost{"\n": 2 * node, ";": 2 * node, "&": node, "|": 2 * node, " ": node, "\t": node, "$": node, `"`: node, "'": node})
	}
	const entry, word = 1000, 64
	return page.CheckRoom(text, memcap.Cost{"\n": entry, " ": word, "\t": word})
}

var errTooDeep = errors.New("its commands are nested more than about 1,000 deep; manage the whole file")

// A shallowReader fails once the parser that reads it has recursed too far. The shell's has no bound of its own.
type shallowReader struct{ io.Reader }

func (r shallowReader) Read(p []byte) (int, error) {
	const mostFrames = 10_000
	if runtime.Callers(mostFrames, make([]uintptr, 1)) > 0 {
		return 0, errTooDeep
	}
	return r.Reader.Read(p)
}
