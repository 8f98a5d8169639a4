package converge

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"slices"

	"simmer/internal/value"
	"simmer/providers"
	"simmer/providers/host"
	"simmer/resources"
	"simmer/resources/claim"
	"simmer/runner/plan"
)

// A providerProxy asks a turn's provider what it proposes, and is the providers.Run that the provider gets.
type providerProxy struct {
	run  *run
	turn *turn

	trial       *trialView // set if the step is only tried
	readingBack bool
	resolved    value.Value // what the provider was last given, so that a read-back runs no deferred command again
}

// Manages implements providers.Run.
func (pp *providerProxy) Manages(ctx context.Context, path string) bool {
	return pp.run.claims.manages(ctx, path)
}

// Declared implements providers.Run.
func (pp *providerProxy) Declared(ctx context.Context, thing claim.Thing) []string {
	return pp.run.claims.declared(ctx, thing)
}

// Claims implements providers.Run.
func (pp *providerProxy) Claims(ctx context.Context, fits func(claim.Claim) bool) ([]claim.Claim, error) {
	return pp.run.claims.wanted(ctx, fits)
}

// Claim implements providers.Run.
func (pp *providerProxy) Claim(path string) { pp.run.claims.add(pp.turn.of, path) }

// OpenBlob implements providers.Run.
func (pp *providerProxy) OpenBlob(hash string) (io.ReadCloser, error) {
	return pp.run.plan.Contents.Open(hash)
}

// History implements providers.Run.
func (pp *providerProxy) History() []host.Op { return pp.run.effects.history }

// Cache implements providers.Run.
func (pp *providerProxy) Cache() map[string]any {
	if pp.trial != nil {
		return pp.trial.cache
	}
	return pp.run.effects.cache
}

// Log implements providers.Run.
func (pp *providerProxy) Log(level slog.Level, message string) {
	t := pp.turn
	if t.silent || pp.readingBack {
		return
	}
	message = pp.run.masks.Hide(message)
	if t.sensitive {
		message = plan.Hidden
	}
	t.record.Messages = append(t.record.Messages, message)
	t.emit(Event{Kind: Logged, Level: level, Text: message})
}

// Peers implements providers.Run.
func (pp *providerProxy) Peers() (peers []providers.Resource) {
	var gather func(steps []*plan.Step, certain bool)
	gather = func(steps []*plan.Step, certain bool) {
		for _, s := range steps {
			certain := certain && s.Unguarded()
			if s.Provider == pp.turn.of.Provider && !s.Props.HasDeferred() {
				removed := certain && slices.ContainsFunc(subjects(s), func(c claim.Claim) bool { return c.Absent })
				peers = append(peers, providers.Resource{ID: s.ID, Type: s.Type, Name: s.Name, Props: s.Props.Map(), Source: s.Source, Removed: removed})
			}
			for _, action := range s.PartActions() {
				gather(s.Parts[action], certain && slices.Contains(s.Actions, action))
			}
		}
	}
	gather(pp.run.plan.Steps, true)
	return peers
}

// scratch is a turn as a providers.Scratch.
type scratch struct{ t *turn }

func (s scratch) NewFile() (providers.ScratchFile, error) { return s.t.run.state.Scratch.NewFile() }

func (s scratch) Recall(key string) []byte {
	if set := s.t.openSet(); set != nil && set.notes[key] != nil {
		return set.notes[key]
	}
	return s.t.run.state.Note(key)
}

func (s scratch) Remember(key string, note []byte) {
	if set := s.t.openSet(); set != nil { // it is true only if the changes stand
		set.notes[key] = note
	} else if err := s.t.run.state.SetNote(key, note); err != nil {
		s.t.run.report.warn(err.Error())
	}
}

func (s scratch) Progress(text string) {
	s.t.emit(Event{Kind: Logged, Level: slog.LevelInfo, Text: s.t.run.masks.Hide(text)})
}

// Yields implements providers.Run.
func (pp *providerProxy) Yields(path string) bool {
	return len(pp.run.later.after(context.Background(), pp.turn.of, path)) > 0
}

// declaredValues returns what the provider gets, with its deferred text still in it.
func (pp *providerProxy) declaredValues() value.Value {
	t := pp.turn
	s, props := t.of, t.of.Props
	if !t.yielder.reduced.IsNull() {
		props = t.yielder.reduced
	}
	return value.List(props, s.Extra, s.Received, s.Rendered)
}

func (pp *providerProxy) inspect(ctx context.Context) ([]providers.Proposal, error) {
	t := pp.turn
	s := t.of
	if s.GatheredBy != "" {
		return nil, nil
	}
	provider := pp.run.providers.Find(s.Provider)
	if provider == nil {
		return nil, fmt.Errorf("cannot find provider %q; upgrade simmer, or compile the plan again", s.Provider)
	}
	view, onlyPath := pp.run.machine.View, ""
	if pp.trial != nil {
		view, onlyPath = pp.trial.view, pp.trial.path
	}
	var err error
	if !pp.readingBack {
		if pp.resolved, err = t.querier().resolve(ctx, pp.declaredValues()); err != nil {
			return nil, err
		}
	}
	all := pp.resolved.List()
	props, written, extra, rendered := all[0].Map(), all[1].Map(), all[2].Map(), all[3].Map()
	if s.Received.IsNull() {
		draft := resources.Draft{Label: s.ID, Name: s.Name, Actions: []string{t.record.Action}}
		if extra, err = provider.Receives(written, draft); err != nil {
			return nil, err
		}
	}
	for _, name := range s.Hides {
		if s.Props.Map().Get(name).HasDeferred() || s.Received.Map().Get(name).HasDeferred() {
			pp.run.masks.add(props.Get(name), extra.Get(name))
		}
	}
	return (&providers.Turn{
		Resource: providers.Resource{
			ID: s.ID, Type: s.Type, Name: s.Name, Props: props, Extra: extra, Source: s.Source,
			Rendered: rendered, Defaulted: s.Defaulted,
		},
		Run: pp, Action: t.record.Action, Host: view, Scratch: scratch{pp.turn}, ReadBack: pp.readingBack,
		Forgo: pp.forgoer(), Pruning: pp.run.pruner.judging, OnlyPath: onlyPath,
	}).Inspect(ctx, provider)
}
