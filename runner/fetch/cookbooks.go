package fetch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"simmer/internal/diag"
	"simmer/runner/cookbook"
	"simmer/runner/fetch/tree"
)

// LockFile is the file of a repo that pins its cookbooks from elsewhere.
const LockFile = "simmer.lock"

// A Lock is the content of the LockFile.
type Lock struct {
	Format    int      `json:"format"`
	Cookbooks []Locked `json:"cookbooks"` // in name order
}

// A Locked cookbook is pinned to one content.
type Locked struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Source  string `json:"source"` // without credentials
	Tag     string `json:"tag,omitempty"`
	Commit  string `json:"commit,omitempty"`
	Hash    string `json:"hash"` // of its files
}

// Encode returns the lock's file.
func (l *Lock) Encode() string { return encode(l) }

func (l *Lock) find(name string) *Locked {
	if i := slices.IndexFunc(l.Cookbooks, func(c Locked) bool { return c.Name == name }); i >= 0 {
		return &l.Cookbooks[i]
	}
	return nil
}

// ReadLock reads a repo's LockFile. If there is none, the lock is empty.
func ReadLock(dir string) (*Lock, error) {
	l := &Lock{Format: format, Cookbooks: []Locked{}}
	data, err := os.ReadFile(filepath.Join(dir, LockFile))
	if errors.Is(err, fs.ErrNotExist) {
		return l, nil
	}
	if err == nil {
		err = decode([]byte(diag.Decode(data)), l)
	}
	for _, c := range l.Cookbooks {
		if a, bad := parseAddress(c.Source); bad != nil || a.kind != gitKind && a.kind != archiveKind ||
			(a.kind == gitKind) != isCommit(c.Commit) || !cookbook.ValidName(c.Name) || !validSum(c.Hash) || c.Tag != "" && !validRef(c.Tag) {
			err = fmt.Errorf("its entry for %q is damaged", c.Name)
		}
	}
	if err != nil {
		return nil, diag.New(diag.Pos{File: LockFile}, "cannot read the lock", "As it is, %v.", err).WithHint(`"simmer lock --update" writes it afresh.`)
	}
	return l, nil
}

// cookbooks returns the folders of the locked cookbooks that the repo in dir does not
// hold itself. It fetches only those that the store lacks.
func (s *Source) cookbooks(ctx context.Context, dir string, n needs) (map[string]string, error) {
	if len(n.cookbooks) == 0 {
		return nil, nil
	}
	lock, err := ReadLock(dir)
	if err != nil {
		return nil, err
	}
	var faults diag.List
	given := map[string]address{} // with credentials
	for _, w := range n.cookbooks {
		given[w.name] = w.address
		if !w.metBy(lock.find(w.name)) {
			faults.Add(diag.New(w.pos, "cookbook is not locked", "%s does not pin %s as this line asks.", LockFile, w.name).
				WithHint(`Run "simmer lock", and commit the result.`))
		}
	}
	if faults.HasErrors() {
		return nil, faults
	}
	folders := map[string]string{}
	for _, c := range lock.Cookbooks {
		if own := filepath.Join(dir, cookbook.Root, c.Name); exists(own) { // as in a bundle
			if hash, err := (tree.Tree{FS: os.DirFS(own)}).Hash(); err != nil || hash != c.Hash {
				return nil, twice(c.Name, diag.Pos{File: LockFile})
			}
			continue
		}
		a, ok := given[c.Name]
		if !ok {
			a, _ = parseAddress(c.Source) // ReadLock has checked it
		}
		if folders[c.Name] = s.cookbookFolder(c.Hash); !touch(folders[c.Name]) {
			if err := s.at(a).fetchCookbook(ctx, &c); err != nil {
				return nil, err
			}
		}
		if err := checkCookbook(c, folders[c.Name]); err != nil {
			return nil, err
		}
	}
	return folders, nil
}

func twice(name string, pos diag.Pos) error {
	return diag.New(pos, "cookbook comes from two places", "%s is to be fetched, but %s/%s is another.", name, cookbook.Root, name).
		WithHint(`Remove the folder, or else the entry in simmer.yaml and run "simmer lock".`)
}

func (w wanted) metBy(c *Locked) bool {
	if c == nil || c.Source != w.address.String() {
		return false
	}
	version, ok := cookbook.ParseVersion(c.Version)
	return ok && allows(w.constraints, version)
}

func allows(constraints []cookbook.Constraint, v cookbook.Version) bool {
	return !slices.ContainsFunc(constraints, func(c cookbook.Constraint) bool { return !c.Allows(v) })
}

// at returns the source of a cookbook. It needs no signers, since the lock's hash vouches for it.
func (s *Source) at(a address) *Source {
	return &Source{spec: Spec{StateDir: s.spec.StateDir, Timeout: s.spec.Timeout, Limit: s.spec.Limit}, address: a, store: s.store}
}

func (s *Source) cookbookFolder(hash string) string {
	return s.store.path("cookbooks", strings.TrimPrefix(hash, "sha256:"))
}

// fetchCookbook brings c into the store. It holds c to its Commit and Hash, or fills them in.
func (s *Source) fetchCookbook(ctx context.Context, c *Locked) error {
	err := s.with(ctx, func(ctx context.Context, _ *memory) (err error) {
		dir := filepath.Join(s.store.scratch(), "files")
		if err = os.Mkdir(filepath.Dir(dir), 0o700); err == nil {
			dir, err = s.cookbookFiles(ctx, c, dir)
		}
		if err != nil {
			return err
		}
		files := tree.Tree{FS: os.DirFS(dir), Limit: s.spec.Limit}
		hash, err := files.Hash()
		if err != nil {
			return err
		}
		if c.Hash != "" && c.Hash != hash {
			return refused(`its files are not those that %s pins; if the change is expected, run "simmer lock --update %s"`, LockFile, c.Name)
		}
		c.Hash = hash
		return s.store.install(s.cookbookFolder(hash), func(tmp string) error { return copyTree(files, tmp, hash) })
	})
	if err != nil {
		return fmt.Errorf("cannot fetch cookbook %s from %s: %w", c.Name, s, err)
	}
	return nil
}

// cookbookFiles unpacks c as dir, and returns the cookbook's folder in that.
func (s *Source) cookbookFiles(ctx context.Context, c *Locked, dir string) (_ string, err error) {
	if s.address.kind == gitKind {
		ref := s.address.ref
		if c.Tag != "" {
			ref = "refs/tags/" + c.Tag
		}
		if c.Commit, _, err = s.resolve(ctx, ref, c.Commit); err != nil {
			return "", err
		}
		return dir, s.export(ctx, c.Commit, dir)
	}
	file := s.store.scratch()
	hash, _, err := s.download(ctx, s.address, validators{}, file)
	if err == nil && s.address.sum != "" && hash != s.address.sum {
		err = refused("it is cut off or altered: its hash is %s, not %s", hash, s.address.sum)
	}
	if err == nil {
		err = tree.Unpack(ctx, file, dir, s.spec.Limit)
	}
	if err != nil {
		return "", err
	}
	inside, err := repoIn(dir, s.address.dir)
	if err != nil {
		return "", err
	}
	return filepath.Join(dir, inside), checkArchived(dir, inside)
}
