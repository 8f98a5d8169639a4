package load

import "strings"

// ohaiHint says where to find what Ohai would have put at a path of node, or returns "".
func ohaiHint(path []string) string {
	places := map[string]string{
		"platform": "platform.name", "platform_family": "platform.family", "platform_version": "platform.version",
		"name": "node.name", "chef_environment": "node.environment", "roles": "node.roles", "recipes": "node.recipes",
		"hostname": `facts["networking"]["hostname"]`, "machinename": `facts["networking"]["hostname"]`,
		"fqdn": `facts["networking"]["fqdn"]`, "domain": `facts["networking"].get("domain")`,
		"ipaddress": `facts["networking"]["ip"]`, "ip6address": `facts["networking"].get("ip6")`,
		"macaddress": `facts["networking"]["mac"]`, "network": `facts["networking"]`,
		"network.interfaces": `facts["networking"]["interfaces"]`, "network.default_interface": `facts["networking"]["primary"]`,
		"os": `facts["kernel"]`, "os_version": `facts["kernelrelease"]`, "os_release": `facts["os"]`, "lsb": `facts["os"]["distro"]`,
		"kernel":         `facts["kernelrelease"], or for the machine facts["os"]["hardware"]`,
		"kernel.release": `facts["kernelrelease"]`, "kernel.machine": `facts["os"]["hardware"]`,
		"cpu": `facts["processors"]`, "cpu.total": `facts["processors"]["count"]`,
		"memory": `facts["memory"]`, "memory.total": `facts["memory"]["system"]["total_bytes"]`,
		"filesystem": `facts["mountpoints"]`, "block_device": `facts["disks"]`, "virtualization": `facts["virtual"]`,
		"uptime": `facts["system_uptime"]["uptime"]`, "uptime_seconds": `facts["system_uptime"]["seconds"]`,
		"time": `facts["timezone"]`, "current_user": `facts["identity"]["user"]`, "init_package": `facts["service_provider"]`,
		"dmi": `facts["dmi"]`, "machine_id": `facts["machine_id"]`, "keys": `facts["ssh"]`, "packages": `facts["packages"]`,
		"etc": `facts["users"] or facts["groups"]`, "cloud": `facts["cloud"]`, "ec2": `facts["cloud"]`,
		"gce": `facts["cloud"]`, "azure": `facts["cloud"]`,
	}
	place := places[strings.Join(path, ".")]
	if place == "" {
		return ""
	}
	return "That is Ohai's name, and here facts are apart from attributes. Read " + place + "."
}
