package flat

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"simmer/internal/value"
)

// probe returns the entry that the program would read from a file with just the key
// and raw. It fails unless the program takes raw whole, as that key's value.
func (e *editor) probe(raw string) (entry, bool) {
	lines := strings.Split(e.name()+cmp.Or(e.setting.Separator, e.dialect.separator)+raw, "\n")
	if e.newHeader != "" {
		lines = slices.Insert(lines, 0, e.newHeader)
	}
	doc, err := e.dialect.parse(lines)
	if err != nil || len(doc.entries) != 1 || strings.ContainsAny(strings.Join(lines, ""), "\r\n\x00") {
		return entry{}, false
	}
	read := doc.entries[0]
	return read, e.isOurs(read) && read.raw == raw && read.problem == ""
}

// name returns the key as a new line spells it.
func (e *editor) name() string {
	if e.dialect.spell != nil {
		return e.dialect.spell(e.setting.Key)
	}
	return e.setting.Key
}

// encode returns an entry that gives the key v.
func (e *editor) encode(v value.Value) (entry, error) {
	d, text := e.dialect, v.String()
	if among(e.key, d.negated) && among(strings.ToLower(text), "0 no false off") {
		return entry{negated: true}, nil
	}
	if v.Kind() == value.BoolKind {
		return e.encodeBool(v.Bool()), nil
	}
	want, ok := e.probe(text)
	mayKeep := e.setting.Quoting == KeepQuoted || e.setting.Quoting == KeepWritten
	kept := mayKeep && ok && (d.written == nil || d.written(text))
	if d.quote != nil && e.setting.Quoting != Raw && !kept {
		raw := d.quote(e.key, text)
		want, ok = e.probe(raw)
		ok = ok && (raw == text || !want.literal || want.value == text)
	}
	switch {
	case !ok:
		return entry{}, fmt.Errorf(`%s would not read back "value" as it is given; look for a line break, `+
			"a blank or backslash at its end, an open quote or a comment in it", d.program)
	case strings.Contains(want.raw, "\n") && e.page.Ending != "\n":
		return entry{}, errors.New(`"value" has a line break, which a file with CRLF endings would change`)
	}
	return want, nil
}

func (e *editor) encodeBool(truth bool) entry {
	raw := e.dialect.no
	if truth {
		raw = e.dialect.yes
	}
	want, _ := e.probe(raw) // each dialect reads its own two words
	if raw == "" {
		want.separator = ""
	}
	return want
}

// isFlag reports whether the entry is a key with no value, not even an empty one.
func (e entry) isFlag() bool { return e.separator == "" }

// holds reports whether the program reads have as it would read want.
func (e *editor) holds(have, want entry) bool {
	switch {
	case have.oldName:
		return false
	case have.negated || want.negated:
		return have.negated == want.negated
	case among(e.key, e.dialect.negated) && want.isFlag():
		return true // with any value it is on
	case e.dialect.same != nil && have.literal && want.literal && e.dialect.same(e.key, have.value, want.value):
		return true
	}
	if e.dialect.anyBool && e.setting.Value.Kind() == value.BoolKind {
		word := strings.ToLower(cmp.Or(have.value, have.raw))
		if e.setting.Value.Bool() {
			return among(word, "1 yes true on") || have.isFlag() && want.isFlag()
		}
		return among(word, "0 no false off")
	}
	if have.isFlag() != want.isFlag() {
		return false
	}
	return have.raw == want.raw || have.literal && want.literal && have.value == want.value
}

// items returns the items that an entry lists on its line, or nil if it is one item.
func (e *editor) items(of entry) []string {
	if !among(e.key, e.dialect.wordLists) {
		return nil
	}
	words, _ := splitWords(of.raw)
	return words
}

// sameItem compares two words of a list, whether or not they are in quotes.
func sameItem(a, b string) bool {
	bare := strings.NewReplacer(`"`, "", "'", "")
	return bare.Replace(a) == bare.Replace(b)
}

// without returns the words that are not among gone.
func without(words, gone []string) []string {
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool {
		return slices.ContainsFunc(gone, func(other string) bool { return sameItem(word, other) })
	})
}

// addItems adds a line for each wanted value that found lacks.
func (e *editor) addItems(found []entry) {
	var lacking []entry
	for _, want := range e.wanted {
		words, has := e.items(want), false
		listed := len(words) > 0
		for _, have := range slices.Concat(found, lacking) {
			words = without(words, e.items(have))
			has = has || e.holds(have, want)
		}
		if has || listed && len(words) == 0 {
			continue
		}
		if listed {
			want.raw = strings.Join(words, " ")
		}
		lacking = append(lacking, want)
	}
	e.insert(found, lacking)
}

// takeItems removes the wanted values from found, and the lines that this leaves empty.
func (e *editor) takeItems(found []entry) {
	for _, have := range slices.Backward(found) {
		words := e.items(have)
		left, named := words, false
		for _, want := range e.wanted {
			left = without(left, e.items(want))
			named = named || e.holds(have, want)
		}
		switch {
		case named || len(words) > 0 && len(left) == 0:
			e.page.Replace(have.from, have.to)
		case len(left) < len(words):
			for i, word := range words {
				if !slices.Contains(left, word) {
					words[i] = ""
				}
			}
			e.replaceWords(have, words)
		}
	}
}
