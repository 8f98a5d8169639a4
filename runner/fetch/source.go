// Package fetch brings a node its policy: a folder, a git repository, an archive or a
// published release, with the cookbooks and inputs that it names. It keeps each revision
// under the state directory, remembers the last good one, and checks signatures.
package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"simmer/internal/git"
	"simmer/runner/fetch/signing"
)

// The defaults of a Spec.
const (
	DefaultTimeout = 2 * time.Minute
	DefaultLimit   = 1 << 30
)

// The kinds of failure that callers tell apart, with errors.Is.
var (
	// ErrDown is a source that could not be reached, or would not answer.
	ErrDown = errors.New("the source is unavailable")
	// ErrRefused is a revision that is unsigned, altered or older than the node's.
	ErrRefused = errors.New("the revision is refused")
)

// A failure is an error of one of those kinds, in its own words.
type failure struct{ cause, kind error }

func (f failure) Error() string   { return f.cause.Error() }
func (f failure) Unwrap() []error { return []error{f.cause, f.kind} }

func down(err error) error { return failure{err, ErrDown} }

func refused(format string, args ...any) error {
	return failure{fmt.Errorf(format, args...), ErrRefused}
}

// A Spec says where a node's policy comes from. Only Repo and StateDir must be set.
type Spec struct {
	Repo     string // a folder or a URL, as docs/operating/sources.md describes
	StateDir string // absolute
	Node     string // stands for {node} in Repo
	// Signers is an allowed_signers file. If it is set, every revision must be signed.
	Signers string
	Timeout time.Duration // for one fetch
	Limit   int64         // the most bytes in one download, and in what it unpacks to
	// Snapshot works from copies of a plain folder, so that it too has a last good revision.
	Snapshot bool
}

// A Source fetches revisions. It is safe beside any other, in this process or another.
type Source struct {
	spec    Spec
	address address
	store   store
}

// Open checks a Spec. It fetches and writes nothing.
func Open(spec Spec) (*Source, error) {
	spec.Timeout, spec.Limit = cmp.Or(spec.Timeout, DefaultTimeout), cmp.Or(spec.Limit, DefaultLimit)
	if spec.Timeout < 0 || spec.Limit < 0 {
		return nil, errors.New("--fetch-timeout and --fetch-limit must be above zero")
	}
	spec.Repo = strings.ReplaceAll(spec.Repo, "{node}", spec.Node)
	a, err := parseAddress(spec.Repo)
	if err != nil {
		return nil, fmt.Errorf("cannot use --repo: %w", err)
	}
	s := &Source{spec: spec, address: a, store: store(filepath.Join(spec.StateDir, "sources"))}
	if _, err := s.signers(); err != nil {
		return nil, err
	}
	return s, nil
}

// String returns the source's address without credentials.
func (s *Source) String() string { return s.address.String() }

// signers reads the file each time, so that a key that leaves it stops counting at once.
func (s *Source) signers() (*signing.Signers, error) {
	if s.spec.Signers == "" {
		return nil, nil
	}
	return signing.ReadSigners(s.spec.Signers)
}

// live reports whether the source is a folder that is used where it is.
func (s *Source) live() bool {
	return s.address.kind == folderKind && s.spec.Signers == "" && !s.spec.Snapshot
}

func (s *Source) path(names ...string) string {
	return s.store.path("repos", s.address.key(), filepath.Join(names...))
}

// A Revision is one state of a source. Its files stay until it is closed.
type Revision struct {
	// ID is a commit, a release's serial, or a hash. It is "" for a folder that is used where it is.
	ID     string
	Time   time.Time // when it was committed or published, or else fetched
	Signer string    // who signed it, if signers are configured
	// Caption is empty unless the revision is a commit, or a release that was made from one.
	Caption git.Caption

	// One of these is set.
	Dir  string // a repo
	Plan string // a plan's file

	record record
	held   *flock.Flock
	permit *Permit // what it was fetched with, if anything
}

// Close lets the revision be pruned.
func (r *Revision) Close() {
	if r != nil && r.held != nil {
		_ = r.held.Close()
	}
}

// A record is a revision as the store knows it.
type record struct {
	ID    string    `json:"id"`
	Time  time.Time `json:"time"`
	Name  string    `json:"name"`          // under "revisions"
	Dir   string    `json:"dir,omitempty"` // the repo, inside that
	Plan  bool      `json:"plan,omitempty"`
	Proof *proof    `json:"proof,omitempty"`
	// Whole says that it is known to lack no submodule and no LFS content.
	Whole bool `json:"whole,omitempty"`
	git.Caption
}

func (r *record) same(other *record) bool {
	return r.Name == other.Name && r.ID == other.ID && r.Whole == other.Whole && r.Caption == other.Caption && r.Proof.same(other.Proof)
}

// A memory is what is known of one source.
type memory struct {
	Format int     `json:"format"`
	Source string  `json:"source"`
	Good   *record `json:"good,omitempty"`
	// Download is the last archive, for a conditional request.
	Download *download `json:"download,omitempty"`
	// RolledBack is when the last Permit that the node used was signed.
	RolledBack time.Time `json:"rolled_back,omitzero"`
}

// with runs work on the source's memory under the store's lock, within the time limit.
func (s *Source) with(ctx context.Context, work func(context.Context, *memory) error) error {
	ctx, cancel := s.limited(ctx)
	defer cancel()
	return s.store.locked(ctx, func() error {
		m := &memory{Format: format, Source: s.String()}
		if err := readRecord(s.path("state.json"), m); err != nil {
			return err
		}
		touch(s.path())
		return work(ctx, m)
	})
}

func (s *Source) limited(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, s.spec.Timeout, fmt.Errorf("it took more than %s; raise --fetch-timeout if that is expected", s.spec.Timeout))
}

// Fetch returns the source's newest revision, or the one whose ID is pin, and verifies it. It leaves
// the last good revision as it is. permit, which may be nil, lets pin be older than a signed one.
func (s *Source) Fetch(ctx context.Context, pin string, permit *Permit) (rev *Revision, err error) {
	if s.live() && pin == "" {
		return &Revision{Dir: s.spec.Repo}, nil
	}
	signers, err := s.signers()
	if err != nil {
		return nil, err
	}
	err = s.with(ctx, func(ctx context.Context, m *memory) error {
		r, err := s.fetch(ctx, &fetch{memory: m, pin: pin, permit: permit, signers: signers})
		if err == nil && pin != "" && r.ID != pin {
			err = fmt.Errorf("it has revision %s, not %q", r.ID, pin)
			if s.address.kind == folderKind {
				err = fmt.Errorf("%w; a folder has no history, so name a git repository by its file:// URL", err)
			}
		}
		if err == nil {
			err = s.ensureWhole(r, m.Good)
		}
		if err == nil {
			rev, err = s.revision(r, signers)
		}
		s.store.prune(s.path("revisions"), func(rank int, info fs.FileInfo) bool {
			return rank >= spareRevisions && (m.Good == nil || info.Name() != m.Good.Name)
		})
		return err
	})
	switch {
	case errors.Is(err, ErrRefused):
		return nil, fmt.Errorf("refusing %s: %w", s, err)
	case err != nil:
		return nil, fmt.Errorf("cannot fetch %s: %w", s, err)
	}
	rev.permit = permit
	return rev, nil
}

// A fetch is what one call of Fetch knows.
type fetch struct {
	*memory
	pin     string
	permit  *Permit
	signers *signing.Signers // nil if anything goes
}

func (s *Source) fetch(ctx context.Context, f *fetch) (*record, error) {
	if g := f.Good; g != nil && g.ID == f.pin && (g.Proof != nil || f.signers == nil) && touch(s.path("revisions", g.Name)) {
		if s.checkStored(g) == nil {
			return s.withCaption(ctx, g), s.checkSerial(g.Proof)
		}
	}
	switch s.address.kind {
	case gitKind:
		return s.fetchGit(ctx, f)
	case archiveKind:
		return s.fetchArchive(ctx, f)
	case releaseKind:
		return s.fetchRelease(ctx, f)
	}
	if info, err := os.Stat(s.address.place); err != nil || !info.IsDir() {
		return nil, down(errors.New("there is no such folder"))
	}
	return s.snapshot(ctx, s.address.place, f)
}

// revision opens a record.
func (s *Source) revision(r *record, signers *signing.Signers) (rev *Revision, err error) {
	rev = &Revision{ID: r.ID, Time: r.Time, Caption: r.Caption, record: *r}
	if signers != nil {
		if rev.Signer, err = r.Proof.verify(signers); err != nil {
			return nil, err
		}
	}
	at := s.path("revisions", r.Name)
	if r.Plan {
		rev.Plan = at
	} else {
		rev.Dir = filepath.Join(at, r.Dir)
	}
	if rev.held, err = hold(s.path("revisions", r.Name)); err != nil {
		return nil, err
	}
	return rev, nil
}

// LastGood returns the revision that MarkGood last got, or nil if there is none. With
// signers, it refuses one whose signer is not among them.
func (s *Source) LastGood() (*Revision, error) {
	if s.live() {
		return nil, nil
	}
	signers, err := s.signers()
	if err != nil {
		return nil, err
	}
	// This takes no lock, and so works while another simmer waits for a slow source.
	var m memory
	if err := readRecord(s.path("state.json"), &m); err != nil || m.Good == nil {
		return nil, err
	}
	var rev *Revision
	if err = s.checkStored(m.Good); err == nil {
		rev, err = s.revision(m.Good, signers)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the last good revision, %s: %w", m.Good.ID, err)
	}
	return rev, nil
}

// MarkGood makes rev the one to fall back on, and if it is signed the oldest to accept.
func (s *Source) MarkGood(ctx context.Context, rev *Revision) error {
	if rev.held == nil {
		return nil
	}
	err := s.with(ctx, func(_ context.Context, m *memory) error {
		r := rev.record
		if m.Good != nil && m.Good.same(&r) {
			return nil
		}
		// Another simmer may have moved on since rev was fetched.
		signed, err := s.excuse(errors.Join(s.checkSerial(r.Proof), s.checkHistory(ctx, m.Good, &r)), rev.permit, m, r.ID)
		if !signed.IsZero() { // the serial goes first, or a crash would leave it above the last good revision's
			m.RolledBack, err = signed, s.setSerial(r.Proof)
		}
		if err != nil {
			return err
		}
		m.Good = &r
		if err := writeRecord(s.path("state.json"), m); err != nil {
			return err
		}
		s.store.pruneUnused()
		return s.setSerial(r.Proof)
	})
	if err != nil {
		return fmt.Errorf("cannot keep revision %s as the last good one: %w", rev.ID, err)
	}
	return nil
}
