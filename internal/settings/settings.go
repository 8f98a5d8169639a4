// Package settings merges flags, variables and config files into structs.
//
// A setting is declared once, as a struct field with tags:
//
//	StateDir string `flag:"state-dir" is:"path machine" help:"keep state in {DIR}"`
//
// That is the flag --state-dir, the variable SIMMER_STATE_DIR and the key state_dir. The tags are:
//
//	flag     the name, and after a comma any one-letter form
//	group    a name under which commands take it, together with related settings
//	default  as it would be typed
//	is       its Traits
//	choices  the words that it may be
//	help     what it does; the word in braces names its argument
//
// A field is a string, *string, []string, bool, int, int64, time.Duration or pflag.Value.
// Numbers and durations cannot be negative. A struct field without tags is searched for more.
package settings

import (
	"encoding/csv"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
)

// A Trait says how a setting may be made.
type Trait string

// The traits.
const (
	// Path is a file's name. A relative one in a config file starts from that file's folder.
	Path Trait = "path"
	// Folder is a folder's name, for a shell to complete.
	Folder Trait = "folder"
	// URL is a Path that may be a URL instead.
	URL Trait = "url"
	// Command is like Path for its first word, if that starts with "./" or "../".
	Command Trait = "command"
	// List is a string of items with commas between, which a file may write as a list.
	List Trait = "list"
	// Repeated is a []string that gets one item each time it is given, commas and all.
	Repeated Trait = "repeated"
	// Machine is a setting that a repo must not make.
	Machine Trait = "machine"
	// NoKey is a setting that no file can make.
	NoKey Trait = "no-key"
	// FlagOnly is for one use of a command, and has no variable and no key.
	FlagOnly Trait = "flag-only"
)

// A Setting is one declaration.
type Setting struct {
	Name, Group string

	short string
	tag   reflect.StructTag
	typ   reflect.Type
	owner reflect.Type // the outermost struct
	index []int        // of the field in that
}

// declared returns the settings of the struct at index in owner.
func declared(owner, within reflect.Type, index []int) (all []*Setting) {
	for i := range within.NumField() {
		field := within.Field(i)
		at := append(slices.Clip(index), i)
		if flag := field.Tag.Get("flag"); flag != "" {
			s := &Setting{Group: field.Tag.Get("group"), tag: field.Tag, typ: field.Type, owner: owner, index: at}
			s.Name, s.short, _ = strings.Cut(flag, ",")
			all = append(all, s)
		} else if field.IsExported() && field.Type.Kind() == reflect.Struct {
			all = append(all, declared(owner, field.Type, at)...)
		}
	}
	return all
}

// Is reports whether s has a trait.
func (s *Setting) Is(trait Trait) bool {
	return slices.Contains(strings.Fields(s.tag.Get("is")), string(trait))
}

// Key returns s's key in a config file.
func (s *Setting) Key() string { return strings.ReplaceAll(s.Name, "-", "_") }

// Variable returns s's environment variable.
func (s *Setting) Variable() string { return "SIMMER_" + strings.ToUpper(s.Key()) }

// Choices returns the words that s may be, or none if it is not limited to some.
func (s *Setting) Choices() []string { return strings.Fields(s.tag.Get("choices")) }

func (s *Setting) hasKey() bool { return !s.Is(FlagOnly) && !s.Is(NoKey) }

// parse stores text in field, which is of s's type. A list grows by it.
func (s *Setting) parse(field reflect.Value, text string) error {
	if choices := s.Choices(); len(choices) > 0 && !slices.Contains(choices, text) {
		return fmt.Errorf("must be one of %s", strings.Join(choices, ", "))
	}
	switch p := field.Addr().Interface().(type) {
	case pflag.Value:
		return p.Set(text)
	case **string:
		*p = &text
	case *[]string:
		items, err := s.split(text)
		*p = slices.Concat(*p, items)
		return err
	case *bool:
		on, err := strconv.ParseBool(text)
		if err != nil {
			return errors.New("must be true or false")
		}
		*p = on
	case *time.Duration:
		d, err := time.ParseDuration(text)
		if err != nil || d < 0 {
			return errors.New(`must be a time such as "90s", "5m" or "48h", and not negative`)
		}
		*p = d
	case *int, *int64:
		bits := 31
		if field.Kind() == reflect.Int64 {
			bits = 63
		}
		n, err := strconv.ParseUint(text, 10, bits)
		if err != nil {
			return errors.New("must be a whole number, and not negative")
		}
		field.SetInt(int64(n))
	default:
		field.SetString(text)
	}
	return nil
}

func (s *Setting) split(text string) ([]string, error) {
	switch {
	case s.Is(Repeated):
		return []string{text}, nil
	case text == "":
		return nil, nil
	}
	return csv.NewReader(strings.NewReader(text)).Read()
}

// typeName returns the name that pflag would give s's type.
func (s *Setting) typeName() string {
	if choices := s.Choices(); len(choices) > 0 {
		return strings.Join(choices, "|")
	}
	switch p := reflect.New(s.typ).Interface().(type) {
	case pflag.Value:
		return p.Type()
	case *[]string:
		return "stringSlice"
	case *bool:
		return "bool"
	case *time.Duration:
		return "duration"
	case *int, *int64:
		return "int"
	}
	return "string"
}
