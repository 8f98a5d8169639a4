package plan

import "simmer/internal/value"

// A Secret is one that the steps name. The plan never holds its value. It has
// Ciphertext if it is from the repo, Length if the runner generates it, and neither
// if it comes from another store.
type Secret struct {
	Name       string   `json:"name"`
	Ciphertext string   `json:"ciphertext,omitempty"` // in age's armored form
	Recipients []string `json:"recipients,omitempty"` // as the repo lists them, for messages
	Length     int      `json:"length,omitempty"`
}

// GeneratedPrefix starts the name of a generated secret, and of no other.
const GeneratedPrefix = "generated:"

// Values returns all of a step's own values that may hold deferred text.
func (s *Step) Values() []value.Value {
	values := []value.Value{s.Props, s.Extra, s.Received, s.Rendered}
	for _, guards := range [][]Guard{s.OnlyIf, s.NotIf} {
		for _, g := range guards {
			values = append(values, g.Command, g.Exists)
		}
	}
	return values
}

// Secrets calls visit with the name of each secret that the step itself uses.
func (s *Step) Secrets(visit func(name string)) {
	for _, v := range s.Values() {
		v.Secrets(visit)
	}
}
