package resources

import (
	"slices"
	"strings"

	"simmer/internal/value"
	"simmer/resources/claim"
)

// SysctlFolder is where a kernel setting is kept for the next boot.
const SysctlFolder = "/etc/sysctl.d"

// SysctlPrefix starts the name of each file that keeps a kernel setting.
const SysctlPrefix = "zz-simmer-"

// ModuleLoadFolder lists the modules to load at boot.
const ModuleLoadFolder = "/etc/modules-load.d"

// SysctlPath returns where a key is under /proc/sys. If its first separator is a
// dot, a slash stands for a dot in a name.
func SysctlPath(key string) string {
	if i := strings.IndexAny(key, "./"); i >= 0 && key[i] == '.' {
		key = strings.NewReplacer(".", "/", "/", ".").Replace(key)
	}
	return "/proc/sys/" + key
}

// SysctlFile returns the file that keeps a key. It sorts after 99-sysctl.conf,
// which would otherwise win at boot.
func SysctlFile(folder, key string) string {
	return folder + "/" + SysctlPrefix + strings.ReplaceAll(strings.TrimPrefix(SysctlPath(key), "/proc/sys/"), "/", ".") + ".conf"
}

func checkSysctlKey(v value.Value) error {
	const hint = `Write it like "net.ipv4.ip_forward".`
	if slices.ContainsFunc(strings.Split(SysctlPath(v.Str()), "/")[1:], func(name string) bool { return strings.Trim(name, ".") == "" }) {
		return &Mismatch{Problem: "cannot be " + v.Brief(), Hint: hint}
	}
	return spelled("._-/:@", hint)(v)
}

func sysctlType() *Type {
	return &Type{
		Name: "sysctl",
		Doc:  "Sets a kernel parameter, now and at each boot. A value that the kernel refuses never reaches the file.",
		Actions: []Action{
			{"apply", "Sets it, and keeps it in a file of its own. A line that would undo it, in a later file or `/etc/sysctl.conf`, becomes a comment."},
			{"remove", "Removes the file, and one that Chef or Puppet wrote for it. The running kernel keeps the value."},
		},
		Removes: []string{"remove"},
		Props: Schema{
			{Name: "key", Kind: String, FromName: true, Check: checkSysctlKey, Doc: "The parameter. Where a name has a dot, write it as `net/ipv4/conf/eth0.7/forwarding`."},
			{Name: "value", Kind: String | Int | Float | List, Of: String | Int, RequiredFor: []string{"apply"}, Check: checkField, Doc: "Its value, in any spelling that the kernel takes. A list is joined with spaces."},
			{Name: "comment", Kind: String | List, Of: String, Check: checkField, Doc: "Lines to put above it in the file."},
			switchProp("ignore_error", "Only writes the file if the kernel has no such parameter."),
			{Name: "conf_dir", Kind: Path, Default: value.String(SysctlFolder), Doc: "The folder of the file."},
		},
		Manages: managesSysctl,
		Example: `sysctl("net.ipv4.ip_local_port_range", value = [20000, 60999])`,
	}
}

// ModuleFiles returns the files that have a module loaded at boot, give it
// options, and keep it from loading. They are named as Chef names them.
func ModuleFiles(props *value.Map) (load, options, block string) {
	name, folder := props.Get("modname").Str()+".conf", props.Get("unload_dir").Str()
	return props.Get("load_dir").Str() + "/" + name, folder + "/options_" + name, folder + "/blacklist_" + name
}

func kernelModuleType() *Type {
	return &Type{
		Name: "kernel_module",
		Doc:  "Manages a Linux kernel module. It does not rebuild the initramfs: for a module that loads from there, notify a command that does.",
		Actions: []Action{
			{"install", "Loads it, now and at each boot, and undoes `blacklist` and `disable`."},
			{"uninstall", "Unloads it, and removes the files that the other actions write."},
			{"blacklist", "Unloads it, and keeps it from loading for a device."},
			{"disable", "Unloads it, and keeps it from loading at all."},
			{"enable", "Undoes `blacklist` and `disable`."},
			{"load", "Loads it, until the next boot."},
			{"unload", "Unloads it, until the next boot."},
		},
		Removes: []string{"uninstall"},
		Opposed: [][2]string{{"install", "uninstall"}, {"install", "blacklist"}, {"install", "disable"}, {"install", "unload"}, {"load", "unload"}, {"enable", "disable"}, {"enable", "blacklist"}},
		Props: Schema{
			{Name: "modname", Kind: String, FromName: true, Check: spelled("_-", `Write it like "br_netfilter", without ".ko".`), Doc: "The module."},
			{Name: "options", Kind: List, Of: String, Check: checkModuleOptions, Doc: "Its parameters, each as `name=value`. A loaded module gets those that it lets change. If it shows another with an old value, the resource fails until the module is loaded again."},
			{Name: "load_dir", Kind: Path, Default: value.String(ModuleLoadFolder), Doc: "The folder that lists what to load at boot."},
			{Name: "unload_dir", Kind: Path, Default: value.String("/etc/modprobe.d"), Doc: "The folder of modprobe's settings."},
		},
		Manages: managesModule,
		Example: `kernel_module("br_netfilter")
kernel_module("usb-storage", action = "disable")`,
	}
}

func checkModuleOptions(v value.Value) error {
	for _, option := range v.Strings() {
		if name, _, _ := strings.Cut(option, "="); !only(name, alphanumeric+"_-.") || name[0] == '-' || strings.HasSuffix(option, `\`) {
			return &Mismatch{Problem: "cannot hold " + value.String(option).Brief(), Hint: `Write each like "max_loop=16".`}
		}
	}
	return checkField(v)
}

func managesSysctl(r Declared) []claim.Claim {
	key := r.text("key")
	parameter := claim.Claim{Thing: claim.KernelParameter, Name: SysctlPath(key), Role: claim.Owns, Sets: []string{"value"}}
	return []claim.Claim{parameter, ownFile(SysctlFile(r.text("conf_dir"), key))}
}

func managesModule(r Declared) []claim.Claim {
	plain := &value.Map{}
	for _, name := range []string{"modname", "load_dir", "unload_dir"} {
		plain.Set(name, value.String(r.text(name)))
	}
	load, options, block := ModuleFiles(plain)
	return []claim.Claim{r.claim(claim.Owns, claim.KernelModule, "modname", "options"), ownFile(load), ownFile(options), ownFile(block)}
}
