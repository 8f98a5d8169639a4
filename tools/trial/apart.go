package trial

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"simmer/internal/value"
)

// A Request is for a trial in a process of its own.
type Request struct {
	Repo, Root string
	RunList    string
	Attributes value.Value
	Check      string
	Network    bool
}

// Apart has another simmer make a trial. If that fails, the error holds what it has said.
func Apart(ctx context.Context, r Request) (*Outcome, error) {
	self, selfErr := os.Executable()
	dir, dirErr := os.MkdirTemp("", "simmer-trial-")
	if err := errors.Join(selfErr, dirErr); err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	node, file := &value.Map{}, filepath.Join(dir, "node.json")
	node.Set("normal", r.Attributes)
	if err := os.WriteFile(file, node.Value().AppendJSON(nil), 0o600); err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, self, "try", "--json", "--repo="+r.Repo, "--root="+r.Root, "--run-list="+r.RunList,
		"--json-attributes="+file, "--check="+r.Check, "--network="+strconv.FormatBool(r.Network))
	var said bytes.Buffer
	cmd.Stderr = &said
	output, err := cmd.Output()
	if err != nil {
		return nil, errors.New(strings.TrimSpace(said.String()))
	}
	outcome := new(Outcome)
	return outcome, json.Unmarshal(output, outcome)
}
