// Package plandiff reports what changes between two plans, repos or revisions, for one node or for all.
package plandiff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"simmer/internal/diag"
	"simmer/runner"
	"simmer/runner/compare"
	"simmer/runner/compile"
	"simmer/runner/plan"
)

// A Group is the nodes that have the same change, or the same mistake.
type Group struct {
	Nodes         []string `json:"nodes"`
	*compare.Diff          // as the first of them has it
	// Errors say why they do not compile, on the side that Side names: "old" or "new".
	Errors diag.List `json:"errors,omitempty"`
	Side   string    `json:"side,omitempty"`
}

// A Report is what changes for some nodes.
type Report struct {
	Groups    []*Group `json:"groups"`    // the largest first
	Unchanged []string `json:"unchanged"` // nodes
}

// Failed reports whether some node does not compile.
func (r *Report) Failed() bool {
	return slices.ContainsFunc(r.Groups, func(g *Group) bool { return g.Errors != nil })
}

// one returns the Report of a single node's two plans.
func one(a, b *plan.Plan) *Report {
	return gather([]*Group{{Nodes: []string{b.Node}, Diff: compare.Plans(a, b)}})
}

// A side is one repo, from which many nodes are compiled.
type side struct {
	job    runner.Job
	nodes  []string
	files  *remembered
	parsed compile.Parsed
}

func (s *side) compile(ctx context.Context, name string) (*plan.Plan, error) {
	if _, known := slices.BinarySearch(s.nodes, name); !known && !slices.Contains(s.nodes, "default") {
		return &plan.Plan{}, nil // the node is new, or has gone
	}
	in, err := s.job.For(name).Input(ctx)
	if err != nil {
		return nil, err
	}
	in.Repo, in.Parsed = s.files, &s.parsed
	result, err := compile.Compile(ctx, in)
	if err != nil {
		return nil, err
	}
	return result.Plan, nil
}

// allNodes compiles every node of two repos from its saved facts, on every core.
func allNodes(ctx context.Context, a, b runner.Job) (*Report, error) {
	debug.SetGCPercent(800) // little stays alive from one node to the next
	sides := []*side{{job: a}, {job: b}}
	for _, s := range sides {
		files, err := s.job.Files()
		if err != nil {
			return nil, err
		}
		if s.nodes, err = s.job.Nodes(); err != nil {
			return nil, err
		}
		s.files, s.job.Print = &remembered{FS: files}, nil
	}
	names := slices.Compact(slices.Sorted(slices.Values(slices.Concat(sides[0].nodes, sides[1].nodes))))
	if len(names) == 0 {
		return nil, errors.New("cannot find a node in either repo; add nodes/NAME.json, or save a node's facts as facts/NAME.json")
	}
	each := make([]*Group, len(names))
	var next atomic.Int64
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for i := next.Add(1) - 1; int(i) < len(names) && ctx.Err() == nil; i = next.Add(1) - 1 {
				each[i] = compareNode(ctx, sides[0], sides[1], names[i])
			}
		})
	}
	workers.Wait()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return gather(each), nil
}

func compareNode(ctx context.Context, a, b *side, name string) *Group {
	g := &Group{Nodes: []string{name}}
	after, err := b.compile(ctx, name)
	if err != nil {
		g.Errors, g.Side = diag.From(err), "new"
		return g
	}
	before, err := a.compile(ctx, name)
	if err != nil {
		g.Errors, g.Side = diag.From(err), "old"
		return g
	}
	g.Diff = compare.Plans(before, after)
	return g
}

func gather(each []*Group) *Report {
	r, alike := &Report{Groups: []*Group{}, Unchanged: []string{}}, map[string]*Group{}
	for _, g := range each {
		if g.Errors == nil && g.Empty() {
			r.Unchanged = append(r.Unchanged, g.Nodes...)
			continue
		}
		// Changes are the same too if each has its own node's name in the same places.
		exact := g.signature()
		nameless := compare.WithoutName(exact, g.Nodes[0])
		if same := cmp.Or(alike[exact], alike[nameless]); same != nil {
			same.Nodes = append(same.Nodes, g.Nodes...)
		} else {
			alike[exact], alike[nameless], r.Groups = g, g, append(r.Groups, g)
		}
	}
	slices.SortStableFunc(r.Groups, func(a, b *Group) int { return cmp.Or(len(b.Side)-len(a.Side), len(b.Nodes)-len(a.Nodes)) })
	return r
}

// signature is the same for nodes whose changes differ only in the lines around them.
func (g *Group) signature() string {
	var b strings.Builder
	if g.Errors != nil {
		b.WriteString(g.Side + g.Errors.Error())
	} else {
		fmt.Fprint(&b, g.Follows)
		for _, r := range g.Resources {
			fmt.Fprintln(&b, r.Resource, r.Change, r.After)
			for _, f := range r.Fields {
				fmt.Fprintln(&b, f.Name, f.From, f.To, f.Note)
				for line := range strings.Lines(f.Diff) {
					if line[0] == '+' || line[0] == '-' {
						b.WriteString(line)
					}
				}
			}
		}
	}
	return b.String()
}
