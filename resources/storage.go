package resources

import (
	"strings"
	"time"

	"simmer/internal/value"
	"simmer/resources/claim"
)

func checkDevice(v value.Value) error {
	if v.Str() == "" || strings.ContainsAny(v.Str()[:1], "-#") {
		return &Mismatch{Problem: "cannot be " + v.Brief(), Hint: `Write it like "/dev/sdb1", "LABEL=data" or "server:/export".`}
	}
	return checkField(v)
}

// fstabNumber is one of the last two columns, for which Chef takes False as 0.
func fstabNumber(name, doc string) Prop {
	return Prop{Name: name, Kind: Int, Check: notNegative, Doc: doc, Coerce: func(v value.Value) (value.Value, error) {
		if v.Equal(value.Bool(false)) {
			return value.Int(0), nil
		}
		return v, nil
	}}
}

func mountType() *Type {
	const credentials = `Write a file that only root can read, and name it in the option "credentials=PATH".`
	return &Type{
		Name: "mount",
		Doc:  "Manages whether a file system is mounted, and its line in `/etc/fstab`. With `action = [\"mount\", \"enable\"]`, only what has mounted reaches that file.",
		Actions: []Action{
			{"mount", "Mounts it. If it is mounted, remounts it when `options` has changed or is not in force, and fails if the file system cannot take them in place."},
			{"umount", "Unmounts it."},
			{"unmount", "Is `umount`."},
			{"remount", "Applies `options` again, if it is mounted."},
			{"enable", "Has it mounted at boot."},
			{"disable", "Takes it out of `/etc/fstab`. With `device`, another device's line stays."},
		},
		Removes: []string{"umount", "unmount", "disable"},
		Removal: []string{"umount", "disable"},
		Opposed: [][2]string{{"mount", "umount"}, {"mount", "unmount"}, {"enable", "disable"}},
		Props: Schema{
			{Name: "mount_point", Kind: Path, FromName: true, Check: checkField, Doc: "Where it is mounted. The folder must be there."},
			{Name: "device", Kind: String, RequiredFor: []string{"mount", "enable"}, Check: checkDevice, Doc: "What is mounted: a device, an image, a share, or for `bind` a folder."},
			{Name: "device_type", Kind: String, Default: value.String("device"), OneOf: choices("device", "label", "uuid"), Doc: "How `device` names it."},
			{Name: "fstype", Kind: String, Check: spelled("._-,", `Write it like "ext4".`), Doc: "The type of file system. If unset, what `/etc/fstab` has, or else `auto`."},
			{Name: "options", Kind: List, Of: String, Coerce: fromCommas, Check: checkField, Doc: "The options, as a list or with commas. If unset, what `/etc/fstab` has, or else `defaults`."},
			fstabNumber("dump", "The fifth column of `/etc/fstab`. If unset, it stays, or in a new line is 0."),
			fstabNumber("pass", "The order in which it is checked at boot, and 0 for never. Write it `pass_`. "+
				"If unset, it stays, or in a new line is 2 for a device, 1 for `/`, and 0 for anything else."),
		},
		Refused: []Refusal{
			{"supports", `"remount" never unmounts. For that, use the actions "umount" and "mount".`},
			{"enabled", `Use the action "enable".`},
			{"fsck_device", "Only Solaris has it. Remove it."},
			{"username", credentials}, {"password", credentials}, {"domain", credentials},
		},
		Timeout: 15 * time.Minute,
		Always:  []string{"remount"},
		Manages: managesMount,
		Example: `directory("/srv/data")
mount("/srv/data", device = "LABEL=data", fstype = "ext4", options = ["noatime", "nofail"], action = ["mount", "enable"])`,
	}
}

func swapFileType() *Type {
	return &Type{
		Name: "swap_file",
		Doc:  "Manages a file that the kernel swaps to. It never replaces or removes a file that is not swap space.",
		Actions: []Action{
			{"create", "Makes the file and turns it on. One of another size is made afresh."},
			{"remove", "Turns it off, and removes it and its line in `/etc/fstab`."},
		},
		Removes: []string{"remove"},
		Props: Schema{
			{Name: "path", Kind: Path, FromName: true, Check: checkField, Doc: "The file. On Btrfs, its folder needs `chattr +C`."},
			{Name: "size", Kind: Int, RequiredFor: []string{"create"}, Check: between(1, 1<<24), Doc: "Its size in MiB."},
			{Name: "persist", Kind: Bool, Doc: "`True` has it turned on at boot, with any options that its line has, and `False` takes it out of `/etc/fstab`."},
			{Name: "swappiness", Kind: Int, Check: between(0, 200), Doc: "Sets `vm.swappiness`, as `sysctl` does. `remove` leaves that alone."},
		},
		Timeout: 10 * time.Minute,
		Manages: managesSwapFile,
		Example: `swap_file("/var/swap", size = 2048, persist = True)`,
	}
}

func swapDeviceType() *Type {
	return &Type{
		Name: "swap_device",
		Doc:  "Manages a partition or another device that the kernel swaps to. It formats only one that is blank.",
		Actions: []Action{
			{"create", "Formats the device if it is blank, and turns it on."},
			{"remove", "Turns it off, and removes its line in `/etc/fstab`. The device stays formatted."},
		},
		Removes: []string{"remove"},
		Props: Schema{
			{Name: "path", Kind: Path, FromName: true, Check: checkField, Doc: "The device. Prefer a name that lasts, such as one in `/dev/disk/by-partlabel`."},
			{Name: "persist", Kind: Bool, Doc: "`True` has it turned on at boot, with any options that its line has, and `False` takes it out of `/etc/fstab`."},
		},
		Timeout: 10 * time.Minute,
		Manages: func(r Declared) []claim.Claim {
			device := r.claim(claim.Uses, claim.Path, "path")
			return []claim.Claim{device, systemEntry("/etc/fstab", "swap "+device.Name, "persist")}
		},
		Example: `swap_device("/dev/disk/by-partlabel/swap", persist = True)`,
	}
}

func managesMount(r Declared) []claim.Claim {
	point := r.claim(claim.Owns, claim.Folder, "mount_point")
	mount := claim.Claim{Thing: claim.Mount, Name: point.Name, Role: claim.Owns, From: "mount_point", Sets: []string{"device"}}
	if r.takes("mount") {
		mount.Sets = append(mount.Sets, "fstype", "options")
	}
	entry := systemEntry("/etc/fstab", "mount "+point.Name, "device", "device_type", "fstype", "options", "dump", "pass")
	if !r.takes("enable", "disable") {
		entry.Role = claim.Uses
	}
	return []claim.Claim{mount, point, entry}
}

func managesSwapFile(r Declared) []claim.Claim {
	file := r.claim(claim.Owns, claim.File, "path", "size")
	claims := []claim.Claim{file, systemEntry("/etc/fstab", "swap "+file.Name, "persist")}
	if r.has("swappiness") {
		const key = "vm.swappiness"
		parameter := claim.Claim{Thing: claim.KernelParameter, Name: SysctlPath(key), Role: claim.Owns, Sets: []string{"swappiness"}}
		claims = append(claims, parameter, ownFile(SysctlFile(SysctlFolder, key)))
	}
	return claims
}
