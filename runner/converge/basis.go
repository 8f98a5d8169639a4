package converge

import (
	"slices"
	"strings"

	"simmer/providers/host"
)

// A basis is what a pathSet has read of the machine. It tells the few changes that call for a
// new set from the many that do not. Its paths have no links in their folders.
type basis struct {
	view     *host.View
	passed   map[string]bool // where a new link would lead some claim elsewhere
	decisive map[string]bool // where any change might: links, files that were read, folders left by "..", and their parents
	unknown  bool            // any change at all might
}

func newBasis(view *host.View) basis {
	return basis{view: view, passed: map[string]bool{}, decisive: map[string]bool{}}
}

// follow returns where path leads, or else path.
func (b *basis) follow(path string) string {
	last := "/"
	found, err := b.view.Trace(path, func(at string, info host.Info) {
		b.passed[at] = true
		if info.Kind == host.Symlink {
			addWithParents(b.decisive, at)
		}
		if len(at) < len(last) {
			addWithParents(b.decisive, last)
		}
		last = at
	})
	// Beyond a folder that is missing, the rest of the path stands as it was written.
	b.unknown = b.unknown || err != nil || !isClean(found)
	if err != nil {
		return path
	}
	addWithParents(b.passed, found)
	return found
}

func isClean(path string) bool {
	return !strings.Contains(path+"/", "/../") && !strings.Contains(path+"/", "/./") && !strings.Contains(path, "//")
}

func (b *basis) readsFile(path string) { addWithParents(b.decisive, path) }

// changedBy reports whether op, which has just been applied, may have changed anything that was read.
func (b *basis) changedBy(op host.Op) bool {
	paths, everything := op.Touches()
	if everything || b.unknown {
		return true
	}
	if batch, ok := op.(host.Batch); ok {
		return slices.ContainsFunc(batch.Ops, b.changedBy)
	}
	_, links := op.(host.Link)
	if !links && len(b.decisive) == 0 {
		return false
	}
	return slices.ContainsFunc(paths, func(path string) bool {
		folder, name := host.Split(path)
		found, info, err := b.view.Follow(folder)
		path = host.Join(found, name)
		return err != nil || !info.Exists() || b.decisive[path] || links && b.passed[path]
	})
}
