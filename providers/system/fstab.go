package system

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"simmer/providers"
	"simmer/providers/etc"
	"simmer/providers/host"
)

const fstabPath = "/etc/fstab"

// The columns of /etc/fstab.
const (
	colDevice = iota
	colPoint
	colType
	colOptions
	colDump
	colPass
	colCount
)

// An fstabEntry holds the columns of a line. An empty one is unset.
type fstabEntry [colCount]string

// partsColumns reports whether r is a blank to mount, to which a no-break space and its like are parts of a name.
func partsColumns(r rune) bool { return r == ' ' || r == '\t' || r == '\r' || r == '\n' }

// columns splits a line of /etc/fstab or of one of the kernel's tables, all of which
// write a space as \040. A comment has none.
func columns(line string) []string {
	fields := strings.FieldsFunc(line, partsColumns)
	if len(fields) > 0 && fields[0][0] == '#' {
		return nil
	}
	for i, field := range fields {
		fields[i] = unescaped(field)
	}
	return fields
}

func unescaped(field string) string {
	if !strings.Contains(field, `\`) {
		return field
	}
	var b []byte
	for j := 0; j < len(field); j++ {
		c := field[j]
		if c == '\\' && j+4 <= len(field) {
			if n, err := strconv.ParseUint(field[j+1:j+4], 8, 8); err == nil {
				c, j = byte(n), j+3
			}
		}
		b = append(b, c)
	}
	return string(b)
}

// parseFstabLine returns a line's columns, up to any comment. A line that is no entry has none.
func parseFstabLine(line string) (e fstabEntry) {
	i := 0
	for field := range strings.FieldsFuncSeq(line, partsColumns) {
		column := unescaped(field)
		if i == colCount || (i == 0 || i > colType) && field[0] == '#' {
			break
		}
		e[i] = column
		i++
	}
	if i <= colType {
		return fstabEntry{}
	}
	return e
}

// mayName reports whether a line could have a clean path, or one below it, in a column. It is much cheaper than parsing.
func mayName(line, clean string) bool {
	return strings.Contains(line, clean[strings.LastIndexByte(clean, '/')+1:]) || strings.Contains(line, `\`)
}

// or returns e with the columns that it leaves unset taken from other.
func (e fstabEntry) or(other fstabEntry) fstabEntry {
	for i := range e {
		e[i] = cmp.Or(e[i], other[i])
	}
	return e
}

func (e fstabEntry) hasOption(names ...string) bool {
	for option := range strings.SplitSeq(e[colOptions], ",") {
		if slices.Contains(names, option) {
			return true
		}
	}
	return false
}

// implied is what the last columns mean when a line leaves them out.
func implied() fstabEntry { return fstabEntry{colOptions: "defaults", colDump: "0", colPass: "0"} }

func escapeColumn(column string) string {
	column = strings.NewReplacer(`\`, `\134`, " ", `\040`, "\t", `\011`).Replace(column)
	if rest, isComment := strings.CutPrefix(column, "#"); isComment {
		return `\043` + rest
	}
	return column
}

// withColumns returns line with the columns that want sets. Its other columns, its
// spacing and its comment stay.
func withColumns(line string, want fstabEntry) string {
	have := parseFstabLine(line)
	meant := have.or(implied())
	want = want.or(meant)
	if want == meant {
		return line
	}
	var b strings.Builder
	for i, column := range want {
		if have[i] == "" {
			b.WriteString(" " + escapeColumn(column))
			continue
		}
		old := strings.FieldsFunc(line, partsColumns)[0]
		gap, rest, _ := strings.Cut(line, old)
		if column != have[i] {
			old = escapeColumn(column)
		}
		b.WriteString(gap + old)
		line = rest
	}
	return b.String() + line
}

// An fstabEdit is what one resource wants of /etc/fstab.
type fstabEdit struct {
	want     fstabEntry // the columns that the resource sets
	fallback fstabEntry // for the other columns of a new line
	present  bool
	// mountedType is the device's type of file system, if it is mounted at the point.
	mountedType string
	// sameDevice reports whether a line's device is the resource's, however it is spelled.
	sameDevice func(device string) bool
}

// concerns reports whether an entry is for the resource's mount point, or its swap file.
func (f fstabEdit) concerns(e fstabEntry) bool {
	if f.want[colType] == "swap" {
		return e[colType] == "swap" && path.Clean(e[colDevice]) == f.want[colDevice]
	}
	return e[colPoint] != "" && path.Clean(e[colPoint]) == f.want[colPoint]
}

// apply returns lines with the resource's entry, or without it. Another device's line
// for the same mount point is changed only if it is the point's one line.
func (f fstabEdit) apply(lines []string) ([]string, error) {
	var own, others []int
	for i, line := range lines {
		if f.want[colType] != "swap" && !mayName(line, f.want[colPoint]) {
			continue
		}
		switch e := parseFstabLine(line); {
		case !f.concerns(e):
		case f.want[colDevice] == "" || f.sameDevice(e[colDevice]):
			own = append(own, i)
		default:
			others = append(others, i)
		}
	}
	if !f.present {
		return without(lines, own), nil
	}
	if len(own) == 0 && len(others) == 1 {
		own, others = others, nil
		f.want[colType] = cmp.Or(f.want[colType], f.mountedType) // the old device's type could stop the boot
	}
	for _, i := range others {
		if !parseFstabLine(lines[i]).hasOption("noauto") {
			return nil, fmt.Errorf("cannot edit %s: line %d mounts another device at %s too; remove it, or give it the option noauto",
				fstabPath, i+1, f.want[colPoint])
		}
	}
	if len(own) == 0 {
		return f.add(lines), nil
	}
	want := f.want
	if want[colPoint] != "" {
		want[colPoint] = parseFstabLine(lines[own[0]])[colPoint] // as the line spells it
	}
	lines[own[0]] = withColumns(lines[own[0]], want)
	lines = without(lines, own[1:])
	if at := firstBelow(lines[:own[0]], f.want[colPoint]); at < own[0] && f.want[colPoint] != "/" {
		line := lines[own[0]]
		lines = slices.Insert(without(lines, own[:1]), at, line)
	}
	return lines, nil
}

// firstBelow returns the index of the first line that needs a mount at point to come before it, or
// else the number of lines. That is one that mounts something below point, or from there.
func firstBelow(lines []string, point string) int {
	at := slices.IndexFunc(lines, func(line string) bool {
		if !mayName(line, point) {
			return false
		}
		e := parseFstabLine(line)
		below := func(other string) bool { return path.IsAbs(other) && host.Within(path.Clean(other), point) }
		return path.IsAbs(point) && (below(e[colPoint]) && path.Clean(e[colPoint]) != point || e.binds() && below(e[colDevice]))
	})
	if at < 0 {
		return len(lines)
	}
	return at
}

// add puts a new line above those of any mounts below it, which it would hide.
func (f fstabEdit) add(lines []string) []string {
	e := f.want.or(f.fallback)
	return slices.Insert(lines, firstBelow(lines, e[colPoint]), strings.TrimLeft(withColumns("", e), " "))
}

// without returns lines less those at the indexes, which are in order.
func without(lines []string, indexes []int) []string {
	for _, i := range slices.Backward(indexes) {
		lines = slices.Delete(lines, i, i+1)
	}
	return lines
}

// propose proposes the edit, and has systemd make its units from the file again.
func (f fstabEdit) propose(t *providers.Turn) error {
	old, err := etc.Read(t.Host, fstabPath)
	if err != nil {
		return err
	}
	text := etc.Rewrite(old, func(lines []string) []string {
		lines, err = f.apply(lines)
		return lines
	})
	if err != nil || text == old {
		return err
	}
	if err := etc.Put(t, fstabPath, text, host.Meta{}); err != nil {
		return err
	}
	booted, err := t.Host.Exists("/run/systemd/system")
	if !booted {
		return err
	}
	systemctl := etc.Tool{Name: "systemctl", Package: "systemd"}
	return systemctl.Propose(t, providers.Change{Summary: "have systemd reread /etc/fstab", Incidental: true}, "daemon-reload")
}
