package interp

import (
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/resources/embedded"
	"simmer/runner/cookbook"
	"simmer/runner/node"
	"simmer/runner/repo"
)

// SiteFile classifies nodes, before any cookbook loads.
const SiteFile = "site.star"

// EmbeddedDir stands before the names of the built-in types' files, which no repo holds.
const EmbeddedDir = "builtin:"

// IsEmbedded reports whether pos is in the file of a built-in type.
func IsEmbedded(pos diag.Pos) bool { return strings.HasPrefix(pos.File, EmbeddedDir) }

// InCookbook reports whether pos is in a cookbook.
func InCookbook(pos diag.Pos) bool { return strings.HasPrefix(pos.File, cookbook.Root+"/") }

// Files reads and parses the files of a repo, and those of the built-in types.
type Files struct {
	Repo *repo.Repo
	// ENCOutput is the text that diagnostics quote as node.ENCFile.
	ENCOutput []byte
	// Shared, which may be nil, holds each *eval.File by name for other compiles of the repo.
	Shared *sync.Map

	machine *eval.Machine
	parsing map[string]parsing
	syntax  map[string]eval.Source
}

// A parsing is a file that some goroutine may already be parsing. Files are parsed
// on spare cores in the order that they will run, and whoever needs one first parses it.
type parsing func() (*eval.File, error)

// Read returns the text of a file of code.
func (fl *Files) Read(file string) (string, error) {
	if strings.HasPrefix(file, EmbeddedDir) {
		return fl.Text(file), nil
	}
	data, err := fl.Repo.Bytes(file)
	if err != nil {
		return "", err
	}
	fl.machine.Allow(len(data))
	return diag.UTF8Text(file, data)
}

// Prefetch starts to parse files that will run in the given order. It returns a function
// that ends the work, in case the compile stops early.
func (fl *Files) Prefetch(files []string) (stop func()) {
	var queue []parsing
	for _, file := range files {
		// What is wrong with a file is reported when its turn comes.
		data, err := fl.Repo.Bytes(file)
		if err != nil {
			continue
		}
		fl.machine.Allow(len(data))
		fl.parsing[file] = sync.OnceValues(func() (*eval.File, error) {
			text, err := diag.UTF8Text(file, data)
			if err != nil {
				return nil, err
			}
			return eval.Parse(file, text)
		})
		queue = append(queue, fl.parsing[file])
	}
	var next atomic.Int64
	for range min(runtime.GOMAXPROCS(0), len(queue), 8) {
		go func() {
			for i := next.Add(1) - 1; int(i) < len(queue); i = next.Add(1) - 1 {
				_, _ = queue[i]()
				queue[i] = nil // so that it can be freed once it has run
			}
		}()
	}
	return func() { next.Store(int64(len(queue))) }
}

func (fl *Files) parse(file string) (*eval.File, error) {
	if parsed := fl.parsing[file]; parsed != nil {
		delete(fl.parsing, file)
		return parsed()
	}
	text, err := fl.Read(file)
	if err != nil {
		return nil, err
	}
	if fl.Shared == nil {
		return eval.Parse(file, text)
	}
	if parsed, known := fl.Shared.Load(file); known {
		return parsed.(*eval.File), nil
	}
	parsed, err := eval.Parse(file, text)
	if err == nil {
		fl.Shared.Store(file, parsed)
	}
	return parsed, err
}

// Text returns a file that has been read, or "".
func (fl *Files) Text(file string) string {
	if name, ok := strings.CutPrefix(file, EmbeddedDir); ok {
		text, _ := embedded.Source(name)
		return text
	}
	if file == node.ENCFile && fl.ENCOutput != nil {
		return string(fl.ENCOutput)
	}
	return fl.Repo.Source(file)
}

// Syntax returns the syntax tree of a file that has been read.
func (fl *Files) Syntax(file string) eval.Source {
	s, ok := fl.syntax[file]
	if !ok {
		s = eval.Reparse(file, fl.Text(file))
		fl.syntax[file] = s
	}
	return s
}
