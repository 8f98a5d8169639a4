package datafile

import (
	"path"
	"strings"

	"simmer/internal/diag"
	"simmer/internal/value"
)

// A Reader reads the data files that people write, and gathers a warning for each place
// where a file does not mean what it seems to. The values are still those that Chef and
// Puppet would read. No warning holds a value, which may be sensitive.
type Reader struct {
	Warnings diag.List
}

// Parse reads data as JSON or YAML, according to the extension of file.
func (r *Reader) Parse(file string, data []byte) (value.Value, error) {
	switch strings.ToLower(path.Ext(file)) {
	case ".json":
		return r.JSON(file, data)
	case ".yaml", ".yml", ".eyaml":
		return r.YAML(file, data)
	}
	return value.Value{}, diag.New(diag.Pos{File: file}, "unknown data format",
		"The file's name does not say whether it is JSON or YAML.").WithHint("End the name with .json, .yaml or .yml.")
}

// JSON reads one document as value.ParseJSON does.
func (r *Reader) JSON(file string, data []byte) (value.Value, error) {
	if err := checkSize(file, data); err != nil {
		return value.Value{}, err
	}
	return value.ParseJSONReporting(file, data, r.Repeated)
}

// YAML reads one document as the function YAML does.
func (r *Reader) YAML(file string, data []byte) (value.Value, error) {
	return yamlReader{file: file, report: r}.read(data)
}

// HieraYAML is YAML in which a key written as a Ruby :symbol loses its colon.
func (r *Reader) HieraYAML(file string, data []byte) (value.Value, error) {
	return yamlReader{file: file, report: r, symbols: true}.read(data)
}

// YAMLKeepingText is YAML in which numbers stay strings, as written.
func (r *Reader) YAMLKeepingText(file string, data []byte) (value.Value, error) {
	return yamlReader{file: file, report: r, keep: func(string) bool { return true }}.read(data)
}

// YAMLKeepingModes is YAML in which an octal number with a leading zero, such as
// the mode 0644, stays a string.
func (r *Reader) YAMLKeepingModes(file string, data []byte) (value.Value, error) {
	isMode := func(number string) bool {
		return len(number) > 1 && number[0] == '0' && strings.Trim(number, "01234567") == ""
	}
	return yamlReader{file: file, report: r, keep: isMode}.read(data)
}

// Repeated warns that the later value of a key has replaced another. r may be nil.
func (r *Reader) Repeated(key string, earlier, later value.Value) {
	if r == nil || earlier.Equal(later) {
		return
	}
	r.Warnings.Add(diag.New(later.Origin, "repeated key", "%q is given twice, and its first value is lost.", key).
		WithHint("Join the two values, or remove one.").WithNote(earlier.Origin, "it is first given here").AsWarning())
}

// number warns if YAML has made a number of text that may not be meant as one. r may be nil.
func (r *Reader) number(pos diag.Pos, text string) {
	if r == nil {
		return
	}
	if how := alteration(text); how != "" {
		r.Warnings.Add(diag.New(pos, "YAML alters a number", "A value on this line is read as %s.", how).
			WithHint("Put it in quotes if it is text. If it is a number, write it in its plain form.").AsWarning())
	}
}

// alteration says how the text of a YAML number is lost, or returns "". Nobody writes
// 0x1F, 1_000 or 1.5e+3 by accident, so those pass.
func alteration(text string) string {
	digits := strings.TrimLeft(text, "+-")
	whole, fraction, isFloat := strings.Cut(digits, ".")
	switch {
	case strings.Contains(text, ":"):
		return "a number in base 60, so that 22:22 is 80520"
	case strings.Contains(text, ","):
		return "one number without its commas, so that 80,443 is 80443"
	case strings.ContainsAny(text, "xbeEnN"):
		return ""
	case len(whole) > 1 && whole[0] == '0' && !isFloat:
		return "an octal number, so that 0644 is 420"
	case len(whole) > 1 && whole[0] == '0':
		return "a number without its leading zeros, so that 01.5 is 1.5"
	case len(fraction) > 1 && strings.HasSuffix(fraction, "0"):
		return "a number without its final zeros, so that 1.10 is 1.1"
	case text[0] == '+':
		return "a number without its plus sign"
	}
	return ""
}
