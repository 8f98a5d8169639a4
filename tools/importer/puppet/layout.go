package puppet

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"simmer/internal/diag"
	"simmer/runner/cookbook"
	"simmer/tools/importer"
	"simmer/tools/importer/puppetast"
)

// mainModule is the cookbook for what stands outside all classes. Puppet keeps the name from modules.
const mainModule = "main"

// A module becomes a cookbook.
type module struct {
	metadata         *source // its metadata.json, if it has one
	name             string
	version, summary string
	from             string          // its metadata file, if it has one
	nested           map[string]bool // see contentName
}

// A source is a file to translate.
type source struct {
	importer.File
	module *module
	within string // its name from the top of its module
	text   string
	isEPP  bool
	tree   *puppetast.File
}

// A tree is some files, named from a folder.
type tree []source

// under returns the files in a folder of t.
func (t tree) under(dir string) (inner tree) {
	for _, s := range t {
		if rest, inside := strings.CutPrefix(s.within, dir+"/"); inside {
			s.within = rest
			inner = append(inner, s)
		}
	}
	return inner
}

// folders returns the files in each folder of t.
func (t tree) folders() map[string]tree {
	all := map[string]tree{}
	for _, s := range t {
		if dir, rest, inside := strings.Cut(s.within, "/"); inside {
			s.within = rest
			all[dir] = append(all[dir], s)
		}
	}
	return all
}

func (t tree) find(name string) *source {
	if i := slices.IndexFunc(t, func(s source) bool { return s.within == name }); i >= 0 {
		return &t[i]
	}
	return nil
}

// read returns the text of a small file of settings, or "".
func (t tree) read(name string) string {
	s := t.find(name)
	if s == nil {
		return ""
	}
	text, _ := diag.Text(s.Name, s.Data) // one that is no text has no settings
	return text
}

func (t tree) isControlRepo() bool {
	if t.find("manifests/init.pp") != nil || t.find("metadata.json") != nil && t.find("environment.conf") == nil {
		return false
	}
	return slices.ContainsFunc([]string{"environment.conf", "Puppetfile", "manifests/site.pp"}, func(name string) bool { return t.find(name) != nil }) ||
		slices.ContainsFunc(slices.Collect(maps.Values(t.under("modules").folders())), tree.isModule)
}

func (t tree) isModule() bool {
	parts := regexp.MustCompile(`^(metadata\.json$|(manifests|functions|types)/.*\.pp$|lib/(puppet|facter)/|(templates|files|facts\.d)/)`)
	return slices.ContainsFunc(t, func(s source) bool { return parts.MatchString(s.within) })
}

// isTooling reports whether a file serves only to test or build a module.
func isTooling(name string) bool {
	return strings.Contains("/"+name, "/spec/") || strings.Contains("/"+name, "/vendor/bundle/")
}

// layOut finds the modules and the control repo among the files.
func (r *repository) layOut(dir string, files []importer.File) error {
	var top tree
	for _, f := range files {
		top = append(top, source{File: f, within: f.Name})
	}
	var inner []tree
	for _, folder := range top.folders() {
		if folder.find("environment.conf") != nil && folder.isControlRepo() {
			inner = append(inner, folder)
		}
	}
	switch {
	case top.isControlRepo():
		r.addControlRepo(top)
	case top.isModule():
		absolute, _ := filepath.Abs(dir) // it has been read
		r.addModule(loneModuleName(filepath.Base(absolute), top), top)
	case len(inner) == 1:
		r.addControlRepo(inner[0])
	case len(inner) > 1:
		return diag.New(diag.Pos{}, "several control repos", "%s holds %d environments.", dir, len(inner)).WithHint("Name one of them.")
	default:
		r.addModules(top)
	}
	if len(r.modules) == 0 && len(r.site) == 0 {
		return diag.New(diag.Pos{}, "nothing to import", "%s is neither a control repo, a folder of modules nor a module.", dir).
			WithHint("Name the folder that holds environment.conf, manifests, or the modules.")
	}
	return nil
}

// shortName takes the author off a module's full name, such as puppetlabs-ntp.
func shortName(full string) string { return full[strings.LastIndexAny(full, "-/")+1:] }

// loneModuleName prefers what a module says of itself to its folder's name, which a checkout may have changed.
func loneModuleName(folder string, files tree) string {
	var metadata struct{ Name string }
	_ = json.Unmarshal([]byte(files.read("metadata.json")), &metadata) // without a name, the others serve
	declared := ""
	if found := regexp.MustCompile(`(?m)^\s*(?:class|define)\s+([a-z]\w*)`).FindStringSubmatch(files.read("manifests/init.pp")); found != nil {
		declared = found[1]
	}
	return cmp.Or(declared, shortName(metadata.Name), shortName(folder))
}

func (r *repository) addModules(files tree) {
	folders := files.folders()
	for _, name := range slices.Sorted(maps.Keys(folders)) {
		switch {
		case !folders[name].isModule() || strings.HasPrefix(name, "."):
		case isName(name):
			r.addModule(name, folders[name])
		default:
			r.addModule(loneModuleName(name, folders[name]), folders[name])
		}
	}
}

func isName(text string) bool { return regexp.MustCompile(`^[a-z][a-z0-9_]*$`).MatchString(text) }

// moduleNamed returns a module, which it makes if need be.
func (r *repository) moduleNamed(name string) *module {
	if r.modules[name] == nil {
		r.modules[name] = &module{name: name, nested: map[string]bool{}}
	}
	return r.modules[name]
}

func (r *repository) addModule(name string, files tree) {
	if r.modules[name] != nil { // as in Puppet, the first on the module path is the one
		return
	}
	if !isName(name) || name == supportBook {
		r.report.Faults.Add(diag.New(diag.Pos{File: files[0].Name}, "module is not imported", "%q cannot name a module.", name).
			WithHint("Rename its folder, with lower-case letters, digits and underscores."))
		return
	}
	m := r.moduleNamed(name)
	m.readMetadata(files)
	for _, folder := range []string{"files", "templates"} {
		m.nested[folder] = looksSpecific(files.under(folder))
	}
	isData := r.hieraFiles(files)
	for _, s := range files {
		s.module = m
		folder, rest, _ := strings.Cut(s.within, "/")
		switch {
		case slices.Contains([]string{"manifests", "functions", "types"}, folder) && path.Ext(rest) == ".pp":
			r.manifests = append(r.manifests, &s)
		case folder == "templates" && !strings.HasPrefix(path.Base(rest), ".git"):
			r.templates = append(r.templates, &s)
		case folder == "lib" && path.Ext(rest) == ".rb":
			r.ruby = append(r.ruby, &s)
		case folder == "files":
			r.copy(s, m.contentName(folder, rest))
		case folder == "facts.d" || isData(s.within) || isCredit(s.within):
			r.copy(s, m.file(s.within))
		}
	}
}

func (m *module) readMetadata(files tree) {
	var metadata struct{ Version, Summary string }
	if s := files.find("metadata.json"); s != nil && json.Unmarshal([]byte(files.read(s.within)), &metadata) == nil {
		m.from, m.summary, m.metadata = s.Name, metadata.Summary, s
		m.version = regexp.MustCompile(`^\d+\.\d+\.\d+`).FindString(metadata.Version)
	}
}

// copyMetadata puts each module's metadata.json among its files, if load_module_metadata may ask for it.
func (r *repository) copyMetadata() {
	for _, m := range r.modules {
		if r.readsMetadata && m.metadata != nil {
			r.copy(*m.metadata, m.contentName("files", "puppet_metadata.json"))
		}
	}
}

func (m *module) file(parts ...string) string {
	return path.Join(cookbook.Root, m.name, path.Join(parts...))
}

// contentName returns where one of the module's files or templates goes. A cookbook prefers the subfolder of the
// node's platform, and a module does not. Under default/, no subfolder can be taken for such a one.
func (m *module) contentName(folder, name string) string {
	if m.nested[folder] {
		return m.file(folder, "default", name)
	}
	return m.file(folder, name)
}

// looksSpecific reports whether a cookbook could take one of the folders for that of a host or a platform.
func looksSpecific(files tree) bool {
	platforms := regexp.MustCompile(`^(default|host-.*|(almalinux|alpine|amazon|archlinux|centos|darwin|debian|fedora|freebsd|gentoo|` +
		`openbsd|opensuse|oraclelinux|raspbian|redhat|rocky|sles|solaris|ubuntu)(-[\d.]+)?)$`)
	return slices.ContainsFunc(slices.Collect(maps.Keys(files.folders())), platforms.MatchString)
}

func isCredit(name string) bool {
	return regexp.MustCompile(`(?i)^(readme|licen[cs]e|notice|copying)[^/]*$`).MatchString(name)
}

// hieraFiles returns a test for a tree's hiera.yaml, and the files in the folders that it names.
// It reports one that simmer would not read.
func (r *repository) hieraFiles(files tree) func(name string) bool {
	config := files.read("hiera.yaml")
	if config != "" && !regexp.MustCompile(`\bversion['"]?\s*:\s*5\b`).MatchString(config) {
		r.report.Faults.Add(diag.New(diag.At(files.find("hiera.yaml").Name, 1, 0), "old Hiera", "Only version 5 of hiera.yaml is read.").
			WithHint("Convert it, as Puppet's manual says under \"Upgrading to Hiera 5\", and import again."))
	}
	folders := []string{"data"}
	for _, found := range regexp.MustCompile(`(?m)datadir['"]?:\s*['"]?([^'"#\s,]+)`).FindAllStringSubmatch(config, -1) {
		dir := regexp.MustCompile(`^.*environments/%\{(::)?environment\}/?`).ReplaceAllString(found[1], "")
		dir, _, _ = strings.Cut(dir, "%{")
		folders = append(folders, path.Clean(dir))
	}
	return func(name string) bool {
		holds := func(dir string) bool {
			return strings.HasPrefix(name, dir+"/") || dir == "." && slices.Contains([]string{".yaml", ".eyaml"}, path.Ext(name))
		}
		return name == "hiera.yaml" || config != "" && slices.ContainsFunc(folders, holds)
	}
}

func (r *repository) copy(s source, name string) {
	r.written = append(r.written, s.CopyTo(name))
	r.report.Copied++
}
