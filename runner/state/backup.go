package state

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"simmer/providers/host"
)

// A Backup is a path as it was before one run changed it. Those that the first
// release took have no Run, and none of the fields after it.
type Backup struct {
	Path   Name         `json:"path"`
	Time   time.Time    `json:"time"` // when the run that took it began
	Kind   host.Kind    `json:"kind"`
	Mode   uint32       `json:"mode"`
	UID    uint32       `json:"uid"`
	GID    uint32       `json:"gid"`
	Target Name         `json:"target,omitempty"`
	Xattrs []host.Xattr `json:"xattrs,omitempty"`

	Run     int           `json:"run,omitempty"`
	Size    int64         `json:"size,omitempty"` // with its holes
	ModTime time.Time     `json:"mtime,omitzero"`
	Holes   []host.Extent `json:"holes,omitempty"`
	Node    host.Node     `json:"node,omitzero"`
	// Dev, Ino and Links tell which backups were names of one file.
	Dev   uint64 `json:"dev,omitempty"`
	Ino   uint64 `json:"ino,omitempty"`
	Links uint64 `json:"links,omitempty"`
	// MetaOnly says that the run left the content alone, and that none is kept.
	MetaOnly bool `json:"meta_only,omitempty"`
	// Created is the record that simmer had made it, if it had.
	Created *Creation `json:"created,omitempty"`

	Version int `json:"-"` // counts up from 1 for each path
	// Original marks what was there before simmer took the path over. No limit drops it.
	Original bool `json:"-"`

	file  backupFile
	start int64 // of the content
}

// Meta returns as much of the backup's owner and mode as simmer's user may set.
func (b *Backup) Meta() (meta host.Meta) {
	if b.Kind != host.Symlink {
		meta.Mode = &b.Mode
	}
	groups, _ := os.Getgroups()
	if os.Geteuid() == 0 {
		meta.UID, meta.GID = &b.UID, &b.GID
	} else if slices.Contains(append(groups, os.Getegid()), int(b.GID)) {
		meta.GID = &b.GID
	}
	return meta
}

// AllXattrs is Xattrs, but never nil, which would leave a path's present ones.
func (b *Backup) AllXattrs() []host.Xattr { return append([]host.Xattr{}, b.Xattrs...) }

// The kinds of backup, which end their files' names. A backup of the first release has
// a bare number for a name, and that release passes over the others.
const (
	laterCopy    = "copy"
	laterMeta    = "meta"
	originalCopy = "original"
	originalMeta = "original-meta"
)

// A backupFile is all that a backup's name tells, which is enough to choose what to drop.
type backupFile struct {
	folder  string
	version int
	kind    string
	oldest  bool // among those of the first release
}

func (f backupFile) path() string {
	return host.Join(f.folder, strings.TrimSuffix(strconv.Itoa(f.version)+"."+f.kind, "."))
}

func (f backupFile) unchecked() bool { return f.kind == "" }

// original also holds for the oldest backup of the first release, which is the nearest to it.
func (f backupFile) original() bool {
	return f.kind == originalCopy || f.kind == originalMeta || f.oldest
}

func (f backupFile) hasContent() bool { return f.kind != laterMeta && f.kind != originalMeta }

// Backups holds the earlier versions of paths, in a folder for each path.
type Backups struct{ store *store }

func (s *Backups) folder(of string) string {
	sum := sha256.Sum256([]byte(path.Clean(of)))
	return s.store.file("backups/" + hex.EncodeToString(sum[:16]))
}

// files returns the backups in a folder, oldest first.
func (s *Backups) files(folder string) ([]backupFile, error) {
	names, err := s.store.names(folder)
	var files []backupFile
	for _, name := range names {
		number, kind, _ := strings.Cut(name, ".")
		if version, err := strconv.Atoi(number); err == nil {
			files = append(files, backupFile{folder: folder, version: version, kind: kind})
		}
	}
	slices.SortStableFunc(files, func(a, b backupFile) int { return cmp.Compare(a.version, b.version) })
	// A run that was killed may leave a version's metadata beside its whole copy.
	var kept []backupFile
	for _, f := range files {
		last := len(kept) - 1
		switch {
		case last < 0 || kept[last].version != f.version:
			kept = append(kept, f)
		case f.hasContent():
			kept[last] = f
		}
	}
	if i := slices.IndexFunc(kept, backupFile.unchecked); i >= 0 {
		kept[i].oldest = true
	}
	return kept, err
}

// Versions returns the numbers of the backups of an absolute path, oldest first.
func (s *Backups) Versions(of string) ([]int, error) {
	files, err := s.files(s.folder(of))
	versions := make([]int, len(files))
	for i, f := range files {
		versions[i] = f.version
	}
	return versions, err
}

// ErrNoBackup says that a version is not kept.
var ErrNoBackup = errors.New("its backup is no longer kept")

// Get returns one version of an absolute path.
func (s *Backups) Get(of string, version int) (Backup, error) {
	files, err := s.files(s.folder(of))
	if err != nil {
		return Backup{}, err
	}
	i := slices.IndexFunc(files, func(f backupFile) bool { return f.version == version })
	if i < 0 {
		return Backup{}, ErrNoBackup
	}
	return s.read(files[i])
}

// Under returns those of a path and of all below it, by path and then oldest
// first. It adds to the Dir's Damage those that it cannot read.
func (s *Backups) Under(under string) ([]Backup, error) {
	folders, err := s.store.names(s.store.file("backups"))
	if err != nil {
		return nil, err
	}
	var found []Backup
	for _, folder := range folders {
		files, err := s.files(s.store.file("backups/" + folder))
		if err != nil {
			return nil, err
		}
		for _, f := range files {
			b, err := s.read(f)
			if err != nil {
				s.store.damaged(err.Error())
				continue
			}
			if !host.Within(string(b.Path), under) {
				break
			}
			found = append(found, b)
		}
	}
	slices.SortStableFunc(found, func(a, b Backup) int { return cmp.Compare(a.Path, b.Path) })
	return found, nil
}

// Forget deletes backups, originals too.
func (s *Backups) Forget(backups []Backup) error {
	for _, b := range backups {
		if err := s.drop(b.file); err != nil {
			return err
		}
	}
	return nil
}

// drop deletes a backup, and its folder if it was the last.
func (s *Backups) drop(f backupFile) error {
	if err := s.store.apply(host.Remove{Path: f.path()}); err != nil {
		return err
	}
	if err := s.store.apply(host.Remove{Path: f.folder}); !errors.Is(err, unix.ENOTEMPTY) {
		return err
	}
	return nil
}
