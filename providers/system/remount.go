package system

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"simmer/providers"
	"simmer/providers/etc"
)

// alignOptions remounts if a declared option is not in force. Of those that the kernel does not
// show, all that is known is whether they were declared before.
func alignOptions(t *providers.Turn, point string, have *mounted) error {
	declared := declaredEntry(t)
	before, err := lastApplied(t, point)
	if err != nil {
		return err
	}
	if isShare(have.source) && have.source == before[colDevice] && !mountEdit(t).sameDevice(have.source) {
		return fmt.Errorf("cannot mount %s at %s: %s is mounted there; unmount that first", device(t), point, have.source)
	}
	lacking := have.lacks(strings.Split(declared[colOptions], ","))
	if t.ReadBack && len(lacking) > 0 {
		return fmt.Errorf("cannot apply %s to %s in place: the file system keeps what it was mounted with; unmount it first",
			strings.Join(lacking, ","), point)
	}
	var added, undone []string
	if declared[colOptions] != "" && before[colOptions] != "" {
		added, undone = have.changesFrom(before[colOptions], declared[colOptions])
	}
	changes := slices.Compact(slices.Sorted(slices.Values(slices.Concat(lacking, added, undone))))
	if len(changes) == 0 {
		noteApplied(t, point)
		return nil
	}
	shown := strings.Join(slices.Concat(have.flags, have.options[min(1, len(have.options)):]), ",") // both start with ro or rw
	err = proposeRemount(t, point, providers.Change{From: shown, To: strings.Join(changes, ",")}, undone...)
	noteApplied(t, point)
	return err
}

// noteApplied notes the declared device and options, once what has been proposed has succeeded.
func noteApplied(t *providers.Turn, point string) {
	declared := declaredEntry(t)
	note := []byte(declared[colDevice] + "\n" + declared[colOptions])
	if !t.Proposed() {
		t.Scratch.Remember(mountNote(point), note)
		return
	}
	t.Next(func(context.Context, *providers.Turn) error {
		t.Scratch.Remember(mountNote(point), note)
		return nil
	})
}

func mountNote(point string) string { return "mount " + point }

// lastApplied returns the device and options with which a mount was last found as declared.
// Without a note of that, they are those of /etc/fstab.
func lastApplied(t *providers.Turn, point string) (fstabEntry, error) {
	device, options, _ := strings.Cut(string(t.Scratch.Recall(mountNote(point))), "\n")
	listed, err := listedEntry(t)
	return fstabEntry{colDevice: device, colOptions: options}.or(listed), err
}

// listedEntry returns the line of /etc/fstab that mounts something at the resource's point.
func listedEntry(t *providers.Turn) (found fstabEntry, err error) {
	edit := mountEdit(t)
	table, err := etc.Read(t.Host, fstabPath)
	for line := range strings.Lines(table) {
		if listed := parseFstabLine(line); edit.concerns(listed) && (found[colDevice] == "" || edit.sameDevice(listed[colDevice])) {
			found = listed.or(implied())
		}
	}
	return found, err
}
