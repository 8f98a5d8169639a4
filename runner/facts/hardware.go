package facts

import (
	"cmp"
	"fmt"
	"io/fs"
	"runtime"
	"strings"

	"simmer/internal/value"
)

func (m *machine) processors() value.Value {
	var models []string
	var count, megahertz int64
	sockets, cores := map[string]bool{}, map[[2]string]bool{}
	for line := range strings.Lines(m.read("proc/cpuinfo")) {
		name, text, _ := strings.Cut(line, ":")
		text = strings.TrimSpace(text)
		switch strings.TrimSpace(name) {
		case "processor", "cpu number":
			count++
			topology := "sys/devices/system/cpu/cpu" + text + "/topology/"
			if socket := m.read(topology + "physical_package_id"); socket != "" {
				sockets[socket] = true
				cores[[2]string{socket, m.read(topology + "core_id")}] = true
			}
		case "model name", "cpu":
			models = append(models, text)
		case "cpu MHz", "clock":
			megahertz = leadingInt(text)
		}
	}
	count = cmp.Or(count, int64(runtime.NumCPU()))
	f := fields{"count": value.Int(count), "models": value.Strings(models...), "isa": value.String(m.uname().hardware)}
	if len(sockets) > 0 {
		f["physicalcount"] = value.Int(int64(len(sockets)))
		f["cores"] = value.Int(int64(len(cores) / len(sockets)))
		f["threads"] = value.Int(count / int64(len(cores)))
	}
	if megahertz >= 1000 {
		f["speed"] = value.String(fmt.Sprintf("%.2f GHz", float64((megahertz+5)/10)/100))
	} else if megahertz > 0 {
		f["speed"] = value.String(fmt.Sprintf("%d.00 MHz", megahertz))
	}
	return f.value()
}

func (m *machine) memory() value.Value {
	info := m.settings("proc/meminfo", ":")
	bytes := func(name string) int64 { return leadingInt(info[name]) * 1024 }
	use := func(total, available int64) value.Value {
		if total == 0 {
			return value.Value{}
		}
		f := fields{"capacity": percent(total-available, total)}
		f.setSize("total", total)
		f.setSize("available", available)
		f.setSize("used", total-available)
		return f.value()
	}
	available := cmp.Or(bytes("MemAvailable"), bytes("MemFree")+bytes("Buffers")+bytes("Cached"))
	return fields{"system": use(bytes("MemTotal"), available), "swap": use(bytes("SwapTotal"), bytes("SwapFree"))}.value()
}

func (m *machine) disks() value.Value {
	disks := fields{}
	entries, _ := fs.ReadDir(m.root, "sys/block")
	for _, entry := range entries {
		dir := "sys/block/" + entry.Name() + "/"
		if !m.exists(dir + "device") {
			continue // a loop, RAID or mapped device
		}
		f := fields{
			"model": known(m.read(dir + "device/model")), "vendor": known(m.read(dir + "device/vendor")),
			"serial": known(cmp.Or(m.read(dir+"serial"), m.read(dir+"device/serial"))),
			"wwn":    known(m.read(dir + "wwid")), "type": value.String("hdd"),
		}
		if id, ok := strings.CutPrefix(m.read(dir+"device/wwid"), "naa."); ok {
			f["wwn"] = value.String("0x" + id)
		}
		if m.read(dir+"queue/rotational") == "0" {
			f["type"] = value.String("ssd")
		}
		f.setSize("size", leadingInt(m.read(dir+"size"))*512)
		disks[entry.Name()] = f.value()
	}
	return disks.value()
}

func (m *machine) virtual() value.Value { return value.String(cmp.Or(m.container(), m.hypervisor())) }

func (m *machine) isVirtual() value.Value {
	kind := m.virtual().Str()
	return value.Bool(kind != "physical" && kind != "xen0")
}

func (m *machine) container() string {
	switch cgroup := m.read("proc/1/cgroup"); {
	case m.exists("run/.containerenv"):
		return "podman"
	case m.exists(".dockerenv"), strings.Contains(cgroup, "/docker/"):
		return "docker"
	case strings.Contains(cgroup, ":/lxc/"):
		return "lxc"
	case m.exists("proc/vz") && !m.exists("proc/bc"):
		return "openvzve"
	}
	return strings.ReplaceAll(m.read("run/systemd/container"), "-", "_")
}

func (m *machine) hypervisor() string {
	const dmi = "sys/class/dmi/id/"
	product := m.read(dmi + "product_name")
	firmware := product + "\n" + m.read(dmi+"sys_vendor") + "\n" + m.read(dmi+"bios_vendor")
	if strings.Contains(m.read("proc/xen/capabilities"), "control_d") {
		return "xen0"
	}
	if strings.Contains(product, ".metal") {
		return "physical" // a whole server rented from a cloud
	}
	for _, sign := range [...]struct{ text, kind string }{
		{"Google Compute Engine", "gce"}, {"VMware", "vmware"}, {"VirtualBox", "virtualbox"}, {"Parallels", "parallels"},
		{"RHEV Hypervisor", "rhev"}, {"oVirt Node", "ovirt"}, {"HVM domU", "xenhvm"}, {"KVM", "kvm"}, {"QEMU", "kvm"},
		{"Amazon EC2", "kvm"}, {"Virtual Machine", "hyperv"}, {"Bochs", "bochs"}, {"OpenBSD", "vmm"}, {"BHYVE", "bhyve"},
	} {
		if strings.Contains(firmware, sign.text) {
			return sign.kind
		}
	}
	switch {
	case m.read("sys/hypervisor/type") == "xen":
		return "xenu"
	case strings.Contains(m.read("sys/devices/system/clocksource/clocksource0/available_clocksource"), "kvm-clock"):
		return "kvm"
	case strings.Contains(m.read("proc/cpuinfo"), " hypervisor"):
		return "virtual"
	}
	return "physical"
}
