package resources

import (
	"strings"

	"simmer/internal/value"
)

// Claims returns what a resource makes, edits or reads on the machine, for a purge
// to spare: single paths, and folders with all that they hold. It goes by the names
// of properties, so that a cookbook's own types are served too.
func Claims(typ string, props *value.Map) (paths, trees []string) {
	get := func(name string) string { return props.Get(name).Str() }
	paths = []string{get("path"), get("target_file"), get("key_file"), get("ca_file"), get("creates")}
	if creates := get("creates"); creates != "" && get("cwd") != "" {
		paths = append(paths, get("cwd")+"/"+creates)
	}
	for name := range props.Get("files").Map().All() {
		paths = append(paths, get("path")+"/"+name)
	}
	trees = []string{get("destination"), get("virtualenv")}
	switch typ {
	case "systemd_unit":
		paths = append(paths, unitPaths(props)...)
	case "cron_d":
		paths = append(paths, "/etc/cron.d/"+get("cron_name"))
	case "sysctl":
		paths = append(paths, SysctlFile(get("conf_dir"), get("key")))
	case "swap_file":
		if !props.Get("swappiness").IsNull() {
			paths = append(paths, SysctlFile(SysctlFolder, "vm.swappiness"))
		}
	case "kernel_module":
		load, options, block := ModuleFiles(props)
		paths = append(paths, load, options, block)
	case "ssh_known_hosts_entry", "mount", "alternatives":
		paths = append(paths, get("file_location"), get("mount_point"), get("link"))
	case "user":
		paths = append(paths, get("home"))
	}
	return absolute(paths), absolute(trees)
}

func unitPaths(props *value.Map) []string {
	name, folder := props.Get("unit_name").Str(), "/etc/systemd/system/"
	if !props.Get("user").IsNull() {
		folder = "/etc/systemd/user/"
	}
	if dropIn := props.Get("drop_in").Str(); dropIn != "" {
		name += ".d/" + strings.TrimSuffix(dropIn, ".conf") + ".conf"
	}
	return []string{folder + name}
}

func absolute(paths []string) (kept []string) {
	for _, path := range paths {
		if !strings.HasPrefix(path, "/") {
			continue
		}
		if clean, err := acceptPath(path); err == nil {
			kept = append(kept, clean.Str())
		}
	}
	return kept
}
