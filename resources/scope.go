package resources

import (
	"strings"

	"simmer/internal/value"
)

// Scope returns what tells apart two resources of t that have one name, such as a
// Python package in two virtual environments. For most types it is empty.
func (t *Type) Scope(props *value.Map) string {
	var names []string
	switch t.Name {
	case "service", "systemd_unit":
		names = []string{"user", "drop_in"}
	case "cron":
		names = []string{"user"}
	case "ssh_authorized_key":
		names = []string{"user", "path", "key"}
	case "ssh_known_hosts_entry":
		names = []string{"file_location", "port", "key_type", "key"}
	case "hosts_entry":
		names = []string{"path", "ip_address"}
	case "alternatives":
		names = []string{"path"}
	case "gem_package":
		names = []string{"gem_binary", "version"}
	case "pip_package":
		names = []string{"virtualenv", "python"}
	}
	for i, name := range names {
		names[i] = " " + strings.Join(props.Get(name).Strings(), ",")
	}
	return strings.Join(names, "")
}
