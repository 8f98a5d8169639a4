// Package compare says what changes between two plans. Nothing that it returns holds a sensitive value.
package compare

import (
	"fmt"
	"io"
	"path"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"simmer/internal/value"
	"simmer/resources"
	"simmer/resources/claim"
	"simmer/runner/plan"
)

// A Diff is what a node's plan gains, loses and changes.
type Diff struct {
	Resources []Resource `json:"resources"`
	// Follows holds the notifications that the added and changed resources send,
	// if they do change the machine.
	Follows []Notice `json:"follows"`
}

// Empty reports whether the two plans do the same.
func (d *Diff) Empty() bool { return len(d.Resources) == 0 }

// A Resource is one step, throttle, health check or export that differs.
type Resource struct {
	Resource string  `json:"resource"` // its key
	Change   string  `json:"change"`   // "added", "removed", "changed" or "moved"
	Source   string  `json:"source"`
	After    string  `json:"after,omitempty"` // if it has moved, what it now follows, or "(the start)"
	Fields   []Field `json:"fields,omitempty"`
	IsStep   bool    `json:"-"`
}

// A Field is one property or setting that differs. Text of several lines has a Diff,
// and what is sensitive or binary only a Note.
type Field struct {
	Name string `json:"name"`
	From string `json:"from,omitempty"` // as JSON; empty if it was unset
	To   string `json:"to,omitempty"`
	Diff string `json:"diff,omitempty"`
	Note string `json:"note,omitempty"`
}

// A Notice is one action that would be notified.
type Notice struct {
	Resource string `json:"resource"`
	Action   string `json:"action"`
}

type comparer struct {
	a, b   *plan.Plan
	masker plan.Masker
	diff   *Diff
	causes []*plan.Step
	purges map[string]*plan.Step // by folder; see purged
}

// Plans returns what changes from plan a to plan b.
func Plans(a, b *plan.Plan) *Diff {
	c := comparer{a: a, b: b, masker: plan.NewMasker(slices.Concat(a.Masks, b.Masks)), diff: &Diff{Resources: []Resource{}, Follows: []Notice{}}}
	if a.ID != b.ID {
		c.lists(a.Steps, b.Steps)
		c.coordination()
		c.follow()
	}
	return c.diff
}

// lists compares two lists of siblings, and reports whether the second does anything new.
func (c *comparer) lists(before, after []*plan.Step) (acts bool) {
	was, is := make(map[string]int, len(before)), make(map[string]bool, len(after))
	for i, s := range before {
		was[s.Key] = i
	}
	var places []int
	for _, s := range after {
		if i, kept := was[s.Key]; kept {
			places, is[s.Key] = append(places, i), true
		}
	}
	for _, s := range before {
		if !is[s.Key] {
			c.add(Resource{Change: "removed", Fields: c.purged(s)}, s)
		}
	}
	stays, previous := longestRise(places), "(the start)"
	for _, s := range after {
		old, r := &plan.Step{}, Resource{Change: "added"}
		if i, kept := was[s.Key]; kept {
			old, r.Change = before[i], "changed"
			if !stays[i] {
				r.After = previous
			}
		}
		var changes bool
		r.Fields, changes = c.fields(old, s)
		if len(r.Fields) == 0 && r.After != "" {
			r.Change = "moved"
		}
		if len(r.Fields) > 0 || r.After != "" {
			c.add(r, s)
		}
		for _, action := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(old.PartActions(), s.PartActions())))) {
			if c.lists(old.Parts[action], s.Parts[action]) && slices.Contains(s.Actions, action) {
				changes = true
			}
		}
		if changes && !slices.Equal(s.Actions, []string{resources.Nothing}) {
			acts, c.causes = true, append(c.causes, s)
		}
		previous = s.ID
	}
	return acts
}

// purged notes the purge, if there is one, that deletes what a removed step managed.
func (c *comparer) purged(removed *plan.Step) []Field {
	if c.purges == nil {
		c.purges = map[string]*plan.Step{}
		for s := range c.b.All() {
			for _, claimed := range s.Claims() {
				if claimed.Purges {
					c.purges[claimed.Name] = s
				}
			}
		}
	}
	for _, claimed := range removed.Claims() {
		if s := c.purges[path.Dir(claimed.Name)]; s != nil && claimed.Fixed() && claimed.Role != claim.Uses {
			c.causes = append(c.causes, s)
			return []Field{{Name: "purge", Note: c.masker.Hide(s.ID) + " deletes it, unless its match or keep spares it"}}
		}
	}
	return nil
}

func (c *comparer) add(r Resource, s *plan.Step) {
	r.Resource, r.Source, r.After = c.masker.Hide(s.Key), s.Source, c.masker.Hide(r.After)
	r.IsStep = true
	c.diff.Resources = append(c.diff.Resources, r)
}

// longestRise returns the numbers of a longest rising subsequence. The steps at those
// places have stayed put, and the fewest possible have moved.
func longestRise(numbers []int) map[int]bool {
	var ends []int // the least last number of a subsequence of each length
	before := make(map[int]int, len(numbers))
	for _, n := range numbers {
		length := sort.SearchInts(ends, n)
		before[n] = -1
		if length > 0 {
			before[n] = ends[length-1]
		}
		if length == len(ends) {
			ends = append(ends, n)
		}
		ends[length] = n
	}
	rise := make(map[int]bool, len(ends))
	for n := slices.Max(append(ends, -1)); n >= 0; n = before[n] {
		rise[n] = true
	}
	return rise
}

// settings returns what a step has beside its properties, as it would be written.
func settings(s *plan.Step) *value.Map {
	m := &value.Map{}
	set := func(name string, v value.Value, has bool) {
		if has {
			m.Set(name, v)
		}
	}
	set("only_if", plan.Written(s.OnlyIf), len(s.OnlyIf) > 0)
	set("not_if", plan.Written(s.NotIf), len(s.NotIf) > 0)
	set("inside throttle", value.Strings(s.ThrottleNames()...), len(s.Throttles) > 0)
	var notifies []value.Value
	for _, n := range s.Notifies {
		notifies = append(notifies, value.Strings(n.Action, n.Target, string(n.Timing)))
	}
	set("notifies", value.List(notifies...), len(notifies) > 0)
	set("ignore_failure", value.Bool(true), s.IgnoreFailure)
	set("sensitive", value.Bool(true), s.Sensitive)
	set("retries", value.Int(int64(s.Retries)), s.Retries > 0)
	set("retry_delay", value.Float(s.RetryDelay), s.Retries > 0)
	set("timeout", value.Float(s.Timeout), s.Timeout > 0)
	set("owned by", value.String(s.Owner), s.Owner != "")
	return m
}

// fields compares two steps. acts says that the difference may change the machine.
func (c *comparer) fields(a, b *plan.Step) (fields []Field, acts bool) {
	sensitive, fresh := a.Sensitive || b.Sensitive || a.Hides != nil || b.Hides != nil, a.Key == ""
	compare := func(from, to *value.Map, open bool) {
		for _, name := range slices.Concat(to.Keys(), slices.DeleteFunc(from.Keys(), func(name string) bool { return !to.Get(name).IsNull() })) {
			// A template's variables matter only through its content, and a name says itself.
			redundant := name == "variables" && !to.Get("content").IsNull() || fresh && (to.Get(name).Str() == b.Name || name == "timeout")
			if !redundant && !from.Get(name).Equal(to.Get(name)) {
				fields = append(fields, c.field(name, from.Get(name), to.Get(name), sensitive && !open && !a.Shows(name) && !b.Shows(name))...)
			}
		}
	}
	head := func(s *plan.Step) *value.Map {
		m := &value.Map{}
		if s.Key != "" {
			m.Set("action", value.Strings(s.Actions...))
		}
		if !fresh {
			m.Set("provider", value.String(s.Provider))
		}
		return m
	}
	compare(head(a), head(b), true)
	compare(a.Props.Map(), b.Props.Map(), false)
	compare(a.Extra.Map(), b.Extra.Map(), false)
	compare(a.Rendered.Map(), b.Rendered.Map(), false)
	if !fresh {
		fields = append(fields, c.carried(a, b)...)
	}
	// What an expanded resource does shows in its parts.
	acts = len(fields) > 0 && (b.Parts == nil || b.Super != nil)
	compare(settings(a), settings(b), false)
	return fields, acts || slices.ContainsFunc(fields, func(f Field) bool { return f.Name == "only_if" || f.Name == "not_if" })
}

// carried returns the differences in what a step takes from the rest of its plan.
func (c *comparer) carried(a, b *plan.Step) (fields []Field) {
	b.Secrets(func(name string) {
		named := func(s plan.Secret) bool { return s.Name == name }
		i, j := slices.IndexFunc(c.a.Secrets, named), slices.IndexFunc(c.b.Secrets, named)
		f := Field{Name: "secret " + name, Note: "its ciphertext has changed"}
		if i >= 0 && j >= 0 && c.a.Secrets[i].Ciphertext != c.b.Secrets[j].Ciphertext && !slices.Contains(fields, f) {
			fields = append(fields, f)
		}
	})
	if a.Provider == b.Provider && (b.Parts == nil || b.Super != nil) {
		if providerSource(c.a, a.Provider) != providerSource(c.b, b.Provider) {
			fields = append(fields, Field{Name: "provider " + b.Provider, Note: "its source, or a constant or tag, has changed"})
		} else if !a.Received.Equal(b.Received) && a.Extra.Equal(b.Extra) {
			fields = append(fields, Field{Name: "extra", Note: "the provider's defaults have changed"})
		}
	}
	return fields
}

// providerSource returns the text of a cookbook's provider and of its ancestors, with
// all that they load and can read.
func providerSource(p *plan.Plan, name string) string {
	if p.Scripts == nil {
		return ""
	}
	needed := map[string]bool{}
	for _, script := range slices.Backward(p.Scripts.Providers) {
		if script.Name == name {
			needed[script.File], name = true, script.Extends
		}
	}
	var text string
	for _, file := range slices.Backward(p.Scripts.Files) {
		if needed[file.Name] {
			text += file.Text
			for _, loaded := range file.Loads {
				needed[loaded] = true
			}
		}
	}
	if strings.Contains(text, "const") || strings.Contains(text, "tagged") {
		text += fmt.Sprint(p.Constants, p.Tags)
	}
	return text
}

func (c *comparer) field(name string, from, to value.Value, sensitive bool) []Field {
	name = c.masker.Hide(name)
	if sensitive {
		return []Field{{Name: name, Note: "it is sensitive"}}
	}
	if from.Holds(value.BlobKind) && from.Kind() == value.MapKind || to.Holds(value.BlobKind) && to.Kind() == value.MapKind { // a tree of files
		var fields []Field
		for _, key := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(from.Map().Keys(), to.Map().Keys())))) {
			if a, b := from.Map().Get(key), to.Map().Get(key); !a.Equal(b) {
				fields = append(fields, c.field(name+"/"+key, a, b, false)...)
			}
		}
		return fields
	}
	before, wasText := text(c.a, from)
	after, isText := text(c.b, to)
	switch {
	case wasText && isText && before+after != "" && (strings.Contains(before+after, "\n") || from.Kind() == value.BlobKind || to.Kind() == value.BlobKind):
		var b strings.Builder
		for line := range strings.Lines(udiff.Unified("a", "b", before, after)) {
			b.WriteString(line[:1] + c.masker.Hide(line[1:]))
		}
		_, hunks, _ := strings.Cut(b.String(), "+++ b\n")
		return []Field{{Name: name, Diff: hunks}}
	case from.Kind() == value.BlobKind || to.Kind() == value.BlobKind || !wasText && from.IsText() || !isText && to.IsText():
		return []Field{{Name: name, Note: "it is binary, or too large for a diff"}}
	}
	return []Field{{Name: name, From: c.shown(from), To: c.shown(to)}}
}

func (c *comparer) shown(v value.Value) string {
	if v.IsNull() {
		return ""
	}
	return string(c.masker.HideIn(v.Placeholders()).AppendJSON(nil))
}

// text returns a value that is unset or can be read as text.
func text(p *plan.Plan, v value.Value) (text string, ok bool) {
	const longest = 1 << 20
	text = v.Placeholders().Str()
	hash, size := v.Blob()
	if v.Kind() == value.BlobKind {
		r, err := p.Contents.Open(hash)
		if err != nil {
			return "", false
		}
		defer func() { _ = r.Close() }()
		data, err := io.ReadAll(io.LimitReader(r, longest))
		text = string(data)
		if err != nil || size > longest {
			return "", false
		}
	} else if !v.IsText() {
		return "", v.IsNull()
	}
	return text, len(text) <= longest && utf8.ValidString(text) && !strings.Contains(text, "\x00")
}

// follow lists the notifications of the causes, and of those that they notify in turn.
func (c *comparer) follow() {
	byKey := map[string]*plan.Step{}
	for s := range c.b.All() {
		byKey[s.Key] = s
	}
	for i := 0; i < len(c.causes); i++ {
		for _, n := range c.causes[i].Notifies {
			notice, target := Notice{c.masker.Hide(n.Target), n.Action}, byKey[n.Target]
			if n.Action != resources.Nothing && target != nil && !slices.Contains(c.diff.Follows, notice) {
				c.diff.Follows, c.causes = append(c.diff.Follows, notice), slices.Concat(c.causes, []*plan.Step{target}, target.Parts[n.Action])
			}
		}
	}
}
