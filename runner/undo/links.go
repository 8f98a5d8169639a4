package undo

import (
	"slices"

	"simmer/providers/host"
	"simmer/runner/state"
)

// joinHardLinks finds the items that were names of one file. A change through one name
// showed under all, so the earliest backup holds what each was before the run.
func (t *task) joinHardLinks() error {
	files := map[[2]uint64][]*item{}
	for _, it := range t.items {
		b := it.backup
		if it.missing != nil || b.Kind != host.Regular || b.Run == 0 {
			continue
		}
		id := [2]uint64{b.Dev, b.Ino}
		earlier := files[id]
		if len(earlier) == 0 || sharesFile(earlier, it) {
			files[id] = append(earlier, it)
		}
	}
	for _, it := range t.items {
		aliases := files[[2]uint64{it.backup.Dev, it.backup.Ino}]
		if len(aliases) == 0 || aliases[0] != it {
			continue
		}
		survivor, err := t.survivor(aliases)
		if err != nil {
			return err
		}
		if survivor != nil {
			t.add(survivor)
			aliases = append(aliases, survivor)
		}
		if len(aliases) > 1 {
			share(aliases)
		}
	}
	return nil
}

// survivor returns an item for a name that the run did not touch, if the run changed the
// file through other names and then took those away from it. Otherwise it returns nil.
func (t *task) survivor(aliases []*item) (*item, error) {
	first := aliases[0]
	altered := slices.ContainsFunc(aliases, func(it *item) bool { return it.change.Altered })
	if !altered || slices.ContainsFunc(aliases, (*item).keptInode) || first.backup.Links <= uint64(len(aliases)) {
		return nil, nil
	}
	others, err := t.untouchedNames(t.dir.Machine.View, first)
	if err != nil || len(others) == 0 {
		t.result.Left = append(t.result.Left, Left{
			Resource: first.cause().Resource, Path: first.path, Reason: "its hard links in other folders keep the run's changes",
		})
		return nil, err
	}
	it := &item{path: others[0], was: host.Regular, backup: first.backup}
	it.backup.Path, it.backup.Created = state.Name(it.path), nil
	it.change.Causes = first.change.Causes
	it.change.InPlace = slices.ContainsFunc(aliases, func(it *item) bool { return it.change.Overwritten })
	it.change.MetaOnly = !it.change.InPlace
	return it, nil
}

// keptInode reports whether the path still named the same file when the run ended.
func (it *item) keptInode() bool { return it.change.InPlace || it.change.MetaOnly }

// sharesFile rules out a new file that was given the inode number of a deleted one.
func sharesFile(earlier []*item, it *item) bool {
	first := earlier[0].backup
	altered := slices.ContainsFunc(earlier, func(other *item) bool { return other.change.Altered })
	mostLinks := max(first.Links, it.backup.Links) // a restore takes the names in byte order
	return mostLinks > 1 && (first.ModTime.Equal(it.backup.ModTime) || altered)
}

func share(aliases []*item) {
	for _, it := range aliases {
		it.aliases = aliases
	}
	if aliases[0].forced {
		return
	}
	first := aliases[0].backup
	var states []host.Fingerprint
	var whole *item // the first whose content was kept
	for _, it := range aliases {
		if it.change.Altered {
			states = append(states, it.change.States...)
		}
		if whole == nil && !it.change.MetaOnly {
			whole = it
		}
	}
	for _, it := range aliases {
		b := &it.backup
		if !it.change.MetaOnly {
			path, created := b.Path, b.Created
			*b = whole.backup
			b.Path, b.Created = path, created
		}
		b.Mode, b.UID, b.GID, b.Xattrs, b.ModTime = first.Mode, first.UID, first.GID, first.Xattrs, first.ModTime
		it.change.States = append(it.change.States, states...)
	}
}

// relinks reports whether the run made a hard link of a file that had the same content.
func (it *item) relinks(have presence) bool {
	return !it.change.MetaOnly && have.Kind == host.Regular && it.backup.Links == 1 && have.info.Links > 1 && it.aliases == nil
}

// otherName returns a path that is still, or again, the file that the item was a name
// of, or "". A name that the run did not touch is looked for only in the same folder.
func (t *task) otherName(view *host.View, it *item) (string, error) {
	var candidates []string
	for _, alias := range it.aliases {
		candidates = append(candidates, alias.path)
	}
	if it.backup.Links > uint64(max(1, len(it.aliases))) {
		others, err := t.untouchedNames(view, it)
		if err != nil {
			return "", err
		}
		candidates = append(candidates, others...)
	}
	for _, path := range candidates {
		have, err := look(view, path)
		if err != nil {
			return "", err
		}
		if path == it.path || have.Kind != host.Regular || !it.sameMeta(have) || !have.info.ModTime.Equal(it.backup.ModTime) {
			continue
		}
		if same, err := t.sameContent(view, it, path, have); err != nil || same {
			return path, err
		}
	}
	return "", nil
}

// untouchedNames returns the paths in the item's folder that still name its old file.
func (t *task) untouchedNames(view *host.View, it *item) (paths []string, err error) {
	folder, _ := host.Split(it.path)
	inodes, listed := t.inodes[folder]
	if !listed {
		if inodes, err = t.untouchedFiles(view, folder); err != nil {
			return nil, err
		}
		t.inodes[folder] = inodes
	}
	return inodes[it.backup.Ino], nil
}

func (t *task) untouchedFiles(view *host.View, folder string) (map[uint64][]string, error) {
	if info, err := view.Stat(folder); err != nil || info.Kind != host.Folder {
		return nil, err
	}
	names, err := view.List(folder)
	if err != nil {
		return nil, err
	}
	inodes := map[uint64][]string{}
	for _, name := range names {
		path := host.Join(folder, name)
		info, err := view.Stat(path)
		if err != nil {
			return nil, err
		}
		if info.Kind == host.Regular && t.byPath[path] == nil {
			inodes[info.Ino] = append(inodes[info.Ino], path)
		}
	}
	return inodes, nil
}

// noteAltered remembers a file with several names that is about to be changed in place.
func (t *task) noteAltered(have presence) {
	if have.Kind == host.Regular && have.info.Links > 1 {
		t.altered[have.info.Ino] = have
	}
}
