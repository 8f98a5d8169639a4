// Package runner holds the one run that every command shares: ask the fleet, fetch, verify,
// compile, select, converge, record and publish. Its sub-packages are the stages.
//
// A Runner has a machine's settings. Runner.Prepare takes a Run as far as its plan, and
// Run.Converge does the rest. A Job is the part that needs no source and no fleet.
package runner

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"simmer/internal/diag"
	"simmer/internal/settings"
	"simmer/runner/fetch"
	"simmer/runner/history"
	"simmer/runner/state"
)

// Settings declares the settings of a run, beside those of its Job. Package settings explains the tags.
type Settings struct {
	Job Job

	Signers      string        `flag:"signers" group:"source" is:"path machine" help:"refuse a policy that no key in this allowed_signers {FILE} has signed"`
	Revision     string        `flag:"revision" group:"source" is:"machine" help:"use the commit or serial {ID} of a fetched repo, in place of its newest"`
	FetchTimeout time.Duration `flag:"fetch-timeout" group:"fetch" is:"machine" default:"2m0s" help:"how long one fetch may take"`
	FetchMiB     int           `flag:"fetch-limit" group:"fetch" is:"machine" default:"1024" help:"the most that one fetch may download or unpack, in {MIB}"`

	Only []string `flag:"only" group:"select" help:"keep only the resources of these {LABELS}: recipes, definitions, or COOKBOOK::*"`
	Skip []string `flag:"skip" group:"select" help:"leave out the resources of these {LABELS}"`

	KeepGoing        bool `flag:"keep-going,k" group:"converge" help:"after a failure, skip only what depends on it"`
	Prune            bool `flag:"prune" group:"converge" help:"remove owned parts that have left the plan, if simmer created them and nobody has changed them"`
	PruneAll         bool `flag:"prune-all" group:"converge" help:"as --prune, and remove all else that simmer created and no longer manages"`
	BackupMiB        int  `flag:"backup-mib" group:"converge" is:"machine" default:"1024" help:"how many {MiB} the backups of earlier runs may take, beside the originals"`
	BackupDays       int  `flag:"backup-days" group:"converge" is:"machine" default:"90" help:"for how many {DAYS} a run can be undone, and its backups are kept"`
	VerifyIdempotent bool `flag:"verify-idempotent" group:"by-hand" help:"converge twice, and fail if anything changes again"`

	DryRun      bool          `flag:"dry-run,n" group:"change" help:"show what would change, with diffs, and change nothing"`
	LockWait    time.Duration `flag:"lock-wait" group:"change" default:"5m0s" help:"how long to wait for another run to end"`
	HistoryKeep int           `flag:"history-keep" group:"change" is:"machine" default:"500" help:"how many runs that changed or failed something to keep in the history; 0 keeps no history"`
}

// State returns how to open the state directory. waiting is told of a wait for its lock.
func (s Settings) State(waiting func(text string)) state.Options {
	return state.Options{
		DryRun:  s.DryRun,
		Wait:    s.LockWait,
		Waiting: func(holder string) { waiting("waiting for " + holder) },
		Budget:  &state.Budget{MiB: s.BackupMiB, Days: s.BackupDays},
	}
}

// History returns the store of past runs.
func (s Settings) History() history.Store {
	return history.Store{StateDir: s.Job.StateDir, Keep: s.HistoryKeep}
}

// A Runner makes a node's runs. It is a value, and may be copied.
type Runner struct {
	Fleet Fleet // nil without one
	// Source, which may be nil, is what OpenSource has returned before.
	Source *fetch.Source
	// Print, which may be nil, receives what cookbooks print.
	Print func(pos diag.Pos, text string)
	// Unattended marks the agent's runs. Its flags are the machine's own settings, it copies a
	// plain folder so as to have a last good revision, it falls back on that whatever is wrong
	// with a new one, and it records every run.
	Unattended bool

	values   settings.Values
	stateDir string
}

// New returns a Runner for values, which hold a Settings.
func New(values settings.Values) (Runner, error) {
	r := Runner{values: values}
	var err error
	if dir := settings.Get[Settings](values).Job.StateDir; dir != "" {
		r.stateDir, err = filepath.Abs(dir)
	} else if values.Takes("state-dir") { // any other command works without a home folder
		r.stateDir, err = defaultStateDir()
	}
	return r, err
}

// Values returns all of r's settings, with those that are not a run's.
func (r Runner) Values() settings.Values { return r.values }

// WithRepo returns r with the settings of the repo in dir, in place of those of any other.
func (r Runner) WithRepo(dir string) (_ Runner, err error) {
	r.values, err = r.values.WithRepo(dir)
	return r, err
}

// Settings returns the settings of r's runs.
func (r Runner) Settings() Settings {
	s := settings.Get[Settings](r.values)
	s.Job.StateDir, s.Job.Print = r.stateDir, r.Print
	return s
}

// job returns the job for the repo in dir, which is "" for a saved plan.
func (r Runner) job(dir string) Job {
	job := r.Settings().Job
	job.Origin.Repo, job.Repo = fetch.Identity(job.Repo), dir
	if r.Unattended {
		job.Origin.OwnRepo = true
		return job
	}
	given := func(name string) bool { return r.values.Source(name) >= settings.Environment }
	job.Origin.OwnRepo = r.values.Source("repo") == settings.ConfigFile && !given("config")
	job.Origin.OneOff = OneOff{
		RunList: given("run-list"), NodeFile: given("json-attributes"), Environment: given("environment"),
	}
	return job
}

// OpenSource returns the source that the settings name.
func (r Runner) OpenSource() (*fetch.Source, error) {
	if r.Source != nil {
		return r.Source, nil
	}
	s := r.Settings()
	return r.open(s.Job.Repo, s.Signers)
}

// OpenAddress is OpenSource for another address.
func (r Runner) OpenAddress(address string) (*fetch.Source, error) {
	return r.open(address, r.Settings().Signers)
}

func (r Runner) open(address, signers string) (*fetch.Source, error) {
	s := r.Settings()
	var node string
	if strings.Contains(address, "{node}") { // to find the machine's name takes time
		node = s.Job.NodeName()
	}
	return fetch.Open(fetch.Spec{
		Repo: address, Node: node, StateDir: r.stateDir, Signers: signers, Snapshot: r.Unattended,
		Timeout: s.FetchTimeout, Limit: int64(s.FetchMiB) << 20,
	})
}

// MachineStateDir is root's state directory, unless a setting names another.
const MachineStateDir = "/var/lib/simmer"

// defaultStateDir returns MachineStateDir for root, and otherwise a folder under
// the XDG state folder.
func defaultStateDir() (string, error) {
	if os.Geteuid() == 0 {
		return MachineStateDir, nil
	}
	if xdg := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(xdg) {
		return filepath.Join(xdg, "simmer"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("cannot choose a state directory: %w; name one with --state-dir", err)
	}
	return filepath.Abs(filepath.Join(home, ".local", "state", "simmer"))
}
