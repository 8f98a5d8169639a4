package fetch

import (
	"context"
	"os"
	"strings"
	"time"

	"simmer/internal/git"
)

// withCaption returns r, or if it is a commit that an earlier release has stored, a copy that has a caption.
func (s *Source) withCaption(ctx context.Context, r *record) *record {
	if s.address.kind != gitKind || r.Caption != (git.Caption{}) {
		return r
	}
	text, err := s.git(ctx, "cat-file", "commit", r.ID)
	if err != nil {
		return r
	}
	captioned := *r
	captioned.Caption = s.captionOf(ctx, r.ID, text)
	return &captioned
}

// captionOf returns the caption of a commit, whose object is text.
func (s *Source) captionOf(ctx context.Context, commit, text string) git.Caption {
	_, message, _ := strings.Cut(text, "\n\n")
	return git.NewCaption(s.branchOf(ctx, commit), message)
}

// branchOf returns the source's ref if commit is on it, and otherwise "".
func (s *Source) branchOf(ctx context.Context, commit string) string {
	ref := s.address.ref
	if isCommit(ref) {
		return ""
	}
	if _, err := s.git(ctx, "merge-base", "--is-ancestor", commit, tipRef); err != nil {
		return ""
	}
	if ref == "" || ref == "HEAD" {
		return s.defaultBranch(ctx)
	}
	return ref
}

// defaultBranch returns the branch that the origin's HEAD names, or "" if that is not known.
// A fetch does not tell, so it asks the origin once for each new tip.
func (s *Source) defaultBranch(ctx context.Context) string {
	file, tip := s.path("git", "simmer-head"), s.commitOf(ctx, tipRef)
	known, _ := os.ReadFile(file)
	if branch, found := strings.CutPrefix(string(known), tip+" "); found {
		return branch
	}
	ctx, cancel := context.WithTimeout(ctx, min(5*time.Second, s.spec.Timeout/10))
	defer cancel()
	var refs strings.Builder
	list := s.loggedIn()
	list.Stdout = &refs
	_ = s.runGit(ctx, list, "ls-remote", "--symref", "--", s.address.place, "HEAD") // a name is not worth a failure
	var branch string
	if words := strings.Fields(refs.String()); len(words) >= 3 && words[0] == "ref:" && words[2] == "HEAD" {
		branch = words[1]
	}
	_ = writeText(file, tip+" "+branch) // without it, the next fetch asks again
	return branch
}

// NameBranch gives r the branch that somebody else knows it by, unless it has one.
func (r *Revision) NameBranch(branch string) {
	if r.Caption.Branch == "" {
		r.Caption = git.NewCaption(branch, r.Caption.Subject)
		r.record.Caption = r.Caption
	}
}
