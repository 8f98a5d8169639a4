package packages

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"simmer/providers"
)

func gemProvider() *providers.Provider {
	return &providers.Provider{
		Name: "gem", Provides: []string{"gem_package"},
		Doc: "Manages Ruby's gems with the gem program, and installs no documentation. One `gem list` tells what each such program has. " +
			"Versions stand side by side: installing one removes no other, and `remove` without a `version` removes them all. It fails if one is part of Ruby.",
		Actions: driver[gem]{checkGemName, openGem}.actions(),
	}
}

func checkGemName(name string) error {
	if !isWord(name, "-._") || strings.HasSuffix(name, ".gem") {
		return errors.New(`name one gem, and give its version in "version" and its file in "source"`)
	}
	return nil
}

type gem struct {
	request
	program string
	sources []string // the options that say where gems come from
}

func openGem(_ context.Context, r request) (gem, error) {
	g := gem{request: r, program: r.Props.Get("gem_binary").Str()}
	// Otherwise anyone could publish a newer gem of the same name in the usual repository.
	exclusive := len(r.urls) > 0
	if include := r.Props.Get("include_default_source"); !include.IsNull() {
		exclusive = !include.Bool()
	}
	if exclusive || r.Props.Get("clear_sources").Bool() {
		g.sources = []string{"--clear-sources"}
	}
	for _, url := range r.urls {
		g.sources = append(g.sources, "--source="+url)
	}
	return g, r.need(g.program, "ruby")
}

// parseGems reads lines such as "json (2.7.1 ruby java, default: 2.6.1)". A gem
// that is part of Ruby gets the architecture "default".
func parseGems(text string) inventory {
	in := newInventory()
	for line := range strings.Lines(text) {
		name, list, _ := strings.Cut(strings.TrimSpace(line), " (")
		for item := range strings.SplitSeq(strings.TrimSuffix(list, ")"), ",") {
			e := entry{name: name}
			words := strings.Fields(item)
			if len(words) > 1 && words[0] == "default:" {
				e.arch, words = "default", words[1:]
			}
			if len(words) > 0 {
				e.version = words[0]
				in.add(e)
			}
		}
	}
	return in
}

func (g gem) installed(ctx context.Context, name string) ([]entry, error) {
	in, err := providers.Cached(g.Turn, fmt.Sprintf("gem %s %q", g.program, g.command().Env), func() (inventory, error) {
		out, err := g.ask(ctx, []string{g.program, "list", "--local", "--all", "--no-details"})
		if err != nil {
			return inventory{}, err
		}
		return parseGems(out.Stdout), out.Err()
	})
	return in.find(name), err
}

func (gem) matches(wanted, have string) bool {
	return normalGemVersion(wanted) == normalGemVersion(have)
}

// normalGemVersion spells alike the versions that RubyGems takes for one, such as "1.0-rc1" and "1.pre.rc.01".
func normalGemVersion(version string) string {
	segments := regexp.MustCompile(`[0-9]+|[a-z]+`).FindAllString(strings.ReplaceAll(strings.ToLower(version), "-", ".pre."), -1)
	at := slices.IndexFunc(segments, func(segment string) bool { return segment[0] > '9' })
	if at < 0 {
		at = len(segments)
	}
	return normalRelease(strings.Join(segments[:at], ".")) + "-" + normalRelease(strings.Join(segments[at:], "."))
}

// normalRelease drops the zeros that lead a segment, and the segments of zero at the end.
func normalRelease(release string) string {
	segments := strings.Split(release, ".")
	for i, segment := range segments {
		segments[i] = withoutZeros(segment)
	}
	for len(segments) > 1 && segments[len(segments)-1] == "0" {
		segments = segments[:len(segments)-1]
	}
	return strings.Join(segments, ".")
}

func withoutZeros(number string) string { return cmp.Or(strings.TrimLeft(number, "0"), "0") }

// offer returns the source's gem, or else the newest release in the repositories.
func (g gem) offer(ctx context.Context, w want) (move, error) {
	if g.source != "" {
		spec, err := g.askOfSource(ctx, g.program, "specification", g.source)
		if err != nil {
			return move{}, err
		}
		_, version, _ := strings.Cut(spec, "Gem::Version\n")
		file := entry{name: strings.Trim(field(spec, "name:"), `'"`), version: strings.Trim(field(version, "version:"), `'"`)}
		return move{name: w.name, to: file.version, arg: g.source}, g.checkFile(g, w, file)
	}
	kept := keepOptions(g.options, "--source=", "-s=", "--clear-sources", "--http-proxy=", "-p=")
	out, err := g.askOnce(ctx, slices.Concat([]string{g.program, "list", "--remote", "--exact", w.name}, g.sources, kept))
	offers := parseGems(out.Stdout).real[w.name]
	if err == nil && len(offers) == 0 {
		err = notOffered(w, "gem")
	}
	if err != nil {
		return move{}, err
	}
	return move{name: w.name, to: offers[0].version, arg: w.name + ":" + offers[0].version}, nil
}

func (g gem) choose(ctx context.Context, w want, _ []entry) (move, error) {
	if g.source != "" {
		return g.offer(ctx, w)
	}
	return move{name: w.name, to: w.version, arg: strings.TrimSuffix(w.name+":"+w.version, ":")}, nil
}

func (g gem) newer(ctx context.Context, w want, have []entry) (move, error) {
	m, err := g.offer(ctx, w)
	if err != nil || slices.ContainsFunc(have, func(e entry) bool { return g.matches(e.version, m.to) || compareGems(e.version, m.to) > 0 }) {
		return move{}, err
	}
	return m, nil
}

// compareGems orders versions. A letter starts a prerelease, which is what a tilde does for rpm.
func compareGems(a, b string) int {
	mark := func(version string) string {
		if at := strings.IndexFunc(version, func(c rune) bool { return c > '9' }); at >= 0 {
			return version[:at] + "~" + version[at:]
		}
		return version
	}
	return compareSegments(mark(a), mark(b))
}

func (g gem) install(_ context.Context, moves []move) error {
	g.propose(moves, []string{g.program, "install", "--no-document"}, g.sources, g.options)
	return nil
}

func (g gem) remove(_ context.Context, entries []entry) error {
	if at := slices.IndexFunc(entries, func(e entry) bool { return e.arch == "default" }); at >= 0 {
		return fmt.Errorf(`cannot remove %s %s: it is part of Ruby; to remove another version, name that in "version"`,
			entries[at].name, entries[at].version)
	}
	g.propose(removals(entries, func(e entry) string { return e.name + ":" + e.version }),
		[]string{g.program, "uninstall", "--executables", "--abort-on-dependent"}, g.options)
	return nil
}
