package fetch

import (
	"bytes"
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

	"simmer/internal/git"
	"simmer/runner/fetch/tree"
)

const (
	// ReleaseSuffix ends the name of a Release's file. Its signature's name adds ".sig".
	ReleaseSuffix = ".release"
	// Namespace is that of a Release's signature.
	Namespace = "simmer"

	maxRelease = 64 << 10
)

// The kinds of Release.
const (
	BundleRelease = "bundle"
	PlanRelease   = "plan"
	FolderRelease = "folder"
)

// A Release is the small file that a publisher signs. It names the content by its hash,
// and orders it by a serial.
type Release struct {
	Format int       `json:"format"`
	Kind   string    `json:"kind"`
	Serial int64     `json:"serial"`
	Time   time.Time `json:"time"`
	// File is in a folder named after the serial, or else beside the release. A folder has none.
	File        string `json:"file,omitempty"`
	Hash        string `json:"hash"`
	git.Caption        // of the commit that it was made from, if any
}

// Encode returns the release's file.
func (r Release) Encode() []byte {
	r.Format = format
	return []byte(encode(r))
}

// ParseRelease reads what Encode wrote. Its error says what is wrong with "it".
func ParseRelease(data []byte) (*Release, error) {
	r := &Release{}
	if err := decode(data, r); err != nil {
		return nil, err
	}
	named := (r.Kind == BundleRelease || r.Kind == PlanRelease) && filepath.IsLocal(r.File) && filepath.Base(r.File) == r.File
	if r.Serial < 1 || !validSum(r.Hash) || !named && r.Kind != FolderRelease {
		return nil, errors.New(`it is not a release that "simmer publish" wrote`)
	}
	return r, nil
}

func (r *Release) record(p *proof) *record {
	return &record{
		ID: strconv.FormatInt(r.Serial, 10), Time: r.Time, Name: shortHash(r.Kind, r.Hash), Plan: r.Kind == PlanRelease, Proof: p,
		Caption: git.NewCaption(r.Branch, r.Subject),
	}
}

// SameAs reports whether a file is the one that the revision's signed release names.
func (r *Revision) SameAs(file string) bool {
	f, err := os.Open(file)
	if err != nil {
		return false
	}
	defer func() { _ = f.Close() }()
	h := sha256.New()
	_, err = io.Copy(h, f)
	release := r.record.Proof.release()
	return err == nil && release != nil && release.Hash == fmt.Sprintf("sha256:%x", h.Sum(nil))
}

// readRelease fetches a release, and checks it if there are signers.
func (s *Source) readRelease(ctx context.Context, at address, f *fetch) (r *Release, p *proof, err error) {
	var message, signature bytes.Buffer
	if _, err := get(ctx, at, validators{}, maxRelease, &message); err != nil {
		return nil, nil, err
	}
	if f.signers != nil {
		at.place += ".sig"
		if _, err := get(ctx, at, validators{}, maxRelease, &signature); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, nil, err
		}
		if p, err = prove(f.signers, Namespace, message.Bytes(), signature.Bytes()); err != nil {
			return nil, nil, err
		}
	}
	if r, err = ParseRelease(message.Bytes()); err != nil {
		return nil, nil, err
	}
	_, err = s.excuse(s.checkSerial(p), f.permit, f.memory, strconv.FormatInt(r.Serial, 10))
	return r, p, err
}

func (s *Source) fetchRelease(ctx context.Context, f *fetch) (*record, error) {
	at := s.address
	if f.pin != "" {
		if _, err := strconv.ParseUint(f.pin, 10, 63); err != nil {
			return nil, fmt.Errorf("%q is not a serial", f.pin)
		}
		at.place = at.beside(f.pin).place + "/" + filepath.Base(at.place)
	}
	release, p, err := s.readRelease(ctx, at, f)
	if errors.Is(err, ErrRefused) { // a publisher cannot replace the release and its signature at once
		release, p, err = s.readRelease(ctx, at, f)
	}
	if err != nil {
		return nil, err
	}
	if release.Kind == FolderRelease {
		return nil, errors.New("it signs the folder that it is in; name that folder")
	}
	r := release.record(p)
	return r, s.store.install(s.path("revisions", r.Name), func(tmp string) error {
		file := tmp
		if !r.Plan {
			file = s.store.scratch()
		}
		hash, _, err := s.download(ctx, s.address.beside(r.ID, release.File), validators{}, file)
		if errors.Is(err, fs.ErrNotExist) {
			hash, _, err = s.download(ctx, s.address.beside(release.File), validators{}, file)
		}
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", release.File, err)
		case hash != release.Hash:
			return refused("%s is cut off or altered: its hash is %s, not %s", release.File, hash, release.Hash)
		case r.Plan:
			return nil
		}
		return tree.Unpack(ctx, file, tmp, s.spec.Limit)
	})
}

// snapshot copies a folder, which with signers must hold a signed release of itself.
// It is the copy that is checked, since the folder may change at any time.
func (s *Source) snapshot(ctx context.Context, dir string, f *fetch) (*record, error) {
	stateDir, _ := os.Stat(s.spec.StateDir)
	files := tree.Tree{FS: os.DirFS(dir), Limit: s.spec.Limit, Skip: func(info fs.FileInfo) bool { return os.SameFile(info, stateDir) }}
	seal := address{place: filepath.Join(dir, tree.Seal)}
	if f.signers != nil && !exists(seal.place) {
		return nil, refused(`it is not signed; sign the folder with "simmer publish --in-place"`)
	}
	hash, err := files.Hash()
	if err != nil {
		return nil, err
	}
	r := &record{ID: hash, Time: time.Now().UTC().Truncate(time.Second), Name: shortHash(FolderRelease, hash)}
	if f.signers != nil {
		release, p, err := s.readRelease(ctx, seal, f)
		if err != nil {
			return nil, err
		}
		if release.Kind != FolderRelease || release.Hash != hash {
			return nil, refused("its files were altered after it was signed")
		}
		r = release.record(p)
	} else if f.Good != nil && f.Good.ID == hash {
		r.Time = f.Good.Time
	}
	return r, s.store.install(s.path("revisions", r.Name), func(tmp string) error { return copyTree(files, tmp, hash) })
}

// copyTree copies files, and checks that the copy has the given hash.
func copyTree(files tree.Tree, dir, want string) error {
	if err := files.Copy(dir); err != nil {
		return err
	}
	hash, err := tree.Tree{FS: os.DirFS(dir)}.Hash()
	if err == nil && hash != want {
		err = errors.New("its files changed while they were read")
	}
	return err
}
