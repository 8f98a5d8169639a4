package fetch

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"simmer/runner/fetch/tree"
)

// maxNesting bounds how deep submodules may have submodules. It is listed in docs/operating/sources.md.
const maxNesting = 10

// An exporter writes the files of one commit, with its submodules and its LFS content.
// The commit names each of those by a hash, so its signature covers them too.
type exporter struct {
	source  *Source
	commit  string
	dir     string // the folder of the commit to take, or "" for all
	prefix  string // where that goes in the result
	nesting int
	add     tree.Add
}

// export makes the folder dir from a commit.
func (s *Source) export(ctx context.Context, commit, dir string) error {
	return tree.Build(dir, s.spec.Limit, func(add tree.Add) error {
		return exporter{source: s, commit: commit, dir: s.address.dir, add: add}.run(ctx)
	})
}

// A gitlink is a submodule's place in a commit.
type gitlink struct{ path, commit string }

func (e exporter) run(ctx context.Context) error {
	links, err := e.gitlinks(ctx)
	if err != nil {
		return err
	}
	for _, link := range links {
		if inner, ok := below(e.dir, link.path); ok {
			return e.submodule(ctx, link, inner, e.prefix)
		}
	}
	if err := e.files(ctx); err != nil {
		return err
	}
	for _, link := range links {
		if place, ok := below(link.path, e.dir); ok {
			if err := e.submodule(ctx, link, "", path.Join(e.prefix, place)); err != nil {
				return err
			}
		}
	}
	return nil
}

// below returns name as seen from folder, if it is that folder or lies in it.
func below(name, folder string) (string, bool) {
	if folder == "" {
		return name, true
	}
	rest, ok := strings.CutPrefix(name+"/", folder+"/")
	return strings.TrimSuffix(rest, "/"), ok
}

func (e exporter) gitlinks(ctx context.Context) (links []gitlink, err error) {
	listing, err := e.source.git(ctx, "ls-tree", "-r", "-d", "-z", e.commit)
	for entry := range strings.SplitSeq(listing, "\x00") {
		if rest, ok := strings.CutPrefix(entry, "160000 commit "); ok {
			commit, name, _ := strings.Cut(rest, "\t")
			links = append(links, gitlink{name, commit})
		}
	}
	return links, err
}

// files adds what the commit itself holds.
func (e exporter) files(ctx context.Context) error {
	s, root := e.source, e.commit+":"+e.dir
	if kind, _ := s.git(ctx, "cat-file", "-t", root); kind != "tree\n" {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return fmt.Errorf("commit %s has no folder %s", e.commit, e.dir)
	}
	f, err := os.Create(s.store.scratch())
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	out := &capped{w: f, limit: s.spec.Limit}
	command := inBare(s.path("git"))
	command.Stdout = out
	err = s.runGit(ctx, command, "archive", "--format=tar", root)
	if err = cmp.Or(out.err, err); err != nil {
		return err
	}
	lfs := &lfsCache{source: s, commit: e.commit, used: map[string]bool{}}
	archive := tar.NewReader(io.NewSectionReader(f, 0, out.size))
	for ctx.Err() == nil {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			lfs.dropUnused()
			return nil
		}
		if err == nil {
			err = e.entry(ctx, header, archive, lfs)
		}
		if err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

func (e exporter) entry(ctx context.Context, header *tar.Header, body io.Reader, lfs *lfsCache) error {
	name, mode := path.Join(e.prefix, header.Name), header.FileInfo().Mode()
	switch {
	case header.Typeflag == tar.TypeXGlobalHeader:
		return nil
	case !filepath.IsLocal(header.Name):
		return fmt.Errorf("its entry %q leads outside it", header.Name)
	case mode&fs.ModeSymlink != 0:
		return e.add(name, mode, strings.NewReader(header.Linkname))
	case mode.IsDir() || header.Size >= tree.MaxPointer:
		return e.add(name, mode, body)
	}
	data, err := io.ReadAll(body)
	if err != nil {
		return err
	}
	pointer, ok := tree.ParsePointer(data)
	if !ok {
		return e.add(name, mode, bytes.NewReader(data))
	}
	content, err := lfs.open(ctx, pointer)
	if err != nil {
		return fmt.Errorf("its file %q is in git LFS: %w", name, err)
	}
	return errors.Join(e.add(name, mode, content), content.Close())
}

// submodule adds the folder dir of a submodule at prefix.
func (e exporter) submodule(ctx context.Context, link gitlink, dir, prefix string) error {
	if e.nesting == maxNesting {
		return fmt.Errorf("its submodules are nested more than %d deep", maxNesting)
	}
	a, err := e.submoduleAddress(ctx, link.path)
	if err != nil {
		return fmt.Errorf("submodule %q: %w", link.path, err)
	}
	s := e.source.at(a)
	if _, _, err = s.resolve(ctx, "", link.commit); err == nil {
		touch(s.path())
		err = exporter{source: s, commit: link.commit, dir: dir, prefix: prefix, nesting: e.nesting + 1, add: e.add}.run(ctx)
	}
	if err != nil {
		return fmt.Errorf("submodule %q, from %s: %w", link.path, s, err)
	}
	return nil
}

func (e exporter) submoduleAddress(ctx context.Context, folder string) (address, error) {
	listing, _ := e.source.git(ctx, "config", "--null", "--blob", e.commit+":.gitmodules", "--list") // it may be absent
	settings, section := map[string]string{}, ""
	for entry := range strings.SplitSeq(listing, "\x00") {
		key, text, _ := strings.Cut(entry, "\n")
		settings[key] = text
		if name, ok := strings.CutSuffix(key, ".path"); ok && path.Clean(text) == folder {
			section = name
		}
	}
	if ctx.Err() != nil {
		return address{}, context.Cause(ctx)
	}
	if settings[section+".url"] == "" {
		return address{}, errors.New(`.gitmodules has no URL for it; add it with "git submodule add", or commit its files`)
	}
	return e.source.address.related(settings[section+".url"])
}

// related returns the address of a git URL that a's repository names. It gets a's
// credentials if it is on the same server.
func (a address) related(text string) (address, error) {
	switch {
	case strings.HasPrefix(text, "./") || strings.HasPrefix(text, "../"):
		text = joinRelative(a.place, text)
	case strings.HasPrefix(text, "/"):
		text = (&url.URL{Scheme: "file", Path: text}).String()
	}
	if strings.Contains(text, "://") && !strings.HasPrefix(text, "git+") {
		text = "git+" + text
	}
	other, err := parseAddress(text)
	switch {
	case err != nil:
		return other, err
	case other.kind != gitKind || other.ref != "" || other.dir != "":
		return other, errors.New("its URL is not that of a git repository; write one such as https://HOST/PATH or USER@HOST:PATH")
	case other.local() != "" && a.local() == "":
		return other, errors.New("its URL is a path, and a repository on a server may not name this machine's files")
	}
	if other.user == nil && server(other.place) == server(a.place) {
		other.user = a.user
	}
	return other, nil
}

// joinRelative resolves a submodule's URL as git does, with base as a folder.
func joinRelative(base, relative string) string {
	start, folder := server(base), strings.TrimPrefix(base, server(base))
	return start + path.Join(folder, relative)
}

// server returns the start of a git URL, up to its path.
func server(place string) string {
	scheme, rest, ok := strings.Cut(place, "://")
	if !ok {
		login, _, _ := strings.Cut(place, ":")
		return login + ":"
	}
	name, _, _ := strings.Cut(rest, "/")
	return scheme + "://" + name
}

// capped writes up to a limit, and keeps its error, which git would only report as a broken pipe.
type capped struct {
	w           io.Writer
	limit, size int64
	err         error
}

func (c *capped) Write(p []byte) (n int, err error) {
	c.size += int64(len(p))
	if c.size > c.limit {
		c.err = tree.TooLarge(c.limit)
	} else {
		n, c.err = c.w.Write(p)
	}
	return n, c.err
}
