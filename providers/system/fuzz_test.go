package system

import (
	"slices"
	"strings"
	"testing"
	"unicode"
)

// FuzzFstab checks that a line reads back with the columns that were set, and with its others as they were.
func FuzzFstab(f *testing.F) {
	f.Add("/dev/a  /mnt/a\\040b ext4 ro # c", "/dev/b c", "rw,x=\\1")
	f.Add("", "LABEL=a\u00a0b", "")
	f.Fuzz(func(t *testing.T, line, device, options string) {
		isControl := func(r rune) bool { return unicode.IsControl(r) && r != '\t' }
		have := parseFstabLine(line)
		if have[colDevice] == "" {
			line = ""
		}
		if device == "" || strings.ContainsFunc(device+"|"+options, isControl) || strings.Contains(line, "\n") {
			return
		}
		set := fstabEntry{colDevice: device, colPoint: "/m", colType: "xfs", colOptions: options}
		edited := withColumns(line, set)
		if got, want := parseFstabLine(edited).or(implied()), set.or(have).or(implied()); got != want {
			t.Errorf("%q became %q, which means %q; want %q", line, edited, got, want)
		}
	})
}

// FuzzHosts checks that taking a name off a line leaves the rest of it.
func FuzzHosts(f *testing.F) {
	f.Add(" 10.0.0.1\ta  b.a a # c", "a")
	f.Fuzz(func(t *testing.T, line, name string) {
		gone := func(other string) bool { return other == name }
		want := parseHostsLine(line)
		want.names = slices.DeleteFunc(want.names, gone)
		if len(want.names) == 0 {
			want = hostsLine{}
		}
		if got := parseHostsLine(withoutNames(line, gone)); got.String() != want.String() {
			t.Errorf("%q without %q is %q, want %q", line, name, got, want)
		}
	})
}
