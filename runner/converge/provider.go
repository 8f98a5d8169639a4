package converge

import (
	"context"
	"io"
	"log/slog"
	"slices"

	"simmer/providers"
	"simmer/providers/host"
	"simmer/resources/claim"
	"simmer/runner/plan"
)

// Manages implements providers.Run.
func (t *turn) Manages(ctx context.Context, path string) bool { return t.run.claims.manages(ctx, path) }

// Declared implements providers.Run.
func (t *turn) Declared(ctx context.Context, thing claim.Thing) []string {
	return t.run.claims.declared(ctx, thing)
}

// Claim implements providers.Run.
func (t *turn) Claim(path string) { t.run.claims.add(t.of, path) }

// OpenBlob implements providers.Run.
func (t *turn) OpenBlob(hash string) (io.ReadCloser, error) { return t.run.plan.Contents.Open(hash) }

// History implements providers.Run.
func (t *turn) History() []host.Op { return t.run.effects.history }

// Cache implements providers.Run.
func (t *turn) Cache() map[string]any {
	if t.trial != nil {
		return t.trial.cache
	}
	return t.run.effects.cache
}

// Log implements providers.Run.
func (t *turn) Log(level slog.Level, message string) {
	if t.silent || t.readingBack {
		return
	}
	message = t.run.masks.Hide(message)
	if t.sensitive {
		message = plan.Hidden
	}
	t.record.Messages = append(t.record.Messages, message)
	t.emit(Event{Kind: Logged, Level: level, Text: message})
}

// Peers implements providers.Run.
func (t *turn) Peers() (peers []providers.Resource) {
	var gather func(steps []*plan.Step, certain bool)
	gather = func(steps []*plan.Step, certain bool) {
		for _, s := range steps {
			certain := certain && s.Unguarded()
			if s.Provider == t.of.Provider && !s.Props.HasDeferred() {
				removed := certain && slices.ContainsFunc(subjects(s), func(c claim.Claim) bool { return c.Absent })
				peers = append(peers, providers.Resource{ID: s.ID, Type: s.Type, Name: s.Name, Props: s.Props.Map(), Source: s.Source, Removed: removed})
			}
			for _, action := range s.PartActions() {
				gather(s.Parts[action], certain && slices.Contains(s.Actions, action))
			}
		}
	}
	gather(t.run.plan.Steps, true)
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
