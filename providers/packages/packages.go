// Package packages provides package and its kin through the package managers of
// operating systems and languages. Where it can, a provider reads its manager's
// records directly; otherwise one query a run tells what is installed.
package packages

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"simmer/internal/value"
	"simmer/providers"
	"simmer/providers/host"
)

// Providers returns fresh values of this package's providers.
func Providers() []*providers.Provider {
	apt := aptProvider()
	all := []*providers.Provider{
		apt, dpkgProvider(apt), aptUpdateProvider(), aptKeyringProvider(), aptSourceProvider(),
		dnfProvider(), yumSourceProvider(), rpmProvider(), zypperProvider(), pacmanProvider(),
		apkProvider(), gentooProvider(), sunProvider(), gemProvider(), pipProvider(),
	}
	for _, p := range all {
		if slices.Contains([]string{"apt", "dnf", "zypper", "pacman", "apk"}, p.Name) {
			p.Join = joinInstalls
		}
	}
	return all
}

// onFamily has p provide packages on the nodes of one OS family.
func onFamily(family string, p *providers.Provider) *providers.Provider {
	p.Provides = []string{"package"}
	p.WhenDoc = "os.family is " + family
	p.When = func(facts providers.Facts) (bool, error) {
		have, err := facts("os", "family")
		return have.Str() == family, err
	}
	return p
}

// A want is one package of a resource. An empty version means any.
type want struct{ name, version string }

// A request is what every provider reads from a resource.
type request struct {
	*providers.Turn
	wants   []want
	options []string
	files   []string // the package files that it names
	source  string   // the first of them
	urls    []string // the repositories that it names instead

	env []string // variables of the provider's own, which the resource's can override
	dir string
}

// newRequest reads t's resource. checkName says what is wrong with a name, which
// also catches deferred ones that the compiler could not see.
func newRequest(t *providers.Turn, checkName func(string) error) (request, error) {
	r := request{Turn: t}
	isPath := func(s string) bool { return strings.HasPrefix(s, "/") }
	for _, source := range t.Props.Get("source").Strings() {
		switch {
		case isPath(source):
			r.files = append(r.files, source)
		case strings.Contains(source, "://") && (t.Type == "gem_package" || t.Type == "pip_package"):
			r.urls = append(r.urls, source)
		default:
			return r, fmt.Errorf("cannot install from %q: source must be an absolute path", source)
		}
	}
	namesFiles := len(r.files) == 0 && (t.Type == "dpkg_package" || t.Type == "rpm_package")
	versions := t.Props.Get("version").Strings()
	for i, name := range t.Props.Get("package_name").Strings() {
		if namesFiles && isPath(name) {
			r.files, name = append(r.files, name), "" // the file will say what it is called
		} else if err := checkName(name); err != nil {
			return r, fmt.Errorf("cannot use %q as a package name: %w", name, err)
		}
		w := want{name: name}
		if i < len(versions) {
			w.version = versions[i]
		}
		r.wants = append(r.wants, w)
	}
	if len(r.files) > 0 {
		r.source = r.files[0]
	}
	for _, options := range []value.Value{t.Extra.Get("options"), t.Props.Get("options")} {
		words, err := providers.Words(options)
		if err != nil {
			return r, fmt.Errorf("cannot split options into words: %w", err)
		}
		r.options = append(r.options, words...)
	}
	return r, nil
}

// command returns a command with the resource's environment.
func (r request) command(argv ...[]string) host.Command {
	return host.Command{
		Argv: slices.Concat(argv...), Env: slices.Concat(r.env, providers.Environment(r.Props.Get("environment"))), Dir: r.dir,
		User: providers.Text(r.Props.Get("user")), Group: providers.Text(r.Props.Get("group")), StandardPath: true,
	}
}

// ask runs a query in the C locale, since its answer is parsed.
func (r request) ask(ctx context.Context, argv ...[]string) (host.Output, error) {
	c := r.command(argv...)
	c.Env = append(c.Env, "LC_ALL=C", "LANGUAGE")
	return r.Host.Query(ctx, c)
}

func (r request) missingSource() *host.MissingError {
	return &host.MissingError{Need: host.NeedFile, Name: r.source, Hint: "put the package there in an earlier step"}
}

func (r request) needSource() error {
	if exists, err := r.Host.Exists(r.source); exists || err != nil {
		return err
	}
	return r.missingSource()
}

// askOfSource is ask for a query that opens the resource's source.
func (r request) askOfSource(ctx context.Context, argv ...string) (string, error) {
	if err := r.needSource(); err != nil {
		return "", err
	}
	out, err := r.ask(ctx, argv)
	if err != nil {
		return "", err
	}
	if out.Exit != 0 && saysNoFile(out.Stderr) {
		missing := r.missingSource()
		missing.Pending = true // the view sees what a dry run held back, and a program does not
		return "", missing
	}
	if err := out.Err(); err != nil {
		return "", fmt.Errorf("cannot read the package %s: %w", r.source, err)
	}
	return out.Stdout, nil
}

// saysNoFile knows how dpkg and rpm, pacman, and gem say that a file is not there.
func saysNoFile(stderr string) bool {
	return slices.ContainsFunc([]string{"No such file", "could not find or read", "No gem matching"}, func(words string) bool { return strings.Contains(stderr, words) })
}

// A move takes one package from one version or state to another.
type move struct {
	name, from, to string
	arg            string // what the package manager is told
}

// describe returns the change in which op makes the moves.
func describe(verb string, moves []move, op host.Op) providers.Change {
	var names, from, to []string
	for _, m := range moves {
		names = append(names, m.name)
		label := ""
		if len(moves) > 1 {
			label = m.name + " "
		}
		if m.from != "" {
			from = append(from, label+m.from)
		}
		if m.to != "" {
			to = append(to, label+m.to)
		}
	}
	join := func(parts []string) string { return strings.Join(parts, ", ") }
	return providers.Change{Summary: verb + " " + join(names), From: join(from), To: join(to), Op: op}
}

func arguments(moves []move) []string {
	args := make([]string, len(moves))
	for i, m := range moves {
		args[i] = m.arg
	}
	return args
}

// isWord reports whether s starts with a letter or digit, and has only those and
// the given marks.
func isWord(s, marks string) bool {
	for i, c := range s {
		alphanumeric := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
		if !alphanumeric && (i == 0 || !strings.ContainsRune(marks, c)) {
			return false
		}
	}
	return s != ""
}

// field returns the value on the first line of text that starts with label.
func field(text, label string) string {
	for line := range strings.Lines(text) {
		if rest, ok := strings.CutPrefix(strings.TrimSpace(line), label); ok {
			return strings.TrimSpace(rest)
		}
	}
	return ""
}

func listIfThere(view *host.View, path string) ([]string, error) {
	if _, info, err := view.Follow(path); err != nil || info.Kind != host.Folder {
		return nil, err
	}
	return view.List(path)
}
