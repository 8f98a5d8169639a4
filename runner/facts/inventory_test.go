package facts

import "testing"

func inventory() files {
	return files{
		"etc/machine-id": "0123abcd\n", "etc/passwd": "# note\nann:x:1000:100:Ann:/home/ann:/bin/sh\r\n+::::::\n",
		"etc/group":                        "staff:x:100:ann,bob\nempty:x:5:\n",
		"etc/ssh/ssh_host_ed25519_key.pub": "ssh-ed25519 YWJj root@web1\n",
		"proc/filesystems":                 "nodev\tproc\n\txfs\n\text4\n\tfuseblk\n", "proc/loadavg": "0.50 1.25 2.00 1/99 7\n",
		"proc/self/mounts":            "/dev/sda1 /my\\040data ext4 rw 0 0\n",
		"sys/class/dmi/id/sys_vendor": "Acme\n", "sys/class/dmi/id/chassis_type": "23\n", "sys/class/dmi/id/product_serial": "S1\n",
		"sys/block/sda/sda1/partition": "1", "sys/block/sda/sda1/size": "2048", "sys/block/sda/sda1/dev": "8:1",
		"sys/block/dm-0/dm/name": "vg-root", "sys/block/dm-0/size": "4",
		"run/udev/data/b8:1": "E:ID_FS_TYPE=ext4\nE:ID_FS_LABEL_ENC=my\\x20data\n",
		"run/cloud-init/instance-data.json": `{"v1": {"cloud_name": "aws", "region": "eu-west-1"},
			"ds": {"meta-data": {"instance-type": "t3.nano", "iam": {"security-credentials": {"role": "x"}}}}}`,
	}
}

func TestInventory(t *testing.T) {
	expect(t, on(t, inventory()), `machine_id=0123abcd | users.ann.home=/home/ann | users.+=- | groups.staff.members=["ann","bob"]
		groups.empty.members=[] | filesystems=ext4,xfs | load_averages.5m=1.25 | dmi.chassis.type=Rack Mount Chassis | dmi.bios=-
		ssh.ed25519.fingerprints.sha1=SSHFP 4 1 a9993e364706816aba3e25717850c26c9cd0d89d | ssh.rsa=-
		partitions./dev/sda1={"filesystem":"ext4","label":"my data","mount":"/my data","size":"1.00 MiB","size_bytes":1048576}
		partitions./dev/mapper/vg-root.size_bytes=2048 | cloud={"provider":"aws","region":"eu-west-1"}
		ec2_metadata={"instance-type":"t3.nano","iam":{}}
		manufacturer=Acme | serialnumber=S1 | sshed25519key=YWJj | selinux=false | hardwareisa=x86_64 | ipaddress_eth9=-`)
	expect(t, on(t, files{}), "cloud=- | dmi=- | ssh=- | machine_id=- | ec2_metadata=- | packages={} | partitions={}")
}

func TestPackages(t *testing.T) {
	expect(t, on(t, files{
		"var/lib/dpkg/status": "Package: tea\nStatus: hold ok installed\nArchitecture: amd64\nVersion: 1:2-3\nDescription: x\n Version: 9\n\n" +
			"Package: gone\nStatus: deinstall ok config-files\nVersion: 1\n",
		"lib/apk/db/installed":                        "P:musl\nV:1.2-r0\nA:x86_64\n",
		"var/lib/pacman/local/zsh-5.9-1/desc":         "%NAME%\nzsh\n\n%VERSION%\n5.9-1\n",
		"var/db/pkg/media-fonts/a-100dpi-1.0-r2/SLOT": "0",
	}), `packages.tea={"architecture":"amd64","version":"1:2-3"} | packages.gone=- | packages.musl.version=1.2-r0
		packages.zsh.version=5.9-1 | packages.media-fonts/a-100dpi.version=1.0-r2`)

	s := on(t, files{"usr/bin/rpm": ""})
	s.machine.rpm = func(...string) string {
		return "20 kernel 6.10-1 x86_64\n3 kernel 6.9-1 x86_64\n4 gpg-pubkey a-b (none)\n"
	}
	expect(t, s, `packages={"kernel":{"architecture":"x86_64","version":"6.10-1","versions":["6.9-1","6.10-1"]}}`)
}

func TestPrivateFactsAreNeitherSharedNorGatheredForIt(t *testing.T) {
	s := on(t, inventory())
	shared, err := s.Shared()
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"users", "groups", "packages", "machine_id", "ec2_metadata"} {
		if _, gathered := s.gathered[name]; gathered || !shared.Map().Get(name).IsNull() {
			t.Errorf("%s was gathered or shared", name)
		}
	}
	const want = `{"chassis":{"type":"Rack Mount Chassis"},"manufacturer":"Acme","product":{}}`
	if got := shared.Map().Get("dmi").String(); got != want {
		t.Errorf("dmi = %s, want %s", got, want)
	}
}
