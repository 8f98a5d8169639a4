// Package contract holds providers to what their types declare. Its own tests cover the
// types that need no root, and package system uses it for the rest.
package contract

import (
	"path"
	"slices"
	"strings"

	"simmer/resources/claim"
	"simmer/runner/plan"
)

// Unclaimed returns those of the touched paths that no step of p claims. A folder on the
// way to a claimed path counts as claimed. homes returns the home folders that an account has had.
func Unclaimed(p *plan.Plan, touched []string, homes func(account string) []string) []string {
	var claims []claim.Claim
	for s := range p.All() {
		for _, c := range s.Claims() {
			if c.Home == "" && c.Thing.HasPath() {
				claims = append(claims, c)
			}
			if c.Home == "" {
				continue
			}
			for _, home := range homes(c.Home) {
				inHome := c
				inHome.Name = path.Join(home, c.Name)
				claims = append(claims, inHome)
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(touched), func(name string) bool {
		return slices.ContainsFunc(claims, func(c claim.Claim) bool { return covers(c, name) })
	})
}

func covers(c claim.Claim, name string) bool {
	holdsAll := c.Thing == claim.Tree || c.Purges || c.Recursive && (c.Absent || c.Role == claim.Uses)
	if holdsAll && strings.HasPrefix(name, c.Name+"/") {
		return true
	}
	for pattern := c.Name; pattern != "/" && pattern != "."; pattern = path.Dir(pattern) {
		if claim.Fits(pattern, name) {
			return true
		}
	}
	return false
}
