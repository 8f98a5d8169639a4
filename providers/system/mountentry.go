package system

import (
	"cmp"
	"context"
	"strings"

	"simmer/providers"
	"simmer/providers/etc"
)

// declaredEntry returns the columns of /etc/fstab that a mount resource sets.
func declaredEntry(t *providers.Turn) fstabEntry {
	e := fstabEntry{
		colPoint: t.Props.Get("mount_point").Str(), colType: t.Props.Get("fstype").Str(),
		colDump: providers.Text(t.Props.Get("dump")), colPass: providers.Text(t.Props.Get("pass")),
	}
	if !t.Props.Get("device").IsNull() {
		e[colDevice] = device(t)
	}
	if options := t.Props.Get("options"); !options.IsNull() {
		e[colOptions] = cmp.Or(strings.Join(options.Strings(), ","), "defaults")
	}
	return e
}

// newEntry returns the columns for a mount that /etc/fstab does not list yet.
func newEntry(declared fstabEntry) fstabEntry {
	e := declared.or(fstabEntry{colType: "auto", colOptions: "defaults", colDump: "0"})
	source := devicePath(e[colDevice])
	switch {
	case e[colPass] != "":
	case !strings.HasPrefix(source, "/") || strings.HasPrefix(source, "//") || e.binds(): // nothing that fsck could check
		e[colPass] = "0"
	case e[colPoint] == "/":
		e[colPass] = "1"
	default:
		e[colPass] = "2"
	}
	return e
}

// effectiveEntry returns how to mount: as declared, and for the rest as /etc/fstab
// has it for that device and point.
func effectiveEntry(t *providers.Turn) (fstabEntry, error) {
	edit := mountEdit(t)
	table, err := etc.Read(t.Host, fstabPath)
	for line := range strings.Lines(table) {
		if listed := parseFstabLine(line); edit.concerns(listed) && edit.sameDevice(listed[colDevice]) {
			return newEntry(edit.want.or(listed)), nil
		}
	}
	return edit.fallback, err
}

func (e fstabEntry) binds() bool { return e.hasOption("bind", "rbind") }

// devicePath turns a name such as LABEL=data into the link that udev keeps for it.
func devicePath(device string) string {
	if tag, name, ok := strings.Cut(device, "="); ok && !strings.Contains(tag, "/") {
		return "/dev/disk/by-" + strings.ToLower(tag) + "/" + strings.Trim(name, `"`)
	}
	return device
}

func mountEdit(t *providers.Turn) fstabEdit {
	want := declaredEntry(t)
	resolve := func(device string) string {
		device = devicePath(device)
		if !strings.HasPrefix(device, "/") || strings.HasPrefix(device, "//") {
			return strings.TrimRight(device, "/")
		}
		if found, _, err := t.Host.Follow(device); err == nil {
			return found
		}
		return device
	}
	same := func(device string) bool {
		return device == want[colDevice] || resolve(device) == resolve(want[colDevice])
	}
	return fstabEdit{want: want, fallback: newEntry(want), present: t.Action == "enable", sameDevice: same}
}

func listMount(_ context.Context, t *providers.Turn) error {
	edit := mountEdit(t)
	// Without the kernel's table, as in an image that is being built, nothing is mounted.
	if _, have, _ := inspectMount(t); have != nil && edit.sameDevice(have.source) {
		edit.mountedType = have.fstype
	}
	return edit.propose(t)
}
