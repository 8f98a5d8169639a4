package hiera

import (
	"io/fs"
	"path"
	"strings"

	"simmer/internal/diag"
)

// Resolve returns a path that is written in a hiera.yaml, from the folder dir. The result is
// relative to the repo, or absolute for a folder of the machine. Puppet deploys a control repo
// as .../environments/NAME, so a path through that folder leads back into the repo.
func Resolve(dir, written string) string {
	if !path.IsAbs(written) {
		return path.Join(dir, written)
	}
	for _, variable := range []string{"environment", "::environment", "server_facts.environment"} {
		_, rest, found := strings.Cut(written+"/", "/environments/%{"+variable+"}/")
		if found {
			return path.Join(".", rest)
		}
	}
	return path.Clean(written)
}

// within reports whether a file is where the pattern that gave it may lead: in the repo, or under
// the folder of the machine that the pattern names before its first variable.
func within(pattern, file string) bool {
	if !path.IsAbs(pattern) {
		return fs.ValidPath(file)
	}
	fixed, _, _ := strings.Cut(pattern, "%{")
	return strings.HasPrefix(file, strings.TrimSuffix(path.Dir(fixed), "/")+"/")
}

// checkDatadir warns of a folder of the machine that holds nothing, as on a node when
// the data is only on the Puppet server. Its keys would quietly get lower values.
func (s *search) checkDatadir(spec levelSpec) error {
	if !path.IsAbs(spec.datadir) {
		return nil
	}
	fixed, _, _ := strings.Cut(spec.datadir+"/", "%{")
	dir := path.Dir(fixed)
	entries, err := s.hiera.repo.List(dir)
	if err == nil && len(entries) == 0 {
		s.hiera.repo.Parser.Warnings.Add(diag.New(spec.datadirPos, "Hiera's datadir is absent",
			"This machine has no data in %s, so level %q is passed over.", dir, spec.name).
			WithHint("Put the data there, or move it into the repo.").AsWarning())
	}
	return err
}
