package packages

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"simmer/providers"
	"simmer/providers/host"
)

const apkRecords = "/lib/apk/db/installed"

func apkProvider() *providers.Provider {
	d := driver[apk]{checkApkName, func(_ context.Context, r request) (apk, error) { return apk{r}, r.need("apk", "apk-tools") }}
	return onFamily("Alpine", &providers.Provider{
		Name: "apk",
		Doc: "Manages packages with apk. It reads apk's records itself, so with nothing to change only `upgrade` starts a process. " +
			"A `version` is whole, as in `1.2.5-r0`, and apk keeps the package at it until an `upgrade` without one; there is no `lock`. " +
			"A `source` is installed only when the package is missing or not at `version`. Removing a package that another needs fails.\n\n" +
			"It is tested against a stand-in for apk, not on Alpine.",
		Actions: d.actions(),
	})
}

func checkApkName(name string) error {
	if !isWord(name, "+-._:") {
		return errors.New(`name one package, or something that one provides, and give the version in "version"`)
	}
	return nil
}

type apk struct{ request }

func (a apk) installed(_ context.Context, name string) ([]entry, error) {
	in, err := providers.Cached(a.Turn, "apk installed", func() (inventory, error) {
		text, err := a.Host.ReadFile(apkRecords)
		if errors.Is(err, fs.ErrNotExist) {
			err = &host.MissingError{Need: host.NeedFile, Name: apkRecords, Hint: "provider apk needs a machine that apk manages"}
		}
		in := newInventory()
		for block := range strings.SplitSeq(string(text), "\n\n") {
			in.add(entry{name: field(block, "P:"), version: field(block, "V:")}, strings.Fields(field(block, "p:"))...)
		}
		return in, err
	})
	return in.find(name), err
}

func (apk) matches(wanted, have string) bool { return wanted == have }

func (a apk) query(args ...string) []string {
	return slices.Concat([]string{"apk"}, keepOptions(a.options, "--repository=", "-X=", "--repositories-file=", "--no-cache", "--allow-untrusted"), args)
}

func (a apk) choose(_ context.Context, w want, _ []entry) (move, error) {
	m := move{name: w.name, to: w.version, arg: w.name}
	switch {
	case a.source != "":
		m.arg = a.source
		return m, a.needSource()
	case w.version != "":
		m.arg += "=" + w.version
	}
	return m, nil
}

func (a apk) newer(ctx context.Context, _ want, have []entry) (move, error) {
	if a.source != "" {
		return move{}, errors.New(`cannot upgrade from a source with apk: give the file's version in "version"`)
	}
	outdated, err := a.askOnce(ctx, a.query("version", "--limit", "<"))
	if err != nil {
		return move{}, err
	}
	for _, e := range have {
		if !slices.Contains(strings.Fields(outdated.Stdout), e.name+"-"+e.version) {
			continue
		}
		// Another package may hold it back, which only the solver knows.
		plan, err := a.askOnce(ctx, a.query("add", "--simulate", "--upgrade", e.name))
		if err != nil {
			return move{}, err
		}
		if _, rest, ok := strings.Cut(plan.Stdout, fmt.Sprintf(" Upgrading %s (%s -> ", e.name, e.version)); ok {
			to, _, _ := strings.Cut(rest, ")")
			return move{name: e.name, to: to, arg: e.name}, nil
		}
	}
	return move{}, nil
}

func (a apk) install(moves []move) error {
	argv := []string{"apk", "add", "--no-progress"}
	if a.Action == "upgrade" {
		argv = append(argv, "--upgrade")
	}
	a.propose(moves, argv, a.options)
	return nil
}

func (a apk) remove(entries []entry) error {
	argv := []string{"apk", "del", "--no-progress"}
	if a.Action == "purge" {
		argv = append(argv, "--purge")
	}
	a.propose(removals(entries, byName), argv, a.options)
	confirmGone(a.Turn, func(ctx context.Context) (kept []string, err error) {
		for _, e := range entries {
			have, err := a.installed(ctx, e.name)
			if err != nil {
				return nil, err
			}
			if slices.Contains(have, e) {
				kept = append(kept, e.name)
			}
		}
		return kept, nil
	})
	return nil
}
