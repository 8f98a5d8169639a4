package remote

import (
	"errors"
	"io/fs"
	"maps"
	"slices"

	"simmer/providers/host"
	"simmer/providers/sshd"
	"simmer/runner/undo"
)

// maxHeld is the size of the largest file that is held. Those that can lock an operator out are far smaller.
const maxHeld = 16 << 20

// heldFiles keeps in memory the files that decide who can connect, as they were before a run. An undo
// alone would pass over one whose resource keeps no backup, or that a command has edited.
type heldFiles struct {
	files map[string]undo.Held // by path
	sshd  *sshdFiles           // nil until holdSSHD
}

// hold reads a file, unless it has done so before. It passes over what it cannot read, which leaves that to the journal.
func (h *heldFiles) hold(path string) {
	view := host.NewView(host.OS())
	path, info, err := view.Follow(path)
	if _, known := h.files[path]; known || err != nil {
		return
	}
	held := undo.Held{Path: path, Absent: !info.Exists(), Meta: host.Meta{UID: &info.UID, GID: &info.GID, Mode: &info.Mode}}
	if info.Exists() {
		if info.Kind != host.Regular || info.Size > maxHeld {
			return
		}
		data, err := view.ReadFile(path)
		if err != nil {
			return
		}
		held.Text = string(data)
	}
	if h.files == nil {
		h.files = map[string]undo.Held{}
	}
	h.files[path] = held
}

// holdSSHD holds sshd_config and all that it includes, and reports whether there is any.
func (h *heldFiles) holdSSHD() bool {
	h.sshd = readSSHDFiles()
	for path := range h.sshd.texts {
		h.hold(path)
	}
	return len(h.sshd.texts) > 0
}

// sshdChanged reports whether what sshd would read differs from what holdSSHD found.
func (h *heldFiles) sshdChanged() bool {
	return h.sshd != nil && len(h.sshd.texts) > 0 && !maps.Equal(h.sshd.texts, readSSHDFiles().texts)
}

// all returns what is held, and the absence of each file that has appeared where sshd includes it.
func (h *heldFiles) all() (all []undo.Held) {
	for _, path := range slices.Sorted(maps.Keys(h.files)) {
		all = append(all, h.files[path])
	}
	for _, path := range slices.Sorted(maps.Keys(readSSHDFiles().texts)) {
		folder, name := host.Split(path)
		if names, listed := h.sshd.listings[folder]; listed && !slices.Contains(names, name) {
			all = append(all, undo.Held{Path: path, Absent: true})
		}
	}
	return all
}

// sshdFiles notes what is read of a machine for sshd's configuration.
type sshdFiles struct {
	view     *host.View
	texts    map[string]string   // by path
	listings map[string][]string // by folder
}

func readSSHDFiles() *sshdFiles {
	f := &sshdFiles{view: host.NewView(host.OS()), texts: map[string]string{}, listings: map[string][]string{}}
	sshd.ReadConfig(f)
	return f
}

// ReadFile implements sshd.Files.
func (f *sshdFiles) ReadFile(path string) ([]byte, error) {
	data, err := f.view.ReadFile(path)
	if err == nil {
		f.texts[path] = string(data)
	}
	return data, err
}

// List implements sshd.Files.
func (f *sshdFiles) List(folder string) ([]string, error) {
	names, err := f.view.List(folder)
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		f.listings[folder] = names
	}
	return names, err
}
