package pure

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"strings"
	"sync"

	"simmer/internal/diag"
	"simmer/internal/eval"
)

// The flags have Python's values.
const (
	flagIgnoreCase = 2
	flagMultiline  = 8
	flagDotAll     = 16
	flagVerbose    = 64
)

// An anchor says where in the text a match must lie.
type anchor int

const (
	anywhere anchor = iota
	atStart
	wholeText
)

type pattern struct {
	source string
	flags  int
	anchor anchor
}

// A patternCache spares a loop from compiling its pattern each time round.
type patternCache struct {
	mu       sync.Mutex
	compiled map[pattern]*regexp.Regexp
}

func (pc *patternCache) get(p pattern) (*regexp.Regexp, error) {
	const most = 64
	pc.mu.Lock()
	defer pc.mu.Unlock()
	if re := pc.compiled[p]; re != nil {
		return re, nil
	}
	re, err := p.compile()
	if err != nil {
		return nil, err
	}
	if pc.compiled == nil || len(pc.compiled) >= most {
		pc.compiled = map[pattern]*regexp.Regexp{}
	}
	pc.compiled[p] = re
	return re, nil
}

func (p pattern) compile() (*regexp.Regexp, error) {
	const longest = 64 << 10
	if len(p.source) > longest {
		return nil, eval.Limit(`Test a long list of choices with "in".`, "The pattern is longer than %d KiB.", longest>>10)
	}
	if p.flags&^(flagIgnoreCase|flagMultiline|flagDotAll|flagVerbose) != 0 {
		return nil, diag.New(diag.Pos{}, "invalid call", "%d is not a set of flags.", p.flags).WithHint("Join re.I, re.M, re.S and re.X with |.")
	}
	source := translate(p.source, p.flags&flagVerbose != 0)
	if _, err := syntax.Parse(source, syntax.Perl); err != nil { // alone, since the wrapping could balance "a)(b"
		return nil, p.explain(err)
	}
	modes := ""
	for i, flag := range []int{flagIgnoreCase, flagMultiline, flagDotAll} {
		if p.flags&flag != 0 {
			modes += "ims"[i : i+1]
		}
	}
	source = "(?" + modes + ":" + source + ")"
	if p.anchor != anywhere {
		source = `\A` + source
	}
	if p.anchor == wholeText {
		source += `\z`
	}
	re, err := regexp.Compile(source)
	if err != nil {
		return nil, p.explain(err)
	}
	return re, nil
}

func (p pattern) explain(err error) error {
	d := diag.New(diag.Pos{}, "invalid regular expression", "Cannot read %.80q: %s.", p.source, strings.TrimPrefix(err.Error(), "error parsing regexp: "))
	if fault, ok := errors.AsType[*syntax.Error](err); ok {
		switch at := fault.Expr; {
		case strings.HasPrefix(at, "(?="), strings.HasPrefix(at, "(?!"), strings.HasPrefix(at, "(?<="), strings.HasPrefix(at, "(?<!"):
			d.Hint = "RE2 cannot look ahead or behind. Capture that text in a group instead."
		case at == "(?P", len(at) == 2 && at[0] == '\\' && strings.Contains(digits, at[1:]):
			d.Hint = "RE2 has no back-references. Capture both parts, and compare them."
		}
	}
	return d.WithHint("Use re.escape(...) for text that must match as it is.")
}

// translate rewrites the forms of Python's that RE2 spells differently.
func translate(source string, verbose bool) string {
	if rest, ok := strings.CutPrefix(source, "(?x)"); ok {
		source, verbose = rest, true
	}
	var out strings.Builder
	for source != "" {
		unit := source[:unitLength(source)]
		switch source = source[len(unit):]; {
		case unit == `\Z`:
			out.WriteString(`\z`)
		case unit == "{" && strings.HasPrefix(source, ",") && strings.HasPrefix(strings.TrimLeft(source[1:], digits), "}"):
			out.WriteString("{0")
		case verbose && unit == "#":
			_, source, _ = strings.Cut(source, "\n")
		case verbose && strings.Trim(unit, " \t\r\n\f\v") == "":
		default:
			out.WriteString(unit)
		}
	}
	return out.String()
}

// unitLength returns the length of the escape, class or byte that source starts with.
func unitLength(source string) int {
	switch source[0] {
	case '\\':
		return min(2, len(source))
	case '[':
		first := len(source) - len(strings.TrimPrefix(source[1:], "^"))
		for i := first; i < len(source); i++ {
			switch {
			case source[i] == '\\':
				i++
			case strings.HasPrefix(source[i:], "[:"):
				if _, rest := cutRun(source[i+2:], letters+"^"); strings.HasPrefix(rest, ":]") {
					i = len(source) - len(rest) + 1
				}
			case source[i] == ']' && i > first:
				return i + 1
			}
		}
		return len(source)
	}
	return 1
}
