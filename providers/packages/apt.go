package packages

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"simmer/internal/value"
	"simmer/providers"
	"simmer/providers/host"
	"simmer/resources"
)

const (
	aptFailed   = 100 // the exit status of apt's programs
	databaseKey = "apt database"
	changeHeld  = "--allow-change-held-packages"
)

func aptProvider() *providers.Provider {
	install := aptAction(andMarking(andAnswering((*apt).install)))
	return onFamily("Debian", &providers.Provider{
		Name: "apt",
		Doc: "Manages Debian packages with apt-get, which is never let ask a question. It reads dpkg's records itself, " +
			"so with nothing to change only `upgrade` and virtual packages start a process.\n\n" +
			"A name means exactly that package, for the machine's own architecture unless it ends in one, as `libc6:i386` does. " +
			"A `version` without an epoch matches under any epoch: `1.2-3` is met by `2:1.2-3`. One with an epoch matches only under that. " +
			"With a `version`, `install` and `upgrade` go to it, downwards too, and `remove` and `purge` leave other versions alone.\n\n" +
			"A package that is half-configured, or of which only the configuration is left, is not installed. " +
			"A virtual package is installed when one of its providers is, and removing it removes none of them. " +
			"`upgrade` passes over a held package; any other change to one fails unless `options` has `" + changeHeld + "`.\n\n" +
			"Each change is simulated first, and an installed package is marked as manual. " +
			"Package lists are fetched when the machine has none, when the mirror no longer has a file that they name, " +
			"and when they lack a package or version and are more than a day old. " +
			"A debconf answer that changes is loaded, and its package is configured again. " +
			"What an interrupted dpkg left undone is finished before the next change.",
		Extra: resources.Schema{
			{Name: "install_recommends", Kind: resources.Bool, Doc: "Whether recommended packages come along. If unset, apt's own configuration decides."},
			{Name: "start_services", Kind: resources.Bool, Doc: "`False` keeps the packages' scripts from starting, restarting or stopping services, so that you can configure one before it runs. They are still enabled."},
			{Name: "target_release", Kind: resources.String, Doc: "The release to prefer, such as `bookworm-backports`. The property `default_release` wins over it."},
			{Name: "options", Kind: resources.String | resources.List, Of: resources.String, Doc: "More arguments for apt-get, ahead of those in the property `options`."},
			{Name: "debconf", Kind: resources.String | resources.List, Of: resources.String, Sensitive: true, Doc: "Answers to load before installing or reconfiguring, each a line such as `postfix postfix/mailname string example.com`."},
			lockTimeout(),
		},
		Actions: map[string]providers.Action{
			"install": install, "upgrade": install,
			"remove": aptAction((*apt).remove), "purge": aptAction((*apt).remove),
			"lock": aptAction((*apt).hold), "unlock": aptAction((*apt).hold),
			"reconfig": aptAction((*apt).reconfigure),
		},
	})
}

// apt is one turn of the apt provider, over all its rounds.
type apt struct {
	request
	decide       aptDecision
	db           *database
	waitingSince time.Time
	fetched      bool             // this turn has fetched the package lists
	after        providers.Action // a round to take once the decision's changes are made, if any
}

// An aptDecision returns the changes that an action needs.
type aptDecision func(*apt, context.Context) ([]providers.Change, error)

func aptAction(decide aptDecision) providers.Action {
	return func(ctx context.Context, t *providers.Turn) error {
		r, err := newRequest(t, checkDebianName)
		if err != nil {
			return err
		}
		return (&apt{request: r, decide: decide}).round(ctx, t)
	}
}

func checkDebianName(qualified string) error {
	name, arch, hasArch := strings.Cut(qualified, ":")
	switch {
	case strings.Contains(qualified, "="):
		return errors.New(`give the version in "version"`)
	case strings.HasSuffix(qualified, ".deb") && strings.ContainsAny(qualified, "/_"):
		return errors.New(`name the package, and give its file in "source"`)
	case !isWord(name, "+-._") || hasArch && !isWord(arch, "-") || strings.ToLower(qualified) != qualified:
		return errors.New(`a Debian name has only lower-case letters, digits, "+", "-" and ".", and may end in ":ARCHITECTURE"`)
	}
	return nil
}

// round proposes the action's changes, or first what stands in their way.
func (a *apt) round(ctx context.Context, t *providers.Turn) error {
	var err error
	if a.db, err = providers.Cached(t, databaseKey, func() (*database, error) { return readDatabase(t.Host) }); err != nil {
		return err
	}
	if err := a.nameFiles(ctx); err != nil {
		return err
	}
	a.after = nil
	changes, err := a.decide(a, ctx)
	if err == nil && len(changes) == 0 {
		return nil
	}
	if holder := lockHolder(t.Host); holder != "" {
		t.Then(func(ctx context.Context, t *providers.Turn) error {
			if err := a.awaitLocks(ctx, holder); err != nil {
				return err
			}
			clear(t.Cache()) // the other process may have changed anything
			return a.round(ctx, t)
		})
		return nil
	}
	if errors.Is(err, errNoLists) || a.blamesOldLists(err) {
		a.fetched = true
		fetch := a.run([]string{"apt-get", "-q"}, a.settings(false), []string{"update"})
		if !errors.Is(err, errNoLists) {
			fetch.Returns = []int{0, aptFailed} // the source that fails may not be the package's
		}
		t.Propose(providers.Change{Summary: "fetch the package lists", Op: fetch, Incidental: true})
		t.Then(a.round)
		return nil
	} else if err != nil {
		return err
	}
	if a.db.unfinished && len(a.wants) > 0 {
		finish := a.run([]string{"dpkg"}, a.conffileFlags(), []string{"--configure", "--pending"})
		finish.Returns = []int{0, 1} // a package that cannot be configured may be the one to remove
		t.Propose(providers.Change{Summary: "finish dpkg's interrupted work", Op: finish, Incidental: true})
	}
	for _, c := range changes {
		t.Propose(c)
	}
	if a.after != nil && !t.ReadBack {
		t.Then(a.after)
	}
	return nil
}

func (a *apt) remove(ctx context.Context) ([]providers.Change, error) {
	moves, err := a.removals()
	if len(moves) == 0 {
		return nil, err
	}
	change, err := a.transact(ctx, nil, a.Action, moves)
	return []providers.Change{change}, err
}

func (a *apt) removals() ([]move, error) {
	var moves []move
	for _, w := range a.wants {
		have := a.db.find(w.name)
		if there := have.present() || a.Action == "purge" && have.traced(); !there || !versionMatches(w.version, have.version) {
			continue
		}
		if err := a.checkHold(have); err != nil {
			return nil, err
		}
		moves = append(moves, move{name: w.name, from: have.shown(), arg: a.db.canonical(w.name)})
	}
	return moves, nil
}

func (a *apt) hold(context.Context) ([]providers.Change, error) {
	hold, verb := a.Action == "lock", "unhold"
	if hold {
		verb = "hold"
	}
	var moves []move
	for _, w := range a.wants {
		have := a.db.find(w.name)
		if have.held() == hold {
			continue
		}
		if hold && !have.present() {
			return nil, &host.MissingError{Need: host.NeedPackage, Name: w.name, Hint: "only a real package that is installed can be locked"}
		}
		moves = append(moves, move{name: w.name, arg: a.db.canonical(w.name)})
	}
	if len(moves) == 0 {
		return nil, nil
	}
	return []providers.Change{describe(a.Action, moves, a.run([]string{"apt-mark", verb, "--"}, arguments(moves)))}, nil
}

func (a *apt) reconfigure(context.Context) ([]providers.Change, error) {
	var moves []move
	for _, w := range a.wants {
		if have := a.db.find(w.name); have.installed() {
			moves = append(moves, move{name: w.name, arg: have.name + ":" + have.arch})
		}
	}
	if len(moves) == 0 {
		return nil, nil
	}
	return append(a.answers(), a.reconfiguring(moves)), nil
}

// blocked reports whether a hold keeps the package as it is.
func (a *apt) blocked(have record) bool {
	if !have.held() || slices.Contains(a.options, a.overrideHold()) {
		return false
	}
	// dpkg's records do not show an unlock that a dry run held back.
	name := a.db.canonical(have.name + ":" + have.arch)
	for _, op := range slices.Backward(a.History()) {
		if run, ok := op.(host.Run); ok && len(run.Argv) > 3 && run.Argv[0] == "apt-mark" && run.Argv[1] != "manual" && slices.Contains(run.Argv[3:], name) {
			return run.Argv[1] != "unhold"
		}
	}
	return true
}

// overrideHold returns the option that lets a held package be changed.
func (a *apt) overrideHold() string {
	if a.Type == "dpkg_package" {
		return "--force-hold"
	}
	return changeHeld
}

func (a *apt) checkHold(have record) error {
	if a.blocked(have) {
		return fmt.Errorf("cannot %s %s: it is held; unlock it first, or add %q to options", a.Action, have.name, a.overrideHold())
	}
	return nil
}

// run returns a command that asks no questions. Only its messages are put in
// English, since packages such as PostgreSQL keep the locale they are installed in.
func (a *apt) run(argv ...[]string) host.Run {
	c := a.command(argv...)
	ucf := "UCF_FORCE_CONFFOLD=1"
	if a.Props.Get("overwrite_config_files").Bool() {
		ucf = "UCF_FORCE_CONFFNEW=1"
	}
	c.Env = append([]string{"DEBIAN_FRONTEND=noninteractive", "APT_LISTCHANGES_FRONTEND=none", "APT_LISTBUGS_FRONTEND=none", "LANGUAGE=C", ucf}, c.Env...)
	if a.Extra.Get("start_services").Equal(value.Bool(false)) {
		// Unlike a policy-rc.d, these hold only for this command, and no crash leaves them behind.
		c.Env = append(c.Env, "SYSTEMD_OFFLINE=1", "RUNLEVEL=1")
	}
	return host.Run{Command: c}
}

// script is run for shell text, which stays out of error messages.
func (a *apt) script(text string, args ...string) host.Run {
	run := a.run([]string{"sh", "-c", `eval "$APT_SCRIPT"`, "apt-get"}, args)
	run.Env = append(run.Env, "APT_SCRIPT="+text)
	return run
}

func (a *apt) conffileFlags() []string {
	if a.Props.Get("overwrite_config_files").Bool() {
		return []string{"--force-confnew"}
	}
	return []string{"--force-confdef", "--force-confold"}
}

func (a *apt) aptGet(flags []string, verb string, moves []move) host.Run {
	// apt-get waits too, in case the lock is taken just before it starts.
	wait := max(0, int(resources.Seconds(a.Extra.Get("lock_timeout")).Seconds()))
	argv := []string{"apt-get", "-q", "-y", "-o", "DPkg::Lock::Timeout=" + strconv.Itoa(wait), "-o", "Dpkg::Use-Pty=0"}
	for _, flag := range a.conffileFlags() {
		argv = append(argv, "-o", "Dpkg::Options::="+flag)
	}
	return a.run(argv, flags, a.options, []string{verb, "--"}, arguments(moves))
}
