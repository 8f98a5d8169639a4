package puppetast

import (
	"context"
	_ "embed"
	"errors"
	"os/exec"

	"simmer/internal/diag"
	"simmer/tools/importer/parser"
)

//go:embed parse.rb
var script string

// A Source is a manifest, or an EPP template.
type Source struct {
	Text     string `json:"text"`
	Template bool   `json:"template"`
}

const remedy = "Install Puppet 7 or later, as with: apt install puppet-agent. The nodes will not need it."

// findRuby prefers the Ruby of Puppet's own packages. With Debian's, the system's Ruby has Puppet.
func findRuby() (string, error) {
	for _, name := range []string{"/opt/puppetlabs/puppet/bin/ruby", "ruby"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", diag.New(diag.Pos{}, "missing Puppet", "Importing needs Puppet's parser, and there is no Ruby to run it.").WithHint(remedy)
}

// Parse parses each of the sources, in one process.
func Parse(ctx context.Context, sources []Source) ([]*File, error) {
	if len(sources) == 0 {
		return nil, nil
	}
	ruby, err := findRuby()
	if err != nil {
		return nil, err
	}
	files, refusals, err := parser.Parse[Source, File](ctx, parser.Program{Ruby: ruby, Script: script, Flags: []string{"-Ku"}}, sources)
	if failure, ok := errors.AsType[*parser.StartError](err); ok {
		return nil, diag.New(diag.Pos{}, "cannot run Puppet's parser", "%s", failure.Detail).WithHint(remedy)
	}
	for i, f := range files {
		if f == nil {
			files[i] = &File{Refusal: refusals[i]}
			continue
		}
		f.setText(sources[i].Text)
	}
	return files, err
}
