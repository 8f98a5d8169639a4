package packages

import (
	"context"
	"fmt"
	"slices"
)

// "install" with a file and no version is met by any version, so that a later upgrade from a
// repository is not undone. But when the file itself changes, the package follows it once.

// sourceStamp tells one source file from another without opening it. It is empty if there is no
// file, or if the action has no need of one.
func (r request) sourceStamp() string {
	if r.source == "" || r.Action != "install" || r.wants[0].version != "" {
		return ""
	}
	_, info, _ := r.Host.Follow(r.source) // a package that is installed needs its file no more
	if !info.Exists() {
		return ""
	}
	return fmt.Sprint(r.source, " ", info.Size, " ", info.ModTime.UnixNano())
}

func (r request) sourceNote() string { return "package source " + r.ID }

// sourceChanged reports whether the source is another file than the package was last seen with.
func (r request) sourceChanged() bool {
	stamp := r.sourceStamp()
	if stamp == "" {
		return false
	}
	last := string(r.Scratch.Recall(r.sourceNote()))
	if last == "" {
		r.noteSource()
	}
	return last != "" && last != stamp
}

func (r request) noteSource() { r.Scratch.Remember(r.sourceNote(), []byte(r.sourceStamp())) }

// followSource returns the move to a changed source's version, or the zero move if have is at that.
func followSource(ctx context.Context, m manager, r request, w want, have []entry) (move, error) {
	next, err := m.choose(ctx, w, have)
	if err != nil {
		return move{}, err
	}
	if next.to != "" && !slices.ContainsFunc(have, func(e entry) bool { return m.matches(next.to, e.version) }) {
		return next, nil
	}
	r.noteSource()
	return move{}, nil
}

// followSource returns the resource's packages, with the version of a changed source if that is not installed.
func (a *apt) followSource(ctx context.Context) ([]want, error) {
	wants := slices.Clone(a.wants)
	if !a.sourceChanged() {
		return wants, nil
	}
	file, err := a.readDeb(ctx, a.source)
	if err != nil {
		return nil, err
	}
	if a.db.find(wants[0].name).satisfies(file.version) {
		a.noteSource()
	} else {
		wants[0].version = file.version
	}
	return wants, nil
}
