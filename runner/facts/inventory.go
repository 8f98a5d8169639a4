package facts

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"simmer/internal/value"
)

// inventoryFacts are those that say which machine this is, and what it holds.
func inventoryFacts() []fact {
	return []fact{
		{"cloud", (*machine).cloud, "The cloud's `provider`, such as `aws`, `azure` or `gce`, and the machine's `instance_id`, " +
			"`region` and `availability_zone`. They come from cloud-init's `/run/cloud-init/instance-data.json`, " +
			"and the fact is absent without it.", nil},
		{"dmi", (*machine).dmi, "What the firmware says: `manufacturer`, and the dicts `bios`, `board`, `chassis` and `product`. " +
			"It is absent if the firmware says nothing.", []key{
			{"board.serial_number", false, "The main board's serial number, for root."},
			{"product.name", false, "The machine's model."},
			{"product.serial_number", false, "The machine's serial number, for root."},
			{"product.uuid", false, "The machine's UUID, for root."},
		}},
		{"ec2_metadata", (*machine).ec2Metadata, "On AWS, the instance's metadata as cloud-init saved it at boot, without credentials.", nil},
		{"filesystems", (*machine).filesystems, "The kinds of file system on disks that the kernel knows, joined by commas.", nil},
		{"groups", (*machine).groups, "The groups in `/etc/group`, by name. Each has `gid` and `members`.", nil},
		{"load_averages", (*machine).loadAverages, "The load over the last `1m`, `5m` and `15m`.", nil},
		{"machine_id", (*machine).machineID, "The id in `/etc/machine-id`. It is absent if there is none yet.", nil},
		{"packages", (*machine).packages, "The packages that dpkg, rpm, apk, pacman or Portage has installed, by name. Each has `version`, " +
			"and `architecture` where that is recorded. One that is installed several times also has `versions`.", nil},
		{"partitions", (*machine).partitions, "The partitions, mapped devices and loop devices, by path. Each has `size` and `size_bytes`; " +
			"`mount` and `backing_file` where they apply; and `filesystem`, `uuid`, `label`, `partuuid` and `partlabel` as udev knows them.", nil},
		{"path", (*machine).searchPath, "simmer's own `PATH`.", nil},
		{"ssh", (*machine).ssh, "The public host keys, under `rsa`, `dsa`, `ecdsa` and `ed25519`. Each has `type`, `key`, and " +
			"`fingerprints` as the SSHFP records `sha1` and `sha256`. It is absent if there are none.", nil},
		{"users", (*machine).users, "The accounts in `/etc/passwd`, by name. Each has `uid`, `gid`, `comment`, `home` and `shell`.", nil},
	}
}

// mayBeAbsent reports whether some machines lack a top-level fact.
func mayBeAbsent(name string) bool {
	return slices.Contains([]string{"cloud", "dmi", "ec2_metadata", "machine_id", "ssh"}, name)
}

// orNull is value, but null if f holds nothing.
func (f fields) orNull() value.Value {
	v := f.value()
	if v.Map().Len() == 0 {
		return value.Value{}
	}
	return v
}

func (m *machine) searchPath() value.Value { return value.String(os.Getenv("PATH")) }

func (m *machine) machineID() value.Value {
	id := m.read("etc/machine-id")
	if id == "uninitialized" { // systemd's word during the first boot
		return value.Value{}
	}
	return known(id)
}

func (m *machine) dmi() value.Value {
	read := func(name string) value.Value {
		return known(strings.ToValidUTF8(m.read("sys/class/dmi/id/"+name), "\ufffd"))
	}
	return fields{
		"manufacturer": read("sys_vendor"),
		"bios":         fields{"release_date": read("bios_date"), "vendor": read("bios_vendor"), "version": read("bios_version")}.orNull(),
		"board": fields{
			"asset_tag": read("board_asset_tag"), "manufacturer": read("board_vendor"),
			"product": read("board_name"), "serial_number": read("board_serial"),
		}.orNull(),
		"chassis": fields{"asset_tag": read("chassis_asset_tag"), "type": chassisType(read("chassis_type").Str())}.orNull(),
		"product": fields{
			"name": read("product_name"), "version": read("product_version"),
			"serial_number": read("product_serial"), "uuid": read("product_uuid"),
		}.orNull(),
	}.orNull()
}

// chassisType names a number of the SMBIOS specification. Like Facter it has no name for "unknown".
func chassisType(number string) value.Value {
	names := strings.Split(",Other,,Desktop,Low Profile Desktop,Pizza Box,Mini Tower,Tower,Portable,Laptop,Notebook,Hand Held,"+
		"Docking Station,All in One,Sub Notebook,Space-Saving,Lunch Box,Main System Chassis,Expansion Chassis,SubChassis,"+
		"Bus Expansion Chassis,Peripheral Chassis,Storage Chassis,Rack Mount Chassis,Sealed-Case PC,Multi-system,CompactPCI,"+
		"AdvancedTCA,Blade,Blade Enclosure,Tablet,Convertible,Detachable", ",")
	n := leadingInt(number)
	if n >= int64(len(names)) {
		return value.Value{}
	}
	return known(names[n])
}

func (m *machine) ssh() value.Value {
	keys := fields{}
	for _, dir := range []string{"etc/opt/ssh", "usr/local/etc", "etc", "usr/local/etc/ssh", "etc/ssh"} {
		for i, name := range []string{"rsa", "dsa", "ecdsa", "ed25519"} { // in the order of SSHFP's numbers
			words := strings.Fields(m.read(dir + "/ssh_host_" + name + "_key.pub"))
			if len(words) < 2 {
				continue
			}
			blob, err := base64.StdEncoding.DecodeString(words[1])
			if err != nil {
				continue
			}
			fingerprints := fields{
				"sha1":   value.String(fmt.Sprintf("SSHFP %d 1 %x", i+1, sha1.Sum(blob))),
				"sha256": value.String(fmt.Sprintf("SSHFP %d 2 %x", i+1, sha256.Sum256(blob))),
			}
			keys[name] = fields{"type": value.String(words[0]), "key": value.String(words[1]), "fingerprints": fingerprints.value()}.value()
		}
	}
	return keys.orNull()
}

func (m *machine) filesystems() value.Value {
	var kinds []string
	for line := range strings.Lines(m.read("proc/filesystems")) {
		if words := strings.Fields(line); len(words) == 1 && words[0] != "fuseblk" {
			kinds = append(kinds, words[0])
		}
	}
	slices.Sort(kinds)
	return value.String(strings.Join(kinds, ","))
}

func (m *machine) loadAverages() value.Value {
	var one, five, fifteen float64
	_, _ = fmt.Sscan(m.read("proc/loadavg"), &one, &five, &fifteen) // without the file they are zero
	return fields{"1m": value.Float(one), "5m": value.Float(five), "15m": value.Float(fifteen)}.value()
}

func (m *machine) partitions() value.Value {
	mounts := map[string]string{}
	for line := range strings.Lines(m.read("proc/self/mounts")) {
		if f := strings.Fields(line); len(f) > 1 && mounts[m.device(f[0])] == "" {
			mounts[m.device(f[0])] = unescapeMount(f[1])
		}
	}
	all := fields{}
	for _, marker := range []string{"*/partition", "dm", "loop"} {
		found, _ := fs.Glob(m.root, "sys/block/*/"+marker) // the pattern is sound
		for _, file := range found {
			dir := path.Dir(file)
			device := "/dev/" + path.Base(dir)
			if name := m.read(dir + "/dm/name"); name != "" {
				device = "/dev/mapper/" + name
			}
			udev := m.settings("run/udev/data/b"+m.read(dir+"/dev"), "=")
			f := fields{
				"mount": known(mounts[device]), "backing_file": known(m.read(dir + "/loop/backing_file")),
				"filesystem": known(udev["E:ID_FS_TYPE"]), "uuid": known(udev["E:ID_FS_UUID"]),
				"label": udevText(udev["E:ID_FS_LABEL_ENC"]), "partuuid": known(udev["E:ID_PART_ENTRY_UUID"]),
				"partlabel": udevText(udev["E:ID_PART_ENTRY_NAME"]),
			}
			f.setSize("size", leadingInt(m.read(dir+"/size"))*512)
			all[device] = f.value()
		}
	}
	return all.value()
}

// udevText undoes udev's escapes, such as \x20.
func udevText(encoded string) value.Value {
	text, _ := strconv.Unquote(`"` + encoded + `"`) // udev escapes quotes too
	return known(text)
}

// accounts reads only a local file, since NSS may ask the network. The first line for a name counts.
func (m *machine) accounts(file string, columns int, entry func(f []string) fields) value.Value {
	all := fields{}
	for line := range strings.Lines(m.read(file)) {
		f := strings.Split(strings.TrimSpace(line), ":")
		if len(f) == columns && f[0] != "" && !strings.ContainsAny(f[0][:1], "#+-") && all[f[0]].IsNull() {
			all[f[0]] = entry(f).value()
		}
	}
	return all.value()
}

func (m *machine) users() value.Value {
	return m.accounts("etc/passwd", 7, func(f []string) fields {
		return fields{
			"uid": value.Int(leadingInt(f[2])), "gid": value.Int(leadingInt(f[3])),
			"comment": value.String(f[4]), "home": value.String(f[5]), "shell": value.String(f[6]),
		}
	})
}

func (m *machine) groups() value.Value {
	return m.accounts("etc/group", 4, func(f []string) fields {
		members := strings.FieldsFunc(f[3], func(r rune) bool { return r == ',' })
		return fields{"gid": value.Int(leadingInt(f[2])), "members": value.Strings(members...)}
	})
}
