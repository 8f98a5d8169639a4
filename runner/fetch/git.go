package fetch

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"
)

const (
	gitNamespace = "git"
	tipRef       = "refs/simmer/tip"
	pinRef       = "refs/simmer/pin"
)

// An object is a commit or an annotated tag.
type object struct {
	header    map[string]string
	message   string // all but the signature
	signature string
}

func parseObject(text string) object {
	o := object{header: map[string]string{}}
	head, body, _ := strings.Cut(text, "\n\n")
	signatureKey := "gpgsig"
	if tree, _, _ := strings.Cut(head, "\n"); len(tree) == len("tree ")+64 {
		signatureKey = "gpgsig-sha256"
	}
	signing := false
	for line := range strings.Lines(head + "\n") {
		key, rest, _ := strings.Cut(line, " ")
		if signing = key == signatureKey || signing && key == ""; signing {
			o.signature += rest
			continue
		}
		o.message += line
		if o.header[key] == "" {
			o.header[key] = strings.TrimSuffix(rest, "\n")
		}
	}
	if i := strings.LastIndex("\n"+body, "\n-----BEGIN "); i >= 0 && o.isTag() {
		body, o.signature = body[:i], body[i:]
	}
	o.message += "\n" + body
	return o
}

func (o object) isTag() bool { return o.header["tag"] != "" }

func (o object) time() time.Time {
	var seconds int64
	if fields := strings.Fields(cmp.Or(o.header["tagger"], o.header["committer"])); len(fields) >= 2 {
		seconds, _ = strconv.ParseInt(fields[len(fields)-2], 10, 36) // a time that cannot be read is the oldest
	}
	return time.Unix(seconds, 0).UTC()
}

// commitOf returns the commit that name leads to, or "" if it has not been fetched.
func (s *Source) commitOf(ctx context.Context, name string) string {
	out, _ := s.git(ctx, "rev-parse", "--verify", "--quiet", name+"^{commit}")
	return strings.TrimSpace(out)
}

// resolve fetches a ref, and the commit pin if that is set. It returns the commit, and the
// local name to look for a tag under.
func (s *Source) resolve(ctx context.Context, ref, pin string) (commit, name string, err error) {
	if pin != "" && !isCommit(pin) {
		return "", "", fmt.Errorf("%q is not the full name of a commit", pin)
	}
	if err := s.initGit(ctx); err != nil {
		return "", "", err
	}
	if isCommit(ref) {
		ref, pin = "", cmp.Or(pin, ref)
	}
	if pin == "" || s.commitOf(ctx, pin) == "" {
		err = s.pull(ctx, cmp.Or(ref, "HEAD"), tipRef)
	}
	if tip := s.commitOf(ctx, tipRef); pin == "" || pin == tip {
		if err == nil && tip == "" {
			err = cmp.Or(context.Cause(ctx), fmt.Errorf("%s is not a commit", ref))
		}
		return tip, tipRef, err
	}
	if s.commitOf(ctx, pin) != pin {
		return pin, pin, s.pull(ctx, pin, pinRef)
	}
	return pin, pin, nil
}

func (s *Source) fetchGit(ctx context.Context, f *fetch) (*record, error) {
	commit, name, err := s.resolve(ctx, s.address.ref, f.pin)
	if err != nil {
		return nil, err
	}
	text, err := s.git(ctx, "cat-file", "commit", commit)
	if err != nil {
		return nil, err
	}
	o := parseObject(text)
	r := &record{ID: commit, Time: o.time(), Name: commit + wholeSuffix, Whole: true}
	if f.signers != nil {
		if r.Proof, err = s.proveCommit(ctx, f, commit, name, o); err != nil {
			return nil, fmt.Errorf("commit %s: %w", commit, err)
		}
		if _, err := s.excuse(s.checkHistory(ctx, f.Good, r), f.permit, f.memory, commit); err != nil {
			return nil, err
		}
	}
	if g := f.Good; g != nil && g.ID == commit && g.Branch != "" {
		r.Caption = g.Caption
	} else {
		r.Caption = s.captionOf(ctx, commit, text)
	}
	return r, s.store.install(s.path("revisions", r.Name), func(tmp string) error { return s.export(ctx, commit, tmp) })
}

// proveCommit prefers the signature of the tag called name, if it is one.
func (s *Source) proveCommit(ctx context.Context, f *fetch, commit, name string, o object) (*proof, error) {
	p, err := prove(f.signers, gitNamespace, []byte(o.message), []byte(o.signature))
	text, _ := s.git(ctx, "cat-file", "tag", name) // it fails for a branch
	tag := parseObject(text)
	if tag.signature == "" || tag.header["object"] != commit {
		return p, err
	}
	if want := strings.TrimPrefix(strings.TrimPrefix(s.address.ref, "refs/"), "tags/"); tag.header["tag"] != want {
		return nil, refused("its tag was signed as %q, not as %q", tag.header["tag"], want)
	}
	tagged, tagErr := prove(f.signers, gitNamespace, []byte(tag.message), []byte(tag.signature))
	if tagErr != nil && err == nil {
		return p, nil
	}
	return tagged, tagErr
}

// checkHistory refuses a signed commit that would take the node back from good, which may
// be nil. History moves on by descent. Where it was rewritten, or a tag was signed anew for
// an earlier commit, the signed times decide.
func (s *Source) checkHistory(ctx context.Context, good, next *record) error {
	if good == nil || good.Proof == nil || next.Proof == nil || next.Proof.Namespace != gitNamespace {
		return nil
	}
	descends := func(from, to string) bool {
		_, err := s.git(ctx, "merge-base", "--is-ancestor", from, to)
		return err == nil
	}
	was, now := parseObject(string(good.Proof.Message)), parseObject(string(next.Proof.Message))
	switch {
	case good.Proof.same(next.Proof):
		return nil
	case was.isTag() && now.time().Before(was.time()): // after a rollback, what was left behind is a descendant
	case descends(good.ID, next.ID):
		return nil
	case now.time().After(was.time()) && (now.isTag() || !descends(next.ID, good.ID)):
		return nil
	}
	return refused("commit %s is older than this node's %s; to roll back, sign a new commit that reverts, or a new tag", next.ID, good.ID)
}
