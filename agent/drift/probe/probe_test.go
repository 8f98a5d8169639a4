package probe

import (
	"os"
	"os/exec"
	"testing"

	"simmer/resources/claim"
)

// A scene is a poller whose rounds a test makes, on a machine that is a temporary folder.
type scene struct {
	*testing.T
	root   string
	poller *Poller
	probe  *Probe
}

func newScene(t *testing.T, thing claim.Thing, name, setup string) scene {
	s := scene{T: t, root: t.TempDir()}
	s.sh("mkdir -p etc/systemd/system run/systemd/units usr/lib/systemd/system; " + setup)
	s.poller = New(s.root, func() {})
	t.Cleanup(s.poller.Close)
	s.probe = s.poller.Add([]claim.Claim{{Thing: thing, Name: name}})
	s.poller.Read(s.probe)
	if s.changedAfter(3) {
		t.Fatal("a change is reported before any is made")
	}
	return s
}

func (s scene) sh(script string) {
	s.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = s.root
	if out, err := cmd.CombinedOutput(); err != nil {
		s.Fatalf("%s: %v\n%s", script, err, out)
	}
}

func (s scene) changedAfter(rounds int) bool {
	for range rounds {
		s.poller.poll()
	}
	return s.poller.Changed(s.probe)
}

const (
	// past makes sure that a change shows in a folder's time, however coarse the clock is.
	past    = "; find . -type d -exec touch -t 200001010000 {} +"
	active  = "run/systemd/units/invocation:"
	running = "mkdir run/systemd/system; ln -s 1 " + active + "web.service"
)

func TestWhatCountsAsAChange(t *testing.T) {
	for _, c := range []struct {
		about               string
		thing               claim.Thing
		name, setup, change string
		want                bool
	}{
		{"a stop", claim.Unit, "web.service", running, "rm " + active + "web.service", true},
		{"a restart", claim.Unit, "web.service", running, "ln -sf 2 " + active + "web.service", false},
		{"another's start", claim.Unit, "web.service", running, "ln -s 2 " + active + "db.service", false},
		{"a stop under an alias", claim.Unit, "www.service", running + "; ln -s web.service usr/lib/systemd/system/www.service", "rm " + active + "*", true},
		{"an escaped name", claim.Unit, `a\x2db.service`, running, `ln -s 1 '` + active + `a\x2db.service'`, true},
		{"a mask", claim.Unit, "web.service", running, "ln -s /dev/null etc/systemd/system/web.service", true},
		{"a new target", claim.Unit, "web.service", running, "cd etc/systemd/system; mkdir a.target.wants; ln -s x a.target.wants/web.service", true},
		{"a user's unit", claim.Unit, "web.service", running, "mkdir -p run/user/7/systemd/units; ln -s 1 run/user/7/systemd/units/invocation:web.service", true},
		{"a stop under OpenRC", claim.Unit, "web.service", "mkdir -p run/openrc/started; : >run/openrc/started/web", "rm run/openrc/started/web", true},
		{"a disable under SysV", claim.Unit, "web.service", "mkdir etc/rc2.d; : >etc/rc2.d/S01web", "mv etc/rc2.d/S01web etc/rc2.d/K01web", true},
		{"a daemon's death", claim.Unit, "web.service", "echo $PPID >run/web.pid", "echo $$ >run/web.pid", true},
		{"a password", claim.User, "ann", ": >etc/shadow", "echo ann >etc/shadow", true},
		{"a member", claim.Group, "crew", ": >etc/group", "echo crew >etc/new; mv etc/new etc/group", true},
		{"a stale lock", claim.User, "ann", "echo $$ >etc/passwd.lock", "echo ann >etc/passwd", true},
		{"a live lock", claim.User, "ann", `printf '%s\0' $PPID >etc/passwd.lock`, "echo ann >etc/passwd", false},
		{"a value", claim.KernelParameter, "/proc/sys/a", "mkdir -p proc/sys; echo 1 >proc/sys/a", "echo 2 >proc/sys/a", true},
		{"the same value", claim.KernelParameter, "/proc/sys/a", "mkdir -p proc/sys; echo 1 >proc/sys/a", "echo 1 >proc/sys/a", false},
		{"a module", claim.KernelModule, "usb-storage", "mkdir -p sys/module/usb_storage", "echo live >sys/module/usb_storage/initstate", true},
	} {
		t.Run(c.about, func(t *testing.T) {
			s := newScene(t, c.thing, c.name, c.setup+past)
			s.sh(c.change)
			if s.changedAfter(1) {
				t.Error("it is reported before it has stood")
			}
			if got := s.changedAfter(1); got != c.want {
				t.Errorf("changed is %v", got)
			}
		})
	}
}

func TestAChangeThatIsTakenBackIsNone(t *testing.T) {
	s := newScene(t, claim.Unit, "web.service", running+past)
	s.sh("rm " + active + "web.service")
	s.changedAfter(1)
	s.sh("ln -s 2 " + active + "web.service")
	if s.changedAfter(3) {
		t.Error("a slow restart is reported")
	}
}

func TestASecondStopBetweenTwoRoundsIsSeen(t *testing.T) {
	s := newScene(t, claim.Unit, "web.service", running+past)
	s.sh("rm " + active + "web.service")
	s.changedAfter(2)
	s.sh("ln -s 2 " + active + "web.service")
	s.poller.Read(s.probe)
	s.sh("rm " + active + "web.service")
	if !s.changedAfter(2) {
		t.Error("it is not reported")
	}
}

func TestOnlyAMountsOwnLinesCount(t *testing.T) {
	table := mountTable{path: t.TempDir() + "/mountinfo"}
	const own = `36 35 0:9 / /srv/a\040b rw,noexec - tmpfs none rw` + "\n"
	if err := os.WriteFile(table.path, []byte(own+`37 35 0:9 /srv/a\040b /srv/a rw - tmpfs none rw`+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if got := table.linesOf("/srv/a b"); got != own {
		t.Errorf("got %q", got)
	}
}
