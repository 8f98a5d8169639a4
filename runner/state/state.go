// Package state is the state directory: what simmer must remember between runs,
// and the lock that lets one run at a time change the machine. docs/reference/state.md
// gives its layout.
package state

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"simmer/providers/host"
)

// Format is the version of the directory's layout, and of every file in it.
const Format = 1

const (
	private     = 0o600
	privateDir  = 0o700
	lockPolling = 50 * time.Millisecond
)

// CacheDir returns the folder that cookbooks know as cache_dir.
func CacheDir(stateDir string) string { return host.Join(stateDir, "cache") }

// RunsDir returns the folder that holds the journal of each run, under its number.
func RunsDir(stateDir string) string { return host.Join(stateDir, "runs") }

// CompileCache returns the file that holds the last compile.
func CompileCache(stateDir string) string { return host.Join(stateDir, "compiled") }

// Options say how a Dir is opened.
type Options struct {
	System host.System // nil means the real one
	// DryRun reads the directory if it is there, takes no lock and writes nothing.
	DryRun bool
	// Wait is how long to wait for another run's lock. Waiting, which may be nil,
	// is told once that the wait has begun.
	Wait    time.Duration
	Waiting func(holder string)
	Admit   func() error // if set, it is asked once the lock is held, and its error is Open's
	Budget  *Budget      // nil means the default
}

// A Dir is an open state directory. It is the host.Journal of the run that holds it.
type Dir struct {
	// Machine applies the run's changes, or in a dry run pretends to.
	Machine *host.Machine
	// Damage tells of records that could not be read, and of what a killed run left, for the run to pass on.
	Damage []string

	Backups       *Backups
	Notifications *NotificationLog
	Generated     *Generated
	SecretPaths   *SecretPaths
	Scratch       *Scratch

	store    *store
	opened   time.Time
	lock     *host.File
	staging  stagingLog
	created  createdLog
	recorder recorder
	ends     log // of RunEnd
	budget   Budget

	provisional      []*Provisional // the open sets
	provisionalCount int
}

// Open opens the directory at path, which must be absolute, and makes it if need
// be. Unless this is a dry run it takes the lock, removes the temporary files that
// a killed run left, and rolls back the changes that it had not yet checked.
func Open(ctx context.Context, path string, o Options) (*Dir, error) {
	if o.System == nil {
		o.System = host.OS()
	}
	d := &Dir{opened: time.Now().UTC(), Machine: host.NewMachine(o.System, path)}
	if o.DryRun {
		d.Machine = host.NewDryMachine(o.System)
	}
	d.Machine.Protect(path, CacheDir(path))
	d.store = &store{machine: d.Machine, path: path, dry: o.DryRun}
	d.store.damaged = func(what string) { d.Damage = append(d.Damage, what) }
	d.Backups, d.Generated, d.Scratch = &Backups{store: d.store}, &Generated{store: d.store}, &Scratch{store: d.store}
	d.budget = Budget{MiB: DefaultBackupMiB, Days: DefaultBackupDays}
	if o.Budget != nil {
		d.budget = *o.Budget
	}
	d.recorder = recorder{dir: d, log: log{store: d.store}}
	d.ends = log{store: d.store, name: endsName}
	d.Notifications = &NotificationLog{log: log{store: d.store, name: "owed"}}
	d.staging.log = log{store: d.store, name: "staging"}
	d.created.log = log{store: d.store, name: "created"}
	d.SecretPaths = &SecretPaths{log: log{store: d.store, name: "secret-paths"}}
	if err := d.open(ctx, o); err != nil {
		d.release()
		if errors.Is(err, fs.ErrPermission) {
			err = fmt.Errorf("%w; run as its owner, or name another with --state-dir", err)
		}
		return nil, fmt.Errorf("cannot use the state directory %s: %w", path, err)
	}
	return d, nil
}

// MakeFolder makes a private folder in the state directory, for what is kept outside a run.
// If the state directory is new, it gets the mode that a run would give it, whatever the umask.
func MakeFolder(stateDir, name string) error {
	if err := os.MkdirAll(filepath.Dir(filepath.Clean(stateDir)), 0o755); err != nil {
		return err
	}
	err := os.Mkdir(stateDir, 0o700)
	if err == nil {
		err = os.Chmod(stateDir, dirMode)
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return os.MkdirAll(filepath.Join(stateDir, name), 0o700)
}

// endsName is the log of how each run ended that changed something.
const endsName = "runs/ended"

// dirMode lets others pass through the state directory, since a cookbook may serve files from cache_dir.
const dirMode = 0o711

func (d *Dir) open(ctx context.Context, o Options) error {
	if err := d.store.makeFolder(d.store.path, new(uint32(dirMode))); err != nil {
		return err
	}
	if !d.store.dry {
		if err := d.takeLock(ctx, o); err != nil {
			return err
		}
		if o.Admit != nil {
			if err := o.Admit(); err != nil {
				return err
			}
		}
	}
	if err := d.checkFormat(); err != nil {
		return err
	}
	if err := d.store.makeFolder(CacheDir(d.store.path), new(uint32(0o755))); err != nil {
		return err
	}
	if err := d.Notifications.load(); err != nil {
		return err
	}
	if !d.store.dry {
		if err := d.staging.recover(); err != nil {
			return err
		}
		if err := d.sweepOwn(); err != nil {
			return err
		}
	}
	return d.recoverProvisional()
}

// sweepOwn removes the records that a killed run left half written. The next write of
// each would do so too, but there may never be one.
func (d *Dir) sweepOwn() error {
	names, err := d.Machine.List(d.store.path)
	if err != nil {
		return err
	}
	for _, name := range names {
		if !strings.HasSuffix(name, ".tmp") { // those that are written without the lock end otherwise
			continue
		}
		if err := d.Machine.Sweep(d.store.file(name)); err != nil {
			return err
		}
	}
	return nil
}

func (d *Dir) checkFormat() error {
	data, err := d.Machine.ReadFile(d.store.file("format"))
	if errors.Is(err, fs.ErrNotExist) {
		return d.store.write(d.store.file("format"), host.Content{Text: strconv.Itoa(Format) + "\n"})
	}
	if err != nil {
		return err
	}
	switch format, err := strconv.Atoi(strings.TrimSpace(string(data))); {
	case err != nil || format < 1:
		return errors.New(`its file "format" does not hold a version number; check that this is simmer's folder`)
	case format > Format:
		return fmt.Errorf("it has format %d, and this simmer reads up to %d; upgrade simmer", format, Format)
	}
	return nil
}

// Close makes the run's changes and records durable, and gives up the lock.
// A second call does nothing.
func (d *Dir) Close() error {
	defer d.release()
	if d.lock == nil {
		return nil
	}
	return errors.Join(d.Machine.Sync(), d.Notifications.compact(), d.created.compact(), d.staging.sweep(), d.Machine.Sync())
}

func (d *Dir) release() {
	d.Scratch.drop(0)
	for _, p := range d.provisional {
		p.log.close()
	}
	for _, l := range []*log{&d.recorder.log, &d.ends, &d.Notifications.log, &d.staging.log, &d.created.log, &d.SecretPaths.log} {
		l.close()
	}
	if d.lock != nil {
		_, _ = d.lock.Unlock(), d.lock.Close() // nothing that matters was written to it
		d.lock = nil
	}
}
