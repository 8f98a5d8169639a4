package cookbook

import (
	"simmer/internal/diag"
	"simmer/runner/repo"
)

// Read returns one cookbook's metadata, whether or not r holds its dependencies.
func Read(r *repo.Repo, name string) (*Cookbook, error) {
	c := &Cookbook{Name: name, Dir: Root + "/" + name}
	return c, diag.From(c.readMetadata(r)).Err()
}

// ParseVersion reads "x.y" or "x.y.z".
func ParseVersion(text string) (v Version, ok bool) {
	v, parts := parseVersion(text)
	return v, parts > 0
}
