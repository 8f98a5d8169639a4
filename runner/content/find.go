package content

import (
	"path"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/glob"
	"simmer/internal/value"
	"simmer/runner/cookbook"
	"simmer/runner/repo"
)

// findSources is the builtin find_sources.
func (st *Store) findSources(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	pos := st.star.Caller()
	bookName, _ := cookbook.Split(pos.File)
	var folder, pattern string
	var optional bool
	err := eval.Unpack("find_sources", args, kwargs,
		"folder", &folder, "pattern", &pattern, "cookbook??", &bookName, "optional?", &optional)
	if err != nil {
		return nil, err
	}
	if folder != filesDir && folder != templatesDir {
		return nil, diag.New(diag.Pos{}, "invalid call", "find_sources looks in files or templates, not in %q.", folder).
			WithHint(`Write find_sources("files", "keys/*.pub").`)
	}
	if optional && !slices.Contains(cookbook.Names(st.repo), bookName) {
		return starlark.NewList(nil), nil
	}
	book, pattern, err := st.splitSource(pattern, bookName, folder, pos)
	if err != nil {
		return nil, err
	}
	if _, err := glob.Match(pattern, ""); err != nil {
		return nil, diag.New(diag.Pos{}, "invalid pattern", "%q has a bracket that cannot be read, or ends in a backslash.", pattern).
			WithHint("Put a backslash before a bracket that is part of a name.")
	}
	if _, choices, _ := strings.Cut(pattern, "{"); strings.Contains(choices, ",") {
		return nil, diag.New(diag.Pos{}, "invalid pattern", "%q has choices in braces.", pattern).
			WithHint("Make one call for each, and join the lists with +.")
	}
	entries, err := st.repo.Walk(book.Dir + "/" + folder)
	if err != nil {
		return nil, err
	}
	var names []string
	parts := strings.Split(pattern, "/")
	for _, e := range entries {
		name := st.sourceName(e, parts)
		if name != "" && !repo.EditorsOwn(path.Base(name)) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return eval.FromValue(value.Strings(slices.Compact(names)...)), st.star.Machine.Charge(len(entries) * len(parts))
}

// sourceName returns what source would call e, or "" if that does not match the pattern.
// It leaves out a first folder that locate adds.
func (st *Store) sourceName(e repo.Entry, pattern []string) string {
	name := strings.Split(e.Name, "/")
	if !matchParts(pattern, name) && !matchParts(pattern, name[1:]) {
		return "" // before specificFolders, which makes the plan depend on facts
	}
	inFolder := e.IsDir || len(name) > 1
	if inFolder && (name[0] == "default" || slices.Contains(st.specificFolders(), name[0])) {
		name = name[1:]
	}
	if !matchParts(pattern, name) {
		return ""
	}
	return path.Join(name...)
}

// matchParts is glob.Match on the parts of a path, where "**" stands for any number of them.
func matchParts(pattern, name []string) bool {
	if len(pattern) != len(name) && !slices.Contains(pattern, "**") {
		return false
	}
	matched := make([]bool, len(name)+1) // whether the pattern so far matches name[:i]
	matched[0] = true
	for _, part := range pattern {
		next := make([]bool, len(name)+1)
		next[0] = matched[0] && part == "**"
		for i := range name {
			if part == "**" {
				next[i+1] = matched[i+1] || next[i]
			} else if matched[i] {
				next[i+1], _ = glob.Match(part, name[i]) // findSources has checked the pattern
			}
		}
		matched = next
	}
	return matched[len(name)]
}
