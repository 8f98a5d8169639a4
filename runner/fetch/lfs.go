package fetch

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"strings"

	"simmer/internal/git"
	"simmer/runner/fetch/tree"
)

// An lfsCache gives the LFS content of one commit. It is git-lfs's own store in the source's
// bare repository, so a new revision downloads only what has changed.
type lfsCache struct {
	source *Source
	commit string
	used   map[string]bool // by OID
}

func (c *lfsCache) file(p tree.Pointer) string {
	return c.source.path("git", "lfs", "objects", p.OID[:2], p.OID[2:4], p.OID)
}

// open returns the content that a pointer stands for, once it is known to have that hash.
func (c *lfsCache) open(ctx context.Context, p tree.Pointer) (*os.File, error) {
	if p.Size > c.source.spec.Limit {
		return nil, tree.TooLarge(c.source.spec.Limit)
	}
	if p.Size == 0 {
		return os.Open(os.DevNull) // git-lfs stores nothing for it
	}
	c.used[p.OID] = true
	if !holds(c.file(p), p) {
		_ = os.Remove(c.file(p)) // git-lfs would trust a damaged copy
		if err := c.download(ctx, p); err != nil {
			return nil, err
		}
		if !holds(c.file(p), p) {
			return nil, errors.New("git-lfs did not bring the content that the commit names")
		}
	}
	return os.Open(c.file(p))
}

func holds(file string, p tree.Pointer) bool {
	f, err := os.Open(file)
	if err != nil {
		return false
	}
	defer func() { _ = f.Close() }()
	h := sha256.New()
	size, err := io.Copy(h, f)
	return err == nil && size == p.Size && hex.EncodeToString(h.Sum(nil)) == p.OID
}

func (c *lfsCache) download(ctx context.Context, p tree.Pointer) error {
	if _, err := exec.LookPath("git-lfs"); err != nil {
		return errors.New("the git-lfs program is not installed; install it, or publish a bundle from a whole checkout")
	}
	s := c.source
	command := s.loggedIn()
	command.Stdin = fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %d\n", p.OID, p.Size)
	command.Config = append(command.Config, []git.Setting{
		{Key: "remote.origin.url", Value: s.address.place},
		{Key: "lfs.storage", Value: "lfs"},
		{Key: "lfs.fetchinclude"},
		{Key: "lfs.fetchexclude"},
		{Key: "lfs.transfer.maxretries", Value: "2"},
	}...)
	// git-lfs would look for this file at HEAD, which the bare repository lacks.
	if text, _ := s.git(ctx, "config", "--blob", c.commit+":.lfsconfig", "lfs.url"); text != "" {
		if _, err := s.address.related(strings.TrimSpace(text)); err != nil {
			return fmt.Errorf("lfs.url in .lfsconfig: %w", err)
		}
		command.Config = append(command.Config, git.Setting{Key: "lfs.url", Value: strings.TrimSpace(text)})
	}
	if err := s.runGit(ctx, command, "lfs", "smudge"); err != nil {
		return down(err)
	}
	return nil
}

// dropUnused removes the content that the commit did not need, and git-lfs's logs.
// What cannot be removed waits for the next time.
func (c *lfsCache) dropUnused() {
	folder := c.source.path("git", "lfs")
	names, _ := fs.Glob(os.DirFS(folder), "objects/*/*/*")
	for _, name := range names {
		if !c.used[path.Base(name)] {
			_ = os.Remove(path.Join(folder, name))
		}
	}
	_ = os.RemoveAll(path.Join(folder, "logs"))
}
