package system

import (
	"errors"
	"path"
	"slices"
	"strconv"
	"strings"

	"simmer/providers"
	"simmer/providers/etc"
)

// The columns of /etc/fstab that identify a line.
const colDevice, colPoint, colType = 0, 1, 2

// columns splits a line of /etc/fstab or of one of the kernel's tables, all of which
// write a space as \040. A comment has none.
func columns(line string) []string {
	fields := strings.Fields(line)
	if len(fields) > 0 && fields[0][0] == '#' {
		return nil
	}
	for i, field := range fields {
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
		fields[i] = string(b)
	}
	return fields
}

// withEntry leaves want as the one line whose column holds the path key, or none if
// want is nil. A line that says the same keeps its own spacing.
func withEntry(lines []string, column int, key string, want []string) []string {
	is := func(line string) bool {
		have := columns(line)
		return len(have) > colType && path.Clean(have[column]) == key
	}
	escape := strings.NewReplacer(`\`, `\134`, " ", `\040`, "\t", `\011`)
	text := ""
	for _, field := range want {
		text = strings.TrimPrefix(text+" "+escape.Replace(field), " ")
	}
	for _, line := range lines {
		if want != nil && is(line) && slices.Equal(append(columns(line), "0", "0", "0")[:len(want)], want) {
			text = line
		}
	}
	return etc.Keep(lines, is, text)
}

// editFstab proposes withEntry, and has systemd make its units from the file again.
func editFstab(t *providers.Turn, column int, key string, want []string) error {
	before := t.Count()
	err := etc.Edit(t, "/etc/fstab", func(lines []string) []string { return withEntry(lines, column, key, want) })
	if err != nil || t.Count() == before {
		return err
	}
	booted, err := t.Host.Exists("/run/systemd/system")
	if booted {
		systemctl := etc.Tool{Name: "systemctl", Package: "systemd"}
		err = errors.Join(err, systemctl.Propose(t, providers.Change{Summary: "have systemd reread /etc/fstab", Incidental: true}, "daemon-reload"))
	}
	return err
}
