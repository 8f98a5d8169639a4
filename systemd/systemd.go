// Package systemd holds simmer's own units, so that the packages and
// "simmer service install" have one source.
package systemd

import _ "embed" // for the unit

// Agent is the agent's unit, as the packages install it.
//
//go:embed simmer.service
var Agent string
