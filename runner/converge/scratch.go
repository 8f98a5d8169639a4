package converge

import (
	"log/slog"

	"simmer/providers"
)

// scratch is a turn as a providers.Scratch.
type scratch struct{ t *turn }

func (s scratch) NewFile() (providers.ScratchFile, error) { return s.t.state.ScratchFile() }

func (s scratch) Recall(key string) []byte { return s.t.state.Note(key) }

func (s scratch) Remember(key string, note []byte) {
	if err := s.t.state.SetNote(key, note); err != nil {
		s.t.warn(err.Error())
	}
}

func (s scratch) Progress(text string) {
	s.t.emit(Event{Kind: Logged, Step: s.t.record, Level: slog.LevelInfo, Text: s.t.masks.Hide(text)})
}
