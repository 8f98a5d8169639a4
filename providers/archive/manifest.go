package archive

import (
	"context"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"simmer/providers"
	"simmer/providers/host"
)

// A manifest says what one resource has put into a destination. It tells an older
// version's file, which may be replaced or removed, from one that somebody has edited.
// It is saved before the changes are made, so it must hold whether or not they are.
type manifest struct {
	Archive  string
	MadeRoot bool   `json:",omitempty"` // simmer made the destination
	Mode     uint32 // the destination's mode, as it was last declared and applied
	Items    items
}

// An item is one path of a manifest.
type item struct {
	Name   rawText // the entry's
	Folder bool    `json:",omitempty"`
	// Sums has what the archive has there, and before that the older version if that is still in place.
	Sums []string `json:",omitempty"`
	Made bool     `json:",omitempty"` // simmer made it, and did not just find it there
}

// items holds them by path. In JSON the paths are quoted, as rawText is.
type items map[string]item

func (all items) MarshalJSON() ([]byte, error) {
	quoted := make(map[string]item, len(all))
	for path, it := range all {
		quoted[strconv.Quote(path)] = it
	}
	return json.Marshal(quoted)
}

func (all *items) UnmarshalJSON(data []byte) error {
	var byPath map[rawText]item
	err := json.Unmarshal(data, &byPath)
	*all = make(items, len(byPath))
	for path, it := range byPath {
		(*all)[string(path)] = it
	}
	return err
}

// rawText is text that JSON keeps even if it is not UTF-8.
type rawText string

func (r rawText) MarshalText() ([]byte, error) { return []byte(strconv.Quote(string(r))), nil }

func (r *rawText) UnmarshalText(quoted []byte) error {
	text, err := strconv.Unquote(string(quoted))
	*r = rawText(text)
	return err
}

// A ledger holds the manifests of one destination, as one resource sees them.
type ledger struct {
	all map[string]*manifest // by resource
	// own is what the resource unpacked before, perhaps under another name. It is nil the first time.
	own *manifest
}

func (a *archive) ledgerKey() string { return "archive_file into " + a.root }

// readLedger finds what came before entries.
func (a *archive) readLedger(ctx context.Context, entries []entry) {
	if json.Unmarshal(a.Scratch.Recall(a.ledgerKey()), &a.ledger.all) != nil || !a.rootIs.Exists() {
		a.ledger.all = map[string]*manifest{}
	}
	a.ledger.own = a.ledger.all[a.ID]
	delete(a.ledger.all, a.ID)
	for _, id := range slices.Sorted(maps.Keys(a.ledger.all)) {
		if a.ledger.own == nil && a.succeeds(ctx, id, entries) {
			a.ledger.own = a.ledger.all[id]
			delete(a.ledger.all, id)
		}
	}
}

// succeeds reports whether the resource stands in place of the one with an id, as when
// app-2.tgz follows app-1.tgz. That one must be gone from the plans, be named alike up to
// its version, and have had a file where this one has.
func (a *archive) succeeds(ctx context.Context, id string, entries []entry) bool {
	old := a.ledger.all[id]
	if withoutVersion(old.Archive) != withoutVersion(a.path) {
		return false
	}
	if slices.ContainsFunc(a.Peers(), func(peer providers.Resource) bool { return peer.ID == id && !peer.Removed }) {
		return false
	}
	overlaps := slices.ContainsFunc(entries, func(e entry) bool {
		_, had := old.Items[host.Join(a.root, e.Name)]
		return had && e.Kind != host.Folder
	})
	return overlaps && (old.Archive == a.path || !a.Manages(ctx, old.Archive) || a.isGone(old.Archive))
}

func (a *archive) isGone(path string) bool {
	exists, err := a.Host.Exists(path)
	return !exists && err == nil
}

// withoutVersion returns a file's name up to its first digit.
func withoutVersion(file string) string {
	name := path.Base(file)
	if at := strings.IndexAny(name, "0123456789"); at >= 0 {
		return name[:at]
	}
	return name
}

func (a *archive) saveLedger(own *manifest) {
	all := maps.Clone(a.ledger.all)
	all[a.ID] = own
	note, _ := json.Marshal(all) // it holds nothing that JSON cannot
	a.Scratch.Remember(a.ledgerKey(), note)
}

// item returns what the resource had at path, or the zero item.
func (l ledger) item(path string) item {
	if l.own == nil {
		return item{}
	}
	return l.own.Items[path]
}

// shared reports whether another resource's archive has path too.
func (l ledger) shared(path string) bool {
	for _, m := range l.all {
		if _, ok := m.Items[path]; ok {
			return true
		}
	}
	return false
}

// sumAt identifies a file's content or a link's target.
func (a *archive) sumAt(path string, have host.Info) (string, error) {
	sum, err := a.Host.DigestOf(path, have)
	if have.Kind == host.Symlink {
		sum = linkMark + sum
	}
	return sum, err
}

const linkMark = "link "

// findStale proposes nothing, but sets a.stale to the removals of what simmer unpacked earlier
// and entries no longer have. An edited file stays, and so does a folder with anything left in
// it. It returns the items that are not among entries and are still on the machine.
func (a *archive) findStale(entries []entry) (items, error) {
	left := items{}
	if a.ledger.own == nil {
		return left, nil
	}
	isFolder := make(map[rawText]bool, len(entries))
	for _, e := range entries {
		isFolder[rawText(e.Name)] = e.Kind == host.Folder
	}
	var dropped []string
	for at, old := range a.ledger.own.Items {
		folder, still := isFolder[old.Name]
		if old.Made && (!still || folder != old.Folder) {
			dropped = append(dropped, at)
		}
	}
	if len(dropped) > 0 && a.hasTwin() {
		return left, nil
	}
	slices.Sort(dropped)
	for _, path := range slices.Backward(dropped) { // a folder's content comes before it
		old := a.ledger.own.Items[path]
		untouched, err := a.isUntouched(path, old)
		if err != nil {
			return nil, err
		}
		if !untouched || a.ledger.shared(path) || a.Yields(path) {
			continue
		}
		left[path], a.gone[path] = old, true
		a.stale = append(a.stale, host.Remove{Path: path, Backups: int(a.Props.Get("backup").Int())})
	}
	return left, nil
}

// isUntouched reports whether path is as it was unpacked, or for a folder, holds only what is going.
func (a *archive) isUntouched(path string, old item) (bool, error) {
	folder, _ := host.Split(path)
	resolved, _, err := a.Host.Follow(folder)
	if err != nil || resolved != folder { // a link that was put there since leads to somebody else's files
		return false, err
	}
	have, err := a.Host.Stat(path)
	if err != nil || !have.Exists() || (have.Kind == host.Folder) != old.Folder {
		return false, err
	}
	if old.Folder {
		return a.isEmptied(path)
	}
	sum, err := a.sumAt(path, have)
	return slices.Contains(old.Sums, sum), err
}

func (a *archive) isEmptied(folder string) (bool, error) {
	names, err := a.Host.List(folder)
	return !slices.ContainsFunc(names, func(name string) bool { return !a.gone[host.Join(folder, name)] }), err
}

// hasTwin reports whether the plan unpacks another selection of the archive into the
// destination, under the same name. The two share a manifest, so neither may remove anything.
func (a *archive) hasTwin() bool {
	return slices.ContainsFunc(a.Peers(), func(peer providers.Resource) bool {
		same := func(name string) bool { return peer.Props.Get(name).Equal(a.Props.Get(name)) }
		return peer.ID == a.ID && same("destination") && (!same("exclude") || !same("strip_components"))
	})
}

// adopt returns the manifest of a tree that was unpacked with none kept, by tar or an earlier
// simmer, or nil if the tree shows no sign of that. The sign is a file that has its entry's time.
func (a *archive) adopt(spots []spot) (*manifest, error) {
	isUnpacked := func(s spot) bool {
		if s.Kind != host.Regular || s.have.Kind != host.Regular || s.have.ModTime.Unix() != s.ModTime {
			return false
		}
		sum, _ := a.sumAt(s.path, s.have) // align reports what cannot be read
		return sum == s.sum
	}
	at := slices.IndexFunc(spots, isUnpacked)
	if at < 0 {
		return nil, nil
	}
	witness := spots[at].have
	m := &manifest{Items: items{}}
	// A folder that holds anything else, or has another owner, may be shared.
	isOwn := func(folder string, have host.Info) (bool, error) {
		names, err := a.Host.List(folder)
		foreign := slices.ContainsFunc(names, func(name string) bool { return !m.Items[host.Join(folder, name)].Made })
		return !foreign && have.UID == witness.UID, err
	}
	for _, s := range slices.Backward(spots) {
		it := item{Name: rawText(s.Name), Folder: s.Kind == host.Folder}
		switch {
		case s.have.Kind != s.Kind || s.linked:
			continue
		case it.Folder:
			var err error
			if it.Made, err = isOwn(s.path, s.have); err != nil {
				return nil, err
			}
		case s.Kind == host.Symlink, s.Hard, isUnpacked(s):
			it.Sums, it.Made = []string{s.sum}, true
		case s.have.ModTime.After(witness.ChangeTime): // it was edited after the unpacking
			it.Sums = []string{s.sum}
		}
		m.Items[s.path] = it
	}
	m.Mode = a.declaredMode()
	var err error
	m.MadeRoot, err = isOwn(a.root, a.rootIs)
	return m, err
}
