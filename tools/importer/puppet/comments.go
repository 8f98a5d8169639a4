package puppet

import (
	"sort"
	"strings"

	"simmer/internal/lazy"
	"simmer/tools/importer/code"
	"simmer/tools/importer/puppetast"
)

// commentsUpTo returns the lines of the comments before an offset that have not been written, each with its #.
func (t *translator) commentsUpTo(offset int) (lines []string) {
	if t.Language == code.Jinja {
		return nil
	}
	all := t.tree.Comments
	for i := sort.Search(len(all), func(i int) bool { return all[i].Offset >= t.said }); i < len(all) && all[i].Offset < offset; i++ {
		text, inBlock := strings.CutPrefix(all[i].Text, "/*")
		if !inBlock {
			lines = append(lines, strings.TrimSpace(text))
			continue
		}
		for line := range strings.Lines(strings.TrimSpace(strings.TrimSuffix(text, "*/"))) {
			lines = append(lines, strings.TrimSpace("# "+strings.TrimPrefix(strings.TrimSpace(line), "* ")))
		}
	}
	t.said = max(t.said, offset)
	return withoutLintMarks(lines)
}

// withoutLintMarks drops the comments that speak to puppet-lint, and keeps the others from holding a line break.
func withoutLintMarks(lines []string) (kept []string) {
	for _, line := range lines {
		if !strings.HasPrefix(strings.TrimLeft(line, "# "), "lint:") {
			kept = append(kept, strings.ReplaceAll(line, "\r", " "))
		}
	}
	return kept
}

// commentsBefore returns the comments above n, and the one that ends its first line.
func (t *translator) commentsBefore(n *puppetast.Node) []string {
	line, _, _ := strings.Cut(t.tree.Between(n.Offset, n.Offset+lookAhead), "\n")
	return t.commentsUpTo(n.Offset + len(line))
}

// lookAhead bounds the search for the end of a line.
const lookAhead = 400

func (t *translator) emitComments(lines []string) {
	for _, line := range lines {
		t.emit(&code.Statement{Form: code.Comment, Text: line})
	}
}

// introduce emits the blank line and the comments that stand before a statement.
func (t *translator) introduce(n *puppetast.Node, first bool) {
	if t.Language == code.Jinja {
		return
	}
	above := strings.Split(t.tree.Between(n.Offset-10*lookAhead, n.Offset), "\n")
	i := len(above) - 2
	for i >= 0 && strings.HasPrefix(strings.TrimSpace(above[i]), "#") {
		i--
	}
	if !first && i >= 0 && strings.TrimSpace(above[i]) == "" {
		t.emit(&code.Statement{Form: code.Blank})
	}
	t.emitComments(t.commentsBefore(n))
}

// A documentation is what the comments above a definition say.
type documentation struct {
	all, rest  []string // with and without what is said of the parameters
	summary    string
	parameters map[string]string
}

var (
	// Puppet Strings writes "@param [Type] name text", and RDoc wrote "[*name*] text".
	parameterTag = lazy.Regexp(`^#\s*(?:@param\s+(?:\[.*?\]\s+)?\$?(\w+)|\[\*\$?(\w+)\*\]:?)\s*(.*)`)
	otherTag     = lazy.Regexp(`^#\s?(@\w+|=|\S)`)
)

// readDocs reads the comments above a definition.
func (t *translator) readDocs(n *puppetast.Node) documentation {
	docs := documentation{all: t.commentsUpTo(n.Offset), parameters: map[string]string{}}
	declared := map[string]bool{}
	for _, p := range n.Params {
		declared[p.Name] = true
	}
	parameter, inSummary := "", false
	for _, line := range docs.all {
		words := strings.TrimSpace(strings.TrimLeft(line, "#"))
		tag := parameterTag().FindStringSubmatch(line)
		isIndented := !otherTag().MatchString(line)
		switch {
		case tag != nil && declared[tag[1]+tag[2]]:
			parameter, inSummary = tag[1]+tag[2], false
			docs.parameters[parameter] = tag[3]
			continue
		case parameter != "" && isIndented:
			docs.parameters[parameter] = strings.TrimSpace(docs.parameters[parameter] + " " + words)
			continue
		case strings.HasPrefix(words, "@summary") || inSummary && isIndented && words != "":
			docs.summary = strings.TrimSpace(docs.summary + " " + strings.TrimSpace(strings.TrimPrefix(words, "@summary")))
			inSummary, line = true, strings.TrimSpace("# "+strings.TrimSpace(strings.TrimPrefix(words, "@summary")))
			if line == "#" {
				continue
			}
		default:
			inSummary = false
		}
		parameter = ""
		docs.rest = append(docs.rest, line)
	}
	for len(docs.rest) > 0 && docs.rest[len(docs.rest)-1] == "#" {
		docs.rest = docs.rest[:len(docs.rest)-1]
	}
	return docs
}
