package system

import (
	"os"
	"slices"
	"strconv"
	"strings"
)

// A mountFlag is an option that the kernel shows when it is on, and the option that turns it off.
type mountFlag struct{ on, off string }

// mountFlags returns the flags of a mount, which every file system shows alike.
func mountFlags() []mountFlag {
	return []mountFlag{
		{"ro", "rw"}, {"nosuid", "suid"}, {"nodev", "dev"}, {"noexec", "exec"},
		{"noatime", "atime"}, {"nodiratime", "diratime"}, {"nosymfollow", "symfollow"},
	}
}

// fileSystemFlags returns those of the flags of a file system itself that it is known to show.
func fileSystemFlags(fstype string) []mountFlag {
	flags := []mountFlag{{"sync", "async"}, {"lazytime", "nolazytime"}}
	if strings.HasPrefix(fstype, "nfs") {
		return append(flags, mountFlag{"soft", "hard"})
	}
	return flags
}

// lastOf returns the last of options that is one of names, or "". Of two that contradict, the last counts.
func lastOf(options []string, names ...string) string {
	for _, option := range slices.Backward(options) {
		if slices.Contains(names, option) {
			return option
		}
	}
	return ""
}

// optionValue returns the last value that options give a key.
func optionValue(options []string, key string) (string, bool) {
	for _, option := range slices.Backward(options) {
		if value, ok := strings.CutPrefix(option, key+"="); ok {
			return value, true
		}
	}
	return "", false
}

// lacks returns those of the options that are certainly not in force. It says nothing of those
// that the kernel does not show, or that a file system may show with a value of its own choice.
func (m *mounted) lacks(options []string) (lacking []string) {
	compare := func(flags []mountFlag, shown []string) {
		for _, flag := range flags {
			if last := lastOf(options, flag.on, flag.off); last != "" && slices.Contains(shown, flag.on) != (last == flag.on) {
				lacking = append(lacking, last)
			}
		}
	}
	compare(mountFlags(), m.flags)
	atime := lastOf(options, "relatime", "strictatime")
	shown := lastOf(m.flags, "relatime", "noatime")
	if !slices.Contains(options, "noatime") && (atime == "relatime" && shown != atime || atime == "strictatime" && shown != "") {
		lacking = append(lacking, atime)
	}
	if lastOf(options, "bind", "rbind") != "" { // the file system is another mount's
		return lacking
	}
	compare(fileSystemFlags(m.fstype), m.options)
	for _, option := range options {
		key, want, _ := strings.Cut(option, "=")
		if last, ok := optionValue(options, key); ok && last == want && m.contradicts(key, want) {
			lacking = append(lacking, option)
		}
	}
	return lacking
}

// contradicts reports whether the file system shows that an option has a value other than want.
func (m *mounted) contradicts(key, want string) bool {
	have, shown := optionValue(m.options, key)
	differs := func(hidden string, base int) bool {
		if !shown {
			have = hidden
		}
		return sameNumber(want, want, base) && !sameNumber(have, want, base)
	}
	switch family := strings.TrimRight(m.fstype, "234"); family + " " + key {
	case "tmpfs size", "tmpfs nr_inodes":
		unit := uint64(1)
		if key == "size" {
			unit = uint64(os.Getpagesize())
		}
		wanted, known := scaled(want) // not a share of the memory
		actual, _ := scaled(have)
		return known && shown && (wanted+unit-1)/unit != actual/unit
	case "tmpfs mode":
		return differs("1777", 8)
	case "tmpfs uid", "tmpfs gid":
		return differs("0", 10)
	case "ext commit":
		return want != "0" && differs("5", 10)
	case "ext data", "ext errors", "nfs timeo", "nfs retrans":
		return shown && have != want
	case "nfs vers", "nfs nfsvers":
		have, shown = optionValue(m.options, "vers")
		return shown && have != want && !strings.HasPrefix(have, want+".")
	}
	return false
}

// scaled reads a number that may end in k, m, g or t.
func scaled(text string) (uint64, bool) {
	text, shift := strings.ToLower(text), 0
	for i, suffix := range []string{"k", "m", "g", "t"} {
		if digits, ok := strings.CutSuffix(text, suffix); ok {
			text, shift = digits, 10*(i+1)
			break
		}
	}
	n, err := strconv.ParseUint(text, 0, 64-shift)
	return n << shift, err == nil
}

// kernelOptions returns those of a mount's options that reach the kernel, in a fixed order.
func kernelOptions(text string) []string {
	options := slices.DeleteFunc(strings.Split(text, ","), func(option string) bool {
		key, _, _ := strings.Cut(strings.ToLower(option), "=")
		return strings.HasPrefix(key, "x-") ||
			slices.Contains([]string{"", "defaults", "auto", "noauto", "nofail", "_netdev", "comment", "bg", "fg", "loop"}, key)
	})
	slices.Sort(options)
	return slices.Compact(options)
}

// changesFrom returns what it takes to go from the options that were declared before to those that are
// now, and that m does not show already: the new ones, and the opposites of flags that were dropped.
func (m *mounted) changesFrom(before, now string) (added, undone []string) {
	old, options := kernelOptions(before), kernelOptions(now)
	for _, option := range options {
		isFlag := slices.ContainsFunc(mountFlags(), func(f mountFlag) bool { return option == f.on || option == f.off })
		if !isFlag && !slices.Contains(old, option) && !slices.Contains(slices.Concat(m.flags, m.options), option) {
			added = append(added, option)
		}
	}
	for _, flag := range append(mountFlags(), fileSystemFlags(m.fstype)...) {
		inForce := slices.Contains(m.flags, flag.on) || flag.on != "ro" && slices.Contains(m.options, flag.on)
		if inForce && slices.Contains(old, flag.on) && lastOf(options, flag.on, flag.off) == "" {
			undone = append(undone, flag.off)
		}
	}
	// A remount keeps the old rule for access times, unless it names another.
	if lastOf(slices.Concat(options, undone), "atime", "diratime") != "" && lastOf(options, "noatime", "strictatime") == "" && len(undone) > 0 {
		undone = append(undone, "relatime")
	}
	return added, undone
}
