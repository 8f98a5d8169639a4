package settings

import (
	"reflect"
	"strings"

	"github.com/spf13/pflag"
)

// A flagValue checks what is typed for a setting, and keeps it for Values.WithFlags.
type flagValue struct {
	setting *Setting
	typed   []string
}

func (f *flagValue) Type() string { return f.setting.typeName() }

func (f *flagValue) String() string {
	if f.typed == nil {
		return f.setting.tag.Get("default")
	}
	return strings.Join(f.typed, ",")
}

func (f *flagValue) Set(text string) error {
	f.typed = append(f.typed, text)
	return f.setting.parse(reflect.New(f.setting.typ).Elem(), text)
}

// AddFlag adds s to a command's flags.
func (s *Setting) AddFlag(flags *pflag.FlagSet) {
	help := strings.ReplaceAll(strings.ReplaceAll(s.tag.Get("help"), "{", "`"), "}", "`")
	flag := flags.VarPF(&flagValue{setting: s}, s.Name, s.short, help)
	if s.typ.Kind() == reflect.Bool {
		flag.NoOptDefVal = "true"
	}
}

// Of returns the setting behind a flag, or nil for one that AddFlag did not add, such as --help.
func Of(flag *pflag.Flag) *Setting {
	if f, ok := flag.Value.(*flagValue); ok {
		return f.setting
	}
	return nil
}

// WithFlags returns v with what has been typed for its flags.
func (v Values) WithFlags(flags *pflag.FlagSet) Values {
	v = v.clone()
	for _, s := range v.taken {
		flag := flags.Lookup(s.Name)
		if flag == nil || !flag.Changed {
			continue
		}
		v.sources[s.Name] = Typed
		for _, text := range flag.Value.(*flagValue).typed {
			_ = s.parse(v.field(s), text) // the flag has checked it
		}
	}
	return v
}
