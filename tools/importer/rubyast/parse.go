package rubyast

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"

	"simmer/internal/diag"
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
	input, _ := json.Marshal(sources) // strings always encode
	var complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, ruby, "-W0", "--disable=rubyopt", "-e", script)
	cmd.Dir, cmd.Stdin, cmd.Stderr = "/", bytes.NewReader(input), &complaint
	output, err := cmd.Output()
	if err != nil {
		return nil, diag.New(diag.Pos{}, "cannot run Ruby", "%s failed: %v. %s", ruby, err, diag.Line(complaint.String(), 1)).
			WithHint("Put Ruby 3.0 or later on PATH.")
	}
	var files []*File
	if err := json.Unmarshal(output, &files); err != nil {
		return nil, fmt.Errorf("cannot read the trees that %s printed: %w", ruby, err)
	}
	for i, f := range files {
		f.lines = strings.Split(sources[i], "\n")
	}
	return files, nil
}
