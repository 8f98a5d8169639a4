// Package facts describes the machine under Facter's names and in its shapes. A
// fact is gathered on first use, from files and system calls alone: never from
// the network, and from no program but rpm and those that people put in facts.d.
package facts

import (
	"context"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"sync"

	"simmer/internal/datafile"
	"simmer/internal/diag"
	"simmer/internal/value"
)

// A Folder is a facts.d. It need not exist.
type Folder struct {
	FS     fs.FS
	Dir    string // within FS, and as shown in errors
	OnDisk string // the real path of Dir, to run executables; "" skips them
}

// Options say where a Set's facts come from.
type Options struct {
	// Given stands in place of this machine's facts and its facts.d. Cookbooks'
	// static files still load, beneath it, and no executable runs.
	Given *value.Map
	// Cookbooks is called once, on first use. Its folders, lowest first, rank
	// below the machine's.
	Cookbooks func() []Folder
	// MachineDirs are the machine's own facts.d folders, lowest first.
	MachineDirs []string
}

// A Set is the facts of one run: once read, a fact keeps its value. It is safe
// for concurrent use.
type Set struct {
	builtin  []fact // none when facts are given
	external func() (*value.Map, error)

	mu       sync.Mutex
	machine  *machine
	gathered map[string]value.Value
	warnings diag.List

	answers    map[string]answer // to a recipe's reads of the machine
	savedReads *value.Map
}

// New returns a Set that has read nothing yet. Cancelling ctx stops facts.d's
// executables.
func New(ctx context.Context, o Options) *Set {
	s := &Set{machine: thisMachine(), gathered: map[string]value.Value{}}
	s.external = sync.OnceValues(func() (*value.Map, error) {
		var parser datafile.Reader
		external, err := loadExternal(ctx, o, &parser)
		s.mu.Lock()
		defer s.mu.Unlock()
		s.warnings = parser.Warnings
		return external, err
	})
	s.answers, s.savedReads = map[string]answer{}, o.Given.Get(SavedReads).Map()
	if o.Given == nil {
		s.builtin = builtinFacts()
	}
	return s
}

// Get returns a top-level fact, and whether there is one.
func (s *Set) Get(name string) (value.Value, bool, error) {
	if question, path, isRead := ParseReadName(name); isRead {
		a, err := s.answer(name, question, path)
		return a.value, err == nil, err
	}
	external, err := s.external()
	if v, ok := external.Lookup(name); ok || err != nil {
		return v, ok, err
	}
	i := slices.IndexFunc(s.builtin, func(f fact) bool { return f.name == name })
	if i < 0 {
		return value.Value{}, false, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	v, ok := s.gathered[name]
	if !ok {
		v = s.builtin[i].gather(s.machine)
		s.gathered[name] = v
	}
	return v, !v.IsNull(), nil
}

// Warnings returns copies of those about the data files in facts.d, if any fact has been read.
func (s *Set) Warnings() (copies diag.List) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, warning := range s.warnings {
		copies = append(copies, new(*warning))
	}
	return copies
}

// Names returns the sorted names of the top-level facts, gathering none of the
// built-in ones. So Get may find that the machine lacks one.
func (s *Set) Names() ([]string, error) {
	external, err := s.external()
	if err != nil {
		return nil, err
	}
	names := external.Keys()
	for _, f := range s.builtin {
		names = append(names, f.name)
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// All returns a map of every fact.
func (s *Set) All() (value.Value, error) { return s.without(func([]string) bool { return false }) }

// Shared returns a map of the facts that other machines may see: all but the private ones,
// which it does not gather.
func (s *Set) Shared() (value.Value, error) { return s.without(private) }

// without returns a map of every fact, less the built-in ones that drop picks out.
func (s *Set) without(drop func(path []string) bool) (value.Value, error) {
	names, err := s.Names()
	if err != nil {
		return value.Value{}, err
	}
	all := value.NewMap(len(names))
	for _, name := range names {
		external, _ := s.external() // Names has reported its error
		if v, found := external.Lookup(name); found {
			all.Set(name, v)
			continue
		}
		if drop([]string{name}) {
			continue
		}
		v, found, err := s.Get(name)
		if err != nil {
			return value.Value{}, err
		}
		if found {
			all.Set(name, Without(v, []string{name}, drop))
		}
	}
	return all.Value(), nil
}

// Query follows a path such as "os.release.major" or "processors.models.0". A key
// that holds dots, such as the interface "eth0.10", may be quoted or left bare.
func (s *Set) Query(dotted string) (value.Value, bool, error) {
	path := splitQuery(dotted)
	for n := len(path); n > 0; n-- {
		top, ok, err := s.Get(strings.Join(path[:n], "."))
		if err != nil {
			return value.Value{}, false, err
		}
		if v, found := dig(top, path[n:]); ok && found {
			return v, true, nil
		}
	}
	v, err := Flat(dotted, func(path ...string) (value.Value, error) {
		top, _, err := s.Get(path[0])
		v, _ := top.Dig(path[1:]...)
		return v, err
	})
	return v, !v.IsNull(), err
}

func splitQuery(dotted string) []string {
	var path []string
	for more := true; more; {
		var key string
		if dotted != "" && (dotted[0] == '"' || dotted[0] == '\'') {
			key, dotted, _ = strings.Cut(dotted[1:], dotted[:1])
			dotted, more = strings.TrimPrefix(dotted, "."), dotted != ""
		} else {
			key, dotted, more = strings.Cut(dotted, ".")
		}
		path = append(path, key)
	}
	return path
}

func dig(v value.Value, path []string) (value.Value, bool) {
	if len(path) == 0 {
		return v, true
	}
	if i, err := strconv.Atoi(path[0]); err == nil && i >= 0 && i < len(v.List()) {
		return dig(v.List()[i], path[1:])
	}
	for n := 1; n <= len(path); n++ {
		if inner, ok := v.Map().Lookup(strings.Join(path[:n], ".")); ok {
			if found, ok := dig(inner, path[n:]); ok {
				return found, true
			}
		}
	}
	return value.Value{}, false
}

// Hostname returns the machine's fully qualified name, which is a node's default
// name. It does not read facts.d.
func Hostname() string {
	_, _, fqdn := thisMachine().names()
	return fqdn
}

// Volatile reports whether the fact at path changes by itself while the machine
// runs, as uptime and free space do. A map that merely holds such a fact is not.
func Volatile(path []string) bool {
	if len(path) == 0 {
		return false
	}
	switch path[0] {
	case "load_averages", "system_uptime", "uptime", "uptime_seconds", "uptime_hours", "uptime_days":
		return true
	case "processors":
		return len(path) == 2 && path[1] == "speed"
	case "memory", "mountpoints":
		return len(path) == 3 && slices.Contains([]string{"available", "available_bytes", "used", "used_bytes", "capacity"}, path[2])
	}
	return false
}

// private reports whether the built-in fact at path is kept from other machines, since it
// would help an attacker, or only root can read it.
func private(path []string) bool {
	switch path[0] {
	case "users", "groups", "packages", "machine_id", "ec2_metadata":
		return true
	case "dmi":
		return len(path) == 3 && (path[2] == "serial_number" || path[2] == "uuid")
	}
	return false
}

// Steady returns a map of all facts without their volatile leaves.
func Steady(all value.Value) value.Value { return Without(all, nil, Volatile) }

// Without returns the fact at path less the leaves that drop, which may be nil, picks out.
func Without(v value.Value, path []string, drop func(path []string) bool) value.Value {
	if drop == nil || v.Kind() != value.MapKind {
		return v
	}
	kept := value.NewMap(v.Map().Len())
	for key, inner := range v.Map().All() {
		if at := append(slices.Clip(path), key); !drop(at) {
			kept.Set(key, Without(inner, at, drop))
		}
	}
	return kept.Value()
}
