package runner

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"simmer/runner/node"
	"simmer/runner/peers"
	"simmer/runner/repo"
)

// SavedFacts is the folder of a repo in which NAME.json holds what "simmer facts
// --json" printed on node NAME.
const SavedFacts = peers.FactsDir

// Nodes returns the names of the nodes that the repo has a file, saved facts or exports for.
// "default" is among them if nodes/ has that file.
func (j *Job) Nodes() ([]string, error) {
	files, err := j.open()
	if err != nil {
		return nil, err
	}
	r := repo.New(files)
	names := slices.Concat(node.Names(r), r.Stems(SavedFacts, ".json"), r.Stems(peers.ExportsDir, ".json"))
	slices.Sort(names)
	return slices.Compact(names), nil
}

// Files returns the repo as a compile sees it.
func (j *Job) Files() (fs.FS, error) { return j.open() }

// For returns the job for another node, with its saved facts if the repo has them and
// the job names no others.
func (j *Job) For(name string) *Job {
	other := *j
	other.Node = name
	saved := filepath.Join(j.Repo, SavedFacts, name+".json")
	if _, err := os.Stat(saved); err == nil && j.FactsFile == "" {
		other.FactsFile = saved
	}
	return &other
}
