package packages

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"simmer/internal/value"
	"simmer/providers"
	"simmer/providers/etc"
	"simmer/providers/host"
	"simmer/resources"
)

// updateStamp is where Ubuntu's apt, and Chef, note the last successful update.
const updateStamp = "/var/lib/apt/periodic/update-success-stamp"

func aptUpdateProvider() *providers.Provider {
	return &providers.Provider{
		Name: "apt_update", Provides: []string{"apt_update"},
		Doc: "Runs `apt-get update`, and notes its success in `" + updateStamp + "`. A source that cannot be fetched is a failure, " +
			"where apt itself would only warn, unless `source` names another. On a machine that dpkg does not manage it does nothing.",
		Extra: resources.Schema{lockTimeout()},
		Actions: map[string]providers.Action{
			"update": aptUpdateAction(func(a *apt, _ context.Context) ([]providers.Change, error) { return a.update() }),
			"periodic": aptUpdateAction(func(a *apt, _ context.Context) ([]providers.Change, error) {
				if fresh, err := a.listsAreFresh(); fresh || err != nil {
					return nil, err
				}
				return a.update()
			}),
		},
	}
}

func lockTimeout() resources.Prop {
	return resources.Prop{Name: "lock_timeout", Kind: resources.Duration, Default: value.Int(300), Doc: "How long to wait for another process that is using dpkg or apt. Its lock is never removed."}
}

func aptUpdateAction(decide aptDecision) providers.Action {
	return func(ctx context.Context, t *providers.Turn) error {
		if managed, err := t.Host.Exists(dpkgStatus); !managed {
			return err // as in Chef, so that one recipe serves every family
		}
		return aptAction(decide)(ctx, t)
	}
}

// ownStamp notes the last update of the resource's source, for while some other source fails.
func (a *apt) ownStamp() string {
	return path.Dir(updateStamp) + "/simmer-" + path.Base(a.Props.Get("source").Str())
}

// listsAreFresh reports whether there are lists, fetched within frequency and since
// the sources or their keys last changed.
func (a *apt) listsAreFresh() (bool, error) {
	lists, err := listIfThere(a.Host, aptLists)
	// A repository with no packages yet leaves only its Release file.
	isList := func(name string) bool {
		return strings.Contains(name, "_Packages") || strings.HasSuffix(name, "Release")
	}
	if err != nil || !a.ReadBack && !slices.ContainsFunc(lists, isList) {
		return false, err
	}
	sources, err := listIfThere(a.Host, aptSourceFolder)
	if err != nil {
		return false, err
	}
	fresh, err := a.isFresh(updateStamp, append(sources, aptSourceFolder, aptSourceList, "/etc/apt/keyrings"))
	own := a.Props.Get("source").Str()
	if fresh || err != nil || own == "" {
		return fresh, err
	}
	text, _ := etc.Read(a.Host, own) // apt says what is wrong with it
	return a.isFresh(a.ownStamp(), append(strings.Fields(field(text, "Signed-By:")), own))
}

// isFresh reports whether a stamp is within frequency, and newer than the inputs. Those
// are paths, or names in the folder of sources.
func (a *apt) isFresh(file string, inputs []string) (bool, error) {
	stamp, err := a.Host.Stat(file)
	age := time.Since(stamp.ModTime)
	due := age >= resources.Seconds(a.Props.Get("frequency")) && !a.ReadBack // a short frequency has run out again by then
	if err != nil || !stamp.Exists() || age < -time.Minute || due {
		return false, err
	}
	for _, name := range inputs {
		// The clock is coarse, so a tie counts as a change. One dated in the future would count for ever.
		info, err := a.Host.Stat(host.Join(aptSourceFolder, name))
		if err != nil || !info.ModTime.Before(stamp.ModTime) && info.ModTime.Before(time.Now()) {
			return false, err
		}
	}
	return true, nil
}

// updateAtLeast fetches all of the lists and touches $2, or else those of the file $1 alone.
const updateAtLeast = `update() { apt-get -q -o APT::Update::Error-Mode=any "$@" update; }
if update; then touch "$2"; elif [ -e "$1" ]; then
  update -o "Dir::Etc::sourcelist=$1" -o Dir::Etc::sourceparts=/dev/null -o APT::Get::List-Cleanup=false \
    -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache=
fi`

func (a *apt) update() (changes []providers.Change, err error) {
	folder := path.Dir(updateStamp)
	exists, err := a.Host.Exists(folder)
	if !exists {
		mkdir := host.Mkdir{Path: folder, Meta: host.Meta{Mode: new(uint32(0o755))}}
		changes = append(changes, providers.Change{Summary: "create " + folder, Op: mkdir, Incidental: true})
	}
	fetch := a.run([]string{"apt-get", "-q", "-o", "APT::Update::Error-Mode=any", "update"})
	stamp := host.Write{Path: updateStamp, Meta: host.Meta{Mode: new(uint32(0o644))}}
	if own := a.Props.Get("source").Str(); own != "" {
		fetch = a.script(updateAtLeast, own, updateStamp)
		stamp.Path = a.ownStamp()
	}
	return append(changes,
		providers.Change{Summary: "fetch the package lists", Op: fetch},
		providers.Change{Summary: "note the time", Op: stamp, Incidental: true},
	), err
}
