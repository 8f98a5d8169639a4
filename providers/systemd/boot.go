package systemd

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"simmer/providers"
	"simmer/providers/host"
)

func (s service) enable(ctx context.Context) error {
	u, err := s.usableUnit(ctx)
	if err != nil {
		return err
	}
	if u.fileState == "enabled" || u.fileState == "indirect" || u.fileState == "static" {
		return s.completeLinks(u)
	}
	return s.setBootState(u, "disabled", "enabled")
}

// completeLinks enables a unit that lacks some of its links. systemd calls a unit enabled
// if it has any one, and says nothing of those that Also names.
func (s service) completeLinks(u unit) error {
	declared, err := s.unitFiles().declaredLinks(u.id, func(also string) bool {
		removed, _ := s.planned(also)
		return removed
	})
	if err != nil {
		return err
	}
	missing, err := s.unitFiles().missingLinks(declared)
	if err != nil || len(missing) == 0 {
		return err
	}
	// A link that is no longer declared may be the administrator's, from add-wants. It goes only
	// where one of the unit's own is missing too, which shows that [Install] has changed.
	moved := slices.ContainsFunc(missing, func(link string) bool { return strings.HasSuffix(link, "/"+u.id) })
	if moved {
		if err := s.removeStaleLinks(u.id); err != nil {
			return err
		}
	}
	s.change("without "+strings.Join(missing, ", "), "enabled", "--", u.id)
	return nil
}

func (s service) removeStaleLinks(id string) error {
	in, err := s.unitFiles().installOf(id)
	if err != nil {
		return err
	}
	declared, all := in.links(id)
	have, err := s.linksTo(id)
	for _, link := range have {
		if all && strings.Contains(link, "/") && !slices.Contains(declared, link) {
			s.removeLink(link)
		}
	}
	return err
}

func (s service) removeLink(name string) {
	link := host.Join(s.admin, name)
	s.Propose(providers.Change{Summary: "remove " + link, Op: host.Remove{Path: link, Backups: host.DefaultBackups}})
}

func (s service) disable(ctx context.Context) error {
	u, err := s.unit(ctx)
	if err != nil || u.masked() {
		return err
	}
	// systemd may still have a unit whose file is gone, and systemctl cannot disable that.
	found, err := s.unitFiles().hasFile(u.id)
	if err != nil {
		return err
	}
	if !found && (u.missing() || host.Within(u.fragment, s.files)) {
		return s.removeDanglingLinks(u)
	}
	if u.missing() {
		s.doubtAbsence(u)
		return nil
	}
	if u.fileState == "disabled" || u.fileState == "indirect" {
		return s.disableOthers(u)
	}
	if err := s.setBootState(u, "enabled", "disabled"); err != nil || !s.Proposed() {
		return err
	}
	s.rememberAlias(u)
	return nil
}

func (s service) removeDanglingLinks(u unit) error {
	links, err := s.linksTo(u.id)
	if err != nil {
		return err
	}
	for _, link := range links {
		s.removeLink(link)
	}
	if len(links) == 0 {
		s.doubtAbsence(u)
		return nil
	}
	return s.announce()
}

// disableOthers disables a unit that is not enabled itself, if one that its Also names is.
func (s service) disableOthers(u unit) error {
	keepsOne := false
	declared, err := s.unitFiles().declaredLinks(u.id, func(also string) bool {
		_, kept := s.planned(also)
		keepsOne = keepsOne || kept
		return false
	})
	if err != nil || keepsOne { // systemctl would disable them all
		return err
	}
	for _, link := range declared {
		info, err := s.Host.Stat(host.Join(s.admin, link))
		if err != nil {
			return err
		}
		if info.Exists() && strings.Contains(link, "/") { // an alias may be another unit's
			s.change("with "+link, "disabled", "--", u.id)
			return nil
		}
	}
	return nil
}

func (s service) preset(ctx context.Context) error {
	u, err := s.usableUnit(ctx)
	switch {
	case err != nil:
		return err
	case u.missing(): // systemd has yet to read its file, so it cannot say what the policy is
		s.change("", "", "--", u.id)
	case u.preset == "enabled":
		return s.setBootState(u, "disabled", "enabled")
	case u.preset == "disabled":
		return s.setBootState(u, "enabled", "disabled")
	}
	return nil
}

func (s service) reenable(ctx context.Context) error {
	u, err := s.usableUnit(ctx)
	if err == nil {
		s.change("", "", "--", u.id)
	}
	return err
}

func (s service) setBootState(u unit, from, to string) error {
	state, err := bootState(s.Host, u)
	switch {
	case err != nil:
		return err
	case state == from:
		s.change(from, to, "--", u.id)
	case state == "bad" || state == "" && u.load != "loaded":
		return fmt.Errorf("cannot %s %s: systemd cannot read its file; see `systemctl status %[2]s`", s.Action, u.id)
	case state != to:
		s.Log(slog.LevelDebug, fmt.Sprintf("%s is %s, so there is nothing to %s", u.id, state, s.Action))
	}
	return nil
}

// change proposes the systemctl verb that has the action's name.
func (s service) change(from, to string, args ...string) {
	command := s.systemctl(append([]string{s.Action}, args...)...)
	s.Propose(providers.Change{Summary: s.Action + " " + s.name, From: from, To: to, Op: host.Run{Command: command}})
}
