//go:build system && linux

package system

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"simmer/test/testhost"
)

// TestBootedServer has everything that needs a kernel of its own share two boots.
func TestBootedServer(t *testing.T) {
	testhost.NeedLongTests(t)
	type part struct {
		name string
		test func(machine)
	}
	run := func(parts ...part) func() {
		return func() {
			for _, p := range parts {
				t.Run(p.name, func(t *testing.T) { p.test(machine{t, testhost.NewGuest(t)}) })
			}
		}
	}
	testhost.AcrossReboot(t,
		func(root *testhost.Root) {
			root.CopyIn("../../examples/webstack", "/srv/webstack")
			image := filepath.Join(t.TempDir(), "disk")
			if out, err := exec.Command("mkfs.ext4", "-q", image, "4M").CombinedOutput(); err != nil {
				t.Fatalf("cannot make an image: %v\n%s", err, out)
			}
			root.CopyIn(image, "/srv/disk")
			// The example has to start PostgreSQL itself, and the timers would race with it.
			root.Must("systemctl disable postgresql apt-daily.timer apt-daily-upgrade.timer logrotate.timer")
		},
		run(part{"mount", mounts}, part{"swap_file", swap}, part{"sysctl", sysctls}, part{"kernel_module", modules},
			part{"hostname", hostname}, part{"timezone", timezone}, part{"reboot_requests", rebootRequests}, part{"webstack", webstack},
			part{"firewall", firewallBeforeReboot}),
		func() { reboot(machine{t, testhost.NewGuest(t)}) },
		run(part{"settings_after_reboot", settingsAfterReboot}, part{"webstack_after_reboot", webstackAfterReboot},
			part{"firewall_after_reboot", firewallAfterReboot}),
		append(serverPackages(), "nftables")...)
}

// skipReloads spares a test the seconds that an emulated systemd takes to reread
// /etc/fstab. The real reload is among what comes before the reboot.
func skipReloads(m machine) {
	m.sh("ln -s /usr/bin/true /usr/local/sbin/systemctl")
	m.Cleanup(func() {
		if err := os.Remove("/usr/local/sbin/systemctl"); err != nil {
			m.Error(err)
		}
	})
}

func mounts(m machine) {
	skipReloads(m)
	const recipe = `mount("/srv/a b", device = "scratch", fstype = "tmpfs", options = "size=1m,noexec", pass_ = 0, action = %s)`
	m.honours(contract{
		setup:  "mkdir '/srv/a b' /srv/bound /srv/image",
		recipe: fmt.Sprintf(recipe, `["mount", "enable"]`),
		state:  `findmnt -no VFS-OPTIONS '/srv/a b' || :; findmnt --fstab -no SOURCE,OPTIONS '/srv/a b' || :`,
		want:   "rw,noexec,relatime\nscratch size=1m,noexec",
		drift:  "mount -o remount,exec '/srv/a b'; sed -i s/1m/2m/ /etc/fstab",
		remove: fmt.Sprintf(recipe, `["umount", "disable"]`),
	})
	m.settles("mount('/srv/image', device = '/srv/disk')\nmount('/srv/bound', device = '/srv/image', options = ['bind', 'ro'])",
		"mount mount[/srv/image]", "mount mount[/srv/bound]")
	m.fails(`mount("/srv/image", device = "/dev/vda")`, "/dev/loop0 is mounted there")
}

func swap(m machine) {
	skipReloads(m)
	m.honours(contract{
		recipe: `swap_file("/srv/swap", size = 2, persist = True)`,
		state:  `swapon --show=NAME --noheadings; stat -c '%s %a' /srv/swap* 2>/dev/null || :; grep swap /etc/fstab || :`,
		want:   "/srv/swap\n2097152 600\n/srv/swap none swap defaults 0 0",
		drift:  "swapoff /srv/swap; truncate -s 1M /srv/swap; mkswap -q /srv/swap; swapon /srv/swap",
		remove: `swap_file("/srv/swap", action = "remove")`,
	})
	m.fails(`swap_file("/etc/hosts", size = 1)`, "it holds something else")
}

func sysctls(m machine) {
	m.honours(contract{
		recipe: `sysctl("net.ipv4.ip_local_port_range", value = [20000, 50000])`,
		state:  "cat /proc/sys/net/ipv4/ip_local_port_range; grep -hs ^net /etc/sysctl.d/zz-* || :",
		want:   "20000\t50000\nnet.ipv4.ip_local_port_range = 20000 50000",
		drift:  "echo 30000 40000 >/proc/sys/net/ipv4/ip_local_port_range",
		remove: `sysctl("net.ipv4.ip_local_port_range", action = "remove")`,
		gone:   "20000\t50000",
	})
	m.fails(`sysctl("vm.swappiness", value = "lots")`, "vm.swappiness")
	m.fails(`sysctl("vm.nosuch", value = 1)`, "cannot find kernel parameter vm.nosuch")
	m.prints("ls /etc/sysctl.d | grep zz- || :", "")
}

func modules(m machine) {
	m.honours(contract{
		recipe: `kernel_module("dummy")`,
		state:  "grep -c ^dummy /proc/modules || :; cat /etc/modules-load.d/*.conf | grep ^dummy || :",
		want:   "1\ndummy",
		drift:  "rmmod dummy",
		remove: `kernel_module("dummy", action = "uninstall")`,
		gone:   "0",
	})
	m.settles("kernel_module('dummy', action = 'disable')\nkernel_module('unix', action = 'load')", "disable kernel_module[dummy]")
	m.prints("modprobe dummy 2>/dev/null || echo refused", "refused")
	m.fails(`kernel_module("nosuch")`, "cannot find kernel module nosuch")
}

func hostname(m machine) {
	m.honours(contract{
		recipe: `hostname("web1", fqdn = "web1.example.com")`,
		state:  "hostname; cat /etc/hostname; grep 127.0.1.1 /etc/hosts",
		want:   "web1\nweb1\n127.0.1.1\tweb1.example.com web1",
		drift:  "hostname other",
	})
	m.settles(`hostname("web1", fqdn = "web1.example.com", ipaddress = "192.0.2.7")`, "set hostname[web1]")
}

func timezone(m machine) {
	m.honours(contract{
		recipe: `timezone("Asia/Tokyo")`,
		state:  "date +%Z; cat /etc/timezone",
		want:   "JST\nAsia/Tokyo",
		drift:  "rm /etc/localtime; cp /usr/share/zoneinfo/UTC /etc/localtime",
	})
}

// rebootRequests uses a stand-in for shutdown, which notes its arguments and whether
// the state is still locked.
func rebootRequests(m machine) {
	m.write("/srv/spy/shutdown", "#!/bin/sh\nflock -n "+m.folder()+"/state/lock true || set -- locked \"$@\"\necho \"$*\" >>/srv/calls\n")
	m.sh("chmod +x /srv/spy/shutdown; : >/srv/calls")
	const spy, calls = "PATH=/srv/spy:$PATH", "cat /srv/calls; : >/srv/calls"
	m.recipe(`reboot("a", reason = "-first", action = "request_reboot")
reboot("b", action = "request_reboot")
execute("crash", command = "kill -9 $PPID", not_if = exists("/srv/crashed"))
execute("false", not_if = exists("/srv/mended"))`)
	m.changed(m.converge(spy, "--dry-run"), "request_reboot reboot[a]", "run execute[crash]", "run execute[false]")
	m.sh(`test ! -e "$1/state"; ! `+spy+` simmer converge --run-list a --repo "$1/repo" --state-dir "$1/state"; touch /srv/crashed`, m.folder())
	m.failed(m.converge(spy), "exited with status 1")
	m.prints(calls, "")
	m.recipe("")
	m.changed(m.converge(spy))
	m.prints(calls, "-r -- +0 -first")

	m.recipe(`reboot("a", action = "cancel")`)
	m.changed(m.converge(spy), "cancel reboot[a]")
	m.changed(m.converge(spy))
	m.prints(calls, "locked -c")

	m.recipe(`late = execute("echo delayed >>/srv/calls", action = "nothing")
notify(reboot("a", reason = "why", delay_mins = 5, action = "reboot_now"), late, action = "run")
execute("echo after >>/srv/calls")`)
	m.changed(m.converge(spy), "reboot_now reboot[a]", "run execute[echo delayed >>/srv/calls]")
	m.prints(calls, "delayed\n-r -- +5 why")
}

// lasting sets what must come back after a boot, and has that cause the reboot.
const lasting = `directory("/srv/kept")
mount("/srv/kept", device = "kept", fstype = "tmpfs", action = ["mount", "enable"])
swap_file("/srv/kept.swap", size = 1, persist = True, swappiness = 11)
kernel_module("nbd", options = ["nbds_max=1"])
hostname("web1", fqdn = "web1.example.com")
cron_d("dated", predefined_value = "@reboot", command = "printf '%s' 100% >/srv/cron_d")
cron("a.b c", time = "reboot", environment = {"WORD": "5% off"}, command = 'printf %s "$WORD" >/srv/cron')
notify(file("/srv/cause"), reboot("for the test"), action = "request_reboot")`

func reboot(m machine) {
	m.recipe(lasting)
	// The shutdown may end this process before it has read the report.
	if r := m.host.Run(`simmer converge --run-list a --repo "$1/repo" --state-dir "$1/state"`, m.folder()); r.Status > 0 {
		m.Fatal(r)
	}
}

func settingsAfterReboot(m machine) {
	m.prints(`hostname -f; findmnt -no SOURCE /srv/kept; swapon --show=NAME --noheadings; cat /proc/sys/vm/swappiness /sys/module/nbd/parameters/nbds_max`,
		"web1.example.com\nkept\n/srv/kept.swap\n11\n1")
	m.prints(`for try in $(seq 30); do test -s /srv/cron -a -s /srv/cron_d || sleep 1; done; cat /srv/cron /srv/cron_d`, "5% off100%")
	folder := "/srv/TestBootedServer"
	m.prints(`test -e `+folder+`/state/reboot; simmer converge --run-list a --repo `+folder+`/repo --state-dir `+folder+`/state --detailed-exitcodes >&2
		ls `+folder+`/state | grep -c reboot || :`, "0")
}

func convergeWebstack(m machine, flags ...string) (r report) {
	m.Helper()
	r.whole = m.host.Run(`simmer converge --repo /srv/webstack --json "$@"`, flags...)
	if err := json.Unmarshal([]byte(r.whole.Stdout), &r); err != nil || r.Status != "ok" {
		m.Fatalf("the example failed: %v\n%v", err, r.whole)
	}
	return r
}

func servesVisitor(m machine, number int) {
	m.Helper()
	m.prints("curl -fsS http://127.0.0.1/", fmt.Sprintf("<h1>The Slow Pot</h1><p>You are visitor %d.</p>", number))
}

func webstack(m machine) {
	convergeWebstack(m, "--dry-run")
	m.sh("test ! -e /etc/nginx; test ! -e /opt/shop")
	// The saved plan alone builds the machine, so that converge finds nothing left to do.
	m.sh("simmer compile --repo /srv/webstack -o /srv/plan; mv /srv/webstack /srv/away; simmer apply /srv/plan; mv /srv/away /srv/webstack")
	servesVisitor(m, 1)
	m.changed(convergeWebstack(m))

	m.sh("su deploy -c 'sudo -n /usr/bin/systemctl start shop-report.service'; logrotate --force /etc/logrotate.d/shop")
	if got := m.sh("zcat /var/log/shop/report.log.1.gz"); !strings.HasSuffix(got, " 1 in the last day") {
		m.Errorf("the rotated report is %q", got)
	}
}

func webstackAfterReboot(m machine) {
	servesVisitor(m, 2)
	m.prints("systemctl is-active shop-report.timer; cat /proc/sys/net/core/somaxconn", "active\n8192")
	m.changed(convergeWebstack(m))
}
