package facts

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"simmer/internal/value"
)

// flatPaths gives the structured fact for each flat name that is simply another name for one.
var flatPaths = sync.OnceValue(func() map[string]string {
	return map[string]string{
		"architecture": "os.architecture", "hardwaremodel": "os.hardware", "osfamily": "os.family", "operatingsystem": "os.name",
		"operatingsystemrelease": "os.release.full", "operatingsystemmajrelease": "os.release.major",
		"lsbdistcodename": "os.distro.codename", "lsbdistdescription": "os.distro.description", "lsbdistid": "os.distro.id",
		"lsbdistrelease": "os.distro.release.full", "lsbmajdistrelease": "os.distro.release.major",
		"lsbminordistrelease": "os.distro.release.minor", "lsbrelease": "os.distro.specification",
		"selinux": "os.selinux.enabled", "selinux_enforced": "os.selinux.enforced", "selinux_policyversion": "os.selinux.policy_version",
		"selinux_config_mode": "os.selinux.config_mode", "selinux_config_policy": "os.selinux.config_policy",
		"selinux_current_mode": "os.selinux.current_mode",

		"hostname": "networking.hostname", "domain": "networking.domain", "fqdn": "networking.fqdn", "scope6": "networking.scope6",
		"ipaddress": "networking.ip", "ipaddress6": "networking.ip6", "macaddress": "networking.mac",
		"netmask": "networking.netmask", "netmask6": "networking.netmask6", "network": "networking.network", "network6": "networking.network6",

		"bios_release_date": "dmi.bios.release_date", "bios_vendor": "dmi.bios.vendor", "bios_version": "dmi.bios.version",
		"boardassettag": "dmi.board.asset_tag", "boardmanufacturer": "dmi.board.manufacturer", "boardproductname": "dmi.board.product",
		"boardserialnumber": "dmi.board.serial_number", "chassisassettag": "dmi.chassis.asset_tag", "chassistype": "dmi.chassis.type",
		"manufacturer": "dmi.manufacturer", "productname": "dmi.product.name", "serialnumber": "dmi.product.serial_number",
		"uuid": "dmi.product.uuid",

		"hardwareisa": "processors.isa", "processorcount": "processors.count", "physicalprocessorcount": "processors.physicalcount",
		"memorysize": "memory.system.total", "memoryfree": "memory.system.available",
		"swapsize": "memory.swap.total", "swapfree": "memory.swap.available",
		"id": "identity.user", "gid": "identity.group",
		"uptime": "system_uptime.uptime", "uptime_days": "system_uptime.days",
		"uptime_hours": "system_uptime.hours", "uptime_seconds": "system_uptime.seconds",

		// Only facts that Facter has saved, or facts.d, can have these.
		"augeasversion": "augeas.version", "xendomains": "xen.domains",
		"rubyplatform": "ruby.platform", "rubysitedir": "ruby.sitedir", "rubyversion": "ruby.version",
	}
})

// A getter returns the structured fact at a path, or null.
type getter = func(path ...string) (value.Value, error)

// Flat returns the value of one of Facter's flat names, such as osfamily or ipaddress_eth0, or null.
func Flat(name string, get getter) (value.Value, error) {
	if path := FlatPath(name); path != nil {
		v, err := get(path...)
		if err == nil && v.IsNull() && len(path) == 4 && path[1] == "distro" {
			return get("os", "release", path[3])
		}
		return v, err
	}
	if size, inMegabytes := strings.CutSuffix(name, "_mb"); inMegabytes && strings.HasPrefix(flatPaths()[size], "memory.") {
		bytes, err := get(strings.Split(flatPaths()[size]+"_bytes", ".")...)
		if bytes.IsNull() {
			return bytes, err
		}
		return value.Float(bytes.Float() / (1 << 20)), err
	}
	if number, found := strings.CutPrefix(name, "processor"); found && number != "" && !strings.ContainsFunc(number, isNotDigit) {
		models, err := get("processors", "models")
		model, _ := dig(models, []string{strconv.FormatInt(leadingInt(number), 10)})
		return model, err
	}
	if kind, found := strings.CutPrefix(name, "sshfp_"); found {
		records, err := get("ssh", kind, "fingerprints")
		return known(strings.TrimSpace(records.Map().Get("sha1").Str() + "\n" + records.Map().Get("sha256").Str())), err
	}
	switch name {
	case "interfaces":
		return joinedKeys(get("networking", "interfaces"))
	case "blockdevices":
		return joinedKeys(get("disks"))
	}
	return value.Value{}, nil
}

func joinedKeys(v value.Value, err error) (value.Value, error) {
	return known(strings.Join(slices.Sorted(slices.Values(v.Map().Keys())), ",")), err
}

// FlatPath returns the path of the fact for which a flat name stands as it is, or nil.
func FlatPath(name string) []string {
	if dotted := flatPaths()[name]; dotted != "" {
		return strings.Split(dotted, ".")
	}
	kind, device, _ := strings.Cut(name, "_")
	switch kind {
	case "sshrsakey", "sshdsakey", "sshecdsakey", "sshed25519key":
		return []string{"ssh", kind[len("ssh") : len(kind)-len("key")], "key"}
	case "ipaddress", "ipaddress6", "macaddress", "mtu", "netmask", "netmask6", "network", "network6", "scope6":
		return []string{"networking", "interfaces", device, strings.Replace(kind, "address", "", 1)}
	case "blockdevice":
		disk, field, _ := strings.Cut(device, "_")
		return []string{"disks", disk, strings.Replace(field, "size", "size_bytes", 1)}
	}
	return nil
}
