package compile

import (
	"slices"
	"strings"
	"sync"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/manual"
	"simmer/internal/value"
	"simmer/runner/node"
	"simmer/runner/peers"
	"simmer/runner/plan"
)

func searchBuiltins() []builtin {
	return []builtin{{
		Entry: manual.Entry{
			Name: "search", Usage: "search(tag = None, role = None, recipe = None, exports = None, environment = None)",
			Doc: "The nodes that meet every argument given, in name order, this one too if it does. `exports` is a key that they export. " +
				"Each is a read-only dict of `name`, `environment`, `tags`, `roles`, `recipes`, `facts` and `exports`, which also read as `n.name` and so on. " +
				"Facts that change by themselves, such as uptime, are left out.\n\n" +
				"In a fleet the answer is what the nodes last published. Otherwise it comes from the repo's `exports/`, `facts/` and `nodes/`. The plan records it.",
			Example: "for n in search(role = \"web\", exports = \"backend\"):\n    log(\"%s listens on %d\" % (n.name, n.exports[\"backend\"][\"port\"]))",
		},
		where: anywhere, yields: true, call: (*compiler).search,
	}}
}

// searches remembers the answers that one source has given. Nothing in an answer can
// change, so compiles may share it.
type searches struct {
	mu      sync.Mutex
	saved   node.Saved
	answers map[peers.Query]answer
	askers  sync.Map // the *eval.Machine of each compile that wants an answer
}

// allow makes room for a file under every asker's memory limit. That is measured on the
// whole process, so one that only waits for mu would be blamed too.
func (s *searches) allow(size int) {
	for machine := range s.askers.Range {
		machine.(*eval.Machine).Allow(size)
	}
}

type answer struct {
	record plan.Search
	nodes  []starlark.Value
}

func (c *compiler) search(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	if len(args) > 0 {
		return nil, invalidCall(`Write search(role = "web"), or tag, recipe, exports or environment.`, "search takes only keyword arguments.")
	}
	var q peers.Query
	if err := eval.Unpack("search", nil, kwargs, "tag??", &q.Tag, "role??", &q.Role, "recipe??", &q.Recipe, "exports??", &q.Exports, "environment??", &q.Environment); err != nil {
		return nil, err
	}
	for _, pair := range kwargs {
		if text, ok := pair[1].(starlark.String); ok && text == "" {
			return nil, invalidCall("Pass None to match every node.", "The %s of search is empty.", pair[0])
		}
	}
	c.noteDataRead("search")
	a, err := c.answer(q)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(c.plan.Searches, func(s plan.Search) bool { return s.Query == q }) {
		c.plan.Searches = append(c.plan.Searches, a.record)
	}
	return starlark.NewList(slices.Clone(a.nodes)), nil
}

func (c *compiler) answer(q peers.Query) (answer, error) {
	defer c.machine.Unmetered()() // a large fleet is no runaway
	s := &c.searches
	if c.in.Parsed != nil && c.in.Peers == nil {
		s = &c.in.Parsed.searches
	}
	s.askers.Store(c.machine, nil)
	defer s.askers.Delete(c.machine)
	s.mu.Lock()
	defer s.mu.Unlock()
	if a, known := s.answers[q]; known {
		return a, nil
	}
	var found []peers.Peer
	var err error
	if c.in.Peers == nil {
		if found, err = s.saved.Search(c.repo, q, s.allow); err != nil {
			c.report(err) // it may be several, and has its own file and line
			return answer{}, eval.ErrReported
		}
	} else if found, err = c.in.Peers.Search(q); err != nil {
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

// callsSearch reports whether a template calls search inside a tag. Only those see the
// builtin, since in others, as for resolv.conf, it is a variable that may be undefined.
func callsSearch(text string) bool {
	for from := 0; ; {
		i := strings.Index(text[from:], "search(")
		if i < 0 {
			return false
		}
		before := text[:from+i]
		last := func(a, b string) int { return max(strings.LastIndex(before, a), strings.LastIndex(before, b)) }
		if last("{{", "{%") > last("}}", "%}") && strings.ContainsRune(" \t\r\n{%-+([,=:~", rune(before[len(before)-1])) {
			return true
		}
		from += i + 1
	}
}
