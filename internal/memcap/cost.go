package memcap

import (
	"fmt"
	"strings"
)

// A Cost says about how many bytes of memory some work on a text takes, for each time that a mark stands in it.
type Cost map[string]int64

// Check refuses a text that the process has too little memory for.
func (c Cost) Check(text string) error { return c.check(text, Bytes) }

func (c Cost) check(text string, capacity func() int64) error {
	const (
		copies = 5        // of the text, between reading and writing it
		short  = 16 << 10 // no such text is worth counting
		little = 32 << 20 // no such need is worth a look at the cap
	)
	if len(text) < short {
		return nil
	}
	need := int64(len(text)) * copies
	for mark, each := range c {
		need += int64(strings.Count(text, mark)) * each
	}
	if need < little {
		return nil
	}
	if room := capacity() / 4 * 3; need > room {
		return fmt.Errorf("that would take about %d MiB of memory, and there is room for %d MiB", need>>20, room>>20)
	}
	return nil
}
