package agent

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"log/slog"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"simmer/providers/host"
	"simmer/providers/systemd"
	"simmer/runner/history"
)

// ErrReplaced is Run's answer when a working binary has taken the place of the one that
// is running. The caller should execute Binary.
var ErrReplaced = errors.New("the agent's binary has been replaced")

const selfTimeout = 30 * time.Second

// Binary returns the name that this program was started by, made absolute. A link in it
// is not followed, since an upgrade may be a change of that link.
func Binary() (string, error) {
	running, err := os.Executable()
	if err != nil {
		return "", err
	}
	if name, err := exec.LookPath(os.Args[0]); err == nil {
		named, _ := os.Stat(name)
		if actual, _ := os.Stat(running); os.SameFile(named, actual) {
			return filepath.Abs(name)
		}
	}
	return running, nil
}

// self is the agent's own binary and unit, which a run may change like any other.
type self struct {
	unit   string
	path   string
	binary *os.File    // nil if it cannot be read
	judged os.FileInfo // what was last at path
	// leaving says that systemd has been asked to end this process. Its signal could be lost in an exec.
	leaving bool
}

func findSelf(unit string) *self {
	me := &self{unit: unit}
	if path, err := Binary(); err == nil {
		me.path = path
		me.binary, _ = os.Open(path) // without it, upgrades wait for a restart
		me.judged, _ = os.Stat(path)
	}
	return me
}

func (me *self) close() {
	if me.binary != nil {
		_ = me.binary.Close()
	}
}

func (me *self) context(ctx context.Context) context.Context {
	if me.unit == "" {
		return ctx
	}
	return systemd.RunningIn(ctx, me.unit)
}

// replaced reports whether another binary is at the agent's path, and can be run.
func (me *self) replaced(ctx context.Context, log *slog.Logger) bool {
	if me.binary == nil || me.leaving {
		return false
	}
	now, err := os.Stat(me.path)
	if err != nil || os.SameFile(now, me.judged) && now.ModTime().Equal(me.judged.ModTime()) && now.Mode() == me.judged.Mode() {
		return false
	}
	me.judged = now
	// A recipe that installs the same bytes in every run must not restart the agent for ever.
	if other, err := os.Open(me.path); err == nil {
		same := bytes.Equal(digest(other), digest(me.binary))
		_ = other.Close()
		if same {
			return false
		}
	}
	if err := command(ctx, selfTimeout, host.Command{Argv: []string{me.path, "--version"}}); err != nil {
		logError(log, slog.LevelError, "the agent's binary has been replaced by one that does not run, so the old one goes on", err.Error())
		return false
	}
	log.Info("the agent's binary has been replaced, and the new one takes over")
	return true
}

func digest(f *os.File) []byte {
	h := sha256.New()
	_, _ = io.Copy(h, io.NewSectionReader(f, 0, math.MaxInt64)) // a short read shows as a difference
	return h.Sum(nil)
}

// postponed returns what a run has asked of the agent's own unit, last.
func (me *self) postponed(r *history.Record) (verb string) {
	if me.unit == "" || r.DryRun() {
		return ""
	}
	for s := range r.Steps() {
		for _, c := range s.Changes {
			for _, v := range systemd.EndingVerbs() {
				if c.Summary == systemd.Postponed(v, me.unit) {
					verb = v
				}
			}
		}
	}
	return verb
}

// actOn has systemd do to the agent what a recorded run asked. previous is the run before, or nil.
func (me *self) actOn(ctx context.Context, log *slog.Logger, r, previous *history.Record) {
	verb := me.postponed(r)
	if verb == "" {
		return
	}
	if verb != "stop" && startedTwice(r, previous) {
		log.Warn("not restarting the agent again, since it has only just started; restart it by a notification, and not in every run", "unit", me.unit)
		return
	}
	log.Info("the run asked for a "+verb+" of the agent", "unit", me.unit)
	err := command(ctx, selfTimeout, host.Command{Argv: []string{"systemctl", "--no-block", verb, "--", me.unit}, StandardPath: true})
	if err != nil {
		logError(log, slog.LevelError, "cannot "+verb+" the agent", err.Error())
	}
	me.leaving = err == nil && !strings.Contains(verb, "reload")
}

// startedTwice reports whether two runs were each a start's, with under a minute between them.
func startedTwice(r, previous *history.Record) bool {
	return previous != nil && r.Cause == "start" && previous.Cause == "start" && r.Began.Sub(previous.Began).Seconds()-previous.Seconds < 60
}

// command runs a program that must succeed within a limit.
func command(ctx context.Context, limit time.Duration, c host.Command) error {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errors.New("it ran for more than "+limit.String()))
	defer cancel()
	out, err := host.NewView(host.OS()).Query(ctx, c)
	if err != nil {
		return err
	}
	return out.Err()
}
