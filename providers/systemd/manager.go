package systemd

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"simmer/providers"
	"simmer/providers/host"
)

const (
	adminFolder   = "/etc/systemd/system"
	runtimeFolder = "/run/systemd/system"
	initScripts   = "/etc/init.d"
	lingerFolder  = "/var/lib/systemd/linger"
)

// A manager is one systemd: the system's, or a user's own.
type manager struct {
	user string // as the recipe gave it; empty for the system
	// files is where systemd_unit writes. admin and runtime are where systemctl
	// puts lasting and passing links, and overrides.
	files, admin, runtime string
	folders               []string // all that it loads units from, the strongest first
	session               string   // a user's runtime folder
}

func systemManager() manager {
	return manager{
		files: adminFolder, admin: adminFolder, runtime: runtimeFolder,
		folders: []string{adminFolder, runtimeFolder, "/usr/local/lib/systemd/system", "/usr/lib/systemd/system", "/lib/systemd/system"},
	}
}

func userManager(name string, account host.User) manager {
	m := manager{user: name, files: "/etc/systemd/user", admin: account.Home + "/.config/systemd/user", session: fmt.Sprint("/run/user/", account.UID)}
	m.runtime = m.session + "/systemd/user"
	m.folders = []string{m.admin, m.files, m.runtime, account.Home + "/.local/share/systemd/user", "/usr/local/lib/systemd/user", "/usr/lib/systemd/user"}
	return m
}

func (m manager) systemctl(args ...string) host.Command {
	c := host.Command{Argv: []string{"systemctl"}, Env: []string{"LC_ALL=C", "LANGUAGE"}, StandardPath: true}
	if m.user != "" {
		c.Argv, c.User, c.Dir = append(c.Argv, "--user"), m.user, "/"
		c.Env = append(c.Env, "XDG_RUNTIME_DIR="+m.session, "XDG_CONFIG_HOME", "DBUS_SESSION_BUS_ADDRESS")
	}
	c.Argv = append(c.Argv, args...)
	return c
}

// runs reports whether op is m's systemctl with exactly these arguments.
func (m manager) runs(op host.Op, args ...string) bool {
	run, ok := op.(host.Run)
	return ok && run.User == m.user && slices.Equal(run.Argv, m.systemctl(args...).Argv)
}

// up reports whether m is running.
func (m manager) up(view *host.View) (bool, error) {
	if m.user == "" {
		return view.Exists(runtimeFolder)
	}
	return view.Exists(m.session + "/systemd/private")
}

func (m manager) reread() providers.Change {
	return providers.Change{Summary: "have systemd reread its units", Op: host.Run{Command: m.systemctl("daemon-reload")}, Incidental: true}
}

// changesUnits reports whether op writes where m looks for units.
func (m manager) changesUnits(op host.Op) bool {
	paths, _ := op.Touches()
	return slices.ContainsFunc(paths, func(path string) bool {
		return host.Within(path, initScripts) || slices.ContainsFunc(m.folders, func(folder string) bool { return host.Within(path, folder) })
	})
}

// generation is the part of a cache's key that changes when the run writes a unit's file.
func (s service) generation() string {
	writes := 0
	for _, op := range s.History() {
		if s.changesUnits(op) {
			writes++
		}
	}
	return fmt.Sprintf("%d %s", writes, s.user)
}

// show asks systemd about a unit. The first question of a run, and the first after
// a command or a change to a unit's file, is about all the plan's units at once.
func (s service) show(ctx context.Context, name string) (unit, error) {
	if s.Offline() {
		return offlineUnit(ctx, s, name)
	}
	known, err := providers.Cached(s.Turn, "systemd "+s.generation(), func() (map[string]unit, error) {
		if all, err := s.query(ctx, s.plannedUnits(name)); err == nil {
			return all, nil
		}
		return s.query(ctx, []string{name}) // the fault may be another unit's
	})
	if u, ok := known[name]; ok || err != nil {
		return u, err
	}
	one, err := s.query(ctx, []string{name})
	if err == nil {
		known[name] = one[name]
	}
	return one[name], err
}

// plannedUnits returns name, and the plan's other units that have the same manager.
func (s service) plannedUnits(name string) []string {
	names := []string{name}
	for _, peer := range s.Peers() {
		if other, err := instanceName(nameOf(peer)); err == nil && providers.Text(peer.Props.Get("user")) == s.user {
			names = append(names, other)
			if peer.Removed && path.Ext(other) == ".service" { // stop will ask about its socket
				names = append(names, stem(other)+".socket")
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (s service) query(ctx context.Context, names []string) (map[string]unit, error) {
	out, err := s.Host.Query(ctx, s.systemctl(append([]string{"show", "--property=" + shownProperties, "--"}, names...)...))
	if err != nil {
		return nil, providers.Brings(err, "systemd")
	}
	// The answers come in the order asked, and an alias is answered under another Id.
	blocks := strings.Split(strings.TrimSpace(out.Stdout), "\n\n")
	if out.Exit == 0 && len(blocks) == len(names) && parseUnit(blocks[0]).load != "" {
		units := make(map[string]unit, len(names))
		for i, name := range names {
			units[name] = parseUnit(blocks[i])
		}
		return units, nil
	}
	switch up, _ := s.up(s.Host); {
	case up && out.Exit != 0:
		return nil, fmt.Errorf("cannot ask systemd about %s: %w", names[0], out.Err())
	case s.user != "":
		return nil, &host.MissingError{
			Need: "a running systemd for user", Name: s.user,
			Hint: `set extra = {"systemd": {"linger": True}}, which keeps one running while the user is logged out`,
		}
	}
	return nil, fmt.Errorf("cannot ask systemd about %s: it is not running here, as in a container or chroot; "+
		"guard the resource, name another provider, or set status_command and a command for each action", names[0])
}

// linger proposes to keep a user's manager running, unless that is so already.
func (s service) linger(account host.User) error {
	lingers, err := s.Host.Exists(host.Join(lingerFolder, account.Name))
	if err != nil {
		return err
	}
	up, err := s.up(s.Host)
	if err != nil || lingers && up {
		return err
	}
	id := fmt.Sprint(account.UID)
	if !lingers {
		enable := host.Command{Argv: []string{"loginctl", "enable-linger", id}, StandardPath: true}
		s.Propose(providers.Change{Summary: "let the units of " + s.user + " run without a login", Op: host.Run{Command: enable}})
	}
	// logind starts it too, but does not wait for it.
	start := systemManager().systemctl("start", "user@"+id+".service")
	s.Propose(providers.Change{Summary: "start the systemd of " + s.user, Op: host.Run{Command: start}})
	return nil
}
