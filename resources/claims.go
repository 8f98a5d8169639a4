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
	if typ == "systemd_unit" {
		paths = append(paths, unitPaths(props)...)
	}
	return absolute(paths), absolute([]string{get("destination"), get("virtualenv")})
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
