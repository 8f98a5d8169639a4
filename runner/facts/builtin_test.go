package facts

import (
	"net/netip"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"
	"testing/synctest"
)

type files map[string]string

func (f files) fs() fstest.MapFS {
	fsys := fstest.MapFS{}
	for name, text := range f {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return fsys
}

// on returns the facts of a made-up machine that holds the files.
func on(t *testing.T, root files, links ...link) *Set {
	s := New(t.Context(), Options{})
	s.machine = &machine{
		root:   root.fs(),
		uname:  func() uname { return uname{"Linux", "web1", "6.1.0-18-amd64", "x86_64"} },
		links:  func() []link { return links },
		statfs: func(string) space { return space{size: 4 << 30, used: 1 << 30, available: 2 << 30} },
	}
	return s
}

// expect checks facts, given as "name=value" with "|" or a line break between
// them. A fact that is absent is "-".
func expect(t *testing.T, s *Set, facts string) {
	t.Helper()
	for pair := range strings.FieldsFuncSeq(facts, func(r rune) bool { return r == '|' || r == '\n' }) {
		name, want, _ := strings.Cut(strings.TrimSpace(pair), "=")
		v, found, err := s.Query(name)
		got := v.String()
		if !found {
			got = "-"
		}
		if err != nil {
			t.Fatal(err)
		}
		if got != want {
			t.Errorf("%s = %s, want %s", name, got, want)
		}
	}
}

func TestOS(t *testing.T) {
	for want, root := range map[string]files{
		"os.name=Debian | os.family=Debian | os.release.full=12.5 | os.release.major=12 | os.release.minor=5 | os.distro.codename=bookworm | os.architecture=amd64": {
			"etc/os-release": "NAME=\"Debian GNU/Linux\"\nID=debian\nVERSION_ID=\"12\"\nVERSION_CODENAME=bookworm", "etc/debian_version": "12.5\n",
		},
		"os.name=Ubuntu | os.distro.codename=noble | os.family=Debian | os.release.major=24.04 | os.release.minor=-": {
			"usr/lib/os-release": "\ufeffVERSION_CODENAME=noble\r\nNAME=\"Ubuntu\"\r\nID=ubuntu\r\nVERSION_ID=\"24.04\"\r\n", "etc/debian_version": "trixie/sid",
		},
		"os.name=Rocky | os.family=RedHat | os.release.full=9.4 | os.distro.codename=Blue Onyx | os.architecture=x86_64 | os.selinux.current_mode=enforcing | os.selinux.config_policy=targeted": {
			"etc/os-release": "NAME=\"Rocky Linux\"\nID=\"rocky\"\nVERSION_ID=\"9\"", "etc/redhat-release": "Rocky Linux release 9.4 (Blue Onyx)",
			"sys/fs/selinux/enforce": "1", "etc/selinux/config": "# SELINUXTYPE= can be mls\nSELINUX=enforcing\nSELINUXTYPE=targeted",
		},
		"os.name=RedHat | os.release.major=8":                    {"etc/os-release": "NAME=\"Red Hat Enterprise Linux\"\nID=rhel\nVERSION_ID=8.9"},
		"os.name=Amazon | os.release.full=2023":                  {"etc/os-release": "NAME=\"Amazon Linux\"\nID=amzn\nVERSION_ID=2023", "etc/system-release": "Amazon Linux release 2023.4.1 (Amazon Linux)"},
		"os.name=openSUSE | os.family=Suse":                      {"etc/os-release": "NAME=\"openSUSE Leap\"\nID=\"opensuse-leap\"\nVERSION_ID=\"15.6\""},
		"os.name=Archlinux | os.release.full=6.1.0-18-amd64":     {"etc/os-release": "NAME=\"Arch Linux\"\nID=arch"},
		"os.name=Alpine | os.family=Alpine":                      {"etc/os-release": "NAME='Alpine Linux'\nID=alpine"},
		"os.name=Pop | os.family=Debian":                         {"etc/os-release": "ID=pop\nID_LIKE=\"ubuntu debian\""},
		"os.name=Linux | os.distro=- | os.selinux.enabled=false": {},
	} {
		expect(t, on(t, root), want)
	}
}

func TestHardware(t *testing.T) {
	root := files{
		"proc/uptime":  "93784.55 1.00",
		"proc/meminfo": "MemTotal: 2097152 kB\nMemFree: 1 kB\nMemAvailable: 524288 kB\nSwapTotal: 0 kB",

		"sys/block/sda/size": "2097152", "sys/block/sda/device/model": "Disk  \n", "sys/block/sda/queue/rotational": "0",
		"sys/block/sda/device/wwid": "naa.5000", "sys/block/loop0/size": "8",
	}
	for cpu, core := range map[string]string{"0": "0", "1": "0", "2": "1", "3": "1"} {
		root["proc/cpuinfo"] += "processor\t: " + cpu + "\nmodel name\t: Chip\ncpu MHz\t\t: 2445.404\n\n"
		root["sys/devices/system/cpu/cpu"+cpu+"/topology/physical_package_id"] = "0"
		root["sys/devices/system/cpu/cpu"+cpu+"/topology/core_id"] = core
	}
	expect(t, on(t, root), `kernel=Linux | kernelversion=6.1.0 | kernelmajversion=6.1
		uptime=1 day | uptime_hours=26 | system_uptime.seconds=93784
		memory.system.total=2.00 GiB | memory.system.used_bytes=1610612736 | memory.system.capacity=75.00% | memory.swap=-
		processors.count=4 | processors.physicalcount=1 | processors.cores=2 | processors.threads=2 | processors.speed=2.45 GHz | processors.models.3=Chip
		disks.sda.size=1.00 GiB | disks.sda.model=Disk | disks.sda.type=ssd | disks.sda.wwn=0x5000 | disks.loop0=-`)
}

func TestHumanSize(t *testing.T) {
	for bytes, want := range map[int64]string{0: "0 bytes", 1023: "1023 bytes", 1024: "1.00 KiB", 1<<20 - 1: "1.00 MiB", 1<<63 - 1: "8.00 EiB"} {
		if got := humanSize(bytes); got != want {
			t.Errorf("humanSize(%d) = %s, want %s", bytes, got, want)
		}
	}
}

func TestVirtual(t *testing.T) {
	const dmi = "sys/class/dmi/id/"
	for want, root := range map[string]files{
		"virtual=physical | is_virtual=false": {dmi + "product_name": "m5.metal", dmi + "sys_vendor": "Amazon EC2"},
		"virtual=xen0 | is_virtual=false":     {"proc/xen/capabilities": "control_d"},
		"virtual=docker | is_virtual=true":    {".dockerenv": "", dmi + "sys_vendor": "QEMU"},
		"virtual=kvm":                         {dmi + "sys_vendor": "QEMU"},
		"virtual=systemd_nspawn":              {"run/systemd/container": "systemd-nspawn\n"},
		"virtual=virtual":                     {"proc/cpuinfo": "flags\t: fpu hypervisor sse"},
	} {
		expect(t, on(t, root), want)
	}
}

func TestNetworking(t *testing.T) {
	nic := func(name string, addresses ...string) link {
		l := link{name: name, mtu: 1500}
		for _, a := range addresses {
			l.addresses = append(l.addresses, netip.MustParsePrefix(a))
		}
		return l
	}
	links := []link{nic("lo", "127.0.0.1/8", "::1/128"), nic("eth0", "10.0.0.5/8"), nic("eth0.10", "169.254.1.1/16", "192.0.2.5/26", "fe80::1/64", "2001:db8::5/64")}
	const routes = "Iface Destination Gateway Flags RefCnt Use Metric Mask\neth0 00000000 01 3 0 0 200 00000000\neth0.10 00000000 01 3 0 0 100 00000000"
	expect(t, on(t, files{"proc/net/route": routes}, links...), `networking.primary=eth0.10 | networking.bindings=-
		networking.ip=192.0.2.5 | networking.netmask=255.255.255.192 | networking.network=192.0.2.0 | networking.ip6=2001:db8::5 | networking.scope6=global
		networking.interfaces.eth0.10.bindings6.0.scope6=link | networking.interfaces."eth0.10".mtu=1500 | networking.interfaces.lo.ip=127.0.0.1`)
	expect(t, on(t, nil, links...), "networking.primary=eth0 | networking.ip6=-")
	expect(t, on(t, nil, links[0]), "networking.primary=- | networking.ip=- | networking.fqdn=web1 | networking.domain=-")

	const resolver = "# domain no\nsearch search.example other.example\n"
	expect(t, on(t, files{"etc/resolv.conf": resolver, "etc/hosts": "# 10.0.0.1 web1.no\n10.0.0.2 db.no\n10.0.0.5 WEB1.hosts.example web1"}), "networking.fqdn=web1.hosts.example")
	expect(t, on(t, files{"etc/resolv.conf": resolver + "domain own.example."}), "networking.domain=own.example")
	expect(t, on(t, files{"etc/resolv.conf": resolver}), "networking.domain=search.example")
	expect(t, on(t, files{"etc/resolv.conf": "search ."}), "networking.fqdn=web1")
}

func TestMountpoints(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := on(t, files{"proc/cmdline": "ro root=/dev/sda1", "proc/self/mounts": `/dev/root / ext4 rw,relatime 0 0
proc /proc proc rw 0 0
auto /net autofs rw 0 0
/dev/sdb /my\040disk xfs ro 0 0
server:/ /dead nfs rw 0 0`})
		statfs, dead := s.machine.statfs, make(chan struct{})
		defer close(dead)
		s.machine.statfs = func(path string) space {
			if path == "/dead" {
				<-dead
			}
			return statfs(path)
		}
		expect(t, s, `mountpoints./.device=/dev/sda1 | mountpoints./.options=["rw","relatime"] | mountpoints./.capacity=33.33%
			mountpoints./my disk.size=4.00 GiB | mountpoints./dead.size_bytes=0 | mountpoints./proc=- | mountpoints./net=-`)
	})
}

func TestAFactKeepsItsValue(t *testing.T) {
	s := on(t, files{"proc/meminfo": "MemTotal: 1 kB", "proc/uptime": "3900"})
	expect(t, s, "memory.system.total_bytes=1024 | uptime=1:05 hours")
	s.machine.root = files{"proc/meminfo": "MemTotal: 2 kB", "proc/uptime": "1"}.fs()
	expect(t, s, "memory.system.total_bytes=1024 | uptime_seconds=3900")
}

func TestThisMachineHasWhatTheManualPromises(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the promise is for Linux")
	}
	s := New(t.Context(), Options{})
	for _, e := range Manual() {
		if v, found, err := s.Query(e.Name); e.Example != "" && (!found || v.IsNull() || err != nil) {
			t.Errorf("%s = %s, %v", e.Name, v, err)
		}
	}
	expect(t, s, "networking.fqdn="+Hostname())
}

func TestVolatile(t *testing.T) {
	for path, want := range map[string]bool{
		"uptime": true, "system_uptime days": true, "memory swap used": true, "mountpoints / available_bytes": true, "processors speed": true,
		"": false, "memory": false, "memory system total_bytes": false, "processors count": false, "os name": false,
	} {
		if got := Volatile(strings.Fields(path)); got != want {
			t.Errorf("Volatile(%q) = %v", path, got)
		}
	}
}
