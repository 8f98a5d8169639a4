package check

import (
	"simmer/internal/diag"
	"simmer/runner/cookbook"
)

// rubyFiles returns the files of a cookbook that have not been rewritten yet.
func (c *checker) rubyFiles(name string) []string {
	book := cookbook.Cookbook{Name: name, Dir: cookbook.Root + "/" + name}
	return book.RubyFiles(c.repo, append(cookbook.LoadedSegments(), cookbook.Recipes)...)
}

// lintRuby names each file that is still Ruby. One that a node needs has had an error already.
func (c *checker) lintRuby() (warnings diag.List) {
	for _, name := range cookbook.Names(c.repo) {
		for _, file := range c.rubyFiles(name) {
			c.hasRuby[name] = true
			warnings = append(warnings, cookbook.StillRuby(file).AsWarning())
		}
	}
	return warnings
}
