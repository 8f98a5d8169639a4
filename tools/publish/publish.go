// Package publish writes signed releases for a static web server: a bundle of a repo, or a
// plan for each node. It also signs a folder where it is. docs/operating/sources.md gives the layout.
package publish

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"golang.org/x/crypto/ssh"

	"simmer/internal/atomicfile"
	"simmer/internal/git"
	"simmer/runner"
	"simmer/runner/cookbook"
	"simmer/runner/fetch"
	"simmer/runner/fetch/signing"
	"simmer/runner/fetch/tree"
	"simmer/runner/repo"
)

// Options say what to publish, and where.
type Options struct {
	Job runner.Job // with its locked cookbooks and its inputs
	Out string     // a folder, which is made if need be
	Key string     // as for signing.OpenKey; "" signs nothing
	// Serial must exceed those already published. The default is the time in seconds, which
	// grows even if each release is written to an empty folder.
	Serial int64
	Time   time.Time
	// Caption is that of the commit that is published, if any.
	Caption git.Caption
}

// A Result says what was published.
type Result struct {
	Serial   int64    `json:"serial"`
	Signer   string   `json:"signer,omitempty"` // the key's fingerprint
	Releases []string `json:"releases"`         // the files for nodes to name
	// Searched names the nodes whose plans hold the answer to a search, which no fleet can refresh.
	Searched []string `json:"searched,omitempty"`
}

// A publisher writes one serial's releases.
type publisher struct {
	Options
	key    ssh.Signer
	result Result
}

// begin opens the key, and chooses a serial above those of the releases in dir.
func begin(ctx context.Context, o Options, dir string) (p *publisher, err error) {
	if info, err := os.Stat(o.Job.Repo); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("cannot publish %s: there is no such folder", o.Job.Repo)
	}
	if err := checkWhole(o.Job.Repo, o.Out, o.Job.StateDir); err != nil {
		return nil, err
	}
	p = &publisher{Options: o}
	if o.Key != "" {
		if p.key, err = signing.OpenKey(ctx, o.Key); err != nil {
			return nil, err
		}
		p.result.Signer = ssh.FingerprintSHA256(p.key.PublicKey())
	}
	var last int64
	names, _ := fs.Glob(os.DirFS(dir), "*"+fetch.ReleaseSuffix)
	for _, name := range names {
		data, err := os.ReadFile(filepath.Join(dir, name))
		var r *fetch.Release
		if err == nil {
			r, err = fetch.ParseRelease(data)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", filepath.Join(dir, name), err)
		}
		last = max(last, r.Serial)
	}
	if p.Serial = cmp.Or(o.Serial, max(o.Time.Unix(), last+1)); p.Serial <= last {
		return nil, fmt.Errorf("cannot publish as serial %d: it must be above %d, or nodes would refuse it", p.Serial, last)
	}
	p.result.Serial = p.Serial
	return p, nil
}

// release writes the release of some content to file, after its signature.
func (p *publisher) release(file string, r fetch.Release) error {
	r.Serial, r.Time, r.Caption = p.Serial, p.Time.UTC().Truncate(time.Second), p.Caption
	text := r.Encode()
	if p.key != nil {
		signature, err := signing.Sign(p.key, fetch.Namespace, text)
		if err == nil {
			err = atomicfile.WriteText(file+".sig", 0o644, string(signature))
		}
		if err != nil {
			return err
		}
	}
	return atomicfile.WriteText(file, 0o644, string(text))
}

// add writes the content NAME+suffix and its release into dir.
func (p *publisher) add(dir, kind, name, suffix string, fill func(io.Writer) error) error {
	h := sha256.New()
	err := atomicfile.Write(filepath.Join(dir, name+suffix), 0o644, func(w io.Writer) error { return fill(io.MultiWriter(w, h)) })
	if err != nil {
		return err
	}
	return p.release(filepath.Join(dir, name+fetch.ReleaseSuffix), fetch.Release{Kind: kind, File: name + suffix, Hash: fmt.Sprintf("sha256:%x", h.Sum(nil))})
}

// commit has fill write the serial's folder, and only then points the named releases at it.
// So a failure, or a node that fetches meanwhile, finds nothing half done.
func (p *publisher) commit(names []string, fill func(dir string) error) (*Result, error) {
	if err := os.MkdirAll(p.Out, 0o755); err != nil {
		return nil, err
	}
	staging, err := os.MkdirTemp(p.Out, ".simmer-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(staging) }()
	if err := fill(staging); err != nil {
		return nil, err
	}
	dir := filepath.Join(p.Out, strconv.FormatInt(p.Serial, 10))
	if err := errors.Join(os.Chmod(staging, 0o755), os.Rename(staging, dir)); err != nil {
		return nil, fmt.Errorf("cannot publish as serial %d: %w", p.Serial, err)
	}
	for _, name := range names {
		name += fetch.ReleaseSuffix
		for _, file := range []string{name + ".sig", name} {
			if err := mirror(filepath.Join(dir, file), filepath.Join(p.Out, file)); err != nil {
				return nil, err
			}
		}
		p.result.Releases = append(p.result.Releases, filepath.Join(p.Out, name))
	}
	return &p.result, nil
}

// mirror makes to the same as from, which may be absent.
func mirror(from, to string) error {
	data, err := os.ReadFile(from)
	if errors.Is(err, fs.ErrNotExist) {
		return os.RemoveAll(to)
	} else if err != nil {
		return err
	}
	return atomicfile.WriteText(to, 0o644, string(data))
}

// files returns the tree of a repo, less the folders that simmer itself writes.
func (p *publisher) files(fsys fs.FS, skip ...string) (tree.Tree, error) {
	skipped := among(append(skip, p.Job.StateDir)...)
	key, _ := os.Stat(p.Key)
	holdsKey := false
	t := tree.Tree{FS: fsys, Skip: func(info fs.FileInfo) bool {
		holdsKey = holdsKey || os.SameFile(info, key) && filepath.Ext(p.Key) != ".pub"
		return skipped(info)
	}}
	if _, err := t.Hash(); err != nil {
		return t, fmt.Errorf("cannot read the repo: %w", err)
	}
	if holdsKey {
		return t, fmt.Errorf("the key %s is inside the repo, and every node would get it; move it out", p.Key)
	}
	return t, nil
}

// Bundle publishes the repo and its locked cookbooks as bundle.release.
func Bundle(ctx context.Context, o Options) (*Result, error) {
	p, err := begin(ctx, o, o.Out)
	if err != nil {
		return nil, err
	}
	fsys := repo.Overlay(os.DirFS(o.Job.Repo), cookbook.Root, o.Job.Cookbooks)
	if len(cookbook.Names(repo.New(fsys))) == 0 {
		return nil, fmt.Errorf("cannot publish %s: it has no cookbooks; check --repo", o.Job.Repo)
	}
	return p.commit([]string{"bundle"}, func(dir string) error {
		files, err := p.files(fsys, o.Out, dir)
		if err != nil {
			return err
		}
		return p.add(dir, fetch.BundleRelease, "bundle", ".tar.gz", files.Pack)
	})
}

// InPlace signs the repo's folder as it is, for nodes that get it by other means or as an archive.
func InPlace(ctx context.Context, o Options) (*Result, error) {
	p, err := begin(ctx, o, o.Job.Repo)
	if err != nil {
		return nil, err
	}
	files, err := p.files(os.DirFS(o.Job.Repo))
	if err != nil {
		return nil, err
	}
	hash, err := files.Hash()
	if err != nil {
		return nil, err
	}
	seal := filepath.Join(o.Job.Repo, tree.Seal)
	p.result.Releases = []string{seal}
	return &p.result, p.release(seal, fetch.Release{Kind: fetch.FolderRelease, Hash: hash})
}

// Now returns the Time for a release: that of SOURCE_DATE_EPOCH if it is set, for a build that can be repeated.
func Now() (time.Time, error) {
	text := os.Getenv("SOURCE_DATE_EPOCH")
	if text == "" {
		return time.Now(), nil
	}
	seconds, err := strconv.ParseInt(text, 10, 36)
	if err != nil {
		return time.Time{}, fmt.Errorf("SOURCE_DATE_EPOCH is %q, not a time in seconds", text)
	}
	return time.Unix(seconds, 0), nil
}
