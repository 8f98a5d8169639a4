package datafile

import (
	"errors"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"simmer/internal/value"
)

// The numbers of YAML 1.1 as Psych narrows and widens them: commas may group
// digits, an exponent needs a dot and a sign, and base 60 has two or three parts.
var (
	yamlInt    = lazyRegexp(`^[-+]?(0b[01_,]+|0x[[:xdigit:]_,]+|0[0-7_,]*|[1-9]([_,]?\d)*)$`)
	yamlFloat  = lazyRegexp(`^[-+]?(\d[\d_,]*\.\d*|\.\d+)([eE][-+]\d+)?$`)
	yamlBase60 = lazyRegexp(`^[-+]?\d[\d_]*(:[0-5]?\d){1,2}(\.[\d_]*)?$`)
)

func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// plainScalar gives unquoted text its type. It fails only for a number with more
// than maxDigits digits.
func plainScalar(text string) (v value.Value, ok bool) {
	if len(text) <= len("false") {
		switch strings.ToLower(text) {
		case "", "~", "null":
			return value.Value{}, true
		case "yes", "true", "on":
			return value.Bool(true), true
		case "no", "false", "off":
			return value.Bool(false), true
		case ".inf", "+.inf":
			return value.Float(math.Inf(1)), true
		case "-.inf":
			return value.Float(math.Inf(-1)), true
		case ".nan":
			return value.Float(math.NaN()), true
		}
	}
	if !isDigit(text[0]) && strings.IndexByte("+-.", text[0]) < 0 {
		return value.String(text), true
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && (text[0] > '0' || text == "0") {
		return value.Int(n), true
	}
	var read func(string) (value.Value, bool)
	switch {
	case strings.Contains(text, ":") && yamlBase60().MatchString(text):
		read = readBase60
	case strings.Contains(text, ".") && yamlFloat().MatchString(text):
		read = readFloat
	case yamlInt().MatchString(text):
		read = readInt
	default:
		return value.String(text), true
	}
	if len(text) > maxDigits {
		return value.String(text), false
	}
	if v, ok := read(text); ok {
		return v, true
	}
	return value.String(text), true
}

func ungrouped(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "_", ""), ",", "")
}

func readInt(text string) (value.Value, bool) {
	n, ok := new(big.Int).SetString(ungrouped(text), 0)
	if !ok {
		return value.Value{}, false
	}
	return value.BigInt(n), true
}

// readFloat overflows to infinity, as Ruby does.
func readFloat(text string) (value.Value, bool) {
	f, err := strconv.ParseFloat(ungrouped(text), 64)
	return value.Float(f), err == nil || errors.Is(err, strconv.ErrRange)
}

// readBase60 follows Psych, for which the first part is always hours and alone
// takes the sign: 1:30 is 5400, and -1:30 is -1800.
func readBase60(text string) (value.Value, bool) {
	whole, fractional := new(big.Int), 0.0
	weight := int64(3600)
	for part := range strings.SplitSeq(text, ":") {
		part, _, _ = strings.Cut(part, "__") // Ruby stops at an underscore that is not between digits
		part, _, _ = strings.Cut(part, "._")
		if n, ok := new(big.Int).SetString(ungrouped(part), 10); ok {
			whole.Add(whole, n.Mul(n, big.NewInt(weight)))
		}
		f, _ := readFloat(part)
		fractional += float64(f.Float() * float64(weight))
		weight /= 60
	}
	if strings.Contains(text, ".") {
		return value.Float(fractional), true
	}
	return value.BigInt(whole), true
}

// asFloat converts a number, or a string that spells one.
func asFloat(v value.Value) (float64, bool) {
	if v.Kind() == value.FloatKind {
		return v.Float(), true
	}
	f, ok := readFloat(v.String())
	return f.Float(), ok
}
