package datafile

import (
	"errors"
	"fmt"
	"io"
	"sort"
	"strings"

	"go.yaml.in/yaml/v3"

	"simmer/internal/diag"
	"simmer/internal/memcap"
	"simmer/internal/value"
)

// maxMarks bounds the punctuation in a YAML file. The parser builds its whole
// tree, at some 200 bytes a node, before a value can be counted; but it makes no
// node without a mark, and a value needs at most two.
const maxMarks = 2 * value.MaxItems

// parseYAML returns the root of the only document in text that is not empty, or
// nil if there is none.
func parseYAML(file, text string) (*yaml.Node, error) {
	if err := checkMarks(file, text); err != nil {
		return nil, err
	}
	const node = 250 // bytes
	if err := (memcap.Cost{"- ": node, ",": node, ": ": 2 * node}).Check(text); err != nil {
		return nil, diag.New(diag.Pos{File: file}, "limit exceeded", "The file cannot be read: %v.", err).
			WithHint("Split it, or let simmer have more memory.")
	}
	text = asVersion11(text)
	roots, err := documents(text)
	switch {
	case err != nil:
		return nil, syntaxError(file, text, err)
	case len(roots) == 0:
		return nil, nil
	case len(roots) > 1:
		return nil, diag.New(diag.At(file, roots[1].Line, 0), "invalid YAML", "The file holds a second document.").
			WithHint(`Remove the "---" line between the two, or move this one to its own file.`)
	}
	return roots[0], nil
}

// asVersion11 rewrites a "%YAML 1.2" directive, which Psych ignores and the parser
// would refuse.
func asVersion11(text string) string {
	at := 0
	for line := range strings.Lines(text) {
		if rest, ok := strings.CutPrefix(text[at:], "%YAML 1.2"); ok {
			return text[:at] + "%YAML 1.1" + rest
		}
		if bare := strings.TrimSpace(line); bare != "" && bare[0] != '#' && bare[0] != '%' {
			break
		}
		at += len(line)
	}
	return text
}

// documents returns the roots of the first two documents that are not empty.
func documents(text string) ([]*yaml.Node, error) {
	var roots []*yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); len(roots) < 2; {
		var doc yaml.Node
		if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		for _, n := range doc.Content {
			if n.Kind != yaml.ScalarNode || n.Value != "" || n.Style != 0 || n.Anchor != "" {
				roots = append(roots, n)
			}
		}
	}
	return roots, nil
}

func checkMarks(file, text string) error {
	if len(text) <= maxMarks {
		return nil
	}
	marks := 0
	for i := 1; i < len(text)-1; i++ {
		switch text[i] {
		case ',', '[', '{', '#':
			marks++
		case '-', ':', '?':
			// Beyond ASCII lie more line breaks.
			if next := text[i+1]; next <= ' ' || next > '~' || text[i-1] == '"' || text[i-1] == '\'' {
				marks++
			}
		}
		if marks > maxMarks {
			return diag.New(diag.Offset(file, text, i), "limit exceeded",
				"The file holds more than %d commas, colons, dashes, brackets and comments.", maxMarks).
				WithHint("Split it, or ship it as a cookbook file.")
		}
	}
	return nil
}

func syntaxError(file, text string, err error) error {
	line, problem := 0, strings.TrimPrefix(err.Error(), "yaml: ")
	if _, err := fmt.Sscanf(problem, "line %d:", &line); err == nil {
		_, problem, _ = strings.Cut(problem, ": ")
	}
	const worthSearching = 256 << 10
	if len(text) <= worthSearching {
		line = faultyLine(text)
	}
	pos := diag.At(file, max(line, 1), 0)
	if strings.HasPrefix(problem, "exceeded max depth") {
		return value.TooDeep(pos)
	}
	return diag.New(pos, "invalid YAML", "%s.", strings.ToUpper(problem[:1])+problem[1:]).
		WithHint(syntaxHint(problem, diag.Line(text, line)))
}

// faultyLine returns the first line after which text, cut short, fails as it does
// whole. The parser itself names the start of the enclosing block, which may be
// far above, or no line at all.
func faultyLine(text string) int {
	text = "\n" + text // the parser words errors differently for a block on its first line
	var ends []int
	end := 0
	for line := range strings.Lines(text) {
		end += len(line)
		ends = append(ends, end)
	}
	_, whole := documents(text)
	return sort.Search(len(ends)-1, func(i int) bool {
		_, err := documents(text[:ends[i]])
		return err != nil && whole != nil && err.Error() == whole.Error()
	})
}

func syntaxHint(problem, line string) string {
	has := func(part string) bool { return strings.Contains(problem, part) }
	switch {
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		return "Indent with spaces, not tabs."
	case has("unknown anchor"):
		return `Define the anchor with "&" above its first use. Put text that starts with "*" in quotes.`
	case has("cannot start any token"), has("alphabetic or numeric"):
		return "Put text that starts with %, @, `, * or & in quotes."
	case has("mapping values are not allowed"):
		return `Check the indentation, and put text that holds ": " in quotes.`
	case has("escape"), has("hexdecimal"):
		return `Write a backslash as \\, or use single quotes.`
	case has("end of stream"), has("document indicator"):
		return "Close the quotes."
	case has("',' or"), has("node content"):
		return "Check the commas and brackets from here on."
	case has("control characters"):
		return "Remove the control character, or write it as an escape in double quotes."
	}
	return "Check the indentation, quotes and colons up to here."
}
