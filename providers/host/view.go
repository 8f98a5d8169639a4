package host

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"simmer/internal/value"
)

const (
	chunkSize = 64 << 10
	maxLinks  = 40 // in one path, as in Linux
)

// A View reads the machine and cannot change it. In a dry run, its reads of
// files see the changes that were held back; queries do not. It is for one
// goroutine at a time.
type View struct {
	top     *File
	pending overlay
	buf     []byte
	// remembered holds the account files, in a View that reads ahead.
	remembered map[string][]byte
	// lastStat is the last answer of Stat in such a View, which saves asking again for a file that is then opened.
	lastStat *pathInfo
	reads    *reads // see Machine.Watch
	// loginGroups holds getent's list of each user's groups since the last change, in the View of a Machine.
	loginGroups map[string]string
	// names holds the names shown for ids since the last change or command, likewise.
	names map[accountID]string

	stateDir, cacheDir string // see Machine.Protect
}

type pathInfo struct {
	path string
	info Info
}

// NewView returns a View of sys.
func NewView(sys System) *View { return &View{top: top(sys)} }

// Stat describes path itself, even if it is a link. Absence is no error.
func (v *View) Stat(path string) (Info, error) {
	if v.pending.empty() {
		info, err := v.top.stat(path)
		if err == nil {
			v.reads.saw(path, info)
		}
		if v.lastStat != nil {
			*v.lastStat = pathInfo{path, info}
		}
		return info, cannot("inspect", path, err)
	}
	_, info, err := v.resolve(path, false)
	if isAbsent(err) {
		return Info{}, nil
	}
	return info, cannot("inspect", path, err)
}

// Follow returns the path without links that path leads to, and what is there.
// If that is nothing, the Info is zero and there is no error.
func (v *View) Follow(path string) (string, Info, error) {
	found, info, err := v.resolve(path, true)
	if isAbsent(err) {
		return found, Info{}, nil
	}
	return found, info, cannot("inspect", path, err)
}

// Trace is Follow that tells visit of each folder and link on the way, and of the end.
func (v *View) Trace(path string, visit func(path string, info Info)) (string, error) {
	found, _, err := v.trace(path, true, visit)
	if isAbsent(err) {
		return found, nil
	}
	return found, cannot("inspect", path, err)
}

// FollowSafely is Follow for a path that is about to be changed. It refuses
// another user's link that leads to something that is not that user's.
func (v *View) FollowSafely(path string) (string, Info, error) {
	var strangers []uint32
	found, info, err := v.walk(path, true, func(link Info) {
		if !trusted(link.UID) {
			strangers = append(strangers, link.UID)
		}
	})
	if err != nil && !isAbsent(err) {
		return found, info, cannot("inspect", path, err)
	}
	v.reads.saw(found, info)
	holder := info
	folder, _ := Split(found)
	if !info.Exists() {
		if holder, err = v.Stat(folder); err != nil {
			return found, info, err
		}
	}
	for _, uid := range strangers {
		if holder.Exists() && holder.UID != uid {
			return found, info, fmt.Errorf("cannot follow %s: a link on the way belongs to user %d, and %s does not; use that path itself", path, uid, found)
		}
	}
	return found, info, nil
}

// Exists reports whether path leads to something, through any links.
func (v *View) Exists(path string) (bool, error) {
	info, err := v.Stat(path)
	if info.Kind == Symlink {
		_, info, err = v.Follow(path)
	}
	return info.Exists(), err
}

func (v *View) resolve(path string, followLast bool) (string, Info, error) {
	return v.trace(path, followLast, func(string, Info) {})
}

// walk is trace that reports only links.
func (v *View) walk(path string, followLast bool, following func(Info)) (string, Info, error) {
	return v.trace(path, followLast, func(_ string, info Info) {
		if info.Kind == Symlink {
			following(info)
		}
	})
}

// trace takes path name by name, so that pending links and folders count, and
// reports each path that it comes to. Only the last name may be absent without an error.
func (v *View) trace(path string, followLast bool, visit func(string, Info)) (string, Info, error) {
	at, rest := "/", path
	for links := 0; ; {
		var name string
		name, rest, _ = strings.Cut(strings.TrimLeft(rest, "/"), "/")
		next := at
		if name == ".." {
			next, _ = Split(at)
		} else if name != "." && name != "" {
			next = Join(at, name)
		}
		info, err := v.statResolved(next)
		visit(next, info)
		last := strings.Trim(rest, "/") == ""
		switch {
		case err != nil:
			return next, info, err
		case info.Kind == Symlink && (followLast || !last):
			links++
			if links > maxLinks {
				return next, Info{}, unix.ELOOP
			}
			target, err := v.readlinkResolved(next)
			if err != nil {
				return next, Info{}, err
			}
			rest = target + "/" + rest
			if strings.HasPrefix(target, "/") {
				at = "/"
			}
		case last:
			return next, info, nil
		case info.Kind != Folder:
			return Join(next, strings.Trim(rest, "/")), Info{}, unix.ENOENT
		default:
			at = next
		}
	}
}

// Readlink returns what the link at path points to.
func (v *View) Readlink(path string) (string, error) {
	found := path
	if !v.pending.empty() {
		var err error
		if found, _, err = v.resolve(path, false); err != nil {
			return "", cannot("read link", path, err)
		}
	}
	target, err := v.readlinkResolved(found)
	return target, cannot("read link", path, err)
}

// List returns the names in the folder that path leads to, in byte order.
func (v *View) List(path string) ([]string, error) {
	found, info, err := v.resolve(path, true)
	if err == nil && !info.Exists() {
		err = unix.ENOENT
	}
	if err != nil {
		return nil, cannot("list", path, err)
	}
	names, err := v.listResolved(found)
	return names, cannot("list", path, err)
}

// Open streams the regular file at path, which may not be a link.
func (v *View) Open(path string) (io.ReadCloser, error) {
	r, _, err := v.open(path)
	return r, cannot("read", path, err)
}

func (v *View) open(path string) (io.ReadCloser, Info, error) {
	if !v.pending.empty() {
		found, info, err := v.resolve(path, false)
		switch {
		case err != nil:
			return nil, info, err
		case !info.Exists():
			return nil, info, unix.ENOENT
		case info.Kind != Regular:
			return nil, info, wrongKind(info.Kind, Regular)
		}
		if e := v.pending.get(found); e != nil && e.content != nil {
			r, err := e.content.Open()
			return r, info, err
		}
		path = found
	}
	if last := v.lastStat; last != nil && last.path == path && last.info.Kind == Regular {
		f, err := v.top.open(path, unix.O_RDONLY, 0) // a link or a pipe that has taken its place cannot be read
		if err != nil {
			return nil, Info{}, err
		}
		return f, last.info, nil
	}
	f, info, err := v.top.openKind(path, unix.O_RDONLY, Regular)
	if err != nil {
		return nil, info, err
	}
	v.reads.saw(path, info)
	return f, info, nil
}

// ReadFile returns the bytes of the regular file that path leads to, through
// any links. If there is none, the error is fs.ErrNotExist.
func (v *View) ReadFile(path string) ([]byte, error) {
	found := path
	r, info, err := v.open(path)
	if err != nil && !isAbsent(err) {
		if found, _, err = v.resolve(path, true); err == nil {
			r, info, err = v.open(found)
		}
	}
	if isAbsent(err) {
		v.reads.read(found, Info{}, nil)
	}
	if err != nil {
		return nil, cannot("read", path, err)
	}
	defer func() { _ = r.Close() }()
	buf := bytes.NewBuffer(make([]byte, 0, min(info.Size, value.MaxText)+bytes.MinRead))
	_, err = buf.ReadFrom(io.LimitReader(r, value.MaxText+1))
	data := buf.Bytes()
	if len(data) > value.MaxText {
		return nil, fmt.Errorf("cannot read %s: it is larger than %d MiB", path, value.MaxText>>20)
	}
	v.reads.read(found, info, data)
	return data, cannot("read", path, err)
}

// Holds reports whether the regular file at path has exactly this content.
func (v *View) Holds(path string, c Content) (bool, error) {
	r, info, err := v.open(path)
	if err != nil {
		return false, cannot("read", path, err)
	}
	defer func() { _ = r.Close() }()
	if info.Size != c.Len() && info.Size != 0 { // files in /proc claim to be empty
		return false, nil
	}
	if c.Stream != nil {
		have, err := v.digest(r)
		if err != nil {
			return false, cannot("read", path, err)
		}
		want, err := v.Digest(c)
		return have == want, err
	}
	buf := v.buffer()
	for rest := c.Text; ; {
		n, err := r.Read(buf)
		if n > len(rest) || string(buf[:n]) != rest[:n] {
			return false, nil
		}
		rest = rest[n:]
		// A short read that reaches the file's size is its end, which saves a call.
		if err == io.EOF || err == nil && rest == "" && n < len(buf) && info.Size == c.Len() {
			return rest == "", nil
		}
		if err != nil {
			return false, cannot("read", path, err)
		}
	}
}

// Content returns the regular file at path as a stream.
func (v *View) Content(path string, size int64) Content {
	return Content{Size: size, Stream: func() (io.ReadCloser, error) { return v.Open(path) }}
}

// Digest returns the "sha256:..." hash of c.
func (v *View) Digest(c Content) (string, error) {
	if c.Hash != "" {
		return c.Hash, nil
	}
	r, err := c.Open()
	if err != nil {
		return "", err
	}
	defer func() { _ = r.Close() }()
	return v.digest(r)
}

// DigestOf returns the Digest of a file's content or a link's target, and "" for anything else.
func (v *View) DigestOf(path string, have Info) (string, error) {
	switch have.Kind {
	case Regular:
		return v.Digest(v.Content(path, have.Size))
	case Symlink:
		target, err := v.Readlink(path)
		if err != nil {
			return "", err
		}
		return v.Digest(Content{Text: target})
	}
	return "", nil
}

func (v *View) digest(r io.Reader) (string, error) {
	h := sha256.New()
	_, err := io.CopyBuffer(h, struct{ io.Reader }{r}, v.buffer())
	return hashName(h), err
}

func hashName(h hash.Hash) string { return "sha256:" + hex.EncodeToString(h.Sum(nil)) }

func (v *View) buffer() []byte {
	if v.buf == nil {
		v.buf = make([]byte, chunkSize)
	}
	return v.buf
}

// Names returns the paths that path may stand for: first without links in its folders,
// then as it is written, and last past a link at its end.
func (v *View) Names(path string) []string {
	names := []string{path}
	folder, name := Split(path)
	if real, _, err := v.Follow(folder); err == nil && name != "" {
		names = []string{Join(real, name), path}
	}
	if behind, _, err := v.Follow(path); err == nil && behind != names[0] {
		names = append(names, behind)
	}
	return slices.Compact(names)
}
