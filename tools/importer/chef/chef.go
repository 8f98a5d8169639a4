// Package chef translates a chef-repo, or one cookbook, into a simmer repo. It parses the Ruby
// and runs none of it. What it cannot translate becomes a call of unported.
//
// The layout finds each file's place, the index learns what the repo defines, and a translator
// writes each file, as a dialect of package ruby. Chef's functions and Ohai's names are in tables. Where the plain
// Starlark would mean something else, the code calls a function of the support cookbook.
package chef

import (
	"context"
	"embed"
	"fmt"
	"path"
	"slices"
	"strings"

	"simmer/runner/cookbook"
	"simmer/tools/importer"
	"simmer/tools/importer/ruby"
	"simmer/tools/importer/rubyast"
)

// supportBook is the cookbook that every import writes, and that translated code loads.
const supportBook = "from_chef"

//go:embed support
var support embed.FS

// Import translates the repo or cookbook in sourceDir, and writes it to destDir.
func Import(ctx context.Context, sourceDir, destDir string) (*importer.Report, error) {
	return importer.Language{Translate: Translate}.Import(ctx, sourceDir, destDir)
}

// Translate returns the simmer repo for the files of the folder dir.
func Translate(ctx context.Context, dir string, files []importer.File) ([]importer.File, *importer.Report, error) {
	r := &repository{report: &importer.Report{Translated: map[string]int{}}, books: map[string]*book{}}
	if err := r.layOut(dir, files); err != nil {
		return nil, nil, err
	}
	if err := r.parse(ctx); err != nil {
		return nil, nil, err
	}
	r.index = newIndex(r)
	// Libraries go first, so that their callers know what their functions give.
	for _, libraries := range []bool{true, false} {
		for _, s := range r.sources {
			if (s.segment == cookbook.Libraries) == libraries {
				r.translate(s)
			}
		}
	}
	r.writePolicies()
	r.writeFilters()
	r.writeMetadata()
	r.writeSupport()
	r.rank()
	slices.SortStableFunc(r.written, func(a, b importer.File) int { return strings.Compare(a.Name, b.Name) })
	return r.written, r.report, nil
}

// A repository is one import.
type repository struct {
	books    map[string]*book
	sources  []*source
	policies []*source // Policyfiles and Berksfiles
	index    *index

	written []importer.File
	report  *importer.Report
}

// A book is one cookbook of the source.
type book struct {
	name     string
	metadata *cookbook.Cookbook
	from     string          // its metadata file, if it has one
	uses     map[string]bool // the cookbooks that its translation names
}

// A source is a file of Ruby or ERB.
type source struct {
	importer.File
	book    *book
	segment cookbook.Segment
	target  string // its name in the new repo

	parsed *ruby.File
	tree   *rubyast.File // nil if it cannot be parsed

	uses      map[string]bool // the targets of other sources that it needs
	constants []string        // those that it names
}

// stem returns the file's name within its segment, without its ending.
func (s *source) stem() string {
	name := strings.TrimPrefix(s.target, bookFile(s.book.name, string(s.segment))+"/")
	return strings.TrimSuffix(name, path.Ext(name))
}

// label returns how a file of the cookbook from loads s.
func (s *source) label(from string) string {
	within := "//" + strings.TrimPrefix(s.target, bookFile(s.book.name)+"/")
	if from == s.book.name {
		return within
	}
	return s.book.name + within
}

func bookFile(name string, parts ...string) string {
	return path.Join(cookbook.Root, name, path.Join(parts...))
}

// parse gives each source its tree. One that cannot be read keeps none, and is reported.
func (r *repository) parse(ctx context.Context) error {
	var readable []*source
	var files []*ruby.File
	for _, s := range slices.Concat(r.sources, r.policies) {
		text, err := s.Code()
		if s.segment == templates {
			// Erubis makes a template into Ruby, which reads CRLF as LF.
			s.parsed = ruby.NewTemplate(s.Name, strings.ReplaceAll(text, "\r\n", "\n"), rubyast.Erubis)
		} else {
			s.parsed = ruby.NewFile(s.Name, text)
		}
		r.report.Faults.Add(err)
		if err == nil {
			readable, files = append(readable, s), append(files, s.parsed)
		}
	}
	faults, err := ruby.Parse(ctx, files)
	for i, s := range readable {
		s.tree = s.parsed.Tree
		r.report.Faults.Add(faults[i])
	}
	return err
}

// translate writes one source. If that cannot be done, it writes a file that says so when it is reached.
func (r *repository) translate(s *source) {
	if s.isPartial() && s.tree != nil {
		return // the resources that use it have its text
	}
	text, err := translateFile(r.index, s)
	r.report.Faults.Add(err)
	if s.tree != nil && err == nil {
		r.report.Translated[string(s.segment)]++
	}
	r.written = append(r.written, importer.File{Name: s.target, Data: []byte(text), Mode: s.Mode, From: s.Name})
}

func (r *repository) write(name, from, text string) {
	r.written = append(r.written, importer.File{Name: name, Data: []byte(text), Mode: 0o644, From: from})
}

// writeSupport writes the support cookbook, and a library that offers its functions to templates.
func (r *repository) writeSupport() {
	files := append(ruby.ReadFiles(support, "support"), ruby.Libraries()...)
	for _, f := range files {
		if f.Name == "libraries/chef.star" {
			f.Data = fmt.Appendf(f.Data, "\n_ERB, _JINJA = %q, %q\n", erbEnding, jinjaEnding)
		}
		r.write(bookFile(supportBook, f.Name), "", string(f.Data))
	}
	r.write(bookFile(supportBook, "libraries/template_filters.star"), "", ruby.Filters(files...))
}
