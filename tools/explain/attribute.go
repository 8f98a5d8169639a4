package explain

import (
	"slices"
	"strconv"
	"strings"

	"simmer/internal/value"
	"simmer/runner/node"
)

// parsePath reads a.b, a."b.c", a["b"], node["a"]['b'] and their mixtures. It returns
// nil for anything else.
func parsePath(text string) (path []string) {
	for text != "" {
		rest, bracket := strings.CutPrefix(text, "[")
		if !bracket && len(path) > 0 {
			var dot bool
			if rest, dot = strings.CutPrefix(text, "."); !dot {
				return nil
			}
		}
		var key string
		if quoted, err := strconv.QuotedPrefix(rest); err == nil && rest[0] == '"' {
			key, _ = strconv.Unquote(quoted) // QuotedPrefix has checked it
			rest = rest[len(quoted):]
		} else if strings.HasPrefix(rest, "'") {
			key, rest, _ = strings.Cut(rest[1:], "'")
		} else {
			ends := ".[]"
			if bracket {
				ends = "]"
			}
			end := strings.IndexAny(rest+"]", ends)
			key, rest = rest[:end], rest[end:]
			if key == "" {
				return nil
			}
		}
		if bracket {
			if rest, bracket = strings.CutPrefix(rest, "]"); !bracket {
				return nil
			}
		}
		path, text = append(path, key), rest
	}
	return path
}

func dotted(path []string) string {
	keys := slices.Clone(path)
	for i, key := range keys {
		if key == "" || strings.ContainsAny(key, `.[]"' `) {
			keys[i] = strconv.Quote(key)
		}
	}
	return strings.Join(keys, ".")
}

func subscripts(path []string) (text string) {
	for _, key := range path {
		text += "[" + strconv.Quote(key) + "]"
	}
	return text
}

// walk visits the path of each value inside v. A leaf is anything but a map with keys.
func walk(v value.Value, path []string, visit func(path []string, leaf bool)) {
	for key, inner := range v.Map().All() {
		at := append(slices.Clip(path), key)
		visit(at, inner.Map().Len() == 0)
		walk(inner, at, visit)
	}
}

func (e *Explainer) findAttribute(name string) []*Answer {
	path := parsePath(name)
	if a := e.attribute(path); a != nil {
		return []*Answer{a}
	}
	if len(path) > 1 && slices.Contains([]string{"node", "default", "force_default", "override", "force_override"}, path[0]) {
		if a := e.attribute(path[1:]); a != nil {
			return []*Answer{a}
		}
	}
	// A key may hold dots that were not quoted, as sysctl's do.
	var answers []*Answer
	walk(e.plan.Attributes, nil, func(path []string, _ bool) {
		if strings.Join(path, ".") == name {
			answers = append(answers, e.attribute(path))
		}
	})
	return answers
}

// attribute returns nil if nothing was ever written at path.
func (e *Explainer) attribute(path []string) *Answer {
	if len(path) == 0 {
		return nil
	}
	v, set := e.account.Attributes.Get(path, true)
	a := &Answer{Kind: kindAttribute, Name: dotted(path)}
	if v.Map().Len() > 0 {
		a.Summary = "Attribute " + a.Name + " is a dict, merged key by key"
		walk(v, path, func(path []string, leaf bool) {
			if leaf {
				a.Values = append(a.Values, winner(e.attribute(path)))
			}
		})
		return a
	}
	if a.Candidates = e.writes(path, v); !set && !slices.ContainsFunc(a.Candidates, func(l Line) bool { return l.valued }) {
		return nil
	}
	e.setValue(a, "Attribute", v, false)
	if !set {
		a.Summary = "Attribute " + a.Name + " is not set: a dict that held it is replaced"
	}
	return a
}

// winner sums up an attribute in one line.
func winner(a *Answer) Line {
	var used Line
	if i := slices.IndexFunc(a.Candidates, func(l Line) bool { return l.Used }); i >= 0 {
		used = a.Candidates[i]
	}
	return line(used.pos, "%s (%s)", a.Name, used.Text).with(a.Value)
}

// writes returns all that was written at path, highest first, and marks those that
// make up the merged value.
func (e *Explainer) writes(path []string, merged value.Value) (lines []Line) {
	var writes []node.Write
	for _, w := range slices.Backward(e.account.Attributes.Writes) {
		if n := min(len(path), len(w.Path)); slices.Equal(w.Path[:n], path[:n]) {
			writes = append(writes, w)
		}
	}
	slices.SortStableFunc(writes, func(a, b node.Write) int { return int(b.Level - a.Level) })
	group := func(l node.Level) int { return min(max(int(l-node.Normal), -1), 1) }
	won, open := node.Level(-1), true // open holds while a lower write may still have a part
	for i, w := range writes {
		var later *node.Write // a cookbook's write replaces its level's earlier ones, where a role's merges
		if i > 0 && writes[i-1].Level == w.Level && w.Path != nil {
			later = &writes[i-1]
		}
		if len(w.Path) > len(path) {
			if later == nil || len(later.Path) <= len(path) {
				lines = append(lines, line(w.Value.Origin, "%s: a dict, with %s", w.Level, dotted(w.Path[len(path):])))
			}
			continue
		}
		v, depth := w.Value, len(w.Path)
		for ; depth < len(path); depth++ {
			inner, has := v.Map().Lookup(path[depth])
			if !has {
				break
			}
			v = inner
		}
		if depth < len(path) {
			if v.Kind() != value.MapKind && !e.derives(v) || w.Path != nil && i+1 < len(writes) && writes[i+1].Level == w.Level {
				lines = append(lines, line(v.Origin, "%s: sets all of %s, without it", w.Level, dotted(path[:depth])))
			}
			continue
		}
		l := line(v.Origin, "%s", w.Level).with(v)
		if e.derives(v) {
			if later != nil && later.Value.Origin == v.Origin {
				continue
			}
			if !merged.IsNull() || won >= 0 {
				l = line(v.Origin, "%s: derived, and never computed", w.Level)
			}
		}
		if open && later == nil && e.account.Attributes.Shows(w.Level, path) {
			l.Used = won < 0 || v.Kind() == value.ListKind && group(w.Level) == group(won)
			if won < 0 {
				won = w.Level
			}
			open = l.Used && v.Kind() == value.ListKind
		}
		lines = append(lines, l)
	}
	return lines
}

// derives reports whether v is the null that holds a derived attribute's place.
func (e *Explainer) derives(v value.Value) bool {
	return v.IsNull() && slices.Contains(e.account.Derived, v.Origin)
}
