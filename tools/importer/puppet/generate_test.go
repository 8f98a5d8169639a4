//go:build system

package puppet

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A grammar has the literals and the other forms of each sort of value. See testdata/expressions.txt.
type grammar struct {
	literals, forms map[string][]string
	allForms        []string
}

func readGrammar(t *testing.T) *grammar {
	text, err := os.ReadFile("testdata/expressions.txt")
	if err != nil {
		t.Fatal(err)
	}
	g := &grammar{literals: map[string][]string{}, forms: map[string][]string{}}
	heading := regexp.MustCompile(`^\[([a-z]+)\]$`)
	sort, pastLiterals := "", false
	for line := range strings.SplitSeq(string(text), "\n") {
		switch {
		case line == "" || line[0] == '#':
		case heading.MatchString(line):
			sort, pastLiterals = strings.Trim(line, "[]"), false
		case line == "---":
			pastLiterals = true
		case pastLiterals:
			g.forms[sort] = append(g.forms[sort], line)
			if sort != "type" { // which is no value that can be printed
				g.allForms = append(g.allForms, line)
			}
		default:
			g.literals[sort] = append(g.literals[sort], line)
		}
	}
	return g
}

// A generator writes one program.
type generator struct {
	*grammar
	random      *rand.Rand
	assignments []string
}

var hole = regexp.MustCompile(`«\w+»`)

// program returns statements that leave the value of a form, as JSON, in $result.
func (g *grammar) program(random *rand.Rand, form string) string {
	w := &generator{grammar: g, random: random}
	value := w.fill(form, 2)
	return strings.Join(append(w.assignments, "$value = "+value, "$result = to_json([$value])"), "\n")
}

func (w *generator) pick(choices []string) string { return choices[w.random.IntN(len(choices))] }

func (w *generator) fill(form string, depth int) string {
	return hole.ReplaceAllStringFunc(form, func(sort string) string {
		return w.operand(strings.Trim(sort, "«»"), depth, strings.Contains(form, "${«"))
	})
}

// operand returns a value of a sort. The translator writes other code for a value whose type it knows, so
// it may be in place, in a variable, or in a variable about which nothing is known.
func (w *generator) operand(sort string, depth int, inVariable bool) string {
	isUnion := sort == "any" || sort == "scalar"
	text := w.pick(w.literals[sort])
	isLiteral := true
	switch {
	case depth > 0 && len(w.forms[sort]) > 0 && w.random.IntN(5) == 0:
		text, isLiteral = w.fill(w.pick(w.forms[sort]), depth-1), false
	case isUnion && w.random.IntN(8) > 0:
		plain := slices.DeleteFunc(slices.Clone(w.forms[sort]), func(form string) bool { return hole.FindString(form) != form })
		return w.operand(strings.Trim(w.pick(plain), "«»"), depth, inVariable)
	}
	switch way := w.random.IntN(3); {
	case sort == "type":
		return text
	case way == 0:
		text = "dig([" + text + "], 0)"
	case way == 1 || inVariable:
	case isLiteral && text[0] != '-' && text[0] != '{':
		return text
	default:
		return "(" + text + ")"
	}
	name := fmt.Sprintf("$v%d", len(w.assignments))
	w.assignments = append(w.assignments, name+" = "+text)
	return name
}
