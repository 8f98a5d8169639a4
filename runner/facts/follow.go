package facts

import "simmer/internal/value"

// Follow is Query for a map of facts that is already at hand.
func Follow(all value.Value, dotted string) (value.Value, bool) { return dig(all, splitQuery(dotted)) }
