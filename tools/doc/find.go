package doc

import (
	"slices"
	"strings"

	"simmer/internal/diag"
	"simmer/runner/peers"
)

// An Answer is what a name stands for.
type Answer struct {
	// Entries are those of that name, of whatever kind.
	Entries []*Entry `json:"entries"`
	// Topic holds the entries of the page of that name, such as "resources".
	Topic []*Entry `json:"topic,omitempty"`
}

// Find looks a name up. It may be an entry's, a member's such as "file.mode", or
// a topic's. Failing those, it may be the last part of such names, or a sign or
// word in a form of the language, such as "+=".
func (r *Reference) Find(name string) (*Answer, error) {
	a := &Answer{Entries: []*Entry{}}
	for _, p := range pages() {
		if p.id == name {
			a.Topic = r.on(p)
		}
	}
	all := r.everything()
	for _, matches := range []func(*Entry) bool{
		func(e *Entry) bool { return e.Name == name || e.Kind == Recipe && e.Name == peers.FullRecipe(name) },
		func(e *Entry) bool { return r.isCommonOf(e, name) },
		func(e *Entry) bool {
			return strings.HasSuffix(e.Name, "."+strings.TrimLeft(name, "-")) || e.isSetting(name) || e.shows(name)
		},
	} {
		for _, e := range all {
			if matches(e) {
				a.Entries = append(a.Entries, e)
			}
		}
		if len(a.Entries)+len(a.Topic) > 0 {
			return a, nil
		}
	}
	return nil, r.unknown(name, all)
}

// everything returns the entries, and then each member as an entry of its own.
func (r *Reference) everything() []*Entry {
	all := slices.Clone(r.Entries)
	for _, e := range r.Entries {
		for _, m := range e.Members {
			alone := *m
			alone.Name = e.Name + "." + strings.TrimPrefix(m.Name, "--")
			all = append(all, &alone)
		}
	}
	return all
}

// isCommonOf reports whether name is a resource's, a dot, and the common property e.
func (r *Reference) isCommonOf(e *Entry, name string) bool {
	owner, ok := strings.CutSuffix(name, "."+e.Name)
	return ok && (e.Kind == CommonProperty || e.Kind == CommonRefusal) &&
		slices.ContainsFunc(r.Entries, func(t *Entry) bool { return t.link() == Link{Resource, owner} })
}

// isSetting reports whether e is the flag behind a variable or config key.
func (e *Entry) isSetting(name string) bool {
	return e.Kind == Flag && slices.ContainsFunc(e.Traits, func(t Trait) bool { return strings.HasPrefix(t.Text, quoted(name)) })
}

// shows reports whether e is a form of the language with a sign or keyword in its usage.
func (e *Entry) shows(sign string) bool {
	return (e.Kind == Statement || e.Kind == Expression) && sign == strings.ToLower(sign) &&
		slices.ContainsFunc(strings.Fields(e.Usage), func(word string) bool { return strings.TrimSuffix(word, ":") == sign })
}

func (r *Reference) unknown(name string, all []*Entry) error {
	d := diag.New(diag.Pos{}, "unknown name", "Nothing is documented as %q.", name)
	var names, siblings []string
	owner := name[:strings.LastIndexByte(name, '.')+1]
	for _, e := range all {
		names = append(names, e.Name)
		if owner != "" && strings.HasPrefix(e.Name, owner) {
			siblings = append(siblings, e.Name)
		}
	}
	for _, p := range r.pages() {
		names = append(names, p.id)
	}
	hint := diag.Suggest(name, names)
	if hint == "" {
		hint = diag.Choices(name, siblings)
	}
	return d.WithHint(hint).WithHint(`"simmer doc" lists every name.`)
}

// Complete returns the names that start with typed, each with a tab and its
// summary. Members are offered once their owner and a dot have been typed.
func (r *Reference) Complete(typed string) (choices []string) {
	seen := map[string]bool{}
	offer := func(name string, summary line) {
		if strings.HasPrefix(name, typed) && !seen[name] {
			seen[name] = true
			choices = append(choices, words(name).String()+"\t"+summary.String())
		}
	}
	entries := r.Entries
	if strings.Contains(typed, ".") {
		entries = r.everything()
	}
	for _, e := range entries {
		offer(e.Name, e.summary())
	}
	for _, p := range r.pages() {
		offer(p.id, parseLine(p.intro))
	}
	return choices
}
