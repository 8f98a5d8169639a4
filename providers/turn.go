package providers

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"slices"

	"simmer/internal/value"
	"simmer/providers/host"
	"simmer/resources/claim"
)

// A Resource is what a recipe declared, with its deferred text made plain.
type Resource struct {
	ID    string // "type[name]"
	Type  string
	Name  string
	Props *value.Map // checked, and with their defaults; unset ones read as null
	Extra *value.Map // see Provider.Receives

	Source string // the line that declared it
	// Rendered holds, by name, the text of the templates that its properties name.
	// Only a cookbook's provider gets it.
	Rendered *value.Map
	// Defaulted names the properties that have their defaults. Only a cookbook's provider gets it.
	Defaulted []string
	// Removed, for one of Peers, says that every run takes it away, whatever the machine is like.
	Removed bool
}

// A Change is one thing that must happen for the machine to match a resource.
type Change struct {
	Summary  string  // an order in lower case, such as "install nginx"
	From, To string  // the old and new state, where they help
	Op       host.Op // nil for a change that touches nothing
	// Incidental marks groundwork, such as having systemd reread its units. It is
	// done and shown, but alone it does not make the resource count as changed.
	Incidental bool
	// Always marks a change that depends on nothing that the provider has read. It will be
	// proposed again whatever it does, so it is no sign that the resource has not settled.
	Always bool
	// UsualMode says that the mode of a new file is the provider's choice and not the recipe's,
	// so that the runner narrows it if the file holds a secret.
	UsualMode bool
	// Replaces, which may be nil, is what the change overwrites in the kernel. An undo puts it back.
	Replaces *LiveState
}

// A LiveState is how something that is no file stands, in its provider's own words.
type LiveState struct {
	Thing claim.Thing `json:"thing"`
	State string      `json:"state"`
}

// A Run is what the runner lends to every Turn of one run.
type Run interface {
	// OpenBlob streams the plan's content with the given hash.
	OpenBlob(hash string) (io.ReadCloser, error)
	// Manages reports whether path, or something below it, is managed by a step of the plan
	// or by another plan of this machine. It may be slow, so ask it last.
	Manages(ctx context.Context, path string) bool
	// Declared returns the names of the things of a sort, such as packages, that any plan of
	// this machine wants to be there. It may be slow, so ask only before a removal.
	Declared(ctx context.Context, thing claim.Thing) []string
	// Claims returns the claims that fit, of all that any plan of this machine wants to be there. Those
	// of other plans have a claim.HashedPart. It fails if what one of them manages is not known.
	Claims(ctx context.Context, fits func(claim.Claim) bool) ([]claim.Claim, error)
	// Yields reports whether a later step of the plan may set path. The runner itself drops
	// a change that such a step would only undo.
	Yields(path string) bool
	// Claim says that the resource manages a path that its type has not declared.
	Claim(path string)
	// History returns the Ops of this run so far, oldest first, each Write without its Content. Nobody may change it.
	History() []host.Op
	// Cache returns a map that the runner empties whenever a command runs. See Cached.
	Cache() map[string]any
	// Peers returns the plan's resources that have the same provider as the one whose
	// turn it is, that one too, so that one query can serve them all. Those with
	// deferred properties are left out, and none has its Extra.
	Peers() []Resource
	// Log prints a message for the resource whose turn it is.
	Log(level slog.Level, message string)
}

// A Turn is one action of one resource, as its provider sees it. The provider
// reads through Host and proposes; nothing happens until it has returned, so its
// reads never see its own proposals. It may be asked more than once.
//
// When something that the resource needs is not there, the provider returns, or
// wraps, a *host.MissingError.
type Turn struct {
	Resource
	Run
	Action string
	Host   *host.View
	// Scratch is the runner's own space. What a provider does there is no change.
	Scratch Scratch
	// ReadBack says that the turn's changes have been tried, and that the runner asks again to see
	// that none is left. The answer must come from the machine, but a server need not be asked twice.
	ReadBack bool
	// Pruning says that the resource has left the plan, so that no recipe asks for its removal.
	Pruning bool
	// OnlyPath, if set, says that the turn is a trial whose one question is what becomes of this path, which has
	// no link in its folders. A provider that would walk a tree may then leave out the rest.
	OnlyPath string
	// Forgo is nil on a machine that is running. In an image or a trial it takes what is left undone. See Live.
	Forgo func(summary string)

	owner    *Provider // whose Action is running
	proposed []Proposal
}

// A Proposal is a Change, unless one of its other fields is set.
type Proposal struct {
	Change Change
	// Round is another round, to take once the proposals before it are carried out.
	Round func(context.Context) ([]Proposal, error)
	// Foreseen marks a Round that reads only files, and that a dry run can take.
	Foreseen bool
	Parts    bool   // see Expand
	Doubt    string // see Turn.Unsure
	Check    *Check
}

// A Check is a command that must accept files once they are in place. If it does not, they are put back.
type Check struct {
	host.Command
	// Covered says that the files are those of the resources that the step covers, and not its own.
	Covered bool
}

// Counts reports whether p is a change, and more than groundwork.
func (p Proposal) Counts() bool {
	return p.Round == nil && !p.Parts && p.Doubt == "" && p.Check == nil && !p.Change.Incidental
}

// Inspect has p, or its nearest ancestor that has the action, take the turn, and
// returns what it proposes. It is for the runner.
func (t *Turn) Inspect(ctx context.Context, p *Provider) ([]Proposal, error) {
	owner := p.Owner(t.Action)
	if owner == nil {
		return nil, fmt.Errorf("cannot %s %s: provider %s has no such action", t.Action, t.ID, p.Name)
	}
	return t.round(ctx, owner, owner.Actions[t.Action])
}

func (t *Turn) round(ctx context.Context, owner *Provider, action Action) ([]Proposal, error) {
	t.owner, t.proposed = owner, nil
	if err := action(ctx, t); err != nil {
		return nil, err
	}
	return t.proposed, nil
}

// Propose asks for a change, after those already proposed.
func (t *Turn) Propose(c Change) { t.proposed = append(t.proposed, Proposal{Change: c}) }

// Offline reports whether the files are those of an image or a trial, whose kernel and services are not simmer's to touch.
func (t *Turn) Offline() bool { return t.Forgo != nil }

// Live reports whether something may be done to the kernel or to a running service. If not, the run lists it as skipped.
func (t *Turn) Live(summary string) bool {
	if t.Offline() {
		t.Forgo(summary)
	}
	return !t.Offline()
}

// Proposed reports whether this round has proposed anything yet.
func (t *Turn) Proposed() bool { return len(t.proposed) > 0 }

// Touched reports whether something that this round has proposed may change path,
// so that what the provider reads there may not last.
func (t *Turn) Touched(path string) bool {
	for _, p := range t.proposed {
		if p.Round != nil || p.Parts {
			return true
		}
		if p.Change.Op == nil {
			continue
		}
		paths, everything := p.Change.Op.Touches()
		if everything || slices.ContainsFunc(paths, func(touched string) bool { return host.Within(path, touched) }) {
			return true
		}
	}
	return false
}

// Check has a command judge the changes that this round has proposed so far, if there are any,
// once they are made. If it fails, or the run ends before it, their files are put back.
func (t *Turn) Check(c host.Command) {
	if t.Proposed() {
		t.proposed = append(t.proposed, Proposal{Check: &Check{Command: c}})
	}
}

// CheckCovered is Check for the changes of the resources that this one covers.
func (t *Turn) CheckCovered(c host.Command) {
	t.proposed = append(t.proposed, Proposal{Check: &Check{Command: c, Covered: true}})
}

// Unsure says that the answer "nothing to do" could be undone by an earlier
// command, as when a package brings and starts a unit that should be stopped. A
// dry run that has held a command back reports that the resource may change.
func (t *Turn) Unsure(reason string) { t.proposed = append(t.proposed, Proposal{Doubt: reason}) }

// Expand is the Action of a provider that is made of other resources. It proposes
// to run the parts that the plan holds, and is reached only through Super.
func Expand(_ context.Context, t *Turn) error {
	t.proposed = append(t.proposed, Proposal{Parts: true})
	return nil
}

// Then asks for another round once what has been proposed so far is done. What
// that round proposes comes before anything proposed after this call, as by a
// subclass. A dry run cannot take the round, and reports that the resource may change.
func (t *Turn) Then(next Action) {
	owner := t.owner
	t.proposed = append(t.proposed, Proposal{Round: func(ctx context.Context) ([]Proposal, error) {
		return t.round(ctx, owner, next)
	}})
}

// Next is Then for a round that runs no query. A dry run takes it, since its view
// of files has the pending changes.
func (t *Turn) Next(next Action) {
	t.Then(next)
	t.proposed[len(t.proposed)-1].Foreseen = true
}

// Count returns how many proposals this round has made.
func (t *Turn) Count() int { return len(t.proposed) }

// Super has the next ancestor that has the action add its proposals.
func (t *Turn) Super(ctx context.Context) error {
	child := t.owner
	parent := child.Parent.Owner(t.Action)
	if parent == nil {
		return fmt.Errorf("cannot call super: no ancestor of provider %s has action %q", child.Name, t.Action)
	}
	t.owner = parent
	defer func() { t.owner = child }()
	return parent.Actions[t.Action](ctx, t)
}

// Content returns the bytes that a string or blob stands for.
func (t *Turn) Content(v value.Value) host.Content {
	if v.Kind() != value.BlobKind {
		return host.Content{Text: v.Str()}
	}
	hash, size := v.Blob()
	run := t.Run
	return host.Content{Hash: hash, Size: size, Stream: func() (io.ReadCloser, error) { return run.OpenBlob(hash) }}
}

// Cached returns what load gave for key earlier in the run, unless a command has
// run since. A key starts with its provider's name. Errors are not kept.
func Cached[T any](t *Turn, key string, load func() (T, error)) (T, error) {
	if kept, ok := t.Cache()[key].(T); ok {
		return kept, nil
	}
	loaded, err := load()
	if err == nil {
		t.Cache()[key] = loaded
	}
	return loaded, err
}
