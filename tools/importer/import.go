package importer

import (
	"context"
	"slices"

	"simmer/internal/diag"
)

// A Language is what an import needs to know of another tool's repos.
type Language struct {
	// Translate returns the simmer repo for the files of the folder dir.
	Translate func(ctx context.Context, dir string, files []File) ([]File, *Report, error)
	// Needless, which may be nil, reports whether it is no fault if a file cannot be read.
	Needless func(name string) bool
}

// Import translates what is in sourceDir, and writes it to destDir.
func (l Language) Import(ctx context.Context, sourceDir, destDir string) (*Report, error) {
	dest, err := OpenDest(destDir, sourceDir)
	if err != nil {
		return nil, err
	}
	sources, faults, err := ReadSource(sourceDir)
	if err != nil {
		return nil, err
	}
	files, report, err := l.Translate(ctx, sourceDir, sources)
	if err != nil {
		return nil, err
	}
	if l.Needless != nil {
		faults = slices.DeleteFunc(faults, func(d *diag.Diagnostic) bool { return l.Needless(d.Pos.File) })
	}
	report.Faults.Add(faults)
	report.Faults.Sort()
	report.Kept, err = dest.Write(files, sources, len(report.Faults) == 0)
	return report, err
}
