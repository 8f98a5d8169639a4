// Package settings fills a command's flags from the environment and from config
// files. A flag is the one declaration of a setting: --state-dir is also the
// variable SIMMER_STATE_DIR and the key state_dir.
package settings

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"simmer/internal/datafile"
	"simmer/internal/diag"
	"simmer/internal/urlsecret"
	"simmer/internal/value"
)

// A Trait says how a flag may be set, beside the command line.
type Trait string

// The traits.
const (
	// Path is a file's name. A relative one in a config file starts from that file's folder.
	Path Trait = "settings.path"
	// Command is like Path for its first word, if that starts with "./" or "../".
	Command Trait = "settings.command"
	// Machine is a setting that a repo must not make.
	Machine Trait = "settings.machine"
	// FlagOnly is for one use of a command, and is no setting.
	FlagOnly Trait = "settings.flag-only"
)

// Mark gives the named flags a trait.
func Mark(flags *pflag.FlagSet, trait Trait, names ...string) {
	for _, name := range names {
		if err := flags.SetAnnotation(name, string(trait), nil); err != nil {
			panic(err) // a misspelt name in our own code
		}
	}
}

// Has reports whether a flag has a trait.
func Has(f *pflag.Flag, trait Trait) bool {
	_, has := f.Annotations[string(trait)]
	return has || trait == FlagOnly && (f.Name == "help" || f.Name == "version")
}

// Variable returns the environment variable of a flag.
func Variable(f *pflag.Flag) string { return "SIMMER_" + strings.ToUpper(Key(f)) }

// Key returns a flag's key in a config file.
func Key(f *pflag.Flag) string { return strings.ReplaceAll(f.Name, "-", "_") }

// FromEnvironment sets each flag that is not set yet from its variable, unless that is empty.
func FromEnvironment(flags *pflag.FlagSet, getenv func(string) string) error {
	var faults diag.List
	flags.VisitAll(func(f *pflag.Flag) {
		if text := getenv(Variable(f)); text != "" && !f.Changed && !Has(f, FlagOnly) {
			faults.Add(set(f, text, diag.Pos{File: Variable(f)}))
		}
	})
	return faults.Err()
}

func set(f *pflag.Flag, text string, pos diag.Pos) error {
	err := f.Value.Set(text)
	f.Changed = true
	if err == nil {
		return nil
	}
	hints := map[string]string{"bool": "Write true or false.", "duration": `Write a time such as "90s" or "5m".`, "int": "Write a whole number."}
	return diag.New(pos, "invalid setting", "%s cannot be %q.", Key(f), urlsecret.Hide(text, "***")).WithHint(hints[f.Value.Type()]).
		WithHint("It " + urlsecret.Hide(err.Error(), "***") + ".")
}

// A File is a config file: a YAML map of settings.
type File struct {
	Path     string
	Required bool // its absence is an error
	InRepo   bool // it may not make Machine settings
	// Known returns the flags of every command, since one file serves them all. It is
	// called only for a key that the running command lacks.
	Known func() []*pflag.Flag
}

// Apply sets each flag that is not set yet from its key in the file.
func (file File) Apply(flags *pflag.FlagSet) error {
	data, err := read(file.Path)
	if !file.Required && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("cannot read the config file: %w", err)
	}
	doc, err := datafile.YAMLKeepingWords(file.Path, data)
	if err == nil && !doc.IsNull() && doc.Kind() != value.MapKind {
		err = diag.New(doc.Origin, "wrong shape", "A config file is a map, not a %s.", doc.Kind()).WithHint("Write one setting a line, such as: node: web1")
	}
	faults := diag.From(err)
	for key, v := range doc.Map().All() {
		if !file.InRepo || key != "cookbooks" && key != "inputs" { // those are runner/fetch's to read
			faults.Add(file.setting(flags, key, v))
		}
	}
	faults.Quote(func(string) string {
		text, _ := diag.Text(file.Path, data) // one that is not text has no line to show
		lines := strings.Split(text, "\n")
		for i, line := range lines {
			if strings.ContainsAny(line, "@?") || strings.Contains(line, "report_url") {
				lines[i] = "" // a URL may hold credentials, even a mistyped one
			}
		}
		return strings.Join(lines, "\n")
	})
	return faults.Err()
}

func read(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	data, err := io.ReadAll(io.LimitReader(f, value.MaxFileSize+1))
	if len(data) > value.MaxFileSize {
		err = fmt.Errorf("%s is larger than %d MiB", path, value.MaxFileSize>>20)
	}
	return data, err
}

func (file File) setting(flags *pflag.FlagSet, key string, v value.Value) error {
	name, noSetting := strings.ReplaceAll(key, "_", "-"), func(f *pflag.Flag) bool { return f == nil || Has(f, FlagOnly) || f.Name == "config" }
	known := []*pflag.Flag{flags.Lookup(name)}
	if noSetting(known[0]) {
		known = slices.DeleteFunc(file.Known(), noSetting)
	}
	i := slices.IndexFunc(known, func(f *pflag.Flag) bool { return f.Name == name })
	switch {
	case i < 0:
		var keys []string
		for _, f := range known {
			keys = append(keys, Key(f))
		}
		slices.Sort(keys)
		return diag.New(v.Origin, "unknown setting", "There is no setting %q.", key).WithHint(diag.Choices(key, slices.Compact(keys)))
	case file.InRepo && Has(known[i], Machine):
		return diag.New(v.Origin, "setting is not the repo's", "A repo cannot set %q.", key).
			WithHint("Set it with --" + name + ", or in the machine's config file.")
	case v.Kind() == value.MapKind || v.Kind() == value.ListKind && !takesList(known[i]):
		return diag.New(v.Origin, "invalid setting", "%s cannot be a %s.", key, v.Kind()).WithHint("Write it as it would follow --" + name + ".")
	}
	f := flags.Lookup(name)
	if f == nil || f.Changed || v.IsNull() || Has(f, FlagOnly) {
		return nil
	}
	text, folder := strings.Join(v.Strings(), ","), filepath.Dir(file.Path)
	switch {
	case f.Value.Type() == "bool": // only here do YAML's yes, no, on and off mean true and false
		if word, _ := datafile.YAML(file.Path, []byte(text)); word.Kind() == value.BoolKind {
			text = strconv.FormatBool(word.Bool())
		}
	case Has(f, Path):
		paths := v.Strings()
		for i, path := range paths {
			if !filepath.IsAbs(path) && path != "" && !meantAsURL(f, folder, path) {
				paths[i] = filepath.Join(folder, path)
			}
		}
		text = strings.Join(paths, ",")
	case Has(f, Command) && (strings.HasPrefix(text, "./") || strings.HasPrefix(text, "../")):
		text = value.ShellQuote(folder) + "/" + text
	}
	return set(f, text, v.Origin)
}

// meantAsURL also knows a repo's URL that has lost its colon, whose token an error would
// quote once it was a path.
func meantAsURL(f *pflag.Flag, folder, text string) bool {
	if f.Name == "repo" && strings.ContainsAny(text, "@?") {
		_, err := os.Stat(filepath.Join(folder, text))
		return err != nil
	}
	return strings.Contains(text, ":")
}

func takesList(f *pflag.Flag) bool {
	return f.Name == "run-list" || strings.HasSuffix(f.Value.Type(), "Slice")
}

// A Choice is a flag's value that must be one of a few words.
type Choice struct {
	Value *string
	Words []string
}

func (c Choice) String() string { return *c.Value }

// Type implements pflag.Value.
func (c Choice) Type() string { return strings.Join(c.Words, "|") }

// Set implements pflag.Value.
func (c Choice) Set(text string) error {
	if !slices.Contains(c.Words, text) {
		return fmt.Errorf("must be one of %s", strings.Join(c.Words, ", "))
	}
	*c.Value = text
	return nil
}
