//go:build system && linux

package system

import (
	"fmt"
	"testing"
)

func TestCron(t *testing.T) {
	m := server(t)
	const (
		others = "# mine\nMAILTO=me\n5 * * * *   echo  other"
		job    = "\n# BEGIN simmer: a.b c\n%s\n# END simmer: a.b c"
		state  = "crontab -u ann -l"
	)
	m.honours(contract{
		setup:  "useradd ann; printf '%s\\n' '" + others + "' | crontab -u ann -",
		recipe: `cron("a.b c", user = "ann", minute = "*/5", weekday = "mon-fri", command = "date +%F", mailto = "", environment = {"A": "b c"})`,
		state:  state,
		want:   others + fmt.Sprintf(job, "MAILTO=\"\"\n*/5 * * * mon-fri export A='b c'; date +\\%F\nMAILTO=me"),
		drift:  state + " | sed s/date/true/ | crontab -u ann -",
		remove: `cron("a.b c", user = "ann", action = "delete")`,
		gone:   others,
	})
	for _, props := range []string{`command = "one"`, `command = "two"`, `command = "two", time = "hourly"`} {
		m.settles(`cron("a.b c", user = "ann", `+props+`)`, "create cron[a.b c]")
	}
	m.prints(state, others+fmt.Sprintf(job, "@hourly two"))

	m.settles("cron('x', command = 'one')\ncron('y', command = 'two')\ncron('z', user = 'nosuch', action = 'delete')", "create cron[x]", "create cron[y]")
	m.prints("crontab -l | grep -v '^#'", "* * * * * one\n* * * * * two")
}

func TestCronD(t *testing.T) {
	server(t).honours(contract{
		recipe: `cron_d("a.b c", cron_name = "dated", hour = 2, minute = 0, user = "daemon", command = "date +%F", path = "/bin")`,
		state:  "cd /etc/cron.d; test -e dated || exit 0; stat -c %a dated; grep -v '^#' dated",
		want:   "600\nPATH=/bin\n0 2 * * * daemon date +\\%F",
		drift:  "chmod 666 /etc/cron.d/dated",
		remove: `cron_d("dated", action = "delete")`,
	})
}

func TestHostsEntry(t *testing.T) {
	server(t).honours(contract{
		setup:  "echo '10.0.0.1 old db1' >>/etc/hosts",
		recipe: `hosts_entry("db1", ip_address = "10.0.0.2", aliases = ["db"])`,
		state:  "getent hosts db1 old | xargs",
		want:   "10.0.0.2 db1 db 10.0.0.1 old",
		drift:  "sed -i s/10.0.0.2/10.0.0.3/ /etc/hosts",
		remove: `hosts_entry("db1", action = "delete")`,
		gone:   "10.0.0.1 old",
	})
}

func TestFstabKeepsWhatIsUnset(t *testing.T) {
	m := server(t)
	m.write("/etc/fstab", "UUID=1 /  ext4  ro  0 1\nscratch /mnt tmpfs size=1m,noexec # why\nold /srv ext4 nodev 0 2\n")
	m.settles(`mount("/", device = "UUID=1", options = "noatime", action = "enable")
mount("/mnt", device = "scratch", action = "enable")
mount("/srv", device = "other", action = "disable")`, "enable mount[/]")
	m.prints("cat /etc/fstab", "UUID=1 /  ext4  noatime  0 1\nscratch /mnt tmpfs size=1m,noexec # why\nold /srv ext4 nodev 0 2")

	// Mounts end with the script that made them, so this one looks before it ends.
	m.recipe(`mount("/mnt", device = "scratch", action = ["mount", "remount"])`)
	m.prints(`simmer converge --run-list a --repo `+m.folder()+`/repo >&2; findmnt -no FSTYPE,VFS-OPTIONS /mnt | xargs`, "tmpfs rw,noexec,relatime")

	m.write("/etc/fstab", "old /mnt ext4 nodev 0 0\n")
	m.recipe(`mount("/mnt", device = "new", action = "enable")`)
	m.changed(m.converge("mount -t tmpfs new /mnt;"), "enable mount[/mnt]")
	m.prints("cat /etc/fstab", "new /mnt tmpfs nodev 0 0")
}

func TestLocale(t *testing.T) {
	m := server(t)
	m.honours(contract{
		recipe: `locale("system", lang = "es_ES", lc_env = {"LC_TIME": "C.UTF-8", "LC_PAPER": None})`,
		state:  `. /etc/default/locale; export LANG; echo "$LC_TIME $LC_PAPER"; locale yesstr 2>/dev/null | cut -c1`,
		want:   "C.UTF-8 \ns",
		drift:  "echo LC_PAPER=C >>/etc/default/locale; rm /usr/lib/locale/locale-archive",
	})
	m.fails(`locale("system", lang = "xx_YY.UTF-8")`, "SUPPORTED does not list it")
}

func TestAlternatives(t *testing.T) {
	m := server(t)
	m.honours(contract{
		setup:  "update-alternatives --install /usr/bin/answer answer /usr/bin/false 50",
		recipe: `alternatives("answer", path = "/usr/bin/true", priority = -10, action = ["install", "set"])`,
		state:  "readlink -f /usr/bin/answer; update-alternatives --query answer | grep Priority | xargs",
		want:   "/usr/bin/true\nPriority: 50 Priority: -10",
		drift:  "update-alternatives --auto answer",
		remove: `alternatives("answer", path = "/usr/bin/true", action = "remove")`,
		gone:   "/usr/bin/false\nPriority: 50",
	})
	m.sh("update-alternatives --set answer /usr/bin/false")
	m.settles(`alternatives("answer", action = "auto")`, "auto alternatives[answer]")
	m.sh("rm /usr/bin/answer")
	m.settles(`alternatives("answer", action = "refresh")`, "refresh alternatives[answer]")
	m.settles(`alternatives("awk", path = "/usr/bin/mawk", priority = 77)`, "install alternatives[awk]")
	m.prints("readlink -f /usr/bin/nawk", "/usr/bin/mawk")
	m.settles(`alternatives("fresh", path = "/usr/bin/true", priority = "1")`, "install alternatives[fresh]")
	m.fails(`alternatives("answer", path = "/usr/bin/id", action = "set")`, "cannot find alternative answer /usr/bin/id")
}

func TestUserUlimit(t *testing.T) {
	server(t).honours(contract{
		setup:  "useradd -m ann",
		recipe: `user_ulimit("ann", filehandle_soft_limit = 300, filehandle_hard_limit = "400", core_limit = 0)`,
		state:  `su ann -c 'echo $(ulimit -Sn) $(ulimit -Hn) $(ulimit -Hc)' | grep ^300 || :`,
		want:   "300 400 0",
		drift:  "sed -i s/400/500/ /etc/security/limits.d/ann_limits.conf",
		remove: `user_ulimit("ann", action = "delete")`,
	})
}
