package converge

import (
	"slices"
	"strings"
	"unicode"

	"simmer/internal/value"
	"simmer/providers/host"
	"simmer/runner/plan"
)

// A recipeText tells the lines that a step itself gives from those that come from elsewhere.
type recipeText struct {
	parts []wordedText
	// complete says that nothing else reaches the file but its old lines and the provider's own wording.
	complete bool
}

// A wordedText is a text with the set of its words.
type wordedText struct {
	text  string
	words map[string]bool
}

func worded(text string) wordedText { return wordedText{text, wordSet(text)} }

// recipeTexts keeps what one diff after another needs, since a step may write many files.
type recipeTexts struct {
	step     *plan.Step // the last that was asked about
	own      wordedText
	blobs    map[string]bool // the hashes of the contents that it names
	deferred bool            // its properties have deferred text

	scripts wordedText // the code of the cookbooks' providers, once one has written a file
}

// of returns what a step of p gives of the content, which is after, that it writes.
func (r *recipeTexts) of(p *plan.Plan, s *plan.Step, content host.Content, after string) recipeText {
	scripted := p.Scripted(s)
	if r.step != s {
		r.read(s, scripted)
	}
	named := r.blobs[content.Hash]
	recipe := recipeText{complete: (content.Stream == nil || named) && !r.deferred && !scripted}
	if named {
		recipe.parts = append(recipe.parts, worded(after))
	}
	recipe.parts = append(recipe.parts, r.own)
	if !scripted {
		return recipe
	}
	if r.scripts.words == nil {
		var text strings.Builder
		for _, file := range p.Scripts.Files {
			text.WriteString(file.Text)
		}
		r.scripts = worded(text.String())
	}
	recipe.parts = append(recipe.parts, r.scripts)
	return recipe
}

func (r *recipeTexts) read(s *plan.Step, scripted bool) {
	r.step, r.blobs, r.deferred = s, map[string]bool{}, s.Props.HasDeferred()
	var text strings.Builder
	text.WriteString(s.Name + "\n")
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
			hash, _ := v.Blob()
			r.blobs[hash] = true
		case value.DeferredKind:
			for _, piece := range v.Pieces() {
				text.WriteString(piece.Literal + "\n")
			}
		case value.NullKind:
		default:
			text.WriteString(v.String() + "\n")
		}
	}
	for _, v := range s.Props.Map().All() {
		add(v)
	}
	if scripted {
		add(value.List(s.Rendered, s.Received))
	}
	r.own = worded(text.String())
}

func partsWords(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

func words(text string) []string { return strings.FieldsFunc(text, partsWords) }

// wordsAlsoIn tells, for each word of a diff, whether text has it too. A set of all the words of text would cost much more.
func wordsAlsoIn(diff, text string) map[string]bool {
	found := map[string]bool{}
	for _, word := range words(diff) {
		found[word] = false
	}
	for word := range strings.FieldsFuncSeq(text, partsWords) {
		if known, wanted := found[word]; wanted && !known {
			found[word] = true
		}
	}
	return found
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
		return added || slices.ContainsFunc(r.parts, func(part wordedText) bool { return strings.Contains(part.text, strings.TrimSpace(line)) })
	}
	for _, word := range found {
		ownWording := added && r.complete && !oldWords[word]
		if !ownWording && !slices.ContainsFunc(r.parts, func(part wordedText) bool { return part.words[word] }) {
			return false
		}
	}
	return true
}

// keepWritten returns a masked unified diff without the text of the lines that the recipe did not write.
func keepWritten(diff, before string, recipe recipeText) string {
	var b strings.Builder
	oldWords, inHunk := wordsAlsoIn(diff, before), false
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
