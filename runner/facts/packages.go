package facts

import (
	"cmp"
	"context"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"simmer/internal/value"
)

// An installed is one package in a package manager's database.
type installed struct{ name, version, architecture string }

func (m *machine) packages() value.Value {
	list := slices.Concat(m.dpkgPackages(), m.apkPackages(), m.pacmanPackages(), m.portagePackages())
	if len(list) == 0 { // where another manager rules, rpm is only a tool
		list = m.rpmPackages()
	}
	byName := map[string][]installed{}
	for _, p := range list {
		byName[p.name] = append(byName[p.name], p)
	}
	native := []string{m.uname().hardware, m.os().Map().Get("architecture").Str()}
	all := fields{}
	for name, copies := range byName {
		main := copies[len(copies)-1]
		var versions []string
		for _, p := range copies {
			versions = append(versions, p.version)
			if slices.Contains(native, p.architecture) {
				main = p
			}
		}
		f := fields{"version": value.String(main.version), "architecture": known(main.architecture)}
		if len(copies) > 1 {
			f["versions"] = value.Strings(slices.Compact(versions)...)
		}
		all[name] = f.value()
	}
	return all.value()
}

// paragraphs reads a file of "name:value" lines, in which an empty line ends a record.
func (m *machine) paragraphs(file string) (records []map[string]string) {
	for paragraph := range strings.SplitSeq(m.read(file), "\n\n") {
		record := map[string]string{}
		for line := range strings.Lines(paragraph) {
			if name, text, found := strings.Cut(line, ":"); found && line[0] != ' ' {
				record[name] = strings.TrimSpace(text)
			}
		}
		records = append(records, record)
	}
	return records
}

func (m *machine) dpkgPackages() (list []installed) {
	for _, r := range m.paragraphs("var/lib/dpkg/status") {
		if strings.HasSuffix(r["Status"], " installed") || strings.Contains(r["Status"], " triggers-") {
			list = append(list, installed{r["Package"], r["Version"], r["Architecture"]})
		}
	}
	return list
}

func (m *machine) apkPackages() (list []installed) {
	for _, r := range m.paragraphs("lib/apk/db/installed") {
		if r["P"] != "" {
			list = append(list, installed{r["P"], r["V"], r["A"]})
		}
	}
	return list
}

func (m *machine) pacmanPackages() (list []installed) {
	files, _ := fs.Glob(m.root, "var/lib/pacman/local/*/desc") // the pattern is sound
	for _, file := range files {
		text := m.read(file)
		field := func(name string) string {
			_, rest, _ := strings.Cut(text, "%"+name+"%\n")
			line, _, _ := strings.Cut(rest, "\n")
			return line
		}
		list = append(list, installed{field("NAME"), field("VERSION"), field("ARCH")})
	}
	return list
}

func (m *machine) portagePackages() (list []installed) {
	const root = "var/db/pkg/"
	files, _ := fs.Glob(m.root, root+`*/[^\-]*/SLOT`) // one that starts with "-" is still being merged
	versioned := regexp.MustCompile(`^(.+?)-(\d[^-]*(?:-r\d+)?)$`)
	for _, file := range files {
		if match := versioned.FindStringSubmatch(path.Dir(file)[len(root):]); match != nil {
			list = append(list, installed{name: match[1], version: match[2]})
		}
	}
	return list
}

// rpmPackages asks rpm, since its database is not text. They come in the order they were installed.
func (m *machine) rpmPackages() (list []installed) {
	if !m.exists("usr/bin/rpm") {
		return nil
	}
	const format = `%{INSTALLTIME} %{NAME} %|EPOCH?{%{EPOCH}:}:{}|%{VERSION}-%{RELEASE} %{ARCH}\n`
	lines := strings.Split(m.rpm("--query", "--all", "--queryformat", format), "\n")
	slices.SortFunc(lines, func(a, b string) int { return cmp.Or(cmp.Compare(leadingInt(a), leadingInt(b)), cmp.Compare(a, b)) })
	for _, line := range lines {
		if f := strings.Fields(line); len(f) == 4 && f[1] != "gpg-pubkey" {
			list = append(list, installed{f[1], f[2], f[3]})
		}
	}
	return list
}

func runRPM(args ...string) string {
	out, _ := run(context.Background(), "/usr/bin/rpm", "rpm", programLimit, args...) // what the machine does not tell is left out
	return string(out)
}
