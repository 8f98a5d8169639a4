package converge

import (
	"strings"
	"unicode"

	"simmer/internal/value"
	"simmer/providers/host"
	"simmer/runner/plan"
)

// A recipeText tells the lines that a step itself gives from those that come from elsewhere.
type recipeText struct {
	text  string
	words map[string]bool
	// complete says that nothing else reaches the file but its old lines and the provider's own wording.
	complete bool
}

// recipeText returns what the step gives of the content, which is after, that it writes.
func (d describer) recipeText(content host.Content, after string) recipeText {
	var text strings.Builder
	text.WriteString(d.step.Name + "\n")
	foreign := content.Stream != nil
	var add func(v value.Value)
	add = func(v value.Value) {
		switch v.Kind() {
		case value.ListKind:
			for _, item := range v.List() {
				add(item)
			}
		case value.MapKind:
			for key, item := range v.Map().All() {
				text.WriteString(key + "\n")
				add(item)
			}
		case value.BlobKind:
			if hash, _ := v.Blob(); hash == content.Hash {
				text.WriteString(after)
				foreign = false
			}
		case value.DeferredKind:
			for _, piece := range v.Pieces() {
				text.WriteString(piece.Literal + "\n")
			}
		case value.NullKind:
		default:
			text.WriteString(v.String() + "\n")
		}
	}
	for _, v := range d.step.Props.Map().All() {
		add(v)
	}
	if d.run.plan.Scripted(d.step) {
		add(value.List(d.step.Rendered, d.step.Received))
		for _, file := range d.run.plan.Scripts.Files {
			text.WriteString(file.Text)
		}
	}
	complete := !foreign && !d.step.Props.HasDeferred() && !d.run.plan.Scripted(d.step)
	return recipeText{text: text.String(), words: wordSet(text.String()), complete: complete}
}

func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func wordSet(text string) map[string]bool {
	set := map[string]bool{}
	for _, word := range words(text) {
		set[word] = true
	}
	return set
}

// wrote reports whether a line of the new content, which is masked, tells nothing but what the
// recipe says. A line that an edit has added may keep parts of the one that it replaces.
func (r recipeText) wrote(line string, added bool, oldWords map[string]bool) bool {
	found := words(strings.ReplaceAll(line, plan.Hidden, " "))
	if len(found) == 0 {
		return added || strings.Contains(r.text, strings.TrimSpace(line))
	}
	for _, word := range found {
		ownWording := added && r.complete && !oldWords[word]
		if !r.words[word] && !ownWording {
			return false
		}
	}
	return true
}

// keepWritten returns a masked unified diff without the text of the lines that the recipe did not write.
func keepWritten(diff, before string, recipe recipeText) string {
	var b strings.Builder
	oldWords, inHunk := wordSet(before), false
	for line := range strings.Lines(diff) {
		mark, text := line[0], line[1:]
		inHunk = inHunk || mark == '@'
		if inHunk && (mark == '-' || (mark == ' ' || mark == '+') && !recipe.wrote(text, mark == '+', oldWords)) {
			line = string(mark) + plan.Hidden + "\n"
		}
		b.WriteString(line)
	}
	return b.String()
}
