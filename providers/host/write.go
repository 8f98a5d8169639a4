package host

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"path"

	"golang.org/x/sys/unix"
)

const tempPrefix = ".simmer-"

// tempName is the same for a target in every run, so that a copy left by a power
// cut goes when the target is next written, even if the journal lost its name.
func (m *Machine) tempName(name, suffix string) string {
	sum := sha256.Sum256([]byte(m.owner + "\x00" + name))
	return tempPrefix + hex.EncodeToString(sum[:8]) + suffix
}

// makeTemp has create make the temporary name beside p, in place of any leftover.
func (a *act) makeTemp(p place, temp string, create func() error) error {
	folder, _ := Split(p.path)
	if err := a.journal.Staging(Join(folder, temp)); err != nil {
		return err
	}
	err := create()
	if errors.Is(err, unix.EEXIST) {
		if err = p.dir.do(Call{Verb: CallUnlink, Name: temp}); err == nil {
			err = create()
		}
	}
	return err
}

// dropTemp removes a temporary file. If it cannot, the journal still has the name.
func (p place) dropTemp(temp string) { _ = p.dir.do(Call{Verb: CallUnlink, Name: temp}) }

func (a *act) write(ctx context.Context, p place, op Write) error {
	if p.info.Kind == Folder {
		return wrongKind(Folder, Regular)
	}
	if next, ok := a.takeStaged(p, op); ok {
		temp := a.tempName(p.name, ".tmp")
		err := a.recorded(p, p.old(), op.Backups, next, func() error { return a.install(p, temp, next) })
		if !a.Changed {
			p.dropTemp(temp)
		}
		return err
	}
	old, done, err := a.examine(p, op.Backups > 0 || a.journal.KeepsContent())
	if err != nil {
		return err
	}
	defer done()
	inPlace := a.mustWriteInPlace(p, op, old.Info)
	overwrite := func() error {
		partial := Fingerprint{Kind: Regular, Partial: true}
		return a.recorded(p, old, op.Backups, partial, func() error { return a.overwrite(ctx, p, op) })
	}
	verifies := len(op.Verify) > len(op.VerifiesInPlace())
	if inPlace && !verifies {
		return overwrite()
	}

	// Some checkers go by a file's extension.
	temp := a.tempName(p.name, ".tmp")
	if ext := path.Ext(p.name); verifies && len(ext) <= 32 {
		temp += ext
	}
	renamed := false
	defer func() {
		if !renamed {
			p.dropTemp(temp)
		}
	}()
	next, err := a.stage(ctx, p, temp, op, old)
	if err != nil {
		return err
	}
	folder, _ := Split(p.path)
	if err := a.verify(ctx, op, Join(folder, temp)); err != nil {
		return err
	}
	if inPlace {
		return overwrite()
	}
	err = a.recorded(p, old, op.Backups, next, func() error { return a.install(p, temp, next) })
	renamed = a.Changed
	if renamed && old.Info.Kind == Regular && old.Info.Links > 1 {
		a.Note = "its other hard links keep the old content"
	}
	if renamed || !errors.Is(err, unix.EBUSY) || old.Info.Kind != Regular {
		return err
	}
	if op.Atomicity == AtomicOnly {
		return fmt.Errorf("it is a mount point, which only atomic_update = False can write: %w", err)
	}
	a.Note = "written in place, because it is a mount point"
	return overwrite()
}

// mustWriteInPlace reports whether op is to keep the file's inode. An edit is of the
// file, under all its names, while whole new content is for the one path.
func (a *act) mustWriteInPlace(p place, op Write, have Info) bool {
	if have.Kind != Regular || op.Atomicity != AtomicIfPossible {
		return have.Kind == Regular && op.Atomicity == InPlace
	}
	seen, _ := a.reads.of(p.path)
	if !seen.edit || have.Links == 1 || a.unrecorded() || p.checkLinks(have) != nil {
		return false
	}
	a.Note = "written in place, so that its other hard links change too"
	return true
}

// stage makes the whole new file, durably, under a temporary name.
func (a *act) stage(ctx context.Context, p place, temp string, op Write, old Old) (Fingerprint, error) {
	f, next, err := a.fill(ctx, p, temp, op, old)
	if err != nil {
		return next, err
	}
	return next, errors.Join(f.Sync(), f.Close())
}

// fill is stage, but leaves the file open and not synced. Until its owner and mode
// are final, only simmer's user can open it.
func (a *act) fill(ctx context.Context, p place, temp string, op Write, old Old) (_ *File, next Fingerprint, err error) {
	want, xattrs, mode := op.Meta, op.Xattrs, uint32(0o600)
	switch {
	case old.Info.Kind == Regular:
		want = want.over(old.Info)
		if xattrs == nil {
			xattrs = append([]Xattr{}, old.Xattrs...)
		}
	case want == Meta{}:
		mode = 0o666 // the umask or the folder's default ACL decides
	case want.Mode == nil:
		usual, err := a.masked(0o666)
		if err != nil {
			return nil, next, err
		}
		want.Mode = &usual
	}
	var f *File
	if err := a.makeTemp(p, temp, func() (err error) {
		f, err = p.dir.open(temp, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, mode)
		return err
	}); err != nil {
		return nil, next, err
	}
	defer func() {
		if err != nil {
			f.release()
		}
	}()
	hash, size, err := a.pour(ctx, f, op.Content, 0, -1)
	if err != nil {
		return nil, next, err
	}
	if len(op.Content.Holes) > 0 { // the last may reach the end
		if err := f.do(Call{Verb: CallTruncate, Offset: size}); err != nil {
			return nil, next, err
		}
	}
	if err := dress(f, want, xattrs); err != nil {
		return nil, next, err
	}
	if !op.ModTime.IsZero() {
		if err := f.do(Call{Verb: CallTouch, Time: op.ModTime}); err != nil {
			return nil, next, err
		}
	}
	next, err = a.fingerprint(f, hash)
	return f, next, err
}

// pour copies the bytes of c from offset from up to offset to, or to the end if
// that is negative, into the same offsets of f. It reads and hashes all of c,
// since a stream may find only at its end that it is not what it should be.
func (a *act) pour(ctx context.Context, f *File, c Content, from, to int64) (hash string, size int64, err error) {
	r, err := c.Open()
	if err != nil {
		return "", 0, err
	}
	defer func() { _ = r.Close() }()
	h, buf := sha256.New(), a.buffer()
	for ctx.Err() == nil {
		n, readErr := r.Read(buf)
		if readErr != nil && readErr != io.EOF {
			return "", size, readErr
		}
		h.Write(buf[:n])
		low, high := max(from-size, 0), int64(n)
		if to >= 0 {
			high = min(high, to-size)
		}
		if low < high {
			if err := f.writeAround(c.Holes, buf[low:high], size+low); err != nil {
				return "", size, err
			}
		}
		size += int64(n)
		if readErr == io.EOF {
			return hashName(h), size, nil
		}
	}
	return "", size, context.Cause(ctx)
}

// install renames temp over p, and tells the journal.
func (a *act) install(p place, temp string, next Fingerprint) error {
	rename := Call{Verb: CallRename, Name: temp, Other: p.name}
	if !p.info.Exists() {
		return a.create(p, next.Kind, next.Hash, rename)
	}
	if err := p.dir.do(rename); err != nil {
		return err
	}
	return errors.Join(a.changed(p), a.journal.Replaced(p.path, next.Kind, next.Hash))
}

// create makes the call that puts something at p, where nothing was.
func (a *act) create(p place, kind Kind, hash string, c Call) error {
	if err := a.journal.Creating(p.path, kind, hash); err != nil {
		return err
	}
	if err := p.dir.do(c); err != nil {
		return errors.Join(err, a.journal.Gone(p.path))
	}
	return a.changed(p)
}

// overwrite writes into the existing file. It grows the file first, so that a
// full disk is met while the old content is still whole.
func (a *act) overwrite(ctx context.Context, p place, op Write) (err error) {
	f, info, err := p.dir.openKind(p.name, unix.O_WRONLY, Regular)
	if err != nil {
		return err
	}
	defer func() {
		closeErr := f.Close()
		if err == nil {
			err = closeErr
		}
	}()
	if err := p.checkLinks(info); err != nil {
		return err
	}
	// The new content must never be open to more people than the result allows.
	want := op.Meta.over(info)
	if narrow := info.Mode & *want.Mode; narrow != info.Mode || *want.UID != info.UID || *want.GID != info.GID {
		if err := a.adjust(f, info, Meta{UID: want.UID, GID: want.GID, Mode: &narrow}); err != nil {
			return err
		}
	}
	hash, size, err := a.pour(ctx, f, op.Content, info.Size, -1)
	if err != nil {
		return errors.Join(err, f.do(Call{Verb: CallTruncate, Offset: info.Size}))
	}
	a.Changed = true
	upTo, sparse := info.Size, len(op.Content.Holes) > 0
	if sparse { // the old bytes must not stay where holes belong
		upTo = -1
		if err := f.do(Call{Verb: CallTruncate}); err != nil {
			return err
		}
	}
	if _, _, err := a.pour(context.WithoutCancel(ctx), f, op.Content, 0, upTo); err != nil {
		return err
	}
	if size < info.Size || sparse {
		if err := f.do(Call{Verb: CallTruncate, Offset: size}); err != nil {
			return err
		}
	}
	if info, err = f.Stat(); err != nil {
		return err
	}
	if err := a.applyMeta(f, info, SetMeta{Meta: want, Xattrs: op.Xattrs, ModTime: op.ModTime}); err != nil {
		return err
	}
	return errors.Join(f.Sync(), a.settle(p, f, hash), a.journal.Replaced(p.path, Regular, hash))
}
