package packages

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"simmer/internal/value"
	"simmer/providers"
	"simmer/providers/etc"
	"simmer/providers/host"
	"simmer/resources"
)

func gentooProvider() *providers.Provider {
	flags := func(name, doc string) resources.Prop {
		return resources.Prop{Name: name, Kind: resources.String | resources.List, Of: resources.String, Check: checkFlags, Doc: doc}
	}
	return onFamily("Gentoo", &providers.Provider{
		Name: "gentoo",
		Doc: "Manages packages with emerge. A name is `category/name`, with `:slot` if need be; the category may be left out where only one has the name. " +
			"Each package's flags are kept in a file of simmer's own, whose name starts with `simmer-`. " +
			"An empty list removes that file, as `purge` does; flags that are unset are left alone. A flag that a package does not have is ignored, as in Portage.\n\n" +
			"When its flags change, `install` builds the installed version again, if that still has an ebuild. " +
			"Removing a package that another needs fails, and names that one.",
		Extra: resources.Schema{
			flags("use", "USE flags, such as `ldap` or `-ipv6`, kept under `/etc/portage/package.use`. The package is rebuilt when they change."),
			flags("keywords", "Keywords to accept, such as `~amd64`, kept under `/etc/portage/package.accept_keywords`."),
		},
		Actions: map[string]providers.Action{
			"install": gentooInstall, "upgrade": gentooInstall,
			"remove": gentooRemove, "purge": gentooRemove, "reconfig": gentooReconfigure,
		},
	})
}

func flagsOf(v value.Value) []string { return strings.Fields(strings.Join(v.Strings(), " ")) }

func checkFlags(v value.Value) error {
	for _, flag := range flagsOf(v) {
		if bare := strings.TrimLeft(flag, "-~"); bare != "*" && bare != "**" && !isWord(bare, "+_@-:") {
			return &resources.Mismatch{Problem: fmt.Sprintf("cannot hold %q", flag), Hint: `Write flags such as "ldap", "-ipv6" or "~amd64".`}
		}
	}
	return nil
}

func emerge(r request, flags []string, moves []move) []string {
	return slices.Concat([]string{"emerge", "--ask=n", "--color=n", "--nospinner"}, flags, r.options, arguments(moves))
}

func newGentooRequest(t *providers.Turn) (request, error) {
	r, err := newRequest(t, checkAtom)
	r.env = []string{"NO_COLOR=1", "NOCOLOR=true"} // --color does not reach an ebuild's own messages
	return r, err
}

func gentooInstall(ctx context.Context, t *providers.Turn) error {
	r, err := newGentooRequest(t)
	if err != nil {
		return err
	}
	if r.source != "" {
		return errors.New("cannot install from source with emerge: put the ebuild in a repository, or the binary package in PKGDIR")
	}
	var moves []move
	for _, w := range r.wants {
		have, err := builds(t, w)
		if err != nil {
			return err
		}
		m := move{name: w.name, from: versionsOf(have), to: w.version, arg: parseAtom(w.name).at(w.version)}
		if len(have) == 1 && w.version == "" && t.Action == "install" { // a rebuild would take the newest
			m.arg = parseAtom(w.name).at(have[0].version)
		}
		reflagged, err := keepFlags(t, w.name, t.Extra)
		if err != nil {
			return err
		}
		needed := reflagged || len(have) == 0
		if !needed {
			if needed, err = isOutdated(ctx, r, have, m); err != nil {
				return err
			}
		}
		if needed {
			moves = append(moves, m)
		}
	}
	reflagged := t.Proposed()
	marks, err := r.marks(ctx, portage{r}, portage{r}.installed)
	for _, mark := range marks {
		t.Propose(mark)
	}
	if err != nil || len(moves) == 0 {
		return err
	}
	if err := r.need("emerge", "sys-apps/portage"); err != nil {
		return err
	}
	if !reflagged {
		return portage{r}.merge(ctx, moves, false)
	}
	t.Next(func(ctx context.Context, _ *providers.Turn) error { return portage{r}.merge(ctx, moves, true) })
	return nil
}

// mergeFlags has emerge leave alone what is installed with the right flags.
func mergeFlags(t *providers.Turn) []string {
	if t.Action == "upgrade" {
		return []string{"--changed-use", "--update"}
	}
	return []string{"--changed-use"}
}

// isOutdated reports whether emerge would build an installed package again. The
// recorded flags catch a build that failed after its flags were written, but
// emerge has the last word, since a profile can mask or force a flag.
func isOutdated(ctx context.Context, r request, have []build, m move) (bool, error) {
	suspect := r.Action == "upgrade"
	for _, b := range have {
		lacks, err := b.lacks(r.Host, flagsOf(r.Extra.Get("use")))
		if err != nil {
			return false, err
		}
		suspect = suspect || lacks
	}
	if !suspect {
		return false, nil
	}
	_, out, err := portage{r}.pretend(ctx, []move{m}, "--nodeps")
	if err != nil {
		return false, err
	}
	return field(out.Stdout, "[ebuild") != "" || field(out.Stdout, "[binary") != "", out.Err()
}

// keepFlags proposes to bring simmer's files for a package in line with extra,
// and reports whether they differ.
func keepFlags(t *providers.Turn, name string, extra *value.Map) (bool, error) {
	differs := false
	for _, kind := range [][2]string{{"use", "package.use"}, {"keywords", "package.accept_keywords"}} {
		if flags := extra.Get(kind[0]); !flags.IsNull() {
			changed, err := keepFlagFile(t, "/etc/portage/"+kind[1], name, flagsOf(flags))
			if err != nil {
				return false, err
			}
			differs = differs || changed
		}
	}
	return differs, nil
}

func keepFlagFile(t *providers.Turn, folder, name string, flags []string) (bool, error) {
	a := parseAtom(name)
	path := folder + "/simmer-" + strings.NewReplacer("/", "--", ":", "--").Replace(a.String())
	_, parent, err := t.Host.Follow(folder)
	if err != nil {
		return false, err
	}
	var have, text string
	if parent.Kind == host.Folder {
		if have, err = etc.Read(t.Host, path); err != nil {
			return false, err
		}
	}
	if len(flags) > 0 {
		a.category = cmp.Or(a.category, "*")
		text = "# Written by simmer, which undoes changes made here.\n" + a.String() + " " + strings.Join(flags, " ") + "\n"
	}
	switch {
	case have == text:
		return false, nil
	case text == "":
		t.Propose(providers.Change{Summary: "remove " + path, Op: host.Remove{Path: path, Backups: host.DefaultBackups}})
		return true, nil
	case !parent.Exists():
		if first := t.Props.Get("package_name").Strings()[0]; first == name { // once for a list of packages
			t.Propose(providers.Change{Summary: "create " + folder, Op: host.Mkdir{Path: folder, Meta: host.Meta{Mode: new(uint32(0o755))}}})
		}
	case parent.Kind != host.Folder:
		return false, fmt.Errorf("cannot keep flags in %s: it is a %s; make it a folder, and move the file into that", folder, parent.Kind)
	}
	t.Propose(providers.Change{
		Summary: "write " + path,
		Op:      host.Write{Path: path, Content: host.Content{Text: text}, Meta: host.Meta{Mode: new(uint32(0o644))}, Backups: host.DefaultBackups},
	})
	return true, nil
}

// installedMoves returns a move for each of r's packages that is installed, and the
// versions that they stand for, as "=CATEGORY/NAME-VERSION".
func installedMoves(r request) (moves []move, exact []string, err error) {
	for _, w := range r.wants {
		have, err := builds(r.Turn, w)
		if err != nil {
			return nil, nil, err
		}
		for _, b := range have {
			exact = append(exact, "="+strings.TrimPrefix(b.folder, portageRecords+"/"))
		}
		if len(have) > 0 {
			a := parseAtom(w.name)
			a.category = have[0].category
			moves = append(moves, move{name: w.name, from: versionsOf(have), arg: a.at(w.version)})
		}
	}
	return moves, exact, nil
}

func gentooRemove(ctx context.Context, t *providers.Turn) error {
	r, err := newGentooRequest(t)
	if err != nil {
		return err
	}
	moves, exact, err := installedMoves(r)
	if err != nil {
		return err
	}
	if len(moves) > 0 {
		if err := (portage{r}).depclean(ctx, moves, exact); err != nil {
			return err
		}
	}
	if t.Action != "purge" {
		return nil
	}
	none := value.NewMap(2)
	none.Set("use", value.List())
	none.Set("keywords", value.List())
	for _, w := range r.wants {
		if _, err := keepFlags(t, w.name, none); err != nil {
			return err
		}
	}
	return nil
}

func gentooReconfigure(_ context.Context, t *providers.Turn) error {
	r, err := newGentooRequest(t)
	if err != nil {
		return err
	}
	moves, _, err := installedMoves(r)
	for _, m := range moves { // --config takes only one
		r.Propose(describe("reconfigure", []move{m}, host.Run{Command: r.command(emerge(r, []string{"--config"}, []move{m}))}))
	}
	return err
}
