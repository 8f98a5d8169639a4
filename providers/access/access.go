// Package access knows who can log in to a machine and become root there, so that
// a removal which nobody has named does not take the last of them.
package access

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"simmer/providers"
	"simmer/providers/etc"
	"simmer/providers/host"
	"simmer/providers/sshd"
)

// A Removal is what is about to be taken away.
type Removal struct {
	Users, Groups []string
	Paths         []string          // each goes with all that it holds
	Rewritten     map[string]string // the new text of files, by path
}

// Check returns an error if a removal would leave nobody who can log in, or nobody who can then
// become root. A machine that shows no such account beforehand has other ways, and passes.
func Check(t *providers.Turn, removal Removal) error {
	if t.Props.Get("allow_lockout").Bool() {
		return nil
	}
	config := sshd.ReadConfig(t.Host)
	logins, admins := newMachine(t.Host, Removal{}).waysIn(config)
	loginsLeft, adminsLeft := newMachine(t.Host, removal).waysIn(config)
	remedy := "give another account a way in at an earlier step, or if this is meant, set allow_lockout = True"
	if t.Pruning {
		remedy = "give another account a way in first"
	}
	switch {
	case len(logins) > 0 && len(loginsLeft) == 0:
		return fmt.Errorf("it would leave no way to log in, which only %s can now; %s", strings.Join(logins, ", "), remedy)
	case len(admins) > 0 && len(adminsLeft) == 0:
		return fmt.Errorf("it would leave no way to log in and become root, which only %s can now; %s", strings.Join(admins, ", "), remedy)
	}
	return nil
}

// A machine is the files as they would be after a removal.
type machine struct {
	view *host.View
	gone Removal
}

func newMachine(view *host.View, removal Removal) machine {
	m := machine{view, Removal{Users: removal.Users, Groups: removal.Groups, Rewritten: map[string]string{}}}
	for _, path := range removal.Paths {
		folder, name := host.Split(path)
		found, _, _ := view.Follow(folder)
		m.gone.Paths = append(m.gone.Paths, host.Join(found, name))
	}
	for path, text := range removal.Rewritten {
		found, _, _ := view.Follow(path)
		m.gone.Rewritten[found] = text
	}
	return m
}

// read returns a file's text. One that cannot be read lets nobody in.
func (m machine) read(path string) string {
	folder, name := host.Split(path)
	folder, _, _ = m.view.Follow(folder)
	found, _, _ := m.view.Follow(path)
	removes := func(gone string) bool { return host.Within(found, gone) || host.Within(host.Join(folder, name), gone) }
	if slices.ContainsFunc(m.gone.Paths, removes) {
		return ""
	}
	if text, rewritten := m.gone.Rewritten[found]; rewritten {
		return text
	}
	text, _ := etc.ReadRegular(m.view, path)
	return text
}

// rows returns the lines of an account file that have all their columns.
func (m machine) rows(path string, columns int) (rows [][]string) {
	for line := range strings.Lines(m.read(path)) {
		if fields := strings.Split(strings.TrimSpace(line), ":"); len(fields) >= columns && line[0] != '#' {
			rows = append(rows, fields)
		}
	}
	return rows
}

// An account is a local one that has a login shell and has not expired.
type account struct {
	name, uid, home string
	groups          []string
	hasPassword     bool
}

func (m machine) accounts() (accounts []account) {
	shadow := map[string][]string{}
	for _, row := range m.rows("/etc/shadow", 9) {
		shadow[row[0]] = row
	}
	groups := m.rows("/etc/group", 4)
	for _, row := range m.rows("/etc/passwd", 7) {
		name, password, uid, gid, home, shell := row[0], row[1], row[2], row[3], row[5], row[6]
		_, program := host.Split("/" + shell)
		if slices.Contains(m.gone.Users, name) || slices.Contains([]string{"nologin", "false", "true", "sync", "git-shell"}, program) {
			continue
		}
		if secret := shadow[name]; secret != nil {
			if expired(secret[7]) {
				continue
			}
			password = secret[1]
		}
		a := account{name: name, uid: uid, home: home, hasPassword: strings.HasPrefix(password, "$")}
		for _, group := range groups {
			isMember := group[2] == gid || slices.Contains(strings.Split(group[3], ","), name)
			if isMember && !slices.Contains(m.gone.Groups, group[0]) {
				a.groups = append(a.groups, group[0])
			}
		}
		accounts = append(accounts, a)
	}
	return accounts
}

func expired(day string) bool {
	days, err := strconv.ParseInt(day, 10, 64)
	return err == nil && days > 0 && time.Unix(days*24*60*60, 0).Before(time.Now())
}

// waysIn returns the accounts that can log in, and those of them that can become root.
func (m machine) waysIn(config sshd.Config) (logins, admins []string) {
	rules := m.sudoRules()
	remote := sshd.Installed(m.view)
	for _, a := range m.accounts() {
		admitted := a.hasPassword // at the console
		if remote {
			byKey, byPassword := config.Admits(a.name, a.groups, a.uid == "0")
			admitted = byPassword && a.hasPassword || byKey && m.hasKey(a, config)
		}
		if !admitted {
			continue
		}
		logins = append(logins, a.name)
		if a.uid == "0" || rules.makeRoot(a) {
			admins = append(admins, a.name)
		}
	}
	return logins, admins
}

// hasKey reports whether a key gives an account a shell.
func (m machine) hasKey(a account, config sshd.Config) bool {
	for _, path := range config.KeyFiles(a.name, a.uid, a.home) {
		for line := range strings.Lines(m.read(path)) {
			if key, ok := sshd.ParseKeyLine(line); ok && !key.Forced {
				return true
			}
		}
	}
	return false
}
