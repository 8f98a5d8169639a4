// Package chef translates a chef-repo, or one cookbook, into a simmer repo. It parses the Ruby
// and runs none of it. What it cannot translate becomes a call of unported.
//
// The layout finds each file's place, the index learns what the repo defines, and a translator
// writes each file. Ruby's methods, Chef's functions and Ohai's names are in tables. Where the plain
// Starlark would mean something else, the code calls a function of the support cookbook.
package chef

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"simmer/internal/diag"
	"simmer/runner/cookbook"
	"simmer/tools/format"
	"simmer/tools/importer"
	"simmer/tools/importer/code"
	"simmer/tools/importer/rubyast"
)

// supportBook is the cookbook that every import writes, and that translated code loads.
const supportBook = "from_chef"

//go:embed support
var support embed.FS

// Import translates the repo or cookbook in sourceDir, and writes it to destDir.
func Import(ctx context.Context, sourceDir, destDir string) (*importer.Report, error) {
	dest, err := importer.OpenDest(destDir, sourceDir)
	if err != nil {
		return nil, err
	}
	sources, faults, err := importer.ReadSource(sourceDir)
	if err != nil {
		return nil, err
	}
	files, report, err := Translate(ctx, sourceDir, sources)
	if err != nil {
		return nil, err
	}
	report.Faults.Add(faults)
	report.Faults.Sort()
	report.Kept, err = dest.Write(files, sources, len(report.Faults) == 0)
	return report, err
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

	tree   *rubyast.File
	pieces []rubyast.Piece // of a template

	uses     map[string]bool // the targets of other sources that it needs
	unported []importer.Place
	review   []importer.Place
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
	var texts []string
	for _, s := range slices.Concat(r.sources, r.policies) {
		text, err := diag.UTF8Text(s.Name, s.Data)
		if err != nil {
			r.report.Faults.Add(err)
			continue
		}
		text = strings.ReplaceAll(text, "\r\n", "\n") // Ruby reads it so, and Erubis makes a template into Ruby
		if s.segment == templates {
			text, s.pieces = rubyast.ERB(text)
		}
		readable, texts = append(readable, s), append(texts, text)
	}
	trees, err := rubyast.Parse(ctx, texts)
	for i, tree := range trees {
		if tree.Fault == nil {
			readable[i].tree = tree
			continue
		}
		r.report.Faults.Add(diag.New(diag.At(readable[i].Name, tree.Fault.Line, 0), "invalid Ruby", "Ruby says: %s.", tree.Fault.Text).
			WithHint("Mend it, and import again."))
	}
	return err
}

// translate writes one source. If that cannot be done, it writes a file that says so when it is reached.
func (r *repository) translate(s *source) {
	if s.isPartial() && s.tree != nil {
		return // the resources that use it have its text
	}
	var text string
	var err error
	if s.tree != nil {
		text, err = r.finish(s, translateFile(r.index, s))
		r.report.Faults.Add(err)
	}
	if s.tree == nil || err != nil {
		s.unported, s.review = nil, nil
		text, _ = r.finish(s, translateUnreadable(r.index, s)) // it is one call
	} else {
		r.report.Translated[string(s.segment)]++
	}
	r.written = append(r.written, importer.File{Name: s.target, Data: []byte(text), Mode: s.Mode, From: s.Name})
}

func (r *repository) finish(s *source, statements []*code.Statement) (string, error) {
	if s.segment == templates {
		return code.WriteJinja(statements), nil
	}
	data, err := format.Source(s.target, []byte(code.WriteStarlark(statements)))
	if err != nil {
		return "", diag.New(diag.Pos{File: s.Name}, "cannot translate file", "The Starlark for it is not valid: %s", diag.From(err)[0].Detail).
			WithHint("Port it by hand. This is a fault in simmer, so please report it.")
	}
	return string(data), nil
}

func (r *repository) write(name, from, text string) {
	r.written = append(r.written, importer.File{Name: name, Data: []byte(text), Mode: 0o644, From: from})
}

// writeSupport writes the support cookbook, and a library that offers its functions to templates.
func (r *repository) writeSupport() {
	var loads, filters string
	_ = fs.WalkDir(support, "support", func(name string, _ fs.DirEntry, _ error) error { // it is built in
		if data, err := support.ReadFile(name); err == nil {
			r.write(bookFile(supportBook, strings.TrimPrefix(name, "support/")), "", string(data))
			for _, found := range regexp.MustCompile(`(?m)^def ([a-z]\w*)`).FindAllSubmatch(data, -1) {
				loads += fmt.Sprintf("load(%q, %q)\n", strings.TrimPrefix(name, "support/"), found[1])
				filters += fmt.Sprintf("template_filter(%q, %s)\n", found[1], found[1])
			}
		}
		return nil
	})
	loads = strings.ReplaceAll(loads, `load("`, `load("//`)
	r.write(bookFile(supportBook, "libraries/template_filters.star"), "", "# Templates have each function as a filter.\n\n"+loads+"\n"+filters)
}
