// Package manual holds the documentation that a declaration carries with it.
// The reference and "simmer doc" are generated from these entries.
package manual

// An Entry documents one name: a builtin, filter, fact or language form.
type Entry struct {
	// Name is what people look up, such as "re.search" or "os.family".
	Name string
	// Usage shows the call or form, such as "re.search(pattern, text)".
	Usage string
	// Doc is plain sentences, with `code` in backquotes and a blank line
	// between paragraphs. The first sentence stands alone as a summary.
	Doc string
	// Example is complete source that a test compiles.
	Example string
	// In is the cookbook file that Example belongs in, such as
	// "attributes/default.star". Empty means a recipe, or for a filter a
	// template.
	In string
}
