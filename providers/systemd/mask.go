package systemd

import (
	"context"
	"fmt"
	"slices"

	"simmer/providers"
	"simmer/providers/host"
	"simmer/resources"
)

// A mask is a link in the place where a unit of the administrator's own has its file. Such a file
// waits beside the mask, under a name that systemd passes over.
func (f unitFiles) asideFile(id string) string {
	return host.Join(f.manager.admin, id+resources.MaskedSuffix)
}

// behindMask returns file, or where it waits if a mask has taken its place.
func (f unitFiles) behindMask(id, file string) (string, error) {
	if file != host.Join(f.manager.admin, id) {
		return file, nil
	}
	target, _, err := f.view.Follow(file)
	if err != nil || target != "/dev/null" {
		return file, err
	}
	if kept, err := f.view.Exists(f.asideFile(id)); !kept {
		return file, err
	}
	return f.asideFile(id), nil
}

func (s service) mask(ctx context.Context) error {
	u, err := s.unit(ctx)
	if err != nil {
		return err
	}
	file := host.Join(s.admin, u.id)
	own, err := s.Host.Stat(file)
	switch {
	case err != nil:
		return err
	case own.Kind == host.Regular && own.Size > 0:
		s.proposeCopy("keep the unit's file as "+s.unitFiles().asideFile(u.id), file, own, s.unitFiles().asideFile(u.id))
		link := host.Link{Path: file, Target: "/dev/null", Backups: host.DefaultBackups}
		s.Propose(providers.Change{Summary: "mask " + s.name, From: u.fileState, To: "masked", Op: link})
		s.Propose(s.reread())
	case !u.masked() || u.fileState == "masked-runtime":
		s.change(u.fileState, "masked", "--", u.id)
	}
	return nil
}

func (s service) proposeCopy(summary, from string, have host.Info, to string) {
	meta := host.Meta{UID: &have.UID, GID: &have.GID, Mode: &have.Mode}
	content := s.Host.Content(from, have.Size)
	content.Secret = true // the file may hold one, and nothing in it changes
	s.Propose(providers.Change{Summary: summary, Op: host.Write{Path: to, Content: content, Meta: meta}})
}

func (s service) unmask(ctx context.Context) error {
	u, err := s.unit(ctx)
	if err != nil || !u.masked() {
		return err
	}
	aside, err := s.Host.Stat(s.unitFiles().asideFile(u.id))
	if err != nil {
		return err
	}
	for _, place := range [][]string{{s.admin}, {s.runtime, "--runtime"}} {
		file := host.Join(place[0], u.id)
		path, info, err := s.Host.Follow(file)
		switch {
		case err != nil:
			return err
		case path != "/dev/null" && (info.Kind != host.Regular || info.Size > 0):
		case place[0] == s.admin && aside.Kind == host.Regular:
			s.proposeCopy("unmask "+s.name, s.unitFiles().asideFile(u.id), aside, file)
			s.Propose(providers.Change{Summary: "remove " + s.unitFiles().asideFile(u.id), Op: host.Remove{Path: s.unitFiles().asideFile(u.id)}})
			s.Propose(s.reread())
		default:
			s.change("masked", "unmasked", append(place[1:], "--", u.id)...)
		}
	}
	if !s.Proposed() {
		return fmt.Errorf("cannot unmask %s: a package or generator masks it, which systemctl cannot undo; "+
			"write a unit of that name in %s", u.id, s.admin)
	}
	return nil
}

// checkUnmasked refuses a unit that looks masked, unless that is because a dry run
// held its unmask back.
func (s service) checkUnmasked(id string) error {
	unmasks := func(op host.Op) bool {
		if write, ok := op.(host.Write); ok {
			_, info, _ := s.Host.Follow(write.Path) // if it cannot be seen, the unit counts as masked
			return write.Path == host.Join(s.admin, id) && info.Kind == host.Regular
		}
		return s.runs(op, "unmask", "--", id) || s.runs(op, "unmask", "--runtime", "--", id)
	}
	if slices.ContainsFunc(s.History(), unmasks) {
		return nil
	}
	return fmt.Errorf("cannot %s %s: it is masked; put the action \"unmask\" first", s.Action, id)
}
