package resources

import (
	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/resources/claim"
)

// Unalias returns the given properties under their own names. As in Chef, "user" is
// another name for the "owner" of a file, in a type that has no "user" of its own.
func (t *Type) Unalias(given *value.Map) (*value.Map, error) {
	user, aliased := given.Lookup("user")
	if !aliased || t.Props.Find("user") != nil {
		return given, nil
	}
	prop := t.Props.Find("owner")
	if prop == nil || prop.Names != claim.User {
		return given, nil
	}
	given = given.Clone()
	given.Delete("user")
	switch owner := given.Get("owner"); {
	case owner.IsNull():
		given.Set("owner", user)
	case !user.IsNull() && !user.Equal(owner):
		return given, diag.New(diag.Pos{}, "invalid property", `"user" is another name for "owner", and the two differ.`).
			WithHint("Keep one.")
	}
	return given, nil
}
