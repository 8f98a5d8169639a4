package puppet

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"simmer/tools/importer"
)

// addControlRepo finds the modules on a control repo's module path, its main manifest and its data.
func (r *repository) addControlRepo(files tree) {
	setting := func(name string) string {
		found := regexp.MustCompile(`(?m)^\s*` + name + `\s*=\s*["']?([^"'\r\n#]*)`).FindStringSubmatch(files.read("environment.conf"))
		if found == nil {
			return ""
		}
		return strings.TrimSpace(found[1])
	}
	folders := strings.Split(cmp.Or(setting("modulepath"), "site-modules:site:modules"), ":")
	puppetfile := files.read("Puppetfile")
	for _, found := range regexp.MustCompile(`(?m)^[^#\n]*(?:moduledir|install_path)\W+([\w./-]+)['"]`).FindAllStringSubmatch(puppetfile, -1) {
		folders = append(folders, found[1])
	}
	for _, folder := range folders {
		r.addModules(files.under(path.Clean(folder)))
	}
	r.nameMissingModules(files.find("Puppetfile"), puppetfile)

	manifest := path.Clean(cmp.Or(setting("manifest"), "manifests"))
	isData := r.hieraFiles(files)
	for _, s := range files {
		switch {
		case path.Ext(s.within) == ".pp" && (s.within == manifest || strings.HasPrefix(s.within, manifest+"/")):
			s.module = r.moduleNamed(mainModule)
			r.site = append(r.site, &s)
		case isData(s.within) && !isPrivateKey(s):
			r.data = append(r.data, &s)
			r.copy(s, s.within)
		case isCredit(s.within):
			r.copy(s, s.within)
		}
	}
	slices.SortFunc(r.site, func(a, b *source) int { return strings.Compare(a.Name, b.Name) })
}

func isPrivateKey(s source) bool {
	return path.Ext(s.Name) == ".pem" && strings.Contains(string(s.Data), "PRIVATE KEY")
}

// nameMissingModules reports the modules of a Puppetfile that r10k has not installed.
func (r *repository) nameMissingModules(file *source, text string) {
	entry := regexp.MustCompile(`^\s*mod[\s(]+['"]([^'"]+)['"]`)
	for i, line := range strings.Split(text, "\n") {
		if found := entry.FindStringSubmatch(line); found != nil && r.modules[shortName(found[1])] == nil {
			r.report.Missing = append(r.report.Missing, importer.Place{
				File: file.Name, Line: i + 1, Source: found[1],
				Why: fmt.Sprintf("the module %s is not installed; run r10k puppetfile install, and import again", shortName(found[1])),
			})
		}
	}
}
