package archive

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"simmer/internal/glob"
	"simmer/internal/value"
	"simmer/providers/host"
)

const maxName = 255

// layOut returns the entries under the names that they get in the destination:
// each once, after its folder, and hard links last. It refuses any that could
// lead outside. It knows nothing of the machine.
func layOut(entries []entry, strip int, exclude value.Value) ([]entry, error) {
	l := layout{strip: strip, exclude: glob.NewSet(exclude.Strings()), index: map[string]int{}}
	for _, e := range entries {
		if err := l.place(e); err != nil {
			return nil, fmt.Errorf("its entry %q %w", e.Name, err)
		}
	}
	if len(l.entries) == 0 && len(entries) > 0 {
		return nil, errors.New(`none of its entries is left; check "strip_components" and "exclude"`)
	}
	plain := slices.DeleteFunc(slices.Clone(l.entries), func(e entry) bool { return e.Hard })
	return append(plain, slices.DeleteFunc(l.entries, func(e entry) bool { return !e.Hard })...), nil
}

type layout struct {
	strip   int
	exclude glob.Set
	entries []entry
	index   map[string]int
	linked  map[string]bool // the files that hard links name
}

// name returns where an entry goes, or "" if it is left out.
func (l *layout) name(raw string) (string, error) {
	parts := slices.DeleteFunc(strings.Split(raw, "/"), func(part string) bool { return part == "" })
	if strings.HasPrefix(raw, "/") && len(parts) > 0 || slices.Contains(parts, "..") {
		return "", errors.New("would land outside the destination")
	}
	if len(raw) >= maxTarget || strings.Contains(raw, "\x00") || slices.ContainsFunc(parts, func(part string) bool { return len(part) > maxName }) {
		return "", errors.New("has a name that no file can have")
	}
	// As in tar, a leading "." counts among the components.
	name := path.Join(parts[min(l.strip, len(parts)):]...)
	for above := name; above != "." && above != ""; above = path.Dir(above) {
		if l.exclude.Matches(above) {
			return "", nil
		}
	}
	if name == "." {
		return "", nil
	}
	return name, nil
}

func (l *layout) place(e entry) (err error) {
	if e.Name, err = l.name(e.Name); e.Name == "" {
		return err
	}
	switch {
	case e.Kind == host.Device:
		return errors.New(`is a device or pipe, which simmer does not make; leave it out with "exclude"`)
	case e.Kind == host.Symlink && (e.Target == "" || len(e.Target) >= maxTarget || strings.Contains(e.Target, "\x00")):
		return errors.New("is a link to no possible path")
	case e.Hard:
		target, _ := l.name(e.Target)
		i, ok := l.index[target]
		if !ok || l.entries[i].Kind != host.Regular {
			return fmt.Errorf("is a hard link to %q, which is outside the files that are unpacked", e.Target)
		}
		e.Target = target
		if l.entries[i].Hard {
			e.Target = l.entries[i].Target
		}
		if e.Target == e.Name { // tar was given the file twice
			return nil
		}
		if l.linked == nil {
			l.linked = map[string]bool{}
		}
		l.linked[e.Target] = true
	}
	if err := l.folder(path.Dir(e.Name)); err != nil {
		return err
	}
	// The owner can always read and enter, so that the next run can compare; and only
	// the owner can write.
	e.Mode = e.Mode&0o755 | 0o400
	if e.Kind == host.Folder {
		e.Mode |= 0o700
	}
	i, again := l.index[e.Name]
	switch {
	case !again:
		l.index[e.Name], l.entries = len(l.entries), append(l.entries, e)
	case l.entries[i].Kind != e.Kind:
		return fmt.Errorf("is both a %s and a %s", l.entries[i].Kind, e.Kind)
	case l.linked[e.Name]:
		return errors.New("replaces a file that an earlier hard link names")
	default:
		l.entries[i] = e
	}
	return nil
}

// folder makes sure that name is a folder, which an archive need not list.
func (l *layout) folder(name string) error {
	if name == "." {
		return nil
	}
	if i, ok := l.index[name]; ok {
		switch l.entries[i].Kind {
		case host.Folder:
			return nil
		case host.Symlink:
			return fmt.Errorf("lies behind its link %q, and so could land outside the destination", name)
		}
		return fmt.Errorf("lies below its file %q", name)
	}
	if err := l.folder(path.Dir(name)); err != nil {
		return err
	}
	l.index[name], l.entries = len(l.entries), append(l.entries, entry{Name: name, Kind: host.Folder, Mode: 0o755})
	return nil
}
