package systemd

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"simmer/providers"
	"simmer/providers/host"
	"simmer/resources"
)

// file returns the unit's whole name and the path of its file or drop-in.
func (s service) file() (id, file string, err error) {
	if id, err = unitName(s.name); err != nil {
		return "", "", err
	}
	dropIn := s.Props.Get("drop_in")
	if dropIn.IsNull() {
		return id, host.Join(s.files, id), nil
	}
	if err := resources.CheckFileName(dropIn); err != nil {
		return "", "", fmt.Errorf("cannot use drop_in: it %w", err)
	}
	return id, fmt.Sprintf("%s/%s.d/%s.conf", s.files, id, strings.TrimSuffix(dropIn.Str(), ".conf")), nil
}

func (s service) create(ctx context.Context) error {
	id, file, err := s.file()
	if err != nil {
		return err
	}
	text, err := resources.UnitText(s.Props.Get("content"))
	if err != nil {
		return fmt.Errorf("cannot use content: it %w", err)
	}
	name := strings.TrimPrefix(file, s.files+"/")
	if file, err = s.unitFiles().behindMask(id, file); err != nil {
		return err
	}
	if target, _, err := s.Host.Follow(file); err != nil {
		return err
	} else if target == "/dev/null" {
		if err := s.checkUnmasked(id); err != nil {
			return err
		}
	}
	have, err := s.Host.Stat(file)
	if err != nil {
		return err
	}
	mode, declared := resources.ModeBits(s.Props.Get("mode"))
	switch {
	case declared:
	case have.Kind == host.Regular:
		mode = have.Mode
	default:
		mode = 0o644
	}
	write := host.Write{Path: file, Content: host.Content{Text: text}, Meta: host.Meta{Mode: &mode}, Backups: host.DefaultBackups}
	if have.Kind == host.Regular {
		if same, err := s.Host.Holds(file, write.Content); err != nil {
			return err
		} else if same {
			if have.Mode != mode {
				s.Propose(providers.Change{
					Summary: "change " + file, From: fmt.Sprintf("mode %04o", have.Mode), To: fmt.Sprintf("mode %04o", mode),
					Op: host.SetMeta{Path: file, Kind: host.Regular, Meta: write.Meta},
				})
			}
			return nil
		}
	}
	if s.Props.Get("verify").Bool() {
		if err := s.verifier().verify(ctx, candidate{id: id, name: name, text: text}); err != nil {
			return err
		}
	}
	for _, folder := range slices.Compact([]string{s.files, path.Dir(file)}) {
		if exists, err := s.Host.Exists(folder); err != nil {
			return err
		} else if !exists {
			s.Propose(providers.Change{Summary: "create " + folder, Op: host.Mkdir{Path: folder, Meta: host.Meta{Mode: new(uint32(0o755))}}, Incidental: true})
		}
	}
	s.Propose(providers.Change{Summary: "write " + file, Op: write, UsualMode: !declared})
	return s.announce()
}

func (s service) delete(context.Context) error {
	id, file, err := s.file()
	if err != nil {
		return err
	}
	if file, err = s.unitFiles().behindMask(id, file); err != nil {
		return err
	}
	// A link is a mask or an alias, which create never makes.
	if have, err := s.Host.Stat(file); err != nil || have.Kind != host.Regular {
		return err
	}
	s.Propose(providers.Change{Summary: "remove " + file, Op: host.Remove{Path: file, Backups: host.DefaultBackups}})
	return s.announce()
}

// announce has systemd reread its units, if it runs: an image can be built without it.
func (s service) announce() error {
	up, err := s.up(s.Host)
	if wanted := s.Props.Get("triggers_reload"); up && (wanted.IsNull() || wanted.Bool()) {
		s.Propose(s.reread())
	}
	return err
}

// revert removes the files itself, where systemctl revert would keep no backup.
func (s service) revert(context.Context) error {
	id, err := unitName(s.name)
	if err != nil {
		return err
	}
	local := slices.Compact([]string{s.admin, s.files, s.runtime})
	packaged := false
	for _, folder := range s.folders {
		found, err := s.Host.Exists(host.Join(folder, id))
		if err != nil {
			return err
		}
		packaged = packaged || found && !slices.Contains(local, folder)
	}
	for _, folder := range local {
		file := host.Join(folder, id)
		own, ownErr := s.Host.Stat(file)
		dropIns, dropInsErr := s.Host.Stat(file + ".d")
		if err := errors.Join(ownErr, dropInsErr); err != nil {
			return err
		}
		if own.Exists() && packaged {
			s.Propose(providers.Change{Summary: "remove " + file, Op: host.Remove{Path: file, Backups: host.DefaultBackups}})
		}
		if dropIns.Exists() {
			s.Propose(providers.Change{Summary: "remove " + file + ".d", Op: host.Remove{Path: file + ".d", Recursive: true, Backups: host.DefaultBackups}})
		}
	}
	if !s.Proposed() {
		return nil
	}
	return s.announce()
}
