package fetch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"simmer/runner/fetch/tree"
)

// A download is an archive that has been unpacked.
type download struct {
	validators
	Hash string    `json:"hash"`
	Time time.Time `json:"time"`
}

func (s *Source) fetchArchive(ctx context.Context, f *fetch) (*record, error) {
	d, err := s.unpacked(ctx, f.Download)
	if err != nil {
		return nil, err
	}
	f.Download = d
	if err := writeRecord(s.path("state.json"), f.memory); err != nil {
		return nil, err
	}
	r := &record{ID: d.Hash, Time: d.Time, Name: shortHash(d.Hash)}
	if r.Dir, err = repoIn(s.path("revisions", r.Name), s.address.dir); err != nil || f.signers == nil {
		return r, err
	}
	return s.snapshot(ctx, s.path("revisions", r.Name, r.Dir), f)
}

// unpacked brings the archive into the store, unless last, which may be nil, is current.
func (s *Source) unpacked(ctx context.Context, last *download) (*download, error) {
	var have validators
	want := s.address.sum
	if last != nil && (want == "" || want == last.Hash) && touch(s.path("revisions", shortHash(last.Hash))) {
		have = last.validators
		if want != "" {
			return last, nil
		}
	}
	file := s.store.scratch()
	hash, now, err := s.download(ctx, s.address, have, file)
	switch {
	case errors.Is(err, errUnchanged):
		return last, nil
	case err != nil:
		return nil, err
	case want != "" && hash != want:
		return nil, refused("it is cut off or altered: its hash is %s, not %s", hash, want)
	}
	d := &download{now, hash, time.Now().UTC().Truncate(time.Second)}
	if last != nil && last.Hash == hash {
		d.Time = last.Time
	}
	return d, s.store.install(s.path("revisions", shortHash(hash)), func(tmp string) error { return tree.Unpack(ctx, file, tmp, s.spec.Limit) })
}

// repoIn finds the repo or cookbook in an unpacked archive. Forges wrap it in one folder
// whose name changes with each release, so dir need not name that one.
func repoIn(root, dir string) (string, error) {
	own := []string{"cookbooks", "recipes", "attributes", "libraries", "resources", "providers", "definitions", "templates", "files"}
	wrappers := []string{""}
	if top, _ := os.ReadDir(root); len(top) == 1 && top[0].IsDir() && !slices.Contains(own, top[0].Name()) {
		wrappers = []string{top[0].Name(), ""}
	}
	for _, wrapper := range wrappers {
		if info, err := os.Stat(filepath.Join(root, wrapper, dir)); err == nil && info.IsDir() {
			return filepath.Join(wrapper, dir), nil
		}
	}
	return "", fmt.Errorf("it has no folder %s", dir)
}
