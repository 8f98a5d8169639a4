// Package puppet translates a control repo, a folder of modules or one module into a simmer repo.
// Puppet's parser reads the manifests, and none of them is run. What cannot be translated becomes a call of unported.
//
// The layout finds the modules, the index learns what they define, and a translator writes each
// definition. The code that it writes tells a catalog what Puppet's would be told. That catalog, with
// Puppet's types and functions, is Starlark: the support cookbook. The package plugins translates the modules' Ruby.
package puppet

import (
	"context"
	"slices"
	"strings"

	"simmer/tools/importer"
)

// Import translates what is in sourceDir, and writes it to destDir.
func Import(ctx context.Context, sourceDir, destDir string) (*importer.Report, error) {
	return importer.Language{Translate: Translate, Needless: isTooling}.Import(ctx, sourceDir, destDir)
}

// Translate returns the simmer repo for the files of the folder dir.
func Translate(ctx context.Context, dir string, files []importer.File) ([]importer.File, *importer.Report, error) {
	r := &repository{report: &importer.Report{Translated: map[string]int{}}, modules: map[string]*module{}, index: newIndex()}
	for _, stage := range []func() error{
		func() error { return r.layOut(dir, files) },
		func() error { return r.parseManifests(ctx) },
		func() error { return r.parseTemplates(ctx) },
		func() error { return r.translateRuby(ctx) },
	} {
		if err := stage(); err != nil {
			return nil, nil, err
		}
	}
	for _, u := range r.units {
		r.translate(u)
	}
	r.translateSite()
	r.writeUnits()
	r.writeMetadata()
	r.copyMetadata()
	r.writeSupport()
	r.rank()
	slices.SortStableFunc(r.written, func(a, b importer.File) int { return strings.Compare(a.Name, b.Name) })
	return r.written, r.report, nil
}

// A repository is one import.
type repository struct {
	modules map[string]*module
	index   *index
	// The files to translate.
	manifests, templates, ruby []*source
	site                       []*source // the main manifest's
	data                       []*source // Hiera's, of the control repo
	units                      []*unit
	// siteFile is site.star, and nodeRoots has for each node definition what it runs.
	siteFile  *unit
	nodeRoots []*unit
	// readsMetadata says that some code calls load_module_metadata.
	readsMetadata bool

	written []importer.File
	report  *importer.Report
}

func (r *repository) write(name, from, text string) {
	r.written = append(r.written, importer.File{Name: name, Data: []byte(text), Mode: 0o644, From: from})
}
