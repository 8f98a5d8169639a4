package packages

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"path"
	"regexp"
	"slices"
	"strings"

	"simmer/providers"
	"simmer/providers/host"
)

// runPip is "python -m pip" that also prints the pages of an index that it could not get. pip
// logs those only for debugging, and goes on as if they were empty.
const runPip = `import logging, runpy
def tell(record):
    if str(record.msg).startswith("Could not fetch URL"):
        print(" ".join(record.getMessage().split()))
    return record.levelno > logging.DEBUG
collector = logging.getLogger("pip._internal.index.collector")
collector.setLevel(logging.DEBUG)
collector.addFilter(tell)
runpy.run_module("pip", run_name="__main__", alter_sys=True)`

// A pipList is what pip list printed.
type pipList struct {
	inventory
	unreached []string // each "URL: REASON"
}

// list returns what pip list prints. With --outdated, the versions are the newest on offer.
func (p pip) list(ctx context.Context, args ...string) (pipList, error) {
	args = slices.Concat([]string{"list", "--format=json"}, args)
	for _, folder := range p.places {
		args = append(args, "--path="+folder)
	}
	argv := append([]string{p.python, "-B", "-m", "pip"}, args...)
	c := p.command(argv)
	if slices.Contains(args, "--outdated") {
		argv = append([]string{p.python, "-B", "-c", runPip}, args...)
	}
	return providers.Cached(p.Turn, fmt.Sprintf("pip %q %q %s", argv, c.Env, c.User), func() (pipList, error) {
		out, err := p.ask(ctx, argv)
		switch {
		case err != nil:
			return pipList{}, err
		case strings.Contains(out.Stderr, "No module named pip"):
			return pipList{}, &host.MissingError{Need: pythonModule, Name: "pip", Hint: `install the package python3-pip in an earlier step, or set "virtualenv"`}
		case out.Exit != 0:
			return pipList{}, &host.CommandError{Command: c.String(), Exit: out.Exit, Output: out.Stderr}
		}
		list, err := parsePipList(out.Stdout)
		if err != nil {
			return list, fmt.Errorf("cannot read what `%s` printed: %w", c, err)
		}
		return list, nil
	})
}

func parsePipList(text string) (pipList, error) {
	list := pipList{inventory: newInventory()}
	for strings.HasPrefix(text, "Could not fetch URL ") {
		var line string
		line, text, _ = strings.Cut(strings.TrimPrefix(text, "Could not fetch URL "), "\n")
		if !strings.Contains(line, ": 404 ") { // that index does not have the package
			list.unreached = append(list.unreached, strings.TrimSuffix(line, " - skipping"))
		}
	}
	var listed []struct {
		Name, Version string
		Latest        string `json:"latest_version"`
	}
	err := json.NewDecoder(strings.NewReader(text)).Decode(&listed)
	for _, l := range listed {
		if l.Latest != "" {
			l.Version = l.Latest
		}
		list.add(entry{name: normalPipName(l.Name), version: l.Version})
	}
	return list, err
}

// checkReached fails if a page that may offer the named package could not be had.
func (list pipList) checkReached(name string, installed inventory) error {
	for _, failure := range list.unreached {
		url, _, _ := strings.Cut(failure, ": ")
		// Any page but an installed package's own is one of --find-links, which may offer them all.
		if page := path.Base(url); page == name || len(installed.find(page)) == 0 {
			return unsolvable{error: fmt.Errorf("cannot tell whether %s has a newer version: pip could not fetch %s", name, failure)}
		}
	}
	return nil
}

// normalPipVersion spells a version as PEP 440 does, less the zeros that end its release.
func normalPipVersion(version string) string {
	parts := regexp.MustCompile(`^v?(?:0*(\d+)!)?([\d.]*\d)(?:[-_.]?(alpha|a|beta|b|preview|pre|c|rc)[-_.]?(\d*))?` +
		`(?:-(\d+)|[-_.]?(post|rev|r)[-_.]?(\d*))?(?:[-_.]?(dev)[-_.]?(\d*))?(?:\+(.+))?$`).FindStringSubmatch(strings.ToLower(version))
	if parts == nil {
		return strings.ToLower(version)
	}
	epoch, release, pre, local := parts[1], parts[2], parts[3], parts[10]
	normal := normalRelease(release)
	if withoutZeros(epoch) != "0" {
		normal = epoch + "!" + normal
	}
	switch pre {
	case "":
	case "alpha", "a", "beta", "b":
		normal += pre[:1] + withoutZeros(parts[4])
	default:
		normal += "rc" + withoutZeros(parts[4])
	}
	if parts[5]+parts[6] != "" {
		normal += ".post" + withoutZeros(parts[5]+parts[7])
	}
	if parts[8] != "" {
		normal += ".dev" + withoutZeros(parts[9])
	}
	if local != "" {
		normal += "+" + strings.NewReplacer("-", ".", "_", ".").Replace(local)
	}
	return normal
}

// walkExtras prints, as JSON, what the requirement in its first argument needs and lacks.
// The other arguments are folders to look in first.
const walkExtras = `import json, sys
from importlib import metadata
from pip._vendor.packaging.requirements import Requirement
from pip._vendor.packaging.utils import canonicalize_name as normal
sys.path[:0] = sys.argv[2:]
found = {"Versions": {}, "Missing": [], "Unknown": []}
top = Requirement(sys.argv[1])
todo, seen = [top], set()
while todo:
    need = todo.pop()
    try:
        have = metadata.distribution(need.name)
    except metadata.PackageNotFoundError:
        have = None
    if not have or not need.specifier.contains(have.version, prereleases=True):
        found["Missing"].append(need.name)
        continue
    found["Versions"][normal(need.name)] = have.version
    offered = {normal(extra): extra for extra in have.metadata.get_all("Provides-Extra") or []}
    for extra in map(normal, need.extras):
        if extra not in offered and need is top:
            found["Unknown"].append(extra)
        if extra in offered and (normal(need.name), extra) not in seen:
            seen.add((normal(need.name), extra))
            for more in map(Requirement, have.requires or []):
                holds = lambda name: not more.marker or more.marker.evaluate({"extra": name})
                if (holds(extra) or holds(offered[extra])) and not holds(""):
                    todo.append(more)
print(json.dumps(found))`

// extrasFound is what walkExtras printed. As a note, it holds while Versions are installed.
type extrasFound struct {
	Versions         map[string]string
	Missing, Unknown []string
}

// complete returns the move that brings what w's extras need, or the zero move if that is there.
func (p pip) complete(ctx context.Context, w want, have []entry) (move, error) {
	if !strings.Contains(w.name, "[") || p.hasOption("--no-deps") {
		return move{}, nil
	}
	found, err := p.extras(ctx, w.name)
	if err != nil {
		return move{}, err
	}
	if len(found.Unknown) > 0 && !p.ReadBack { // as for pip, since releases drop the extras that they no longer need
		p.Log(slog.LevelWarn, fmt.Sprintf("%s %s has no extra %s", have[0].name, have[0].version, strings.Join(found.Unknown, ", ")))
	}
	if len(found.Missing) == 0 {
		return move{}, nil
	}
	if p.source == "" {
		w.version = have[0].version
	}
	m, err := p.choose(ctx, w, nil)
	m.to += " with " + strings.Join(found.Missing, ", ")
	return m, err
}

func (p pip) extras(ctx context.Context, requirement string) (found extrasFound, err error) {
	installed, err := p.list(ctx)
	if err != nil {
		return found, err
	}
	key := fmt.Sprintf("pip extras %s %q %s %s", p.python, p.places, p.command().User, requirement)
	current := json.Unmarshal(p.Scratch.Recall(key), &found) == nil
	for name, version := range found.Versions {
		current = current && slices.ContainsFunc(installed.find(name), func(e entry) bool { return p.matches(version, e.version) })
	}
	if current {
		return found, nil
	}
	out, err := p.ask(ctx, []string{p.python, "-B", "-c", walkExtras, requirement}, p.places)
	if err != nil {
		return found, err
	}
	found = extrasFound{}
	if json.Unmarshal([]byte(out.Stdout), &found) != nil {
		return found, fmt.Errorf("cannot tell what %s needs: %s", requirement, strings.TrimSpace(out.Stderr))
	}
	if len(found.Missing) == 0 {
		p.Scratch.Remember(key, []byte(out.Stdout))
	}
	return found, nil
}
