// Package datafile reads the data formats that Chef and Puppet repos are written
// in: JSON, YAML, and the Ruby that only states data. Every value carries
// its file and line, and every error is a *diag.Diagnostic.
package datafile

import (
	"strings"

	"simmer/internal/diag"
	"simmer/internal/value"
)

// maxDigits bounds the text of a number, since reading a big int is quadratic.
const maxDigits = 400

// Parse is Reader.Parse for a caller that has no use for warnings.
func Parse(file string, data []byte) (value.Value, error) { return new(Reader).Parse(file, data) }

func checkSize(file string, data []byte) error {
	if len(data) > value.MaxFileSize {
		return diag.New(diag.At(file, 1, 0), "limit exceeded", "The file is larger than %d MiB.", value.MaxFileSize>>20).
			WithHint("Split it, or ship it as a cookbook file.")
	}
	return nil
}

// sourceText returns a file's text with no byte order mark and LF line endings.
// Both YAML and Ruby read CRLF as LF, inside strings too.
func sourceText(file string, data []byte) (string, error) {
	if err := checkSize(file, data); err != nil {
		return "", err
	}
	text, err := diag.UTF8Text(file, data)
	return strings.ReplaceAll(text, "\r\n", "\n"), err
}

func tooMuchText(pos diag.Pos) error {
	return diag.New(pos, "limit exceeded", "The data expands to more than %d MiB of text.", value.MaxText>>20).
		WithHint("Repeat less of it, or ship it as a cookbook file.")
}

func longNumber(pos diag.Pos) error {
	return diag.New(pos, "limit exceeded", "The number has more than %d digits.", maxDigits).
		WithHint("Put it in quotes if it is text.")
}

// entry pairs a key with its value. A scalar that is neither string nor int is
// named as Ruby names it in JSON.
func entry(key, v value.Value) (value.Entry, error) {
	switch key.Kind() {
	case value.ListKind, value.MapKind:
		return value.Entry{}, diag.New(key.Origin, "invalid key", "A %s cannot be a key.", key.Kind()).
			WithHint("Put the key, or a value that starts with a bracket, in quotes.")
	case value.NullKind:
		return value.Entry{Value: v}, nil
	case value.IntKind:
		return value.Entry{Key: key.String(), KeyKind: value.IntKind, Value: v}, nil
	case value.FloatKind:
		return value.Entry{Key: value.FormatFloat(key.Float()), Value: v}, nil
	}
	return value.Entry{Key: key.String(), Value: v}, nil
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
