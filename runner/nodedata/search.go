package nodedata

import (
	"slices"
	"sync"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
	"simmer/runner/interp"
	"simmer/runner/node"
	"simmer/runner/peers"
	"simmer/runner/plan"
)

// Searches answers questions about other nodes.
type Searches struct {
	Made []plan.Search

	star  *interp.Interpreter
	fleet peers.Snapshot
	cache *SearchCache
}

// NewSearches returns Searches that ask fleet, or if that is nil the repo's saved nodes.
// Their answers are kept in shared, which may be nil.
func NewSearches(star *interp.Interpreter, fleet peers.Snapshot, shared *SearchCache) *Searches {
	if shared == nil || fleet != nil {
		shared = &SearchCache{}
	}
	return &Searches{star: star, fleet: fleet, cache: shared}
}

// Builtins returns the names that sr serves.
func (sr *Searches) Builtins() []interp.Builtin {
	return []interp.Builtin{{
		Usage: "search(tag = None, role = None, recipe = None, exports = None, environment = None, facts = None)",
		Doc: "The nodes that meet every argument given, in name order, this one too if it does. `exports` is a key that they export. " +
			"It, and `facts`, may also be a dict from dotted paths to the values that must be there, or be in the list there; a tuple of keys is a path too. " +
			"Each is a read-only dict of `name`, `environment`, `tags`, `roles`, `recipes`, `facts` and `exports`, which also read as `n.name` and so on. " +
			"Facts that change by themselves, such as uptime, are left out.\n\n" +
			"In a fleet the answer is what the nodes last published. Otherwise it comes from the repo's `exports/`, `facts/` and `nodes/`. The plan records it.",
		Example: "for n in search(role = \"web\", exports = \"backend\", facts = {\"os.family\": \"Debian\"}):\n    log(\"%s listens on %d\" % (n.name, n.exports[\"backend\"][\"port\"]))",
		Where:   interp.Anywhere, Call: sr.search,
	}}
}

// SearchCache remembers the answers that one source has given. Nothing in an answer can
// change, so compiles may share it.
type SearchCache struct {
	mu      sync.Mutex
	saved   node.Saved
	answers map[peers.Query]answer
	askers  sync.Map // the *eval.Machine of each compile that wants an answer
}

// allow makes room for a file under every asker's memory limit. That is measured on the
// whole process, so one that only waits for mu would be blamed too.
func (s *SearchCache) allow(size int) {
	for machine := range s.askers.Range {
		machine.(*eval.Machine).Allow(size)
	}
}

type answer struct {
	record plan.Search
	nodes  []starlark.Value
}

func (sr *Searches) search(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	if len(args) > 0 {
		return nil, interp.InvalidCall(`Write search(role = "web"), or tag, recipe, exports or environment.`, "search takes only keyword arguments.")
	}
	var q peers.Query
	var exports starlark.Value
	var ofFacts *starlark.Dict
	err := eval.Unpack("search", nil, kwargs, "tag??", &q.Tag, "role??", &q.Role, "recipe??", &q.Recipe,
		"exports??", &exports, "environment??", &q.Environment, "facts??", &ofFacts)
	if err != nil {
		return nil, err
	}
	ofExports, isDict := exports.(*starlark.Dict)
	key, isKey := exports.(starlark.String)
	if exports != nil && !isDict && !isKey {
		return nil, interp.InvalidCall("Give a key, or a dict of paths and values.", "The exports of search is a %s.", exports.Type())
	}
	q.Exports = string(key)
	where, err := conditionsIn("facts", ofFacts)
	if err != nil {
		return nil, err
	}
	more, err := conditionsIn("exports", ofExports)
	if err != nil {
		return nil, err
	}
	if len(more) > 0 && !more[0].want.IsNull() { // a fleet need fetch only the nodes that export it
		q.Exports = more[0].path[1]
	}
	where = append(where, more...)
	for _, pair := range kwargs {
		if text, ok := pair[1].(starlark.String); ok && text == "" {
			return nil, interp.InvalidCall("Pass None to match every node.", "The %s of search is empty.", pair[0])
		}
	}
	sr.star.NoteDataRead("search")
	a, err := sr.answer(q)
	if err != nil {
		return nil, err
	}
	record, nodes := a.narrowed(where)
	if !slices.ContainsFunc(sr.Made, func(s plan.Search) bool { return s.Query == q && slices.Equal(s.Where, record.Where) }) {
		sr.Made = append(sr.Made, record)
	}
	return starlark.NewList(nodes), nil
}

// narrowed returns the nodes of a that meet all conditions, and the record of that.
func (a answer) narrowed(where []condition) (record plan.Search, nodes []starlark.Value) {
	record = a.record
	if len(where) == 0 {
		return record, slices.Clone(a.nodes)
	}
	record.Nodes = []string{}
	for _, c := range where {
		record.Where = append(record.Where, c.String())
	}
	for i, node := range a.nodes {
		data, _ := node.(*eval.View).Value() // a plainTree never fails
		if !slices.ContainsFunc(where, func(c condition) bool { return !c.holds(data) }) {
			record.Nodes, nodes = append(record.Nodes, a.record.Nodes[i]), append(nodes, node)
		}
	}
	return record, nodes
}

func (sr *Searches) answer(q peers.Query) (answer, error) {
	defer sr.star.Machine.Unmetered()() // a large fleet is no runaway
	s := sr.cache
	s.askers.Store(sr.star.Machine, nil)
	defer s.askers.Delete(sr.star.Machine)
	s.mu.Lock()
	defer s.mu.Unlock()
	if a, known := s.answers[q]; known {
		return a, nil
	}
	var found []peers.Peer
	var err error
	if sr.fleet == nil {
		if found, err = s.saved.Search(sr.star.Files.Repo, q, s.allow); err != nil {
			sr.star.Errors.Report(err) // it may be several, and has its own file and line
			return answer{}, eval.ErrReported
		}
	} else if found, err = sr.fleet.Search(q); err != nil {
		return answer{}, diag.New(diag.Pos{}, "search has no answer", "The fleet's nodes are not known: %v.", err).
			WithHint("Run again once the fleet can be reached.")
	}
	a := answer{record: plan.NewSearch(q, found), nodes: make([]starlark.Value, len(found))}
	for i, peer := range found {
		a.nodes[i] = peerView(peer)
	}
	if s.answers == nil {
		s.answers = map[peers.Query]answer{}
	}
	s.answers[q] = a
	return a, nil
}

// peerView shows a node as a dict whose keys are also its fields. Its facts are not copied.
func peerView(peer peers.Peer) *eval.View {
	all, fields := peer.Value(), starlark.StringDict{}
	view := eval.NewView(peer.Name, plainTree{all}, fields)
	for key := range all.Map().All() {
		fields[key], _, _ = view.Lookup(starlark.String(key)) // a plainTree never fails
	}
	return view
}

// A plainTree is an eval.Tree of data that is all there.
type plainTree struct{ root value.Value }

func (t plainTree) Get(path []string, _ bool) (value.Value, bool, error) {
	v, found := t.root.Dig(path...)
	return v, found, nil
}

func (t plainTree) Keys(path []string) []string {
	v, _ := t.root.Dig(path...)
	return v.Map().Keys()
}
