package facts

import (
	"slices"
	"strconv"
	"strings"

	"simmer/internal/manual"
	"simmer/internal/value"
)

// A fact declares one built-in top-level name. Its gatherer never fails: what the
// machine does not tell is left out.
type fact struct {
	name   string
	gather func(*machine) value.Value
	doc    string
	keys   []key
}

// A key documents a dotted path beneath a fact.
type key struct {
	path   string
	always bool // every Linux machine has it
	doc    string
}

func builtinFacts() []fact {
	uptime := func(key string) func(*machine) value.Value {
		return func(m *machine) value.Value { return m.uptime().Map().Get(key) }
	}
	return append([]fact{
		{"disks", (*machine).disks, "The disks, by kernel name such as `sda`. Each has `size`, `size_bytes` and `type` (`ssd` or `hdd`), " +
			"and `model`, `vendor`, `serial` and `wwn` where the kernel knows them.", nil},
		{"identity", (*machine).identity, "The user that simmer runs as.", []key{
			{"gid", true, "The id of the user's group."},
			{"group", false, "The group's name, if `/etc/group` lists it."},
			{"privileged", true, "Whether the user is root."},
			{"uid", true, "The user's id."},
			{"user", false, "The user's name, if `/etc/passwd` lists it."},
		}},
		{"is_virtual", (*machine).isVirtual, "Whether this is a virtual machine or a container.", nil},
		{"kernel", (*machine).kernel, "The kernel's name, such as `Linux`.", nil},
		{"kernelmajversion", (*machine).kernelMajorVersion, "The first two parts of the kernel's release, such as `6.1`.", nil},
		{"kernelrelease", (*machine).kernelRelease, "The kernel's release, such as `6.1.0-18-amd64`.", nil},
		{"kernelversion", (*machine).kernelVersion, "The kernel's version, such as `6.1.0`.", nil},
		{"memory", (*machine).memory, "The size and use of memory and swap.", []key{
			{"swap", false, "Swap space, with the same keys as `memory.system`. It is absent on a machine with none."},
			{"system", true, "Main memory. It has `total`, `available` and `used` as text such as `7.76 GiB`, " +
				"the same with `_bytes` as ints, and `capacity`, the share in use."},
			{"system.total_bytes", true, "The size of main memory in bytes."},
		}},
		{"mountpoints", (*machine).mountpoints, "The mounted file systems, by path. Each has `device`, `filesystem` and `options`; " +
			"`size`, `available` and `used` as text, and with `_bytes` as ints; and `capacity`. " +
			"One that does not answer within a second has sizes of zero.", nil},
		{"networking", (*machine).networking, "The machine's names and addresses. DNS is never asked.", []key{
			{"domain", false, "The domain, from the kernel's host name, else `/etc/hosts`, else `/etc/resolv.conf`. It is absent if none gives one."},
			{"fqdn", true, "The host name with its domain, if it has one."},
			{"hostname", true, "The host name up to its first dot."},
			{"interfaces", true, "The network interfaces, by name. Each has its own `ip`, `mac`, `mtu` and so on, and lists " +
				"every `address`, with its `netmask` and `network`, in `bindings` and `bindings6`."},
			{"ip", false, "The primary interface's IPv4 address."},
			{"ip6", false, "The primary interface's IPv6 address, a global one if it has any."},
			{"mac", false, "The primary interface's hardware address."},
			{"mtu", false, "The primary interface's largest packet, in bytes."},
			{"netmask", false, "The mask of `networking.ip`, such as `255.255.255.0`."},
			{"netmask6", false, "The mask of `networking.ip6`."},
			{"network", false, "The network of `networking.ip`, such as `192.0.2.0`."},
			{"network6", false, "The network of `networking.ip6`."},
			{"primary", false, "The interface of the default route, else the first with an address that is not local."},
			{"scope6", false, "The scope of `networking.ip6`: `global`, `site`, `link` or `host`."},
		}},
		{"os", (*machine).os, "The operating system.", []key{
			{"architecture", true, "The processor's architecture. Debian's family and Gentoo say `amd64` where others say `x86_64`."},
			{"distro", false, "The distribution's `id`, `description`, `codename` and `release`."},
			{"distro.codename", false, "The release's code name, such as `bookworm`."},
			{"family", true, "The family of distributions, such as `Debian`, `RedHat`, `Suse`, `Archlinux` or `Gentoo`."},
			{"hardware", true, "The kernel's name for the architecture, such as `x86_64` or `aarch64`."},
			{"name", true, "The distribution, such as `Debian`, `Ubuntu`, `RedHat`, `Rocky` or `SLES`."},
			{"release", true, "The distribution's version, as the strings `full`, `major` and, where there is one, `minor`."},
			{"release.full", true, "The whole version, such as `12.11`."},
			{"release.major", true, "The major version, such as `12` on Debian and `24.04` on Ubuntu."},
			{"selinux", true, "Whether SELinux is `enabled`. If it is, also `enforced`, `current_mode`, `config_mode`, `config_policy` and `policy_version`."},
		}},
		{"processors", (*machine).processors, "The processors.", []key{
			{"cores", false, "The number of cores in each socket."},
			{"count", true, "The number of logical processors."},
			{"isa", true, "The instruction set, such as `x86_64`."},
			{"models", true, "The model name of each logical processor, where the kernel gives one."},
			{"physicalcount", false, "The number of sockets in use."},
			{"speed", false, "The present clock rate, such as `2.45 GHz`."},
			{"threads", false, "The number of threads in each core."},
		}},
		{"service_provider", (*machine).serviceProvider, "The init system that is running: `systemd`, `openrc`, `sysv`, or as in most containers `none`.", nil},
		{"system_uptime", (*machine).uptime, "The time since the machine booted.", []key{
			{"days", true, "The uptime in whole days."},
			{"hours", true, "The uptime in whole hours."},
			{"seconds", true, "The uptime in seconds."},
			{"uptime", true, "The uptime as text, such as `3:07 hours` or `12 days`."},
		}},
		{"timezone", (*machine).timezone, "The abbreviation of the local time zone, such as `UTC` or `CEST`.", nil},
		{"uptime", uptime("uptime"), "Facter's older name for `system_uptime.uptime`.", nil},
		{"uptime_days", uptime("days"), "Facter's older name for `system_uptime.days`.", nil},
		{"uptime_hours", uptime("hours"), "Facter's older name for `system_uptime.hours`.", nil},
		{"uptime_seconds", uptime("seconds"), "Facter's older name for `system_uptime.seconds`.", nil},
		{"virtual", (*machine).virtual, "The kind of container or hypervisor, such as `docker`, `kvm` or `vmware`; or `physical`. " +
			"A hypervisor that does not name itself is `virtual`.", nil},
	}, inventoryFacts()...)
}

// Manual documents each built-in fact and its main keys.
func Manual() []manual.Entry {
	var entries []manual.Entry
	add := func(name, doc string, always bool) {
		e := manual.Entry{Name: name, Usage: "facts", Doc: doc}
		if path := strings.Split(name, "."); Volatile(path) {
			e.Doc += " It is volatile."
		} else if private(path) {
			e.Doc += " It is private."
		}
		for part := range strings.SplitSeq(name, ".") {
			e.Usage += "[" + strconv.Quote(part) + "]"
		}
		if always {
			e.Example = "log(str(" + e.Usage + "))"
		}
		entries = append(entries, e)
	}
	byName := func(a, b fact) int { return strings.Compare(a.name, b.name) }
	for _, f := range slices.SortedFunc(slices.Values(builtinFacts()), byName) {
		add(f.name, f.doc, !mayBeAbsent(f.name))
		for _, k := range f.keys {
			add(f.name+"."+k.path, k.doc, k.always)
		}
	}
	return entries
}
