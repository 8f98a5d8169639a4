package compile

import (
	"path"
	"runtime"
	"sync"
	"sync/atomic"

	"simmer/internal/eval"
)

// A parsing is a file that some goroutine may already be parsing. Files are parsed
// on spare cores in the order that they will run, and whoever needs one first parses it.
type parsing func() (*eval.File, error)

// Parsed holds the parsed files of one repo that does not change. It is safe for
// concurrent use. The files of saved nodes count among the Reads of only the compile
// that first needs them.
type Parsed struct {
	files    sync.Map
	searches searches
}

// prefetch starts on the recipes of the run list, which are most of a repo's code.
// It returns a function that ends the work, in case the compile stops early.
func (c *compiler) prefetch() (stop func()) {
	var queue []parsing
	for _, it := range c.expansion.Recipes {
		book := c.books.Find(it.Cookbook)
		if book == nil || c.in.Parsed != nil {
			continue
		}
		// What is wrong with a file is reported when its turn comes.
		if file, err := c.recipeFile(book, it); err == nil && path.Ext(file) == ".star" {
			if text, err := c.read(file); err == nil {
				c.parsing[file] = sync.OnceValues(func() (*eval.File, error) { return eval.Parse(file, text) })
				queue = append(queue, c.parsing[file])
			}
		}
	}
	var next atomic.Int64
	for range min(runtime.GOMAXPROCS(0), len(queue), 8) {
		go func() {
			for i := next.Add(1) - 1; int(i) < len(queue); i = next.Add(1) - 1 {
				_, _ = queue[i]()
			}
		}()
	}
	return func() { next.Store(int64(len(queue))) }
}

func (c *compiler) parse(file string) (*eval.File, error) {
	if parsed := c.parsing[file]; parsed != nil {
		delete(c.parsing, file)
		return parsed()
	}
	text, err := c.read(file)
	if err != nil {
		return nil, err
	}
	if c.in.Parsed == nil {
		return eval.Parse(file, text)
	}
	if parsed, known := c.in.Parsed.files.Load(file); known {
		return parsed.(*eval.File), nil
	}
	parsed, err := eval.Parse(file, text)
	if err == nil {
		c.in.Parsed.files.Store(file, parsed)
	}
	return parsed, err
}
