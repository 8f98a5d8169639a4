package plan

import "simmer/internal/value"

// A Secret is one that the steps name. The plan never holds its value. It has
// Ciphertext if it is from the repo, Length if the runner generates it, and neither
// if it comes from another store.
type Secret struct {
	Name       string   `json:"name"`
	Ciphertext string   `json:"ciphertext,omitempty"` // in age's armored form, unless Format names another
	Recipients []string `json:"recipients,omitempty"` // as the repo lists them, for messages
	Length     int      `json:"length,omitempty"`

	// The rest is for what other tools have encrypted.
	Format   string   `json:"format,omitempty"`
	KeyFiles []string `json:"key_files,omitempty"` // as the repo names them
	Chomp    bool     `json:"chomp,omitempty"`     // a final newline is no part of the value
	Path     []string `json:"path,omitempty"`      // the keys that lead to the part of the value that is meant
	// TakenAsTrue says that no step uses it, but the plan is right only if the value is true.
	TakenAsTrue bool `json:"taken_as_true,omitempty"`
	// TakenAsSet is the same for a value that must not be null.
	TakenAsSet bool `json:"taken_as_set,omitempty"`
}

// The formats of ciphertext other than age's.
const (
	Eyaml       = "eyaml" // a PKCS #7 envelope, in Base64
	ChefDataBag = "chef"  // one value of an encrypted item, in JSON
)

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
