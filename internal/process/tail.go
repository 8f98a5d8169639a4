package process

import "strings"

const tailSize = 32 << 10

// A Tail keeps the last 32 KiB of a process's output.
type Tail struct{ data []byte }

// Add appends a piece of output.
func (t *Tail) Add(p []byte) {
	t.data = append(t.data, p...)
	if len(t.data) > 2*tailSize {
		t.data = t.data[:copy(t.data, t.data[len(t.data)-tailSize:])]
	}
}

// String starts at a whole line, since the end of a secret would not be recognised as one.
func (t *Tail) String() string {
	if len(t.data) < tailSize {
		return string(t.data)
	}
	_, lines, _ := strings.Cut(string(t.data[len(t.data)-tailSize:]), "\n")
	return lines
}
