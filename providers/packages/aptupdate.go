package packages

import (
	"context"
	"path"
	"strings"
	"time"

	"simmer/internal/value"
	"simmer/providers"
	"simmer/providers/host"
	"simmer/resources"
)

// updateStamp is where Ubuntu's apt, and Chef, note the last successful update.
const updateStamp = "/var/lib/apt/periodic/update-success-stamp"

func aptUpdateProvider() *providers.Provider {
	return &providers.Provider{
		Name: "apt_update", Provides: []string{"apt_update"},
		Doc: "Runs `apt-get update`, and notes its success in `" + updateStamp + "`. A source that cannot be fetched is a failure, " +
			"where apt itself would only warn. On a machine that dpkg does not manage it does nothing.",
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

// listsAreFresh reports whether there are lists, fetched within frequency and since
// the sources or their keys last changed.
func (a *apt) listsAreFresh() (bool, error) {
	stamp, err := a.Host.Stat(updateStamp)
	age := time.Since(stamp.ModTime)
	if err != nil || !stamp.Exists() || age < -time.Minute || age >= resources.Seconds(a.Props.Get("frequency")) {
		return false, err
	}
	lists, err := listIfThere(a.Host, aptLists)
	if err != nil || !strings.Contains(strings.Join(lists, " "), "_Packages") {
		return false, err
	}
	const folder = "/etc/apt/sources.list.d"
	sources, err := listIfThere(a.Host, folder)
	if err != nil {
		return false, err
	}
	for _, name := range append(sources, folder, "/etc/apt/sources.list", "/etc/apt/keyrings") {
		// The clock is coarse, so a tie counts as a change. One dated in the future would count for ever.
		if info, err := a.Host.Stat(host.Join(folder, name)); err != nil || !info.ModTime.Before(stamp.ModTime) && info.ModTime.Before(time.Now()) {
			return false, err
		}
	}
	return true, nil
}

func (a *apt) update() ([]providers.Change, error) {
	changes := []providers.Change{{Summary: "fetch the package lists", Op: a.run([]string{"apt-get", "-q", "-o", "APT::Update::Error-Mode=any", "update"})}}
	folder := path.Dir(updateStamp)
	exists, err := a.Host.Exists(folder)
	if !exists {
		changes = append(changes, providers.Change{Summary: "create " + folder, Op: host.Mkdir{Path: folder, Meta: host.Meta{Mode: new(uint32(0o755))}}, Incidental: true})
	}
	stamp := host.Write{Path: updateStamp, Meta: host.Meta{Mode: new(uint32(0o644))}}
	return append(changes, providers.Change{Summary: "note the time", Op: stamp, Incidental: true}), err
}
