package facts

import (
	"cmp"
	"strings"

	"simmer/internal/value"
)

func (m *machine) os() value.Value {
	u := m.uname()
	info := m.settings("etc/os-release", "=")
	if len(info) == 0 {
		info = m.settings("usr/lib/os-release", "=")
	}
	name := cmp.Or(osName(info["ID"], info["NAME"]), u.system)
	family := cmp.Or(osFamily(info["ID"]+" "+info["ID_LIKE"]), name)
	d := m.distro(info, name, family)
	release := releaseParts(cmp.Or(d.version, u.release), name)
	facts := fields{
		"name": value.String(name), "family": value.String(family), "release": release,
		"hardware": value.String(u.hardware), "architecture": value.String(architecture(u.hardware, family)),
		"selinux": m.selinux(),
	}
	if len(info) > 0 {
		facts["distro"] = fields{"id": known(d.id), "description": known(d.description), "codename": known(d.codename), "release": release}.value()
	}
	return facts.value()
}

// osName returns Facter's name for a distribution, which for most is the first
// word of its own.
func osName(id, name string) string {
	switch id {
	case "rhel":
		return "RedHat"
	case "ol":
		return "OracleLinux"
	case "arch", "archarm":
		return "Archlinux"
	case "manjaro":
		return "Manjarolinux"
	case "linuxmint":
		return "Linuxmint"
	case "mariner":
		return "Mariner"
	case "virtuozzo":
		return "VirtuozzoLinux"
	}
	first, _, _ := strings.Cut(cmp.Or(name, capitalized(id)), " ")
	return first
}

func capitalized(s string) string {
	n := min(1, len(s))
	return strings.ToUpper(s[:n]) + s[n:]
}

// osFamily returns the family of the first of ids that has one.
func osFamily(ids string) string {
	for id := range strings.FieldsSeq(strings.ToLower(ids)) {
		switch id, _, _ = strings.Cut(id, "-"); id {
		case "debian", "ubuntu", "linuxmint", "devuan", "raspbian":
			return "Debian"
		case "rhel", "fedora", "centos", "rocky", "almalinux", "ol", "amzn", "scientific", "cloudlinux", "virtuozzo", "photon", "mariner":
			return "RedHat"
		case "suse", "opensuse", "sles", "sled":
			return "Suse"
		case "arch", "archarm", "manjaro":
			return "Archlinux"
		case "gentoo":
			return "Gentoo"
		case "mageia", "mandriva":
			return "Mandrake"
		}
	}
	return ""
}

type distro struct{ id, description, codename, version string }

// distro prefers a family's own release file, since os-release often lacks the
// minor version.
func (m *machine) distro(info map[string]string, name, family string) distro {
	d := distro{name, info["PRETTY_NAME"], cmp.Or(info["VERSION_CODENAME"], parenthesized(info["VERSION"])), info["VERSION_ID"]}
	switch {
	case name == "Debian", name == "Raspbian":
		d.version = cmp.Or(m.read("etc/debian_version"), d.version)
	case family == "Suse":
		d.id = "SUSE"
	case family == "RedHat":
		line := cmp.Or(m.read("etc/system-release"), m.read("etc/redhat-release"))
		if vendor, rest, ok := strings.Cut(line, " release "); ok {
			d.id = strings.ReplaceAll(strings.ReplaceAll(vendor, " Linux", ""), " ", "")
			d.description, d.codename = line, parenthesized(rest)
			if name != "Amazon" {
				d.version, _, _ = strings.Cut(rest, " ")
			}
		}
	}
	return d
}

func parenthesized(s string) string {
	_, s, _ = strings.Cut(s, "(")
	s, _, _ = strings.Cut(s, ")")
	return s
}

func releaseParts(version, name string) value.Value {
	release := fields{"full": value.String(version), "major": value.String(version)}
	if parts := strings.Split(version, "."); len(parts) > 1 && name != "Ubuntu" {
		release["major"], release["minor"] = value.String(parts[0]), value.String(parts[1])
	}
	return release.value()
}

func architecture(hardware, family string) string {
	switch hardware {
	case "i486", "i586", "i686":
		return "i386"
	case "x86_64":
		if family == "Debian" || family == "Gentoo" {
			return "amd64"
		}
	}
	return hardware
}

func (m *machine) selinux() value.Value {
	var config map[string]string
	enforce := m.read("sys/fs/selinux/enforce")
	if enforce != "" {
		config = m.settings("etc/selinux/config", "=")
	}
	if len(config) == 0 {
		return fields{"enabled": value.Bool(false)}.value()
	}
	mode := "permissive"
	if enforce == "1" {
		mode = "enforcing"
	}
	return fields{
		"enabled": value.Bool(true), "enforced": value.Bool(enforce == "1"), "current_mode": value.String(mode),
		"config_mode": known(config["SELINUX"]), "config_policy": known(config["SELINUXTYPE"]),
		"policy_version": known(m.read("sys/fs/selinux/policyvers")),
	}.value()
}
