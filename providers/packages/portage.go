package packages

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"simmer/providers"
	"simmer/providers/etc"
	"simmer/providers/host"
)

const portageRecords = "/var/db/pkg"

// An atom names a Gentoo package as [category/]name[:slot].
type atom struct{ category, name, slot string }

func parseAtom(text string) atom {
	var a atom
	a.name, a.slot, _ = strings.Cut(text, ":")
	if category, name, ok := strings.Cut(a.name, "/"); ok {
		a.category, a.name = category, name
	}
	return a
}

func checkAtom(text string) error {
	a := parseAtom(text)
	if a.String() != text || !isWord(a.name, "+_-") || a.category != "" && !isWord(a.category, "+_.-") || a.slot != "" && !isWord(a.slot, "+_.-") {
		return errors.New(`write it as category/name or category/name:slot, and give the version in "version"`)
	}
	return nil
}

func (a atom) String() string {
	text := a.name
	if a.category != "" {
		text = a.category + "/" + text
	}
	if a.slot != "" {
		text += ":" + a.slot
	}
	return text
}

// at returns the atom for one version, or for any if that is empty.
func (a atom) at(version string) string {
	if version == "" {
		return a.String()
	}
	a.name += "-" + version
	return "=" + a.String()
}

// A build is one installed version of a Gentoo package.
type build struct{ category, version, folder string }

// builds returns the installed versions that w names.
func builds(t *providers.Turn, w want) ([]build, error) {
	list := func(folder string) ([]string, error) {
		return providers.Cached(t, "gentoo "+folder, func() ([]string, error) { return listIfThere(t.Host, folder) })
	}
	a := parseAtom(w.name)
	categories, err := list(portageRecords)
	if err != nil {
		return nil, err
	}
	var found []build
	for _, category := range categories {
		if a.category != "" && a.category != category {
			continue
		}
		entries, err := list(host.Join(portageRecords, category))
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			version, ok := strings.CutPrefix(entry, a.name+"-")
			if !ok || !isGentooVersion(version) || w.version != "" && strings.TrimSuffix(w.version, "-r0") != strings.TrimSuffix(version, "-r0") {
				continue
			}
			b := build{category, version, portageRecords + "/" + category + "/" + entry}
			if a.slot != "" {
				text, err := etc.Read(t.Host, b.folder+"/SLOT")
				if err != nil {
					return nil, err
				}
				if slot, _, _ := strings.Cut(strings.TrimSpace(text), "/"); slot != a.slot {
					continue
				}
			}
			if len(found) > 0 && found[0].category != category {
				return nil, fmt.Errorf("cannot tell which %s is meant: write %s/%[1]s or %[3]s/%[1]s", a.name, found[0].category, category)
			}
			found = append(found, b)
		}
	}
	return found, nil
}

// isGentooVersion tells a version from the rest of a longer name, such as the
// "100dpi-1.0" of font-adobe-100dpi.
func isGentooVersion(text string) bool {
	version, revision, revised := strings.Cut(text, "-")
	if revised && (len(revision) < 2 || strings.TrimRight(revision, "0123456789") != "r") {
		return false
	}
	return isWord(version, "._") && version[0] <= '9'
}

// lacks reports whether b was built against one of the USE flags that it has.
func (b build) lacks(view *host.View, flags []string) (bool, error) {
	if len(flags) == 0 {
		return false, nil
	}
	offered, err := etc.Read(view, b.folder+"/IUSE_EFFECTIVE")
	if err != nil {
		return false, err
	}
	text, err := etc.Read(view, b.folder+"/USE")
	used := strings.Fields(text)
	return slices.ContainsFunc(flags, func(flag string) bool {
		name, off := strings.CutPrefix(flag, "-")
		return slices.Contains(strings.Fields(offered), name) && slices.Contains(used, name) == off
	}), err
}

func versionsOf(builds []build) string {
	versions := make([]string, len(builds))
	for i, b := range builds {
		versions[i] = b.version
	}
	return strings.Join(versions, " ")
}
