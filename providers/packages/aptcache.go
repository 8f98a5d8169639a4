package packages

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"simmer/providers"
	"simmer/providers/host"
)

const aptLists = "/var/lib/apt/lists"

// errNoLists has the turn fetch the package lists, and decide again.
var errNoLists = errors.New("apt has no package lists")

// checkLists returns errNoLists on a machine that has never fetched any, such as
// a fresh image.
func (a *apt) checkLists() error {
	names, err := listIfThere(a.Host, aptLists)
	if err != nil || a.fetched || slices.ContainsFunc(names, func(name string) bool { return strings.Contains(name, "_Packages") }) {
		return err
	}
	return errNoLists
}

// listsLast is how long apt's lists are believed when they lack a package or a version.
const listsLast = 24 * time.Hour

// blamesOldLists reports whether err says that the lists lack something, and they are old.
func (a *apt) blamesOldLists(err error) bool {
	missing, ok := errors.AsType[*host.MissingError](err)
	if !ok || missing.Need != host.NeedPackage || a.fetched || a.ReadBack || a.Action == "lock" {
		return false
	}
	names, _ := listIfThere(a.Host, aptLists) // checkLists has read them
	return !slices.ContainsFunc(append(names, updateStamp), func(name string) bool {
		info, _ := a.Host.Stat(host.Join(aptLists, name))
		return info.Kind == host.Regular && name != "lock" && time.Since(info.ModTime) < listsLast
	})
}

// An offer is what apt's lists hold for a name. It is zero if they do not
// mention the name, and has no versions if the name is virtual.
type offer struct {
	name      string
	candidate string   // the version that apt would choose, if any
	versions  []string // the newest first
}

// improvesOn reports whether the candidate is newer than the installed version.
// A pin can make it older.
func (o offer) improvesOn(installed string) bool {
	at := slices.Index(o.versions, o.candidate)
	return at >= 0 && at < slices.Index(o.versions, installed)
}

// offers returns an offer for each of wants.
func (a *apt) offers(ctx context.Context, wants []want) ([]offer, error) {
	if len(wants) == 0 {
		return nil, nil
	}
	names := make([]string, len(wants))
	for i, w := range wants {
		names[i] = a.db.canonical(w.name)
	}
	text, err := a.aptCache(ctx, "policy", a.withPeers(names)...)
	if err != nil {
		return nil, err
	}
	all := parsePolicy(text)
	offers := make([]offer, len(names))
	for i, name := range names {
		at := slices.IndexFunc(all, func(o offer) bool { return o.name == name })
		if at < 0 { // apt falls back on a foreign architecture when no other has the package
			at = slices.IndexFunc(all, func(o offer) bool { return strings.HasPrefix(o.name, name+":") })
		}
		if at >= 0 {
			offers[i] = all[at]
		}
	}
	return offers, nil
}

// withPeers returns the names to ask apt-cache about. An upgrade of installed packages asks about all
// that the plan names and are installed, so that the other upgrades find their answer kept.
func (a *apt) withPeers(names []string) []string {
	if a.Action != "upgrade" {
		return names
	}
	all, _ := providers.Cached(a.Turn, "apt installed peers", func() (installed []string, _ error) {
		for _, peer := range a.Peers() {
			for _, name := range peer.Props.Get("package_name").Strings() {
				if checkDebianName(name) == nil && a.db.find(name).installed() {
					installed = append(installed, a.db.canonical(name))
				}
			}
		}
		slices.Sort(installed)
		return slices.Compact(installed), nil
	})
	if slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(all, name) }) {
		return names
	}
	return all
}

func parsePolicy(text string) []offer {
	var offers []offer
	for line := range strings.Lines(text) {
		words := strings.Fields(strings.Replace(line, "***", "", 1))
		if len(words) == 1 && line[0] != ' ' {
			offers = append(offers, offer{name: strings.TrimSuffix(words[0], ":")})
		}
		if len(offers) == 0 || len(words) < 2 {
			continue
		}
		o := &offers[len(offers)-1]
		switch {
		case words[0] == "Candidate:" && words[1] != "(none)":
			o.candidate = words[1]
		case len(line) > 5 && line[5] != ' ' && (line[:5] == "     " || line[:5] == " *** "): // a version's sources are indented further
			o.versions = append(o.versions, words[0])
		}
	}
	return offers
}

// offeredProviders returns the packages in apt's lists that provide a virtual one.
func (a *apt) offeredProviders(ctx context.Context, virtual string) ([]string, error) {
	text, err := a.aptCache(ctx, "showpkg", virtual)
	_, text, _ = strings.Cut(text, "\nReverse Provides:")
	_, arch, _ := strings.Cut(virtual, ":")
	var names, foreign []string
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); len(words) == 0 {
			continue
		} else if _, its, _ := strings.Cut(words[0], ":"); a.db.sameArch(arch, its) {
			names = append(names, words[0])
		} else {
			foreign = append(foreign, words[0])
		}
	}
	if len(names) == 0 {
		names = foreign
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

func (a *apt) aptCache(ctx context.Context, verb string, names ...string) (string, error) {
	argv := slices.Concat([]string{"apt-cache", "-o", "APT::Cmd::Pattern-Only=true"}, a.settings(true), []string{verb, "--"}, names)
	// A file that was written since, such as a pin, may change the answer.
	key := fmt.Sprintf("apt %d %q %q", len(a.History()), argv, a.command().Env)
	return providers.Cached(a.Turn, key, func() (string, error) {
		out, err := a.ask(ctx, argv)
		if err != nil {
			return "", err
		}
		if release := a.release(); out.Exit != 0 && release != "" && strings.Contains(out.Stderr, "APT::Default-Release") {
			return "", &host.MissingError{Need: "release", Name: release, Hint: "add its source with apt_repository in an earlier step"}
		}
		return out.Stdout, out.Err()
	})
}

func (a *apt) release() string {
	return cmp.Or(a.Props.Get("default_release").Str(), a.Extra.Get("target_release").Str())
}

func (a *apt) releaseFlags() []string {
	if a.release() == "" {
		return nil
	}
	return []string{"-t", a.release()}
}

// settings returns those of the options that every apt program takes, so that a
// query sees what apt-get will. The rest would be refused.
func (a *apt) settings(withRelease bool) []string {
	var kept []string
	flags := []string{"-o", "--option", "-c", "--config-file"}
	if withRelease {
		kept, flags = a.releaseFlags(), append(flags, "-t", "--target-release", "--default-release")
	}
	for i := 0; i < len(a.options); i++ {
		word := a.options[i]
		if slices.Contains(flags, word) && i+1 < len(a.options) {
			i++
			kept = append(kept, word, a.options[i])
		} else if slices.ContainsFunc(flags, func(flag string) bool { return strings.HasPrefix(word, flag) }) {
			kept = append(kept, word)
		}
	}
	return kept
}
