package chef

import (
	"slices"
	"strings"

	"simmer/tools/importer/code"
	"simmer/tools/importer/ruby"
	"simmer/tools/importer/rubyast"
)

// plainAutomatic gives the automatic attributes that simmer has under another name.
var plainAutomatic = map[string]struct {
	form  string
	kinds code.Kinds
}{
	"name":             {"node.name", code.Str},
	"chef_environment": {"node.environment", code.Str},
	"roles":            {"node.roles", code.List},
	"platform":         {"platform.name", code.Str},
	"platform_family":  {"platform.family", code.Str},
	"platform_version": {"platform.version", code.Str},
	"hostname":         {`facts["networking"]["hostname"]`, code.Str},
	"fqdn":             {`facts["networking"]["fqdn"]`, code.Str},
	"kernel.release":   {`facts["kernelrelease"]`, code.Str},
	"kernel.machine":   {`facts["os"]["hardware"]`, code.Str},
	"cpu.total":        {`facts["processors"]["count"]`, code.Int},
}

// ohaiKeys gives the automatic attributes that the support cookbook works out, each with the keys that it
// has there. "*" allows any. An attribute without keys here is a plain value.
var ohaiKeys = map[string]string{
	"name": "", "chef_environment": "", "roles": "", "recipes": "",
	"platform": "", "platform_family": "", "platform_version": "", "os": "", "os_version": "",
	"hostname": "", "fqdn": "", "domain": "", "ipaddress": "", "ip6address": "", "macaddress": "",
	"machine_id": "", "current_user": "", "root_group": "", "init_package": "", "uptime_seconds": "",
	"lsb":            "id release codename description",
	"kernel":         "name release machine modules",
	"cpu":            "total real cores 0",
	"memory":         "total swap",
	"virtualization": "system role",
	"dmi":            "system base_board bios",
	"etc":            "passwd group",
	"filesystem":     "by_mountpoint",
	"packages":       "*",
	"hostnamectl":    "static_hostname",
	"network":        "default_interface interfaces",
	"time":           "timezone",
}

// missingOhai lists the other attributes of Ohai's own plugins. Reading one as nil would be a guess.
const missingOhai = "languages chef_packages block_device counters cloud ec2 gce azure keys shells sysconf os_release " +
	"ohai_time uptime idletime machinename shard_seed fips docker lvm mdadm scsi pci sessions systemd_paths tags run_list expanded_run_list"

func isAutomatic(key string) bool {
	_, known := ohaiKeys[key]
	return known || slices.Contains(strings.Fields(missingOhai), key)
}

// checkOhai refuses the automatic attributes that have no counterpart.
func checkOhai(keys []string) {
	inner, known := ohaiKeys[keys[0]]
	if !known || len(keys) > 1 && inner != "*" && !slices.Contains(strings.Fields(inner), keys[1]) {
		panic(ruby.Refuse("simmer has no fact for Ohai's %s", strings.Join(keys[:min(len(keys), 2)], "/")))
	}
}

// readAutomatic translates n if it reads an automatic attribute, or one that has a plain form within it.
func readAutomatic(t *translator, n *rubyast.Node) (e code.Expr, automatic bool) {
	root, keys := ruby.KeysOf(n)
	words := ruby.LiteralKeys(keys)
	if !isNode(t, root) || len(words) == 0 || !isAutomatic(words[0]) {
		return e, false
	}
	checkOhai(words)
	// In a method of nodes, the node may be one that a search has found.
	if plain, found := plainAutomatic[strings.Join(words, ".")]; found && len(words) == len(keys) && !t.inNodeMethod() {
		e = t.Fill(plain.form, plain.kinds)
		e.Plain = true
		return e, true
	}
	if len(keys) > 1 {
		return e, false
	}
	return ohai(t, words[0]), true
}

func ohai(t *translator, key string) code.Expr {
	args := []code.Expr{t.String(key)}
	if t.inNodeMethod() {
		args = append(args, t.Global("node"))
	}
	if ohaiKeys[key] != "" {
		return t.Helper("ohai", args...).Giving(code.Dict)
	}
	return t.Helper("ohai", args...)
}
