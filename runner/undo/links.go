package undo

import (
	"slices"

	"simmer/providers/host"
)

// joinHardLinks finds the items that were names of one file. A change through one name
// showed under all, so the earliest backup holds what each was before the run.
func (t *task) joinHardLinks() {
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
	for _, aliases := range files {
		if len(aliases) > 1 {
			share(aliases)
		}
	}
}

// sharesFile rules out a new file that was given the inode number of a deleted one.
func sharesFile(earlier []*item, it *item) bool {
	first := earlier[0].backup
	keptInode := func(other *item) bool { return other.change.InPlace || other.change.MetaOnly }
	mostLinks := max(first.Links, it.backup.Links) // a restore takes the names in byte order
	return mostLinks > 1 && (first.ModTime.Equal(it.backup.ModTime) || !it.forced && slices.ContainsFunc(earlier, keptInode))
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
		if it.change.InPlace || it.change.MetaOnly {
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
	if it.backup.Links > 1 && !t.allNamesKnown(it) {
		folder, _ := host.Split(it.path)
		names, err := view.List(folder)
		if err != nil {
			return "", err
		}
		for _, name := range names {
			info, err := view.Stat(host.Join(folder, name))
			if err != nil {
				return "", err
			}
			if info.Ino == it.backup.Ino && t.byPath[host.Join(folder, name)] == nil {
				candidates = append(candidates, host.Join(folder, name))
			}
		}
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

func (t *task) allNamesKnown(it *item) bool {
	return it.aliases != nil && uint64(len(it.aliases)) >= it.aliases[0].backup.Links
}
