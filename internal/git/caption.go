package git

import (
	"context"
	"strings"
	"unicode"
)

// The most bytes that a Caption keeps, since it is stored with every run and status.
const (
	mostBranch  = 100
	mostSubject = 160
)

// A Caption is what people know a commit by. Either part may be empty. It is users' text,
// so whoever shows it must escape it.
type Caption struct {
	Branch  string `json:"branch,omitempty"` // or a tag
	Subject string `json:"subject,omitempty"`
}

// NewCaption returns the caption of a commit that has a message, and was found under a ref.
func NewCaption(ref, message string) Caption {
	branch := strings.TrimPrefix(strings.TrimPrefix(ref, "refs/heads/"), "refs/tags/")
	var subject strings.Builder
	for line := range strings.Lines(strings.TrimSpace(message)) {
		if strings.TrimSpace(line) == "" || subject.Len() > 4*mostSubject {
			break
		}
		subject.WriteString(line)
	}
	return Caption{Branch: oneLine(branch, mostBranch), Subject: oneLine(subject.String(), mostSubject)}
}

// Describe returns the caption of the commit that name leads to in the clone in dir, as far as it can tell.
func Describe(ctx context.Context, dir, name string) Caption {
	clone := Command{Dir: dir}
	object, err := clone.Output(ctx, "cat-file", "--", "commit", name)
	if err != nil {
		return Caption{}
	}
	ref, _ := clone.Output(ctx, "rev-parse", "--verify", "--quiet", "--symbolic-full-name", "--end-of-options", name) // an id has none
	if remote, found := strings.CutPrefix(ref, "refs/remotes/"); found {
		_, ref, _ = strings.Cut(remote, "/")
	}
	if ref == "HEAD" { // it is detached
		ref = ""
	}
	_, message, _ := strings.Cut(object, "\n\n")
	return NewCaption(ref, message)
}

// DescribeFolder returns the caption of the commit that dir has checked out, unless its files differ from that.
func DescribeFolder(ctx context.Context, dir string) Caption {
	changes, err := Command{Dir: dir}.Output(ctx, "--no-optional-locks", "status", "--porcelain", "--", ".")
	if err != nil || changes != "" {
		return Caption{}
	}
	tracked, _ := Command{Dir: dir}.Output(ctx, "ls-tree", "--name-only", "HEAD") // a folder that the clone ignores has none
	if tracked == "" {
		return Caption{}
	}
	return Describe(ctx, dir, "HEAD")
}

// oneLine returns valid UTF-8 of up to most bytes. It drops the marks that would reorder the text beside it.
func oneLine(text string, most int) string {
	text = strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Bidi_Control, r) {
			return -1
		}
		return r
	}, strings.Join(strings.Fields(text), " "))
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most-len("...")], "") + "..."
}

// CaptionText returns c as in "main: Raise the limit", or "" if nothing is known.
func (c Caption) CaptionText() string {
	c = NewCaption(c.Branch, c.Subject) // another machine may have written it
	if c.Branch == "" || c.Subject == "" {
		return c.Branch + c.Subject
	}
	return c.Branch + ": " + c.Subject
}

// Captioned returns a revision's id, with c in brackets if anything is known.
func (c Caption) Captioned(id string) string {
	text := c.CaptionText()
	if text == "" || id == "" {
		return id
	}
	return id + " (" + text + ")"
}
