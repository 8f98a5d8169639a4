package packages

import (
	"context"
	_ "embed" // for aptcheck.sh
	"fmt"
	"path"
	"slices"
	"strings"

	"simmer/providers"
	"simmer/providers/host"
)

//go:embed aptcheck.sh
var aptCheckScript string

// A stagedSource is what an apt_source is about to write.
type stagedSource struct {
	*providers.Turn
	path, text, logins string
	keyring            string   // the keys, if it has its own
	replaced           []string // the files that go
}

// check has apt read the source with all the others, and fetch from it, before anything is
// changed. So a source that apt cannot use leaves the machine as it was.
func (s stagedSource) check(ctx context.Context) error {
	if _, err := s.Host.LookPath("apt-get"); err != nil || path.Dir(s.path) != aptSourceFolder || s.ReadBack {
		return nil //nolint:nilerr // there is no apt to ask
	}
	names, err := listIfThere(s.Host, aptSourceFolder)
	if err != nil {
		return err
	}
	others := slices.DeleteFunc(names, func(name string) bool {
		file := host.Join(aptSourceFolder, name)
		return file == s.path || slices.Contains(s.replaced, file)
	})
	complaint, err := s.ask(ctx, append([]string{"read_with"}, others...))
	if err != nil {
		return err
	}
	if complaint != "" && !s.brokenAlready(ctx, complaint) {
		return s.refuse("apt could not read its sources with it", complaint+s.nameRivals())
	}
	if !s.Props.Get("must_fetch").Bool() {
		return nil
	}
	if complaint, err = s.ask(ctx, []string{"fetch_alone"}); complaint != "" {
		return s.refuse("apt cannot fetch its lists", complaint)
	}
	return err
}

// ask returns what apt says, if it fails.
func (s stagedSource) ask(ctx context.Context, args []string) (string, error) {
	out, err := s.Host.Query(ctx, host.Command{
		Argv: append([]string{"sh", "-c", aptCheckScript, "sh"}, args...), Stdin: s.keyring, StandardPath: true,
		Env: []string{
			"LC_ALL=C", "FOLDER=" + aptSourceFolder, "NAME=" + path.Base(s.path), "TEXT=" + s.text,
			"LOGINS=" + s.logins, "KEYRING=" + s.Props.Get("keyring").Str(),
		},
	})
	if err != nil || out.Exit == 0 {
		return "", err
	}
	return strings.TrimSpace(fmt.Sprintf("%s\n(exit status %d)", strings.TrimSpace(out.Stderr), out.Exit)), nil
}

// brokenAlready reports whether apt has the same complaint now. A later step may be the one to mend that.
func (s stagedSource) brokenAlready(ctx context.Context, complaint string) bool {
	out, err := s.Host.Query(ctx, host.Command{
		Argv: []string{"apt-get", "update", "--print-uris", "-o", "Dir::Cache::pkgcache=", "-o", "Dir::Cache::srcpkgcache="},
		Env:  []string{"LC_ALL=C"}, StandardPath: true,
	})
	return err == nil && out.Exit != 0 && strings.HasPrefix(complaint, strings.TrimSpace(out.Stderr))
}

// nameRivals says which files that stay have the same repository, since apt does not.
func (s stagedSource) nameRivals() (text string) {
	rivals, _ := findRivals(s.Host, s.path, parseDeb822(s.text)) // the provider has read them once
	for _, r := range rivals {
		if !slices.Contains(s.replaced, r.path) {
			text += "\n" + r.path + " has the same repository; remove that entry, or make the two agree"
		}
	}
	return text
}

func (s stagedSource) refuse(problem, said string) error {
	return unsolvable{error: fmt.Errorf("cannot write %s: %s, so nothing was changed:\n%s", s.path, problem, said)}
}
