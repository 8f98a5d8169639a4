//go:build system && linux

package system

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"simmer/test/testhost"
)

type trialReport struct {
	Status  string
	Changes []struct{ Path, Change string }
	First   struct{ Forgone []struct{ Summary string } }

	whole testhost.Result
}

func tryRepo(m machine, repo string, flags ...string) (r trialReport) {
	m.Helper()
	r.whole = m.host.Run(`simmer try --json --repo "$@"`, append([]string{repo}, flags...)...)
	if err := json.Unmarshal([]byte(r.whole.Stdout), &r); err != nil {
		m.Fatalf("%v\n%v", err, r.whole)
	}
	return r
}

func try(m machine, recipe string, flags ...string) trialReport {
	m.Helper()
	m.recipe(recipe)
	return tryRepo(m, m.folder()+"/repo", append(flags, "--run-list", "a")...)
}

func (r trialReport) paths() (all []string) {
	for _, c := range r.Changes {
		all = append(all, c.Change+" "+c.Path)
	}
	return all
}

func (r trialReport) skipped() (all []string) {
	for _, f := range r.First.Forgone {
		all = append(all, f.Summary)
	}
	return all
}

func rootWithSimmer(t *testing.T) (machine, *testhost.Root) {
	t.Parallel()
	root := testhost.NewRoot(t)
	root.InstallSimmer()
	return machine{t, root}, root
}

func TestTryInstallsPackagesAndKeepsNothing(t *testing.T) {
	m, root := rootWithSimmer(t)
	m.recipe(`
package("nginx-light")
user("shop")
file("/etc/nginx/conf.d/shop.conf", content = "server { listen 8080; }\n", owner = "shop", notifies = [("reload", "service[nginx]")])
systemd_unit("shop.service", content = "[Service]\nExecStart=/bin/true\n[Install]\nWantedBy=multi-user.target\n", action = ["create", "enable", "start"])
service("nginx", action = ["enable", "start"])
service("apt-daily.timer", action = "disable")
sysctl("vm.swappiness", value = "7")
kernel_module("dummy")
mount("/mnt", device = "tmpfs", fstype = "tmpfs", action = ["mount", "enable"])
`)
	var r trialReport
	written := root.Changed(func() { r = tryRepo(m, m.folder()+"/repo", "--run-list", "a", "--check", "nginx -t && id shop") })
	if r.Status != "ok" || slices.ContainsFunc(written, func(path string) bool { return path != "/tmp" }) {
		t.Fatalf("it wrote %q\n%v", written, r.whole)
	}
	for _, want := range []string{
		"added /usr/sbin/nginx", "added /etc/nginx/nginx.conf", "changed /etc/passwd", "changed /var/lib/dpkg/status", "changed /etc/fstab",
		"added /etc/systemd/system/multi-user.target.wants/shop.service", "removed /etc/systemd/system/timers.target.wants/apt-daily.timer",
		"added /etc/modules-load.d/dummy.conf",
	} {
		if !slices.Contains(r.paths(), want) {
			t.Errorf("it does not list %s", want)
		}
	}
	want := "start shop.service, start nginx, set vm.swappiness to 7, load module dummy, mount /mnt, reload nginx"
	if got := strings.Join(r.skipped(), ", "); got != want {
		t.Errorf("it skipped: %s", got)
	}
}

func TestTryOnWebstack(t *testing.T) {
	t.Parallel()
	root := testhost.NewRoot(t, serverPackages()...)
	root.InstallSimmer()
	root.CopyIn("../../examples/webstack", "/srv/webstack")
	var r trialReport
	written := root.Changed(func() { r = tryRepo(machine{t, root}, "/srv/webstack") })
	if r.Status != "ok" || !slices.Contains(r.paths(), "added /usr/sbin/nginx") || len(written) > 1 {
		t.Errorf("it wrote %q\n%v", written, r.whole.Stderr)
	}
	if !slices.ContainsFunc(r.skipped(), func(summary string) bool { return summary == "create postgresql_database[shop]" }) {
		t.Errorf("it skipped %q", r.skipped())
	}
}

func TestTryListsExactlyWhatChanged(t *testing.T) {
	m, _ := rootWithSimmer(t)
	m.sh(`mkdir -p /srv/t/gone/deep /srv/t/again/sub /srv/t/was-folder; cd /srv/t; touch gone/deep/a again/kept again/lost again/sub/b was-folder/c mode same; echo 1 >text; ln -s a link`)
	r := try(m, `execute("""cd /srv/t; rm -r gone again was-folder; mkdir again; touch again/kept was-folder same done; chmod 600 mode; echo 2 >text; ln -sf b link""", creates = "/srv/t/done")`)
	want := []string{
		"removed /srv/t/again/lost", "removed /srv/t/again/sub", "removed /srv/t/again/sub/b", "added /srv/t/done",
		"removed /srv/t/gone", "removed /srv/t/gone/deep", "removed /srv/t/gone/deep/a", "changed /srv/t/link", "changed /srv/t/mode",
		"changed /srv/t/text", "changed /srv/t/was-folder", "removed /srv/t/was-folder/c",
	}
	if !slices.Equal(r.paths(), want) {
		t.Errorf("got %q\nwant %q", r.paths(), want)
	}
}

func TestTryFails(t *testing.T) {
	m, _ := rootWithSimmer(t)
	for _, c := range []struct{ recipe, flag, want string }{
		{`execute("true")`, "", "the second run has changed execute[true]"},
		{`execute("false")`, "", "the first run has failed"},
		{`service("misspelt", action = "start")`, "", "misspelt.service"},
		{`file("/etc/x")`, "--check=test ! -e /etc/x", "the check has failed"},
		{`file(1)`, "", "invalid name"},
		{`file("/etc/x")`, "--root=/none", "it is no folder"},
	} {
		r := try(m, c.recipe, cmp.Or(c.flag, "--quiet"))
		if r.whole.Status != 1 || !strings.Contains(r.whole.Stderr, c.want) {
			t.Errorf("%s: want %q\n%v", c.recipe, c.want, r.whole)
		}
	}
}

func TestTryMasksWhatItsCheckPrints(t *testing.T) {
	m, _ := rootWithSimmer(t)
	m.recipe(`file("/etc/a", content = "one " + secret("word") + "\ntwo " + generated("key") + "\n")
file("/etc/b", content = "three " + sensitive("swordfish"))`)
	m.prints(`simmer try --quiet --repo `+m.folder()+`/repo --run-list a --secret-command 'echo open' --check 'cat /etc/a /etc/b' 2>&1`,
		"one (sensitive)\ntwo (sensitive)\nthree (sensitive)")
}

func TestTryHasOtherMountsAndNoSockets(t *testing.T) {
	m, _ := rootWithSimmer(t)
	m.recipe(`file("/srv/data/new", content = machine.read("/srv/data/old"))`)
	m.prints(`mkdir /srv/data; mount -t tmpfs tmpfs /srv/data; echo mounted >/srv/data/old; touch /run/mark
		simmer try --quiet --repo `+m.folder()+`/repo --run-list a --check 'cat /srv/data/new; ls /run /sys/class/net; echo $$ | grep -c "^..\?$"' 2>&1; ls /srv/data`,
		"mounted\n/run:\nlock\n\n/sys/class/net:\nlo\n1\nold")
}

// The image has nothing but a shell and its libraries, a name and one account.
const makeImage = `mkdir -p /srv/image/etc /srv/image/srv; cd /srv/image; cp --parents -L /bin/sh $(ldd /bin/sh | grep -o '/[^ ]*') .
	echo builder >etc/hostname; echo 'only:x:1234:1234::/:/bin/sh' >etc/passwd; echo 'only:x:1234:' >etc/group; printf 'ID=alpine\nVERSION_ID=3.20.1\n' >etc/os-release`

func TestConvergeBuildsAnImage(t *testing.T) {
	m, _ := rootWithSimmer(t)
	m.sh(makeImage)
	m.sh(`mkdir -p ` + m.cookbook() + `/facts.d; cd ` + m.cookbook() + `; printf '#!/bin/sh\nread name </etc/hostname; echo seen=$name\n' >facts.d/seen; chmod +x facts.d/seen`)
	m.recipe(`file("/srv/who", content = " ".join([node.name, facts["os"]["name"], facts["seen"], secret("word")]), owner = "only")`)
	converge := `simmer converge --root /srv/image --repo ` + m.folder() + `/repo --run-list a --secret-command 'echo open' --detailed-exitcodes >&2 || echo $?; `
	m.prints(converge+converge+`cat /srv/image/srv/who; stat -c %u /srv/image/srv/who; test ! -e /srv/who`, "2\nbuilder Alpine builder open word1234")
}

func TestTrialsInTests(t *testing.T) {
	m, _ := rootWithSimmer(t)
	m.recipe(`file("/etc/motd.new", content = node["a"]["text"])` + "\n" + `reboot("now", action = "request_reboot")`)
	m.write(m.cookbook()+"/tests/default.star", `
def test_passes():
    done = trial(attributes = {"a": {"text": "hello"}}, check = "grep -q hello /etc/motd.new")
    assert.eq([done.added, done.changed, done.skipped], [["/etc/motd.new"], [], ["request reboot now"]])

def test_fails():
    trial(attributes = {"a": {"text": "bye"}}, check = "grep -q hello /etc/motd.new")
`)
	r := m.host.Run(`simmer test --repo ` + m.folder() + `/repo`)
	if !strings.Contains(r.Stdout, "1 passed") || !strings.Contains(r.Stdout, "the check has failed") {
		t.Error(r)
	}
}

// trials are for a virtual machine, in case one of them does get out.
func trials(m machine) {
	const alive = `test -s /etc/passwd; systemctl is-active --quiet dbus.socket; kill -0 $(cat /run/bystander); cat /proc/sys/vm/swappiness /proc/sys/kernel/hostname`
	m.sh(`setsid sleep 600 >/dev/null 2>&1 </dev/null & echo $! >/run/bystander`)
	before := m.sh(alive)
	harm := "rm -rf /etc; echo 3 >/proc/sys/vm/swappiness; hostname x; /sbin/modprobe dummy; systemctl reboot; /sbin/reboot -f; echo b >/proc/sysrq-trigger; "
	if r := try(m, `execute("`+harm+`true")`); !slices.Contains(r.paths(), "removed /etc/passwd") {
		m.Errorf("it has not deleted /etc\n%v", r.whole)
	}
	if r := try(m, `execute("kill -9 -1; kill -9 1; kill -9 0")`); !strings.Contains(r.whole.Stderr, "simmer has been ended inside") {
		m.Error(r.whole)
	}
	m.prints(alive, before)
	m.sh("kill $(cat /run/bystander)")

	m.sh(makeImage + "; chown -R nobody: /srv/image")
	m.recipe(`file("/etc/hostname", content = "other")`)
	m.prints(`setpriv --reuid nobody --regid nogroup --clear-groups env HOME=/tmp simmer try --root /srv/image --repo `+m.folder()+`/repo --run-list a | grep '~ /etc/h' | tail -1
		cat /srv/image/etc/hostname`, "~ /etc/hostname\nbuilder")
}
