// Package check compiles every node and recipe of a repo, and lints what it finds.
// It converges nothing, and runs no program but the ENC.
package check

import (
	"cmp"
	"context"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"simmer/internal/diag"
	"simmer/internal/parallel"
	"simmer/internal/value"
	"simmer/runner"
	"simmer/runner/compile"
	"simmer/runner/facts"
	"simmer/runner/repo"
)

// A Finding is one mistake or warning.
type Finding struct {
	*diag.Diagnostic
	// Nodes are those whose compile met it. It is empty for a lint of the whole repo,
	// and for a recipe that no node runs.
	Nodes []string
}

// Rule returns the finding's kind, as a comment that silences it names it.
func (f Finding) Rule() string { return strings.ToLower(strings.ReplaceAll(f.Summary, " ", "-")) }

// A Report is all that a check found, by file and line.
type Report struct {
	Nodes, Recipes int
	Findings       []*Finding
}

// Count returns how many of the findings are errors, and how many warnings.
func (r *Report) Count() (errors, warnings int) {
	for _, f := range r.Findings {
		if f.Warning {
			warnings++
		} else {
			errors++
		}
	}
	return errors, warnings
}

// A checker gathers what the compiles of one repo have shown.
type checker struct {
	job    *runner.Job
	repo   *repo.Repo
	parsed compile.Parsed

	mu       sync.Mutex
	found    map[[3]any]*Finding
	ran      map[string]bool // recipes
	read     map[string]bool // files
	hasRuby  map[string]bool // cookbooks, of whose uses and offers too little is known
	complete bool            // no compile has met a mistake that hides what it would use
}

// Run checks the job's repo: for every node that it knows, or only for the job's own if
// that is named. Its error says that the check itself could not be made.
func Run(ctx context.Context, job *runner.Job) (*Report, error) {
	nodes, err := job.Nodes()
	if err != nil {
		return nil, err
	}
	if job.Node != "" || len(nodes) == 0 {
		nodes = []string{cmp.Or(job.Node, "default")}
	}
	first, err := Input(ctx, job.For(nodes[0]))
	if err != nil {
		return nil, err
	}
	c := &checker{
		job: job, repo: repo.New(first.Repo), complete: true,
		found: map[[3]any]*Finding{}, ran: map[string]bool{}, read: map[string]bool{}, hasRuby: map[string]bool{},
	}
	parallel.Each(len(nodes), func(i int) { c.compile(ctx, job.For(nodes[i]), nodes[i]) })

	c.add(c.lintRuby(), "")
	report := &Report{Nodes: len(nodes)}
	if catalog, err := compile.Describe(ctx, first); err != nil {
		c.add(diag.From(err), "")
	} else {
		c.add(catalog.Warnings, "")
		var rest []string
		for _, r := range catalog.Recipes {
			if !c.ran[r.Name] {
				rest = append(rest, r.Name)
			}
		}
		parallel.Each(len(rest), func(i int) {
			alone := job.For(nodes[0])
			alone.RunList = &rest[i]
			c.compile(ctx, alone, "")
		})
		report.Recipes = len(catalog.Recipes)
		c.add(c.lintRepo(catalog), "")
	}
	c.add(c.lintUnported(), "")
	c.add(c.lintSecrets(), "")
	c.add(c.repo.Parser.Warnings, "")
	report.Findings = c.sorted()
	return report, context.Cause(ctx)
}

// Input is the job's, but for a node without saved facts it has this machine's
// built-in ones, and those of the cookbooks' plain files.
func Input(ctx context.Context, job *runner.Job) (compile.Input, error) {
	quiet := *job
	quiet.Print = nil
	in, err := quiet.Input(ctx)
	if err != nil || job.FactsFile != "" {
		return in, err
	}
	in.Facts = facts.New(ctx, facts.Options{Cookbooks: func() (folders []facts.Folder) {
		dirs, _ := fs.Glob(in.Repo, "cookbooks/*/facts.d") // the pattern is sound
		for _, dir := range dirs {
			folders = append(folders, facts.Folder{FS: in.Repo, Dir: dir})
		}
		return folders
	}})
	return in, nil
}

// compile compiles one node, or if node is "" one recipe by itself.
func (c *checker) compile(ctx context.Context, job *runner.Job, node string) {
	in, err := Input(ctx, job)
	faults := diag.From(err)
	var result *compile.Result
	in.Explain, in.Parsed = true, &c.parsed
	if err == nil {
		faults, result = lint(ctx, in)
	}
	faults = slices.DeleteFunc(faults, func(d *diag.Diagnostic) bool {
		return node == "" && comesOfRunningAlone(d) || node == "default" && d.Summary == "no run list"
	})
	c.add(faults, node)

	c.mu.Lock()
	defer c.mu.Unlock()
	if result == nil {
		c.complete = c.complete && !faults.HasErrors()
		return
	}
	for _, r := range result.Plan.Recipes {
		c.ran[r.Name] = true
	}
	for _, read := range result.Reads() {
		c.read[read.Path] = true
	}
}

func (c *checker) add(faults diag.List, node string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, d := range faults {
		key := [3]any{d.Pos, d.Summary, d.Detail}
		if d.Warning && d.Pos.Line > 0 { // a loop would repeat it for each resource
			key[2] = nil
		}
		if c.found[key] == nil || d.Detail < c.found[key].Detail { // the same one, whichever core came first
			c.found[key] = &Finding{Diagnostic: d, Nodes: cmp.Or(c.found[key], &Finding{}).Nodes}
		}
		if f := c.found[key]; node != "" && !slices.Contains(f.Nodes, node) {
			f.Nodes = append(f.Nodes, node)
		}
	}
}

func (c *checker) text(file string) string {
	data, _ := c.repo.Bytes(file) // a compile that needs it says what is wrong with it
	text, _ := diag.Text(file, data)
	return text
}

func (c *checker) sorted() (findings []*Finding) {
	for _, f := range c.found {
		slices.Sort(f.Nodes)
		if !c.silenced(f) {
			findings = append(findings, f)
		}
	}
	slices.SortFunc(findings, func(a, b *Finding) int {
		return cmp.Or(cmp.Compare(a.Pos.File, b.Pos.File), cmp.Compare(a.Pos.Line, b.Pos.Line), cmp.Compare(a.Pos.Col, b.Pos.Col),
			cmp.Compare(a.Summary, b.Summary), cmp.Compare(a.Detail, b.Detail))
	})
	return findings
}

// silenced reports whether a warning's line, or the one above it, has the comment
// "simmer: ignore RULE".
func (c *checker) silenced(f *Finding) bool {
	if !f.Warning || !fs.ValidPath(f.Pos.File) {
		return false
	}
	text, line := c.text(f.Pos.File), max(int(f.Pos.Line), 1)
	_, rules, _ := strings.Cut(diag.Line(text, line-1)+" "+diag.Line(text, line), "simmer: ignore ")
	return slices.Contains(strings.FieldsFunc(rules, func(r rune) bool { return r == ',' || r == ' ' }), f.Rule())
}

func warning(pos diag.Pos, summary, hint, format string, args ...any) *diag.Diagnostic {
	return diag.New(pos, summary, format, args...).WithHint(hint).AsWarning()
}

func holdsSecret(values ...value.Value) (holds bool) {
	for _, v := range values {
		v.Secrets(func(string) { holds = true })
	}
	return holds
}
