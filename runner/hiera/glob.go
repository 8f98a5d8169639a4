package hiera

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"simmer/internal/diag"
	"simmer/runner/repo"
)

// glob returns the files that match pattern, as Ruby's Dir.glob does: the
// choices in braces in written order, and within each in order of name. A level's
// files rank in that order, which Go's glob libraries do not keep.
func glob(r *repo.Repo, pattern string, at diag.Pos) ([]string, error) {
	const most = 1024
	g := globber{repo: r, at: at}
	for pending, count := []string{pattern}, 0; len(pending) > 0; {
		next := pending[0]
		pending = pending[1:]
		if choices := expandBraces(next); choices != nil {
			count += len(choices)
			if count > most {
				return nil, diag.New(at, "limit exceeded", "The braces in the glob give more than %d choices.", most).WithHint("Use * instead.")
			}
			pending = append(choices, pending...)
			continue
		}
		dir, rest := ".", path.Clean(next)
		if path.IsAbs(rest) { // start at the last folder that is spelt out, and list none above it
			dir = path.Dir(rest[:strings.IndexAny(rest+"*", `*?[\`)])
			rest = strings.TrimLeft(rest[len(dir):], "/")
		}
		if !fs.ValidPath(rest) {
			continue
		}
		g.parts = strings.Split(strings.ReplaceAll(rest, "[!", "[^"), "/")
		if err := g.walk(dir, []int{0}); err != nil {
			return nil, err
		}
	}
	return g.files, nil
}

// expandBraces returns pattern with each choice of its first braces, or nil.
func expandBraces(pattern string) []string {
	var choices []string
	open, start, depth := 0, 0, 0
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case c == '{':
			depth++
			if depth == 1 {
				open, start = i, i+1
			}
		case c == '}' && depth > 1:
			depth--
		case c == ',' && depth == 1:
			choices, start = append(choices, pattern[start:i]), i+1
		case c == '}' && depth == 1:
			choices = append(choices, pattern[start:i])
			for k, choice := range choices {
				choices[k] = pattern[:open] + choice + pattern[i+1:]
			}
			return choices
		}
	}
	return nil
}

type globber struct {
	repo  *repo.Repo
	at    diag.Pos
	parts []string
	files []string
}

// crossesFolders reports whether a part is "**/", which stands for any number.
func (g *globber) crossesFolders(part int) bool {
	return g.parts[part] == "**" && part < len(g.parts)-1
}

// walk searches dir, whose entries may match any of the parts at the indexes.
func (g *globber) walk(dir string, indexes []int) error {
	const deepest = 32
	if strings.Count(dir, "/") > deepest {
		return diag.New(g.at, "limit exceeded", "The glob goes more than %d folders deep, at %s.", deepest, dir).
			WithHint("Look for a link that leads to a folder above it.")
	}
	for i := 0; i < len(indexes); i++ {
		if next := indexes[i] + 1; g.crossesFolders(indexes[i]) && !slices.Contains(indexes, next) {
			indexes = append(indexes, next)
		}
	}
	entries, err := g.repo.List(dir)
	for i := 0; i < len(entries) && err == nil; i++ {
		name := path.Join(dir, entries[i].Name)
		var next []int
		next, err = g.advance(entries[i].Name, indexes)
		whole := slices.Contains(next, len(g.parts))
		if whole {
			next = next[:len(next)-1]
		}
		switch {
		case err != nil:
		case !entries[i].IsDir && whole:
			g.files = append(g.files, name)
		case entries[i].IsDir && len(next) > 0:
			err = g.walk(name, next)
		}
	}
	return err
}

// advance returns, in order, the indexes of the parts that may follow name.
func (g *globber) advance(name string, indexes []int) (next []int, err error) {
	for _, i := range indexes {
		matches, err := path.Match(g.parts[i], name)
		switch {
		case err != nil:
			return nil, diag.New(g.at, "invalid hiera.yaml", "Cannot read %q as a part of a glob.", g.parts[i]).
				WithHint("Close the bracket, or put a backslash before it.")
		case !matches || name[0] == '.' && g.parts[i][0] != '.':
		case g.crossesFolders(i):
			next = append(next, i)
		default:
			next = append(next, i+1)
		}
	}
	slices.Sort(next)
	return slices.Compact(next), nil
}
