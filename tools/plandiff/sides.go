package plandiff

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"simmer/internal/git"
	"simmer/runner/peers"
)

// Checkout writes a git revision of the repo in dir to a temporary folder, and leaves
// the working tree and the index alone. The caller removes the folder. Saved facts and
// exports describe machines and not a revision, so those that it lacks are taken from dir.
func Checkout(ctx context.Context, dir, revision string) (out string, err error) {
	if out, err = os.MkdirTemp("", "simmer-diff"); err != nil {
		return "", err
	}
	command := git.Command{Dir: dir, Env: []string{"GIT_INDEX_FILE=" + out + "/.index"}}
	// The repo may be a subfolder of the working tree, which "./" stands for.
	tree, err := command.Output(ctx, "rev-parse", "--verify", "--end-of-options", revision+":./")
	if err == nil {
		command.Dir, err = command.Output(ctx, "rev-parse", "--show-toplevel")
	}
	if err == nil {
		err = command.Run(ctx, "read-tree", tree)
	}
	if err == nil {
		err = command.Run(ctx, "checkout-index", "--all", "--prefix="+out+"/")
	}
	if err != nil {
		return "", errors.Join(fmt.Errorf("cannot find %s: it is no file or folder, and no git revision of the repo: %w", revision, err), os.RemoveAll(out))
	}
	if err := errors.Join(lend(dir, out, peers.FactsDir), lend(dir, out, peers.ExportsDir)); err != nil {
		return "", errors.Join(fmt.Errorf("cannot give %s the saved nodes: %w", revision, err), os.RemoveAll(out))
	}
	return out, nil
}

// lend links each file of a repo's folder into a checkout that has none of that name.
func lend(repo, checkout, folder string) error {
	from, err := filepath.Abs(filepath.Join(repo, folder))
	entries, _ := os.ReadDir(from) // it need not be there
	if info, _ := os.Lstat(filepath.Join(checkout, folder)); err != nil || len(entries) == 0 || info != nil && !info.IsDir() {
		return err // a link there may lead out of the checkout
	}
	err = os.MkdirAll(filepath.Join(checkout, folder), 0o700)
	for i := 0; i < len(entries) && (err == nil || errors.Is(err, fs.ErrExist)); i++ {
		err = os.Symlink(filepath.Join(from, entries[i].Name()), filepath.Join(checkout, folder, entries[i].Name()))
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// remembered is a repo that a thousand compiles can read at the cost of one.
type remembered struct {
	fs.FS
	listings, infos, files sync.Map
}

func once[T any](m *sync.Map, name string, read func() (T, error)) (T, error) {
	get, known := m.Load(name)
	if !known {
		get, _ = m.LoadOrStore(name, sync.OnceValues(read))
	}
	return get.(func() (T, error))()
}

// ReadDir implements fs.ReadDirFS.
func (r *remembered) ReadDir(name string) ([]fs.DirEntry, error) {
	return once(&r.listings, name, func() ([]fs.DirEntry, error) { return fs.ReadDir(r.FS, name) })
}

// Stat implements fs.StatFS.
func (r *remembered) Stat(name string) (fs.FileInfo, error) {
	return once(&r.infos, name, func() (fs.FileInfo, error) { return fs.Stat(r.FS, name) })
}

// Open implements fs.FS.
func (r *remembered) Open(name string) (fs.File, error) {
	const largest = 1 << 20
	info, err := r.Stat(name)
	if err != nil || !info.Mode().IsRegular() || info.Size() > largest {
		return r.FS.Open(name)
	}
	data, err := once(&r.files, name, func() ([]byte, error) { return fs.ReadFile(r.FS, name) })
	return memoryFile{bytes.NewReader(data), info}, err
}

type memoryFile struct {
	*bytes.Reader
	info fs.FileInfo
}

func (f memoryFile) Stat() (fs.FileInfo, error) { return f.info, nil }
func (f memoryFile) Close() error               { return nil }
