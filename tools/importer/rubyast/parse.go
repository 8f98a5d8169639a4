package rubyast

import (
	"context"
	_ "embed"
	"errors"
	"os/exec"
	"strings"

	"simmer/internal/diag"
	"simmer/tools/importer/parser"
)

//go:embed parse.rb
var script string

// findRuby prefers the Ruby that the code was written for. Puppet's comes last, since that of Puppet 7 is too old.
func findRuby() (string, error) {
	for _, name := range []string{
		"/opt/chef/embedded/bin/ruby", "/opt/cinc/embedded/bin/ruby", "/opt/chef-workstation/embedded/bin/ruby",
		"ruby", "/opt/puppetlabs/puppet/bin/ruby",
	} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", diag.New(diag.Pos{}, "missing Ruby", "Importing needs Ruby's parser, and there is no Ruby of Chef's or Puppet's, nor one on PATH.").
		WithHint("Install Ruby 3.0 or later, as with: apt install ruby. The nodes will not need it.")
}

// Parse parses each of the sources, in one process.
func Parse(ctx context.Context, sources []string) ([]*File, error) {
	if len(sources) == 0 {
		return nil, nil
	}
	ruby, err := findRuby()
	if err != nil {
		return nil, err
	}
	files, refusals, err := parser.Parse[string, File](ctx, parser.Program{Ruby: ruby, Script: script}, sources)
	if failure, ok := errors.AsType[*parser.StartError](err); ok {
		return nil, diag.New(diag.Pos{}, "cannot run Ruby", "%s", failure.Detail).WithHint("Put Ruby 3.0 or later on PATH.")
	}
	for i, f := range files {
		if f == nil {
			files[i] = &File{Refusal: refusals[i]}
			continue
		}
		f.lines = strings.Split(sources[i], "\n")
	}
	return files, err
}
