package explain

import (
	"slices"
	"strings"

	"simmer/runner/compile"
	"simmer/runner/cookbook"
	"simmer/runner/plan"
)

// reason says why a runs before b.
func (e *Explainer) reason(a, b *resource) (because string, lines []Line) {
	x, y := siblings(a, b)
	if x != a {
		lines = append(lines, line(a.Pos, "%s is a part of %s", a, x))
	}
	if y != b {
		lines = append(lines, line(b.Pos, "%s is a part of %s", b, y))
	}
	if chain := e.chain(x, y); chain != nil {
		return "because a relation demands it", append(lines, chain...)
	}
	if x.Written < y.Written {
		return "because of the written order", append(lines, e.written(x, y)...)
	}
	// x was hoisted, for something that leads to y or was written before y's own cause.
	causes, others := e.causes(x), e.causes(y)
	shared := slices.IndexFunc(causes, func(r *resource) bool { return slices.Contains(others, r) })
	switch {
	case shared < 0:
		lines = slices.Concat(lines, e.hoists(x, nil), e.written(causes[len(causes)-1], y))
	case causes[shared] == y:
		lines = append(lines, e.hoists(x, y)...)
	default:
		common := causes[shared]
		lines = slices.Concat(lines, e.hoists(x, common), e.hoists(y, common), e.written(causes[shared-1], others[slices.Index(others, common)-1]))
	}
	return "because of a hoist", lines
}

// chain returns the shortest run of relations that puts from before to, or nil.
func (e *Explainer) chain(from, to *resource) []Line {
	leaving := map[string][]*compile.RelationAccount{}
	for i := range e.account.Relations {
		for _, key := range e.account.Relations[i].First {
			leaving[key] = append(leaving[key], &e.account.Relations[i])
		}
	}
	type link struct {
		from        *resource
		first, then string
		by          *compile.RelationAccount
	}
	members := map[string][]*resource{}
	for name, own := range e.own {
		members[plan.RecipeKey(name)] = own
	}
	links, taken := map[*resource]link{}, map[*compile.RelationAccount]bool{}
	for queue := []*resource{from}; len(queue) > 0 && links[to].by == nil; queue = queue[1:] {
		for _, first := range queue[0].handles() {
			for _, rel := range leaving[first] {
				for i := 0; i < len(rel.Then) && !taken[rel]; i++ {
					reached := members[rel.Then[i]]
					if r := e.byKey[rel.Then[i]]; r != nil {
						reached = []*resource{r}
					}
					for _, r := range reached {
						if links[r].by == nil {
							links[r], queue = link{queue[0], first, rel.Then[i], rel}, append(queue, r)
						}
					}
					delete(members, rel.Then[i])
				}
				taken[rel] = true
			}
			delete(leaving, first)
		}
	}
	var lines []Line
	for l := links[to]; l.by != nil; l = links[l.from] {
		lines = append(lines, line(l.by.Pos, "%s(...) puts %s before %s", l.by.Kind, e.side([]string{l.first}), e.side([]string{l.then})))
	}
	slices.Reverse(lines)
	return lines
}

// causes returns r, what it was hoisted for, what that was hoisted for, and so on.
func (e *Explainer) causes(r *resource) (all []*resource) {
	for ; r != nil; r = e.byKey[r.HoistedFor] {
		all = append(all, r)
	}
	return all
}

// hoists tells of each move from r up to one of its causes, or if that is nil of all.
func (e *Explainer) hoists(r, until *resource) (lines []Line) {
	for ; r != until && r.HoistedFor != ""; r = e.byKey[r.HoistedFor] {
		lines = append(lines, e.hoist(r))
	}
	return lines
}

func (e *Explainer) hoist(r *resource) Line {
	cause := e.byKey[r.HoistedFor]
	if r.HoistedAt.File == "" {
		l := line(r.Pos, "%s is taken along with %s, as %s has it earlier", r, cause, cause.Step.Recipe)
		l.pos = r.HoistedAt
		return l
	}
	return line(r.HoistedAt, "%s is hoisted ahead of %s", r, cause)
}

// written returns the two lines where the trails to x and y part. x was written first.
func (e *Explainer) written(x, y *resource) []Line {
	a, b := e.trail(x), e.trail(y)
	at := divergence(a, b)
	lines := fork(a[at], b[at], x.String(), y.String())
	if book, _ := cookbook.Split(a[at].pos.File); book == "" {
		return append(lines, runListRule(a[at], b[at])...)
	}
	if p, q := a[at].pos, b[at].pos; p.File == q.File && (p.Line > q.Line || p.Line == q.Line && p.Col >= q.Col) {
		lines = append(lines, note("a loop or a call reaches them in this order"))
	}
	return lines
}

// divergence returns the index of the first line that two trails do not share.
func divergence(a, b []Line) (at int) {
	for at < min(len(a), len(b))-1 && a[at].pos == b[at].pos && a[at].Text == b[at].Text {
		at++
	}
	return at
}

func fork(first, then Line, x, y string) []Line {
	leading := func(word string, l Line, to string) Line {
		if l.Text = word + " " + l.Text; !strings.HasSuffix(l.Text, " "+to) && !strings.HasSuffix(l.Text, " "+to+"::default") {
			l.Text += ", which leads to " + to
		}
		return l
	}
	return []Line{leading("first", first, x), leading("then", then, y)}
}

func runListRule(first, then Line) []Line {
	if first.pos.File == then.pos.File {
		return nil
	}
	return []Line{note("the run list is the node file's, then site.star's, then the ENC's")}
}
