package systemd

import (
	"context"
	"slices"
)

type ownUnit struct{}

// RunningIn tells the provider which system unit simmer itself runs in. To stop or restart
// that unit would be to wait for the run that is waiting, so the provider only proposes a
// change whose summary is Postponed, and the caller acts on it after the run.
func RunningIn(ctx context.Context, unit string) context.Context {
	return context.WithValue(ctx, ownUnit{}, unit)
}

// Postponed returns the summary of a systemctl verb that is left to the caller of RunningIn.
func Postponed(verb, unit string) string { return verb + " " + unit + " once the run has ended" }

// EndingVerbs returns the verbs that can end a unit's process.
func EndingVerbs() []string {
	return []string{"stop", "restart", "try-restart", "reload-or-restart", "try-reload-or-restart"}
}

func postpones(ctx context.Context, user, verb, unit string) bool {
	return user == "" && ctx.Value(ownUnit{}) == unit && slices.Contains(EndingVerbs(), verb)
}
