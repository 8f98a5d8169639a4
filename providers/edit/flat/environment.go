package flat

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A unit's Environment lines hold variables. Each is a key of its own, whose last assignment wins.

// writtenAssignment matches an assignment that has no quotes or escapes, or whose quotes
// enclose all of it or all of its value.
var writtenAssignment = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\w+=([^"'\\]*|"(\\.|[^"\\])*"|'[^']*')|"\w+=(\\.|[^"\\])*"|'\w+=[^']*')$`)
})

// quoteAssignment quotes NAME=value, unless it is one or more assignments in the unit's syntax already.
func quoteAssignment(text string, literal bool) string {
	words, closed := splitWords(text)
	isOther := func(word string) bool { return !writtenAssignment().MatchString(word) }
	isWritten := closed && !literal && !slices.ContainsFunc(words, isOther) && !strings.Contains(text, "\n")
	if isWritten || !strings.ContainsAny(text, blanks+"\n\"'\\") {
		return text
	}
	return strings.ReplaceAll(doubleQuoted(text, `"\`), "\n", `\n`)
}

// isPercentEncoded reports whether text has a "%" before a digit, as a URL may. That is
// no specifier, and systemd would drop the assignment.
func isPercentEncoded(text string) bool {
	parts := strings.Split(strings.ReplaceAll(text, "%%", ""), "%")
	return slices.ContainsFunc(parts[1:], func(rest string) bool { return strings.IndexAny(rest, digits) == 0 })
}

// unquoteAssignment takes the quotes off a word. Escapes other than those of quotes stay.
func unquoteAssignment(word string) string {
	return sshdArgument(strings.ReplaceAll(word, `\\`, `\\\\`))
}

func variableName(word string) string {
	name, _, _ := strings.Cut(unquoteAssignment(word), "=")
	return name
}

// editVariables sets or deletes the wanted variables among found, and leaves the others.
func (e *editor) editVariables(found []entry) error {
	lines := make([][]string, len(found))
	for i, have := range found {
		var closed bool
		lines[i], closed = splitWords(have.raw)
		if !closed {
			return fmt.Errorf("line %d: a quote is not closed; close it", have.from+1)
		}
	}
	var lacking []entry
	for _, word := range e.wantedVariables() {
		want := unquoteAssignment(word)
		var assignments []*string
		for _, words := range lines {
			for i := range words {
				if variableName(words[i]) == variableName(word) {
					assignments = append(assignments, &words[i])
				}
			}
		}
		last := len(assignments) - 1
		holds := last >= 0 && unquoteAssignment(*assignments[last]) == want
		switch {
		case e.setting.Present && !isAssignment(want):
			return errors.New(`"value" is no assignment; write it as NAME=value`)
		case e.setting.Present && last < 0:
			lacking = append(lacking, entry{separator: "=", raw: word})
		case e.setting.Present && !holds:
			*assignments[last] = word
		case !e.setting.Present && (holds || !isAssignment(want)):
			for _, assignment := range assignments {
				*assignment = ""
			}
		}
	}
	e.insert(found, lacking)
	for i, have := range slices.Backward(found) {
		e.replaceWords(have, lines[i])
	}
	return nil
}

// wantedVariables returns the setting's assignments. Of several with one name, the last counts.
func (e *editor) wantedVariables() (wanted []string) {
	for _, want := range e.wanted {
		for _, word := range e.items(want) {
			wanted = slices.DeleteFunc(wanted, func(other string) bool { return variableName(other) == variableName(word) })
			wanted = append(wanted, word)
		}
	}
	return wanted
}
