package state

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"time"

	"simmer/providers/host"
)

// A Backup is one earlier version of a path. On disk it is one file: this header
// as a line of JSON, and then the content.
type Backup struct {
	Path   Name         `json:"path"`
	Time   time.Time    `json:"time"` // when the run that took it began
	Kind   host.Kind    `json:"kind"`
	Mode   uint32       `json:"mode"`
	UID    uint32       `json:"uid"`
	GID    uint32       `json:"gid"`
	Target Name         `json:"target,omitempty"`
	Xattrs []host.Xattr `json:"xattrs,omitempty"`

	Version int   `json:"-"` // counts up from 1 for each path
	Size    int64 `json:"-"`

	file  string
	start int64 // of the content
}

func (d *Dir) backupFolder(of string) string {
	sum := sha256.Sum256([]byte(path.Clean(of)))
	return d.file("backups/" + hex.EncodeToString(sum[:16]))
}

// names is List for a folder that need not be there.
func (d *Dir) names(folder string) ([]string, error) {
	if there, err := d.Machine.Exists(folder); err != nil || !there {
		return nil, err
	}
	return d.Machine.List(folder)
}

// versions returns the numbers of the backups in a folder, oldest first.
func (d *Dir) versions(folder string) ([]int, error) {
	names, err := d.names(folder)
	var numbers []int
	for _, name := range names {
		if n, err := strconv.Atoi(name); err == nil {
			numbers = append(numbers, n)
		}
	}
	slices.Sort(numbers)
	return numbers, err
}

// Keep implements host.Journal.
func (d *Dir) Keep(old host.Old, versions int) error {
	if err := d.keep(old, versions); err != nil {
		return fmt.Errorf("cannot back it up: %w", err)
	}
	return nil
}

func (d *Dir) keep(old host.Old, versions int) error {
	header, err := encodeLines([]Backup{{
		Path: Name(path.Clean(old.Path)), Time: d.opened, Kind: old.Info.Kind, Mode: old.Info.Mode, UID: old.Info.UID, GID: old.Info.GID,
		Target: Name(old.Target), Xattrs: old.Xattrs,
	}})
	if err != nil {
		return err
	}
	folder := d.backupFolder(old.Path)
	for _, dir := range []string{d.file("backups"), folder} {
		if err := d.makeFolder(dir, new(uint32(privateDir))); err != nil {
			return err
		}
	}
	kept, err := d.versions(folder)
	if err != nil {
		return err
	}
	next := slices.Max(append([]int{0}, kept...)) + 1
	whole := io.Reader(bytes.NewReader(header))
	if old.Content != nil {
		whole = io.MultiReader(whole, old.Content)
	}
	content := host.Content{Stream: func() (io.ReadCloser, error) { return io.NopCloser(whole), nil }}
	if err := d.write(host.Join(folder, strconv.Itoa(next)), content); err != nil {
		return err
	}
	for _, n := range kept[:max(0, len(kept)+1-versions)] {
		if err := d.apply(host.Remove{Path: host.Join(folder, strconv.Itoa(n))}); err != nil {
			return err
		}
	}
	return nil
}

// Backups returns the versions that are kept of an absolute path, oldest first.
func (d *Dir) Backups(of string) ([]Backup, error) { return d.backupsIn(d.backupFolder(of)) }

func (d *Dir) backupsIn(folder string) ([]Backup, error) {
	numbers, err := d.versions(folder)
	backups := make([]Backup, len(numbers))
	for i := 0; i < len(numbers) && err == nil; i++ {
		backups[i], err = d.readBackup(folder, numbers[i])
	}
	return backups, err
}

// AllBackups returns every backup, by path and then oldest first.
func (d *Dir) AllBackups() ([]Backup, error) {
	folders, err := d.names(d.file("backups"))
	var all []Backup
	for i := 0; i < len(folders) && err == nil; i++ {
		var backups []Backup
		backups, err = d.backupsIn(d.file("backups/" + folders[i]))
		all = append(all, backups...)
	}
	slices.SortStableFunc(all, func(a, b Backup) int { return bytes.Compare([]byte(a.Path), []byte(b.Path)) })
	return all, err
}

func (d *Dir) readBackup(folder string, version int) (Backup, error) {
	b := Backup{Version: version, file: host.Join(folder, strconv.Itoa(version))}
	info, err := d.Machine.Stat(b.file)
	if err != nil {
		return b, err
	}
	r, err := d.Machine.Open(b.file)
	if err != nil {
		return b, err
	}
	header, err := bufio.NewReader(r).ReadBytes('\n')
	if err == nil {
		err = json.Unmarshal(header, &b)
	}
	if err = errors.Join(err, r.Close()); err != nil {
		return b, fmt.Errorf("cannot read the backup %s: %w", b.file, err)
	}
	b.start, b.Size = int64(len(header)), info.Size-int64(len(header))
	return b, nil
}

// content streams what the file held.
func (d *Dir) content(b Backup) host.Content {
	return host.Content{Size: b.Size, Stream: func() (io.ReadCloser, error) {
		r, err := d.Machine.Open(b.file)
		if err != nil {
			return nil, err
		}
		if _, err := io.CopyN(io.Discard, r, b.start); err != nil {
			return nil, errors.Join(err, r.Close())
		}
		return r, nil
	}}
}
