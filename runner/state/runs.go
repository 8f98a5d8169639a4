package state

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"simmer/providers"
	"simmer/providers/host"
	"simmer/runner/plan"
)

// A RunHeader starts the journal of a run.
type RunHeader struct {
	Began time.Time `json:"began"`
	Node  string    `json:"node,omitempty"`
	// TakesBack marks an undo or a restore, and Undoes is the run that an undo takes back.
	TakesBack bool `json:"takes_back,omitempty"`
	Undoes    int  `json:"undoes,omitempty"`
	// Plan holds the steps that notifications can reach, and what it takes to run them.
	Plan     *plan.Plan `json:"plan,omitempty"`
	Managers []Manager  `json:"managers,omitempty"`
}

// A Manager is a resource that manages a path, and notifies others when it changes that.
type Manager struct {
	Path  Name   `json:"path"`
	Below bool   `json:"below,omitempty"` // it manages what the folder holds, too
	Cause *Cause `json:"cause"`
}

// Covers returns a function that reports whether m manages a path. It follows
// the links in m's own, as they are now.
func (m Manager) Covers(view *host.View) func(path string) bool {
	names := view.Names(string(m.Path))
	return func(path string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return path == name || m.Below && host.Within(path, name) })
	}
}

// A Cause is the resource that made a change.
type Cause struct {
	Resource string `json:"resource"` // masked
	Source   string `json:"source,omitempty"`
	// Actions and Notifies are its own, and those of the wholes that it is a part of.
	Actions  []Action            `json:"actions,omitempty"`
	Notifies []plan.Notification `json:"notifies,omitempty"`
}

// An Action is one action of the step with a key.
type Action struct {
	Key    string `json:"key"`
	Action string `json:"action"`
}

// A runRecord is a line of a journal after the first. It is about a path or a command.
type runRecord struct {
	Cause *Cause `json:"cause,omitempty"` // of this record and those that follow

	Path     Name              `json:"path,omitempty"`
	Was      host.Kind         `json:"was,omitempty"`
	Next     *host.Fingerprint `json:"next,omitempty"`    // a change is about to be made
	Version  int               `json:"version,omitempty"` // of the path's backup
	MetaOnly bool              `json:"meta_only,omitempty"`
	InPlace  bool              `json:"in_place,omitempty"`
	NoBackup bool              `json:"no_backup,omitempty"`

	Result    *host.Fingerprint `json:"result,omitempty"`    // of the path's last change
	Withdrawn bool              `json:"withdrawn,omitempty"` // that change was not made

	Command string               `json:"command,omitempty"`
	Live    *providers.LiveState `json:"live,omitempty"` // it is about to be replaced
}

// A Run is what the journal of one run tells.
type Run struct {
	RunHeader
	ID       int
	Paths    []*PathChange // in the order first changed
	Commands []Command
	Live     []Replaced // one for each thing
}

// Replaced is how something in the kernel stood before a run first changed it.
type Replaced struct {
	Cause *Cause
	providers.LiveState
}

// A PathChange is all that one run did to one path.
type PathChange struct {
	Path     string
	Was      host.Kind // before the run
	Version  int       // of its backup, or zero
	MetaOnly bool      // the run left its content alone
	InPlace  bool      // the run wrote into the file, and never put another in its place
	NoBackup bool      // some resource asked that its content never be copied
	// Altered says that the run changed the very file that was there, and so what its other
	// hard links show. Overwritten says that this took in the content.
	Altered, Overwritten bool
	// States holds each state that the run gave the path, or was about to when it was killed.
	States []host.Fingerprint
	Causes []*Cause
}

// A Command is a change that simmer cannot see the effects of.
type Command struct {
	Cause   *Cause
	Summary string
}

func runName(id int) string { return "runs/" + strconv.Itoa(id) }

// numbered returns the numbers that the names in a folder start with, in order.
func (s *store) numbered(folder string) ([]int, error) {
	names, err := s.names(s.file(folder))
	var numbers []int
	for _, name := range names {
		number, _, _ := strings.Cut(name, ".")
		if n, err := strconv.Atoi(number); err == nil {
			numbers = append(numbers, n)
		}
	}
	slices.Sort(numbers)
	return numbers, err
}

// RunIDs returns the numbers of the runs whose journals are kept, oldest first.
func (d *Dir) RunIDs() ([]int, error) { return d.store.numbered("runs") }

// Run reads the journal of a run. If there is none, the error is fs.ErrNotExist.
func (d *Dir) Run(id int) (*Run, error) {
	path := d.store.file(runName(id))
	f, err := d.Machine.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	lines := bufio.NewReaderSize(f, 64<<10)
	run := &Run{ID: id}
	var records []runRecord
	for number := 1; ; number++ {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) { // nothing relied on a last line that a crash tore
			break
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", path, err)
		}
		var record runRecord
		if number == 1 {
			err = json.Unmarshal(line, &run.RunHeader)
		} else {
			err = json.Unmarshal(line, &record)
		}
		if err != nil {
			d.Damage = append(d.Damage, fmt.Sprintf("%s:%d is damaged, and what it recorded is lost", path, number))
			continue
		}
		records = append(records, record)
	}
	run.gather(records)
	return run, nil
}

// gather sorts the records by path.
func (run *Run) gather(records []runRecord) {
	var order []Name
	changes := map[Name][]runRecord{}
	cause := &Cause{}
	for _, r := range records {
		if r.Cause != nil {
			cause = r.Cause
		}
		earlier, known := changes[r.Path]
		switch {
		case r.Command != "":
			run.Commands = append(run.Commands, Command{Cause: cause, Summary: r.Command})
		case r.Live != nil:
			if !slices.ContainsFunc(run.Live, func(first Replaced) bool { return first.Thing == r.Live.Thing }) {
				run.Live = append(run.Live, Replaced{cause, *r.Live})
			}
		case r.Next != nil:
			if !known {
				order = append(order, r.Path)
			}
			r.Cause = cause
			changes[r.Path] = append(earlier, r)
		case len(earlier) == 0:
		case r.Withdrawn:
			changes[r.Path] = earlier[:len(earlier)-1]
		case r.Result != nil:
			earlier[len(earlier)-1].Next = r.Result
		}
	}
	for _, path := range order {
		if made := changes[path]; len(made) > 0 {
			run.Paths = append(run.Paths, sumUp(made))
		}
	}
}

func sumUp(records []runRecord) *PathChange {
	c := &PathChange{Path: string(records[0].Path), Was: records[0].Was, MetaOnly: true, InPlace: true}
	hash := ""
	for _, r := range records {
		state := *r.Next
		if r.MetaOnly {
			state.Hash = hash
		}
		hash = state.Hash
		c.States = append(c.States, state)
		c.Version = max(c.Version, r.Version)
		c.MetaOnly = c.MetaOnly && r.MetaOnly
		c.InPlace = c.InPlace && (r.InPlace || r.MetaOnly)
		c.Altered = c.Altered || c.InPlace
		c.Overwritten = c.Overwritten || c.InPlace && r.InPlace
		c.NoBackup = c.NoBackup || r.NoBackup
		if !slices.Contains(c.Causes, r.Cause) {
			c.Causes = append(c.Causes, r.Cause)
		}
	}
	c.InPlace = c.InPlace && !c.MetaOnly
	return c
}
