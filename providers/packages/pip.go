package packages

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"simmer/providers"
)

func pipProvider() *providers.Provider {
	return &providers.Provider{
		Name: "pip", Provides: []string{"pip_package"},
		Doc: "Manages Python's packages with pip. One `pip list` tells what each Python or virtual environment has, and one more serves every `upgrade` there. " +
			"Names are compared as pip does, without regard to case or to `-`, `_` and `.`. " +
			"So are versions: `2024.01.05` is `2024.1.5`. What an extra needs, as in `celery[redis]`, is installed if it is missing. " +
			"`upgrade` fails if an index cannot be asked.\n\n" +
			"A virtual environment that an upgrade of Python has broken is made again. " +
			"With `--target` or `--prefix` among the options, packages are looked for there, and can be neither removed nor changed.",
		Actions: driver[pip]{checkPipName, openPip}.actions(),
	}
}

func checkPipName(text string) error {
	name, extras, hasExtras := strings.Cut(text, "[")
	extras, closed := strings.CutSuffix(extras, "]")
	if !isWord(name, "-._") || strings.HasSuffix(name, ".whl") || hasExtras && (!closed || !isWord(extras, "-._,")) {
		return errors.New(`name one package, and give its version in "version" and its file in "source"`)
	}
	return nil
}

// normalPipName returns the form in which pip compares a name.
func normalPipName(text string) string {
	name, _, _ := strings.Cut(strings.ToLower(text), "[")
	return strings.Join(strings.FieldsFunc(name, func(c rune) bool { return strings.ContainsRune("-_.", c) }), "-")
}

type pip struct {
	request
	python string // the one whose packages they are
	// creation makes the virtual environment, if that is not there yet.
	creation []string
	// indexes are the variables that say where packages come from. They may hold credentials.
	indexes []string
	// places are the folders that the options send packages to, in place of the Python's own.
	places []string
}

func openPip(ctx context.Context, r request) (pip, error) {
	// The folder matters, since "python -m" would import from it.
	r.dir, r.env = "/", []string{"PIP_DISABLE_PIP_VERSION_CHECK=1", "PIP_NO_INPUT=1"}
	var indexes []string
	r.options, indexes = takeIndexes(r.options, r.urls)
	places, err := r.findPlaces()
	if err != nil {
		return pip{}, err
	}
	base, folder := r.Props.Get("python").Str(), r.Props.Get("virtualenv").Str()
	p := pip{request: r, python: base, indexes: indexes, places: places}
	if folder == "" {
		return p, r.need(base, "python3")
	}
	p.python = folder + "/bin/python"
	err = p.openEnvironment(ctx, base, folder)
	return p, err
}

// takeIndexes turns the resource's indexes, from its source or among its options, into
// variables, since anyone can list a process's arguments. It returns the other options too.
func takeIndexes(options, sources []string) (rest, env []string) {
	index := strings.Join(sources, "")
	var extras []string
	for i := 0; i < len(options); i++ {
		flag, url, joined := strings.Cut(options[i], "=")
		if flag != "-i" && flag != "--index-url" && flag != "--extra-index-url" || !joined && i+1 == len(options) {
			rest = append(rest, options[i])
			continue
		}
		if !joined {
			i++
			url = options[i]
		}
		if flag == "--extra-index-url" {
			extras = append(extras, url)
		} else {
			index = url
		}
	}
	switch {
	case index != "" && extras == nil:
		// pip would also use the machine's extra indexes, and take the newest package of that name
		// from any. It ignores an empty variable, so the index stands in for them.
		return rest, []string{"PIP_INDEX_URL=" + index, "PIP_EXTRA_INDEX_URL=" + index}
	case index != "":
		return rest, []string{"PIP_INDEX_URL=" + index, "PIP_EXTRA_INDEX_URL=" + strings.Join(extras, " ")}
	}
	return options, nil // extras alone add to the machine's, which a variable would replace
}

// online returns p with its indexes, for a command that asks them.
func (p pip) online() pip {
	p.env = slices.Concat(p.env, p.indexes)
	return p
}

func (p pip) installed(ctx context.Context, name string) ([]entry, error) {
	if p.creation != nil {
		return nil, nil
	}
	in, err := p.list(ctx)
	return in.find(normalPipName(name)), err
}

// matches lets a version without a local part, such as "+cpu", match any.
func (pip) matches(wanted, have string) bool {
	if wanted == have {
		return true
	}
	wanted, have = normalPipVersion(wanted), normalPipVersion(have)
	public, _, _ := strings.Cut(have, "+")
	return wanted == have || wanted == public
}

// comparePips orders normal Python versions, by writing their marks as rpm would.
func comparePips(a, b string) int {
	marks := strings.NewReplacer("dev", "~~", "a", "~a", "b", "~b", "rc", "~c", "post", "^", "+", "^^")
	return compareSegments(marks.Replace(a), marks.Replace(b))
}

func (p pip) choose(_ context.Context, w want, have []entry) (move, error) {
	if len(p.places) > 0 && len(have) > 0 {
		return move{}, p.notInPlace("change the version of", w.name)
	}
	if p.source == "" {
		return move{name: w.name, to: w.version, arg: strings.TrimSuffix(w.name+"=="+w.version, "==")}, nil
	}
	// A wheel is named NAME-VERSION-TAGS.whl, which pip holds it to.
	parts := strings.Split(path.Base(p.source), "-")
	if len(parts) < 5 || path.Ext(p.source) != ".whl" {
		return move{}, fmt.Errorf("cannot install from %s: it is not named like a wheel; for other files, put --find-links in options", p.source)
	}
	if err := p.checkFile(p, want{normalPipName(w.name), w.version}, entry{name: normalPipName(parts[0]), version: parts[1]}); err != nil {
		return move{}, err
	}
	m := move{name: w.name, to: parts[1], arg: p.source}
	if at := strings.IndexByte(w.name, '['); at >= 0 {
		m.arg += w.name[at:]
	}
	return m, p.needSource()
}

func (p pip) newer(ctx context.Context, w want, have []entry) (move, error) {
	if p.source != "" {
		m, err := p.choose(ctx, w, nil)
		if err != nil || p.matches(m.to, have[0].version) || comparePips(m.to, have[0].version) < 0 {
			return move{}, err
		}
		return p.choose(ctx, w, have)
	}
	kept := keepOptions(p.options, "--index-url=", "-i=", "--extra-index-url=", "--find-links=", "-f=", "--no-index", "--pre", "--trusted-host=", "--proxy=", "--cert=", "--client-cert=")
	outdated, err := p.online().list(ctx, append([]string{"--outdated"}, kept...)...)
	if err != nil {
		return move{}, err
	}
	installed, err := p.list(ctx)
	if err != nil {
		return move{}, err
	}
	if err := outdated.checkReached(have[0].name, installed.inventory); err != nil {
		return move{}, err
	}
	if found := outdated.find(have[0].name); len(found) > 0 {
		// Naming the version turns a conflict into an error, not a change on every run.
		return p.choose(ctx, want{w.name, found[0].version}, have)
	}
	return move{}, nil
}

func (p pip) install(_ context.Context, moves []move) error {
	if p.creation != nil {
		if err := p.proposeCreation(); err != nil {
			return err
		}
	}
	p.online().propose(moves, []string{p.python, "-m", "pip", "install", "--progress-bar=off"}, p.options)
	return nil
}

func (p pip) remove(_ context.Context, entries []entry) error {
	if len(p.places) > 0 {
		return p.notInPlace("remove", entries[0].name)
	}
	p.propose(removals(entries, byName), []string{p.python, "-m", "pip", "uninstall", "--yes"}, keepOptions(p.options, "--break-system-packages"))
	return nil
}
