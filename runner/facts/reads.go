package facts

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"simmer/internal/diag"
	"simmer/internal/glob"
	"simmer/internal/value"
)

// A recipe's questions about the machine's files are facts too, each under a name that spells
// the call, such as "machine.read(/etc/hostname)". So whatever records or checks facts does them.

// The questions.
const (
	Exists = "exists"
	Read   = "read"
	Glob   = "glob"
)

// SavedReads is the key under which saved facts hold the answers, by path: a file's text, true for
// anything else that is there, false for what is not, and a list for a pattern. With "*": false,
// all that is not listed is absent.
const SavedReads = "machine_reads"

// maxRead bounds a file that a recipe reads. It is listed in docs/reference/limits.md.
const maxRead = 16 << 20

// ReadName returns the name of the fact that answers a question about a path.
func ReadName(question, path string) string { return "machine." + question + "(" + path + ")" }

// ParseReadName is the reverse of ReadName.
func ParseReadName(name string) (question, path string, ok bool) {
	call, isRead := strings.CutPrefix(name, "machine.")
	question, path, _ = strings.Cut(strings.TrimSuffix(call, ")"), "(")
	return question, path, isRead && path != "" && (question == Exists || question == Read || question == Glob)
}

// An answer is what the machine said to one question.
type answer struct {
	value   value.Value
	private bool // other users could not have learned it
}

func (s *Set) answer(name, question, path string) (answer, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	a, known := s.answers[name]
	if known {
		return a, nil
	}
	var err error
	if s.builtin == nil {
		a.value, err = savedAnswer(s.savedReads, question, path)
	} else {
		a, err = ask(question, path)
	}
	if err == nil {
		s.answers[name] = a
	}
	return a, err
}

// Private reports whether the named fact, which has been read, is an answer that other users cannot have.
func (s *Set) Private(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.answers[name].private
}

func ask(question, path string) (a answer, err error) {
	switch question {
	case Exists:
		_, err = os.Stat(path)
		a.value = value.Bool(err == nil)
	case Read:
		a, err = readFile(path)
	case Glob:
		a, err = findPaths(path)
	}
	if err == nil || errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return a, nil
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return a, diag.New(diag.Pos{}, "cannot read the machine", "%s has no answer: %v.", ReadName(question, path), err).
		WithHint("Check the path, and that this user may read it.")
}

func readFile(path string) (answer, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a pipe must not hang the compile
	if err != nil {
		return answer{}, err
	}
	defer func() { _ = f.Close() }()
	info, err := f.Stat()
	if err != nil {
		return answer{}, err
	}
	if !info.Mode().IsRegular() {
		return answer{}, errors.New("it is not a regular file")
	}
	data, err := io.ReadAll(io.LimitReader(f, maxRead+1))
	if len(data) > maxRead {
		err = fmt.Errorf("it is larger than %d MiB", maxRead>>20)
	}
	return answer{value.String(string(data)), !othersCanRead(path)}, err
}

// findPaths is filepath.Glob, but it leaves out hidden names as a shell does, and fails on a folder that it cannot list.
func findPaths(pattern string) (answer, error) {
	found, private := []string{"/"}, false
	for part := range strings.SplitSeq(strings.Trim(pattern, "/"), "/") {
		var next []string
		for _, folder := range found {
			names, err := matching(folder, part)
			if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
				return answer{}, err
			}
			for _, name := range names {
				next = append(next, strings.TrimSuffix(folder, "/")+"/"+name)
			}
			private = private || len(names) > 0 && isPattern(part) && !othersCanRead(folder)
		}
		found = next
	}
	slices.Sort(found)
	if strings.HasSuffix(pattern, "/") {
		found = onlyFolders(found)
	}
	return answer{value.Strings(found...), private}, nil
}

// onlyFolders returns the paths that lead to folders, each with a final slash.
func onlyFolders(paths []string) (folders []string) {
	for _, path := range paths {
		folder := strings.TrimSuffix(path, "/") + "/"
		if _, err := os.Stat(folder); err == nil {
			folders = append(folders, folder)
		}
	}
	return folders
}

func isPattern(part string) bool { return strings.ContainsAny(part, `*?[\`) }

func matching(folder, part string) (names []string, err error) {
	if !isPattern(part) {
		if _, err := os.Lstat(folder + "/" + part); err != nil {
			return nil, err
		}
		return []string{part}, nil
	}
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if fits(part, entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

func fits(pattern, name string) bool {
	matched, _ := glob.Match(pattern, name) // the compiler has checked the pattern
	return matched && (name[0] != '.' || pattern[0] == '.')
}

// othersCanRead reports whether every user may read what path leads to.
func othersCanRead(path string) bool {
	const othersRead, othersSearch = 0o004, 0o001
	path, err := filepath.EvalSymlinks(path)
	for need := fs.FileMode(othersRead); err == nil; need = othersSearch {
		var info fs.FileInfo
		if info, err = os.Stat(path); err != nil || info.Mode()&need == 0 {
			return false
		}
		if path == "/" {
			return true
		}
		path = filepath.Dir(path)
	}
	return false
}

func savedAnswer(saved *value.Map, question, path string) (value.Value, error) {
	known, listed := saved.Lookup(path)
	complete := saved.Get("*").Equal(value.Bool(false))
	if !listed && complete && question != Glob && savedPaths(saved)[path] {
		known, listed = value.Bool(true), true
	}
	absent := listed && (known.IsNull() || known.Equal(value.Bool(false))) || !listed && complete
	switch {
	case question == Glob && known.Kind() == value.ListKind:
		return known, nil
	case question == Glob && complete:
		return savedMatches(saved, path), nil
	case question == Exists && (listed || complete):
		return value.Bool(!absent && (known.Kind() != value.ListKind || len(known.List()) > 0)), nil
	case question == Read && absent:
		return value.Value{}, nil
	case question == Read && known.Kind() == value.StringKind:
		return known, nil
	}
	return value.Value{}, diag.New(diag.Pos{}, "saved facts have no answer", "The given facts do not tell %s.", ReadName(question, path)).
		WithHint(fmt.Sprintf(`Save them again with "simmer facts --json" on the node, or add %q under %q. What other users cannot read is never saved.`,
			path, SavedReads))
}

// savedPaths returns the paths that saved answers show to be there: those listed, those that a pattern
// has found, and the folders above both. A folder is in it with a final slash too.
func savedPaths(saved *value.Map) map[string]bool {
	there := map[string]bool{}
	for key, known := range saved.All() {
		paths := []string{key}
		if known.Kind() == value.ListKind {
			paths = known.Strings()
		} else if !known.Bool() && known.Kind() != value.StringKind {
			continue
		}
		for _, path := range paths {
			there[path] = true
			for i := range len(path) {
				if path[i] == '/' {
					there[path[:i]], there[path[:i+1]] = true, true
				}
			}
		}
	}
	return there
}

func savedMatches(saved *value.Map, pattern string) value.Value {
	var found []string
	wanted := strings.Split(pattern, "/")
	matches := func(w, part string) bool { return w == part || part != "" && fits(w, part) }
	for path := range savedPaths(saved) {
		if slices.EqualFunc(wanted, strings.Split(path, "/"), matches) {
			found = append(found, path)
		}
	}
	slices.Sort(found)
	return value.Strings(found...)
}

// WithReads returns all facts, and under SavedReads the answers so far that anybody may see.
func (s *Set) WithReads(all value.Value) value.Value {
	s.mu.Lock()
	defer s.mu.Unlock()
	saved := &value.Map{}
	for _, name := range slices.Sorted(maps.Keys(s.answers)) { // a read's text takes the place of an exists' true
		question, path, _ := ParseReadName(name)
		a := s.answers[name]
		v := a.value
		if question == Read && v.IsNull() {
			v = value.Bool(false)
		}
		if !a.private && utf8.ValidString(v.Str()) && (question != Glob || saved.Get(path).IsNull()) {
			saved.Set(path, v)
		}
	}
	if saved.Len() == 0 {
		return all
	}
	with := all.Map().Clone()
	with.Set(SavedReads, saved.Value())
	return with.Value()
}
