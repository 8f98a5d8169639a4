package packages

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"simmer/providers"
	"simmer/providers/host"
)

func dpkgProvider(parent *providers.Provider) *providers.Provider {
	return &providers.Provider{
		Name: "dpkg", Provides: []string{"dpkg_package"}, Parent: parent,
		Doc: "Installs files with dpkg, which fetches no dependencies, and refuses to remove a package that another needs. " +
			"It waits for locks, respects holds and answers questions as `apt` does.",
		Actions: map[string]providers.Action{
			"install": aptAction(andMarking((*apt).installFiles)), "upgrade": aptAction(andMarking((*apt).installFiles)),
			"remove": aptAction((*apt).removeAlone), "purge": aptAction((*apt).removeAlone),
		},
	}
}

// A debFile is what a .deb says of itself.
type debFile struct {
	name, version string
	hasNeeds      bool
}

func (a *apt) readDeb(ctx context.Context, path string) (debFile, error) {
	r := a.request
	r.source = path
	control, err := r.askOfSource(ctx, "dpkg-deb", "--field", path, "Package", "Architecture", "Version", "Depends", "Pre-Depends")
	return debFile{
		name:    a.db.canonical(field(control, "Package:") + ":" + field(control, "Architecture:")),
		version: field(control, "Version:"), hasNeeds: strings.Contains(control, "Depends:"),
	}, err
}

// checkDeb refuses a file that is not what w names, since it would be installed on every run.
func (a *apt) checkDeb(w want, path string, file debFile) error {
	if file.name != a.db.canonical(w.name) || !versionMatches(w.version, file.version) {
		return fmt.Errorf("cannot install %s from %s: that file holds %s %s", strings.TrimSpace(w.name+" "+w.version), path, file.name, file.version)
	}
	return nil
}

func (a *apt) isNewer(ctx context.Context, version, than string) (bool, error) {
	return a.Host.Test(ctx, a.command([]string{"dpkg", "--compare-versions", version, "gt", than}))
}

// nameFiles names each package that the resource gave only by its file.
func (a *apt) nameFiles(ctx context.Context) error {
	for i, w := range a.wants {
		if w.name == "" {
			file, err := a.readDeb(ctx, a.files[i])
			if err != nil {
				return err
			}
			a.wants[i].name = file.name
		}
	}
	return nil
}

func (a *apt) installFiles(ctx context.Context) ([]providers.Change, error) {
	if len(a.files) != len(a.wants) {
		return nil, errors.New(`cannot install with dpkg: give one file for each package in "source"`)
	}
	var moves []move
	for i, w := range a.wants {
		m, err := a.moveToFile(ctx, w, a.files[i])
		if err != nil {
			return nil, err
		}
		if m.arg != "" {
			moves = append(moves, m)
		}
	}
	if len(moves) == 0 {
		return nil, nil
	}
	tx, err := a.solveFiles(ctx, moves)
	if err != nil {
		return nil, err
	}
	change, err := a.approve(ctx, a.Action, moves, a.dpkg("--install", moves), tx, a.installed)
	return append(a.answers(), change), err
}

func (a *apt) moveToFile(ctx context.Context, w want, path string) (move, error) {
	have := a.db.find(w.name)
	if w.version != "" && have.satisfies(w.version) {
		return move{}, nil
	}
	file, err := a.readDeb(ctx, path)
	if missing, ok := errors.AsType[*host.MissingError](err); ok && !missing.Pending && have.satisfies(w.version) {
		return move{}, nil // a file is often cleared away once it is installed
	}
	if err == nil {
		err = a.checkDeb(w, path, file)
	}
	if err != nil || have.installed() && have.version == file.version {
		return move{}, err
	}
	if have.installed() && (a.wantsNewest(w) || !a.Props.Get("allow_downgrade").Bool()) {
		if newer, err := a.isNewer(ctx, file.version, have.version); !newer {
			if err == nil && !a.wantsNewest(w) {
				a.Log(slog.LevelWarn, fmt.Sprintf("%s stays at %s, since %s is older and allow_downgrade is false", w.name, have.version, file.version))
			}
			return move{}, err
		}
	}
	if a.wantsNewest(w) && a.blocked(have) {
		return move{}, nil
	}
	return move{name: file.name, from: have.shown(), to: file.version, arg: path}, a.checkHold(have)
}

func (a *apt) removeAlone(context.Context) ([]providers.Change, error) {
	moves, err := a.removals()
	if len(moves) == 0 {
		return nil, err
	}
	return []providers.Change{describe(a.Action, moves, a.dpkg("--"+a.Action, moves))}, nil
}

func (a *apt) dpkg(verb string, moves []move) host.Run {
	return a.run([]string{"dpkg"}, a.conffileFlags(), a.options, []string{verb, "--"}, arguments(moves))
}
