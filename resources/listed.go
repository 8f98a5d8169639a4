package resources

import (
	"fmt"
	"slices"

	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/resources/claim"
)

// The keys of a listing that are not sorts of thing.
const (
	listedKeys = "key"  // a dict from a file's path to the keys or lines of it that are managed
	listedUses = "uses" // paths that are only read
)

func listedSorts() []string {
	return []string{"file", "folder", "link", "tree", listedKeys, listedUses, "package", "user", "group", "unit"}
}

// CheckListing returns an error unless v is what the manages function of a cookbook's
// type may return: a dict from a sort of thing to one name, a list of names, or None.
func CheckListing(v value.Value) error {
	if v.Kind() != value.MapKind {
		return &Mismatch{Problem: "must return a dict, not the " + v.Kind().String() + " " + v.Brief(), Hint: `Return one like {"file": r.path}.`}
	}
	for sort, listed := range v.Map().All() {
		if !slices.Contains(listedSorts(), sort) {
			return &Mismatch{Problem: fmt.Sprintf("returned the unknown key %q", sort), Hint: diag.Choices(sort, listedSorts())}
		}
		names := listed.Items()
		if sort == listedKeys && !listed.IsNull() {
			if listed.Kind() != value.MapKind {
				return &Mismatch{Problem: `must give "key" a dict`, Hint: `Write it like {"key": {"/etc/app.conf": "port"}}.`}
			}
			names = value.Strings(listed.Map().Keys()...).List()
		}
		for _, name := range names {
			if err := checkListed(sort, name); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkListed(sort string, name value.Value) error {
	isPath := sort == listedKeys || sort == listedUses || claim.Thing(sort).HasPath()
	switch {
	case name.IsNull():
	case !name.IsText():
		return &Mismatch{Problem: fmt.Sprintf("must give %q text, not the %s %s", sort, name.Kind(), name.Brief())}
	case isPath && canonicalPath(Declared{}.Plain(name)) == "":
		return &Mismatch{Problem: fmt.Sprintf("must give %q absolute paths, not %s", sort, name.Brief())}
	}
	return nil
}

// Listed returns the claims of a listing that CheckListing has accepted.
func Listed(listing value.Value, absent bool, r Declared) []claim.Claim {
	var claims []claim.Claim
	for sort, listed := range listing.Map().All() {
		if sort == listedKeys {
			for path, keys := range listed.Map().All() {
				for _, key := range keys.Items() {
					claims = append(claims, claim.Claim{Thing: claim.File, Name: path, Part: "key " + Declared{}.Plain(key), Role: claim.Edits, Absent: absent})
				}
			}
			continue
		}
		for _, name := range listed.Items() {
			c := claim.Claim{Thing: claim.Thing(sort), Name: r.Plain(name), Role: claim.Owns, Absent: absent}
			if sort == listedUses {
				c.Thing, c.Role, c.Absent = claim.Path, claim.Uses, false
			}
			if c.Thing == claim.Unit && c.Name != "" {
				c.Name = wholeUnitName(c.Name)
			}
			claims = append(claims, c)
		}
	}
	return Checked(claims)
}
