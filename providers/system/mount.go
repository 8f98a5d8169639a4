package system

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"simmer/providers"
	"simmer/providers/etc"
	"simmer/providers/host"
)

func mountTool(name string) etc.Tool {
	return etc.Tool{Name: name, Package: "mount (util-linux on other systems)"}
}

// A mounted is what the kernel has at a mount point.
type mounted struct {
	source, fstype string
	flags          []string // the mount's own
	options        []string // its file system's
}

// mountedAt returns the topmost mount at a path, or nil.
func mountedAt(table, point string) (top *mounted) {
	const colPoint, colFlags = 4, 5 // of mountinfo
	for line := range strings.Lines(table) {
		fields := columns(line)
		// An automount stands at its point whether or not anything is mounted.
		if i := slices.Index(fields, "-"); i > colFlags && i+2 < len(fields) && fields[colPoint] == point && fields[i+1] != "autofs" {
			top = &mounted{source: fields[i+2], fstype: fields[i+1], flags: strings.Split(fields[colFlags], ",")}
			if i+3 < len(fields) {
				top.options = strings.Split(fields[i+3], ",")
			}
		}
	}
	return top
}

func inspectMount(t *providers.Turn) (point string, have *mounted, err error) {
	if point, _, err = t.Host.Follow(t.Props.Get("mount_point").Str()); err != nil {
		return "", nil, err
	}
	table, err := t.Host.ReadFile("/proc/self/mountinfo")
	return point, mountedAt(string(table), point), err
}

func device(t *providers.Turn) string {
	if kind := t.Props.Get("device_type").Str(); kind != "device" {
		return strings.ToUpper(kind) + "=" + t.Props.Get("device").Str()
	}
	return t.Props.Get("device").Str()
}

func mount(_ context.Context, t *providers.Turn) error {
	point, have, err := inspectMount(t)
	if err != nil {
		return err
	}
	want, err := effectiveEntry(t)
	if err != nil {
		return err
	}
	if have == nil {
		if there, err := t.Host.Exists(point); !there {
			return cmp.Or[error](err, &host.MissingError{Need: host.NeedFolder, Name: point, Hint: "declare it first with directory(...)"})
		}
		err := mountTool("mount").Propose(t, providers.Change{Summary: "mount " + point, To: device(t)},
			"--types", want[colType], "--options", want[colOptions], "--source", device(t), "--target", point)
		noteApplied(t, point)
		return err
	}
	if have.isAnother(t, want, point) {
		return fmt.Errorf("cannot mount %s at %s: %s is mounted there; unmount that first", device(t), point, have.source)
	}
	if have.hasOtherType(t.Props.Get("fstype").Str()) && !want.binds() {
		return fmt.Errorf("cannot change the type of %s in place: it is mounted as %s; correct fstype, or unmount it first", point, have.fstype)
	}
	return alignOptions(t, point, have)
}

func isShare(source string) bool {
	return strings.HasPrefix(source, "//") || strings.Contains(source, ":/")
}

// hasOtherType reports whether m is certainly not of the declared type. Some types have several names.
func (m *mounted) hasOtherType(declared string) bool {
	known := []string{"ext", "xfs", "btrfs", "vfat", "tmpfs", "ramfs", "nfs", "cifs", "overlay"}
	have, want := strings.TrimRight(m.fstype, "234"), strings.TrimRight(declared, "234")
	return have != want && slices.Contains(known, have) && slices.Contains(known, want)
}

// isAnother reports whether m is certainly not what the resource declares. Shares and
// FUSE file systems spell their sources in ways of their own, and get the benefit of the doubt.
func (m *mounted) isAnother(t *providers.Turn, declared fstabEntry, point string) bool {
	follow := func(path string) (string, host.Info) {
		found, info, _ := t.Host.Follow(path) // what cannot be inspected proves nothing
		return found, info
	}
	want := devicePath(declared[colDevice])
	if !strings.HasPrefix(want, "/") {
		return strings.HasPrefix(m.source, "/dev/") && m.source != "/dev/fuse" || m.fstype == "tmpfs" && declared[colType] != "tmpfs"
	}
	want, wanted := follow(want)
	if declared.binds() {
		_, there := follow(point)
		return !wanted.SameFile(there)
	}
	if !strings.HasPrefix(m.source, "/") {
		return wanted.Kind == host.Device || m.fstype == "tmpfs"
	}
	source, info := follow(m.source)
	if wanted.Kind == host.Regular {
		backing, _ := etc.Read(t.Host, "/sys/block/"+strings.TrimPrefix(source, "/dev/")+"/loop/backing_file")
		return info.Kind == host.Device && strings.TrimSpace(backing) != want
	}
	// Btrfs shows any one of its devices.
	return wanted.Kind == host.Device && info.Kind == host.Device && source != want && m.fstype != "btrfs"
}

// proposeRemount applies the declared options, and before them more.
func proposeRemount(t *providers.Turn, point string, c providers.Change, more ...string) error {
	c.Summary = "remount " + point
	options := strings.Join(slices.Concat([]string{"remount"}, more, []string{declaredEntry(t)[colOptions]}), ",")
	return mountTool("mount").Propose(t, c, "--options", strings.TrimSuffix(options, ","), "--target", point)
}

func remount(_ context.Context, t *providers.Turn) error {
	point, have, err := inspectMount(t)
	if have == nil {
		t.Unsure("an earlier change may mount it")
		return err
	}
	return proposeRemount(t, point, providers.Change{To: declaredEntry(t)[colOptions]})
}

func unmount(_ context.Context, t *providers.Turn) error {
	point, have, err := inspectMount(t)
	if have == nil {
		return err
	}
	want, err := effectiveEntry(t)
	if err != nil || want[colDevice] != "" && have.isAnother(t, want, point) {
		return err
	}
	return mountTool("umount").Propose(t, providers.Change{Summary: "unmount " + point, From: have.source}, point)
}
