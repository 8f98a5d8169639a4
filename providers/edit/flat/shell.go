package flat

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"simmer/providers/edit/page"
)

const shellSpecial = "\"\\$`" // within double quotes

func shell() *dialect {
	return &dialect{
		program:   "the shell",
		separator: "=",
		parse:     parseShell,
		repeats:   func(string) repetition { return lastWins },
		quote:     quoteShell,
		yes:       "true",
		no:        "false",
	}
}

// quoteShell uses the forms that systemd's EnvironmentFile reads as the shell does.
func quoteShell(_, text string) string {
	switch {
	case only(text, alphanumeric+"_-+.,:/@%="):
		return text
	case strings.ContainsAny(text, shellSpecial) && !strings.Contains(text, "'"):
		return "'" + text + "'"
	}
	return doubleQuoted(text, shellSpecial)
}

// A script collects the assignments of a shell file.
type script struct {
	text   string
	breaks []int // the offset of each line break
	doc    *document
}

func parseShell(lines []string) (*document, error) {
	s := script{text: strings.Join(lines, "\n") + "\n", doc: newDocument(lines)}
	// The parser takes only UTF-8, and the shell any bytes. Offsets stay the same.
	masked := []byte(s.text)
	for i, c := range masked {
		if c == '\n' {
			s.breaks = append(s.breaks, i)
		}
		if c >= 0x80 || c == '\r' {
			masked[i] = '%'
		}
	}
	file, err := syntax.NewParser().Parse(shallowReader{strings.NewReader(string(masked))}, "")
	if errors.Is(err, errTooDeep) {
		return nil, err
	}
	if err != nil {
		fault, _ := errors.AsType[syntax.ParseError](err) // its text may quote the file
		return nil, fmt.Errorf("line %d: it is not valid shell; mend it, or %w", max(1, fault.Pos.Line()), ErrOtherFormat)
	}
	for _, statement := range file.Stmts {
		call, isCall := statement.Cmd.(*syntax.CallExpr)
		if isCall && len(call.Args) > 1 && strings.HasPrefix(call.Args[1].Lit(), "=") {
			return nil, fmt.Errorf(`line %d: the shell allows no blank before "="; remove it, or %w`,
				call.Pos().Line(), ErrOtherFormat)
		}
		s.readStatement(statement)
	}
	return s.doc, nil
}

// plainAssignments returns those of a statement that surely run, and do nothing else.
func plainAssignments(statement *syntax.Stmt) []*syntax.Assign {
	if statement.Background || len(statement.Redirs) > 0 {
		return nil
	}
	switch command := statement.Cmd.(type) {
	case *syntax.CallExpr:
		if len(command.Args) == 0 {
			return command.Assigns
		}
	case *syntax.DeclClause:
		return command.Args
	}
	return nil
}

func (s script) readStatement(statement *syntax.Stmt) {
	plain := plainAssignments(statement)
	for _, assign := range plain {
		if !assign.Naked && assign.Name != nil {
			s.doc.add(s.entry(assign))
			s.doc.ends[""] = s.lineOf(int(statement.End().Offset())) + 1
		}
	}
	if plain != nil {
		return
	}
	if call, ok := statement.Cmd.(*syntax.CallExpr); ok {
		for _, assign := range call.Assigns {
			s.refuse(assign, assign.Name.Value, "the variable is set only for the command that follows it")
		}
	}
	syntax.Walk(statement, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.FuncDecl, *syntax.Subshell, *syntax.CmdSubst: // what they assign does not last
			return false
		case *syntax.Stmt:
			for _, assign := range plainAssignments(node) {
				if !assign.Naked && assign.Name != nil {
					s.refuse(assign.Name, assign.Name.Value, "the variable is set inside another command")
				}
			}
		case *syntax.CallExpr:
			for i := 1; i < len(node.Args) && node.Args[0].Lit() == "unset"; i++ {
				s.refuse(node, node.Args[i].Lit(), "the variable is unset")
			}
		}
		return true
	})
}

// refuse records that a variable is changed in a way that an edit cannot follow.
func (s script) refuse(node syntax.Node, name, how string) {
	line := s.lineOf(int(node.Pos().Offset()))
	s.doc.entries = append(s.doc.entries, entry{
		from: line, to: line + 1, key: name, shared: true,
		problem: how + "; change that line with line(...), or use a template",
	})
}

func (s script) lineOf(offset int) int {
	line, _ := slices.BinarySearch(s.breaks, min(offset, len(s.text)-1))
	return line
}

func (s script) entry(assign *syntax.Assign) entry {
	start, name := int(assign.Pos().Offset()), assign.Name.Value
	valueAt := min(start+len(name)+1, len(s.text)-1)
	end := valueAt
	e := entry{key: name, name: name, separator: "=", literal: true}
	if assign.Value != nil {
		end = min(max(end, int(assign.Value.End().Offset())), len(s.text)-1)
		e.value, e.literal = s.literal(assign.Value.Parts, false)
	}
	e.from, e.to = s.lineOf(start), s.lineOf(end)+1
	e.raw = s.text[valueAt:end]
	e.lead = s.text[strings.LastIndexByte(s.text[:start], '\n')+1 : start]
	e.tail, _, _ = strings.Cut(s.text[end:], "\n")
	prefix := strings.TrimSpace(e.lead)
	e.shared = prefix != "" && prefix != "export" || !skipped(e.tail, "#") && strings.TrimSpace(e.tail) != ";"
	if above := s.text[:start-len(e.lead)]; page.Indent(e.lead) == e.lead && strings.HasSuffix(above, "\\\n") {
		e.shared = true
	}
	if assign.Append || assign.Array != nil || assign.Index != nil {
		e.problem = "the variable is an array, or is added to; change that line with line(...), or use a template"
	}
	return e
}

// literal returns the text of a word, unless the shell would expand a part of it.
func (s script) literal(parts []syntax.WordPart, quoted bool) (string, bool) {
	var b strings.Builder
	for _, part := range parts {
		source := s.text[min(int(part.Pos().Offset()), len(s.text)):min(int(part.End().Offset()), len(s.text))]
		switch part := part.(type) {
		case *syntax.Lit:
			if strings.Contains(source, "\\\n") || !quoted && strings.ContainsAny(source, `~\`) {
				return "", false
			}
			b.WriteString(unescape(source, shellSpecial))
		case *syntax.SglQuoted:
			if part.Dollar {
				return "", false
			}
			b.WriteString(strings.Trim(source, "'"))
		case *syntax.DblQuoted:
			text, ok := s.literal(part.Parts, true)
			if !ok || part.Dollar {
				return "", false
			}
			b.WriteString(text)
		default:
			return "", false
		}
	}
	return b.String(), true
}
