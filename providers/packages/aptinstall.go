package packages

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"simmer/providers"
	"simmer/providers/host"
)

// install decides both install and upgrade.
func (a *apt) install(ctx context.Context) ([]providers.Change, error) {
	wants, err := a.followSource(ctx)
	if err != nil {
		return nil, err
	}
	open := slices.DeleteFunc(wants, a.settled)
	if len(open) == 0 {
		return nil, nil
	}
	choose := a.fromLists
	if a.source != "" {
		choose = a.fromFile
	}
	moves, err := choose(ctx, open)
	if err != nil || len(moves) == 0 {
		return nil, err
	}
	flags := a.releaseFlags()
	if recommends := a.Extra.Get("install_recommends"); !recommends.IsNull() {
		flags = append(flags, "-o", fmt.Sprint("APT::Install-Recommends=", recommends.Bool()))
	}
	if slices.ContainsFunc(open, func(w want) bool { return w.version != "" }) {
		flags = append(flags, "--allow-downgrades")
	}
	if slices.ContainsFunc(moves, func(m move) bool { return a.db.find(m.name).state == "half-installed" }) {
		flags = append(flags, "--reinstall")
	}
	change, err := a.transact(ctx, flags, "install", moves)
	if err != nil {
		return nil, err
	}
	return append(a.answers(), a.download(change.Op.(host.Run)), change), nil
}

// downloadOrUpdate downloads what the apt-get in its arguments would install. Mirrors drop a
// file once it has a newer version, so if that fails it fetches the lists, with the options in
// $APT_SETTINGS. The new lists may need other removals, so it fails unless the command allows none.
const downloadOrUpdate = `"$@" && exit
eval "apt-get -q $APT_SETTINGS update"
case " $* " in *" --no-remove "*) exit 0 ;; esac
echo "The package lists were fetched again, for the next run to go by." >&2
exit 100`

// download returns the change that comes ahead of install.
func (a *apt) download(install host.Run) providers.Change {
	run := a.script(downloadOrUpdate, slices.Insert(slices.Clone(install.Argv), 1, "--download-only")...)
	run.Env = append(run.Env, "APT_SETTINGS="+shellquote.Join(a.settings(false)...))
	run.Quiet = true
	return providers.Change{Summary: "download the packages", Op: run, Incidental: true}
}

// wantsNewest reports whether w is met only by the newest version on offer.
func (a *apt) wantsNewest(w want) bool { return a.Action == "upgrade" && w.version == "" }

// settled reports whether dpkg's records alone show that w needs nothing.
func (a *apt) settled(w want) bool {
	have := a.db.find(w.name)
	return have.satisfies(w.version) && (!a.wantsNewest(w) || a.blocked(have))
}

func (a *apt) fromLists(ctx context.Context, open []want) ([]move, error) {
	if err := a.checkLists(); err != nil {
		return nil, err
	}
	offers, err := a.offers(ctx, open)
	if err != nil {
		return nil, err
	}
	var moves []move
	for i, w := range open {
		o := offers[i]
		if len(o.versions) == 0 || o.candidate == "" && w.version == "" {
			more, err := a.fromVirtual(ctx, w, o)
			if err != nil {
				return nil, err
			}
			moves = append(moves, more...)
			continue
		}
		w.name = o.name
		if a.settled(w) {
			continue
		}
		have := a.db.find(w.name)
		m := move{name: w.name, from: have.shown(), to: o.candidate, arg: w.name}
		if w.version != "" {
			at := slices.IndexFunc(o.versions, func(v string) bool { return versionMatches(w.version, v) })
			if at < 0 {
				return nil, &host.MissingError{Need: host.NeedPackage, Name: w.name + " " + w.version, Hint: "apt knows of " + strings.Join(o.versions, ", ")}
			}
			m.to, m.arg = o.versions[at], w.name+"="+o.versions[at]
		} else if have.installed() && !o.improvesOn(have.version) {
			continue
		}
		if err := a.checkHold(have); err != nil {
			return nil, err
		}
		moves = append(moves, m)
	}
	return moves, nil
}

// fromVirtual handles a name that apt cannot install as it is.
func (a *apt) fromVirtual(ctx context.Context, w want, o offer) ([]move, error) {
	names := a.db.providersOf(w.name)
	if len(names) == 0 && o.name != "" {
		var err error
		if names, err = a.offeredProviders(ctx, o.name); err != nil {
			return nil, err
		}
		if len(names) > 1 {
			return nil, fmt.Errorf("cannot %s %s: it is a virtual package; name one of %s", a.Action, w.name, strings.Join(names, ", "))
		}
	}
	switch {
	case len(names) == 0 && len(o.versions) > 0:
		return nil, &host.MissingError{Need: host.NeedPackage, Name: w.name, Hint: "apt has no version that it may install; see `apt-cache policy " + w.name + "`"}
	case len(names) == 0:
		return nil, &host.MissingError{Need: host.NeedPackage, Name: w.name, Hint: "apt's lists do not have it; check the name and the sources, or put apt_update in an earlier step"}
	case w.version != "":
		return nil, fmt.Errorf("cannot %s %s %s: a virtual package has no version; name %s", a.Action, w.name, w.version, strings.Join(names, " or "))
	}
	var open []want
	for _, name := range names {
		if provider := (want{name: name}); !a.settled(provider) {
			open = append(open, provider)
		}
	}
	offers, err := a.offers(ctx, open)
	if err != nil {
		return nil, err
	}
	var moves []move
	for i, provider := range open {
		if have := a.db.find(provider.name); !have.installed() || offers[i].improvesOn(have.version) {
			moves = append(moves, move{name: provider.name, from: have.shown(), to: offers[i].candidate, arg: provider.name})
		}
	}
	return moves, nil
}

func (a *apt) fromFile(ctx context.Context, open []want) ([]move, error) {
	if len(a.wants) > 1 {
		return nil, errors.New("cannot install several packages from one source: declare a resource for each file")
	}
	if !strings.HasPrefix(a.source, "/") || !strings.HasSuffix(a.source, ".deb") {
		return nil, fmt.Errorf("cannot install from %s: apt takes only an absolute path that ends in .deb", a.source)
	}
	file, err := a.readDeb(ctx, a.source)
	if err == nil {
		err = a.checkDeb(open[0], a.source, file)
	}
	if err != nil {
		return nil, err
	}
	have := a.db.find(file.name)
	if have.installed() && a.wantsNewest(open[0]) {
		if have.version == file.version {
			return nil, nil
		}
		if newer, err := a.isNewer(ctx, file.version, have.version); !newer {
			return nil, err
		}
	}
	if file.hasNeeds {
		if err := a.checkLists(); err != nil {
			return nil, err
		}
	}
	return []move{{name: file.name, from: have.shown(), to: file.version, arg: a.source}}, a.checkHold(have)
}
