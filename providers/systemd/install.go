package systemd

import (
	"maps"
	"path"
	"slices"
	"strings"

	"simmer/providers"
	"simmer/providers/etc"
	"simmer/providers/host"
)

// dependencyFolders maps a setting of [Install] to the suffix of the folder that gets its link.
func dependencyFolders() [][2]string {
	return [][2]string{{"WantedBy", ".wants"}, {"RequiredBy", ".requires"}, {"UpheldBy", ".upholds"}}
}

// An install is a unit's [Install] section: the words of each setting.
type install map[string][]string

// read adds what one of the unit's files says. An empty setting clears its list.
func (in install) read(text string) {
	_, text, found := strings.Cut("\n"+strings.ReplaceAll(text, "\r\n", "\n"), "\n[Install]")
	if !found {
		return
	}
	inside := true
	for line := range strings.Lines(strings.ReplaceAll(text, "\\\n", " ")) {
		line = strings.TrimSpace(line)
		key, words, isSetting := strings.Cut(line, "=")
		key = strings.TrimSpace(key)
		switch {
		case strings.HasPrefix(line, "["):
			inside = line == "[Install]"
		case !inside || !isSetting:
		case words == "":
			delete(in, key)
		default:
			in[key] = append(in[key], strings.Fields(words)...)
		}
	}
}

// units returns the names that a setting gives for the unit id, and whether those are all.
// A name is left out if only systemd can expand its specifiers.
func (in install) units(key, id string) (names []string, all bool) {
	prefix, instance, _ := strings.Cut(stem(id), "@")
	specifiers := strings.NewReplacer("%n", id, "%N", stem(id), "%p", prefix, "%i", instance)
	for _, word := range in[key] {
		if name := specifiers.Replace(strings.Trim(word, `"'`)); !strings.ContainsAny(name, "%/") {
			names = append(names, name)
		}
	}
	return names, len(names) == len(in[key])
}

// links returns those that enabling id makes, relative to the folder that gets them.
func (in install) links(id string) (links []string, all bool) {
	all = true
	for _, dependency := range dependencyFolders() {
		targets, known := in.units(dependency[0], id)
		all = all && known
		for _, target := range targets {
			links = append(links, target+dependency[1]+"/"+id)
		}
	}
	_, instance, _ := strings.Cut(stem(id), "@")
	aliases, _ := in.units("Alias", id)
	for _, alias := range aliases {
		alias = strings.Replace(alias, "@.", "@"+instance+".", 1)
		if alias != id && path.Ext(alias) == path.Ext(id) {
			links = append(links, alias)
		}
	}
	return links, all
}

// fileNames returns the names under which a unit's file may stand: its own, and its template's.
func fileNames(id string) []string {
	if template, _, ok := strings.Cut(id, "@"); ok {
		return []string{id, template + "@" + path.Ext(id)}
	}
	return []string{id}
}

// unitFiles reads the files and links of a manager's units, without asking systemd.
type unitFiles struct {
	view    *host.View
	manager manager
}

func (s service) unitFiles() unitFiles { return unitFiles{s.Host, s.manager} }

// findFile returns the file from which systemd would load a unit, after any links, or "".
func (f unitFiles) findFile(id string) (string, error) {
	for _, name := range fileNames(id) {
		for _, folder := range f.manager.folders {
			found, info, err := f.view.Follow(host.Join(folder, name))
			if info.Exists() || err != nil {
				return found, err
			}
		}
	}
	return "", nil
}

// installOf reads a unit's [Install] from its file and drop-ins, as systemctl enable does.
// A unit that is missing or masked has none.
func (f unitFiles) installOf(id string) (install, error) {
	file, err := f.findFile(id)
	if err != nil || file == "" || file == "/dev/null" {
		return nil, err
	}
	dropIns := map[string]string{}
	for _, folder := range slices.Backward(f.manager.folders) {
		for _, name := range slices.Backward(fileNames(id)) {
			names, err := etc.List(f.view, host.Join(folder, name+".d"))
			if err != nil {
				return nil, err
			}
			for _, dropIn := range names {
				if path.Ext(dropIn) == ".conf" {
					dropIns[dropIn] = host.Join(folder, name+".d/"+dropIn)
				}
			}
		}
	}
	files := []string{file}
	for _, name := range slices.Sorted(maps.Keys(dropIns)) {
		files = append(files, dropIns[name])
	}
	in := install{}
	for _, file := range files {
		if _, info, err := f.view.Follow(file); err != nil || info.Kind != host.Regular {
			continue // systemd passes over it too
		}
		text, err := etc.Read(f.view, file)
		if err != nil {
			return nil, err
		}
		in.read(text)
	}
	return in, nil
}

// declaredLinks returns the links that enabling id makes, for the units that its Also names too.
// Those for which skip holds are left out.
func (f unitFiles) declaredLinks(id string, skip func(also string) bool) ([]string, error) {
	var links []string
	units := []string{id}
	for i := 0; i < len(units); i++ {
		in, err := f.installOf(units[i])
		if err != nil {
			return nil, err
		}
		own, _ := in.links(units[i])
		links = append(links, own...)
		others, _ := in.units("Also", units[i])
		for _, also := range others {
			if !slices.Contains(units, also) && !isTemplate(also) && !skip(also) {
				units = append(units, also)
			}
		}
	}
	return links, nil
}

// missingLinks returns those of links that are in neither folder from which they would count.
func (f unitFiles) missingLinks(links []string) (missing []string, err error) {
	for _, link := range links {
		found := strings.Contains(link, ".upholds/") // systemd before 254 makes none
		for _, folder := range slices.Compact([]string{f.manager.admin, f.manager.files}) {
			info, err := f.view.Stat(host.Join(folder, link))
			if err != nil {
				return nil, err
			}
			found = found || info.Exists()
		}
		if !found {
			missing = append(missing, link)
		}
	}
	return missing, nil
}

// An adminLink is a link that systemctl may have made: an alias, or one in a dependency's folder.
type adminLink struct{ name, unit string } // name is relative to the manager's admin folder

// linksTo returns the links by which the administrator has enabled id.
func (s service) linksTo(id string) (names []string, err error) {
	key := "systemd links " + s.generation()
	all, err := providers.Cached(s.Turn, key, s.unitFiles().adminLinks)
	for _, link := range all {
		if link.unit == id && link.name != id {
			names = append(names, link.name)
		}
	}
	return names, err
}

func (f unitFiles) adminLinks() (links []adminLink, err error) {
	names, err := etc.List(f.view, f.manager.admin)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		place := host.Join(f.manager.admin, name)
		holdsLinks := slices.ContainsFunc(dependencyFolders(), func(d [2]string) bool { return path.Ext(name) == d[1] })
		if !holdsLinks {
			if target, err := f.view.Readlink(place); err == nil { // anything else is no link
				links = append(links, adminLink{name, path.Base(target)})
			}
			continue
		}
		units, err := etc.List(f.view, place)
		if err != nil {
			return nil, err
		}
		for _, unit := range units {
			links = append(links, adminLink{name + "/" + unit, unit})
		}
	}
	return links, nil
}

// planned reports whether the plan has a resource for a unit that only stops or disables it,
// and whether it has one that does anything else.
func (s service) planned(id string) (removed, kept bool) {
	for _, peer := range s.Peers() {
		name, _ := unitName(nameOf(peer))
		if name == id && providers.Text(peer.Props.Get("user")) == s.user && peer.Props.Get("drop_in").IsNull() {
			removed, kept = removed || peer.Removed, kept || !peer.Removed
		}
	}
	return removed, kept
}

// hasFile reports whether there is a file from which systemd could load a unit.
func (f unitFiles) hasFile(name string) (bool, error) {
	if file, err := f.findFile(name); file != "" || err != nil {
		return file != "", err
	}
	if path.Ext(name) != ".service" || f.manager.user != "" {
		return false, nil
	}
	return f.view.Exists(host.Join(initScripts, stem(name)))
}
