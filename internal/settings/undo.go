package settings

import (
	"slices"

	"github.com/spf13/pflag"
)

// Try is Apply, and returns a function that unsets what the file has set, so that
// another file can take its place. That is due even after an error.
func (file File) Try(flags *pflag.FlagSet) (undo func(), err error) {
	var unset []*pflag.Flag
	flags.VisitAll(func(f *pflag.Flag) {
		if !f.Changed {
			unset = append(unset, f)
		}
	})
	err = file.Apply(flags)
	unset = slices.DeleteFunc(unset, func(f *pflag.Flag) bool { return !f.Changed })
	return func() {
		for _, f := range unset {
			// A flag accepts its own default, and that of every list is empty.
			if list, ok := f.Value.(pflag.SliceValue); ok {
				_ = list.Replace(nil)
			} else {
				_ = f.Value.Set(f.DefValue)
			}
			f.Changed = false
		}
	}, err
}
