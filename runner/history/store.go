package history

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gofrs/flock"

	"simmer/internal/atomicfile"
	"simmer/runner/state"
)

// The bounds of a Store.
const (
	keepQuiet  = 50 // counted apart, so that idle runs push out no change
	mostBytes  = 64 << 20
	mostRecord = 8 << 20
)

const (
	suffix      = ".json"
	quietSuffix = ".quiet.json"
)

// A Store is the history in a state directory: a file for each run. Any number of
// processes may use it at once.
type Store struct {
	StateDir string
	Keep     int // how many runs that changed or failed something; zero keeps no history
}

type entry struct {
	id   int
	file fs.DirEntry
}

func (s Store) folder() string { return filepath.Join(s.StateDir, "history") }

// Add gives r its ID and stores it, and drops the oldest records beyond the bounds.
func (s Store) Add(r *Record) error {
	if s.Keep <= 0 {
		return nil
	}
	if err := s.add(r); err != nil {
		r.ID = 0
		return fmt.Errorf("cannot record the run: %w", err)
	}
	return nil
}

func (s Store) add(r *Record) error {
	if err := os.Mkdir(s.folder(), 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	unlock, err := s.lock()
	if err != nil {
		return err
	}
	defer unlock()
	entries, leftovers, err := s.list()
	if err != nil {
		return err
	}
	r.ID = s.number(r, entries)
	data, err := encode(r)
	if err != nil {
		return err
	}
	name, room := strconv.Itoa(r.ID)+suffix, map[bool]int{false: s.Keep, true: keepQuiet}
	room[r.Quiet()]--
	if r.Quiet() {
		name = strconv.Itoa(r.ID) + quietSuffix
	}
	if err := atomicfile.WriteText(filepath.Join(s.folder(), name), 0o600, string(data)+"\n"); err != nil {
		return err
	}
	size := int64(len(data))
	for _, e := range entries {
		quiet := strings.HasSuffix(e.file.Name(), quietSuffix)
		if info, err := e.file.Info(); err == nil {
			size += info.Size()
		}
		room[quiet]--
		if room[quiet] < 0 || size > mostBytes {
			leftovers = append(leftovers, e.file.Name())
		}
	}
	s.remove(leftovers)
	return nil
}

// number returns the ID for r. A run that changed something has taken its number
// already, for its journal, and the other records keep clear of those.
func (s Store) number(r *Record, entries []entry) int {
	if r.Result != nil && r.Result.Run != 0 && !slices.ContainsFunc(entries, func(e entry) bool { return e.id == r.Result.Run }) {
		return r.Result.Run
	}
	last := 0
	if len(entries) > 0 {
		last = entries[0].id
	}
	journals, _ := os.ReadDir(state.RunsDir(s.StateDir)) // there may be none
	for _, journal := range journals {
		if id, err := strconv.Atoi(journal.Name()); err == nil {
			last = max(last, id)
		}
	}
	return last + 1
}

// Tidy removes what a killed writer left, as Add does, for a run that adds nothing.
func (s Store) Tidy() {
	if unlock, err := s.lock(); err == nil {
		defer unlock()
		_, leftovers, _ := s.list()
		s.remove(leftovers)
	}
}

func (s Store) remove(names []string) {
	for _, name := range names {
		_ = os.Remove(filepath.Join(s.folder(), name)) // the next run tries again
	}
}

func (s Store) lock() (unlock func(), err error) {
	lock := flock.New(s.folder(), flock.SetFlag(os.O_RDONLY))
	return func() { _ = lock.Unlock() }, lock.Lock()
}

// encode leaves out the diffs of a record that is too large with them.
func encode(r *Record) ([]byte, error) {
	data, err := json.Marshal(r)
	if err != nil || len(data) <= mostRecord {
		return data, err
	}
	var lean Record
	if err := json.Unmarshal(data, &lean); err != nil {
		return nil, err
	}
	for s := range lean.Steps() {
		for i := range s.Changes {
			if c := &s.Changes[i]; c.Diff != "" {
				c.Diff, c.Note = "", "the run's diffs were too large to keep"
			}
		}
	}
	return json.Marshal(&lean)
}

// list returns the records, newest first, and the files that a killed writer left.
func (s Store) list() (entries []entry, leftovers []string, err error) {
	files, err := os.ReadDir(s.folder())
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case errors.Is(err, fs.ErrPermission):
		return nil, nil, fmt.Errorf("%w; run as the owner of the state directory", err)
	case err != nil:
		return nil, nil, err
	}
	for _, f := range files {
		number, _, _ := strings.Cut(f.Name(), ".")
		if id, err := strconv.Atoi(number); err == nil && strings.HasSuffix(f.Name(), suffix) {
			entries = append(entries, entry{id, f})
		} else if strings.HasPrefix(f.Name(), ".simmer-") {
			leftovers = append(leftovers, f.Name())
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(b.id, a.id) })
	return entries, leftovers, nil
}

// A Query selects records. Its zero value selects them all.
type Query struct {
	ID    int
	Path  string // absolute: only the changes at or under it
	Limit int
	// OnlyPlans leaves out undos and restores, which tell nothing of how the node's plan is doing.
	OnlyPlans bool
}

// Find returns the records that q selects, newest first, and tells of those that are damaged.
func (s Store) Find(q Query) (found []*Record, damage []string, err error) {
	entries, _, err := s.list()
	if err != nil {
		return nil, nil, fmt.Errorf("cannot read the history: %w", err)
	}
	if q.ID != 0 {
		entries = slices.DeleteFunc(entries, func(e entry) bool { return e.id != q.ID })
	}
	found = []*Record{}
	for r, err := range s.read(entries) {
		if err != nil {
			damage = append(damage, err.Error())
			continue
		}
		if q.OnlyPlans && (r.Cause == "undo" || r.Cause == "restore") {
			continue
		}
		if q.Path != "" {
			r = r.About(q.Path)
		}
		if r != nil {
			found = append(found, r)
			if len(found) == q.Limit {
				break
			}
		}
	}
	return found, damage, nil
}

func (s Store) read(entries []entry) iter.Seq2[*Record, error] {
	return func(yield func(*Record, error) bool) {
		for _, e := range entries {
			path, r := filepath.Join(s.folder(), e.file.Name()), new(Record)
			data, err := os.ReadFile(path)
			if errors.Is(err, fs.ErrNotExist) { // dropped since it was listed
				continue
			}
			if err == nil {
				err = r.decode(data)
			}
			if err != nil {
				err = fmt.Errorf("cannot read %s: %w", path, err)
			}
			if !yield(r, err) {
				return
			}
		}
	}
}

func (r *Record) decode(data []byte) error {
	err := json.Unmarshal(data, r)
	if r.Format > Format {
		return fmt.Errorf("it has format %d, and this simmer reads up to %d; upgrade simmer", r.Format, Format)
	}
	damaged := err != nil || r.Format < 1
	for s := range r.Steps() {
		if s == nil {
			damaged = true
			break
		}
	}
	if damaged {
		return errors.New("it is damaged, and can be deleted")
	}
	return nil
}

// Journal returns the number of the journal of the run with an ID. The two differ only if
// another record took the run's number in the meantime.
func (s Store) Journal(id int) int {
	records, _, _ := s.Find(Query{ID: id}) // without the record, the ID serves
	if len(records) == 1 && records[0].Result != nil && records[0].Result.Run != 0 {
		return records[0].Result.Run
	}
	return id
}
