package puppetast

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"os/exec"

	"simmer/internal/diag"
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
	input, _ := json.Marshal(sources) // strings always encode
	var complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, ruby, "-W0", "--disable=rubyopt", "-Ku", "-e", script)
	cmd.Dir, cmd.Stdin, cmd.Stderr = "/", bytes.NewReader(input), &complaint
	output, err := cmd.Output()
	if err != nil {
		return nil, diag.New(diag.Pos{}, "cannot run Puppet's parser", "%s failed: %v. %s", ruby, err, diag.Line(complaint.String(), 1)).
			WithHint(remedy)
	}
	var files []*File
	if err := json.Unmarshal(output, &files); err != nil {
		return nil, fmt.Errorf("cannot read the trees that %s printed: %w", ruby, err)
	}
	for i, f := range files {
		f.setText(sources[i].Text)
	}
	return files, nil
}
