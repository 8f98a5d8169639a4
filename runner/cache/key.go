package cache

import (
	"crypto/sha256"
	"fmt"
	"os"
	"reflect"
	"slices"

	"golang.org/x/sys/unix"

	"simmer/internal/value"
	"simmer/runner/compile"
)

// key stands for the binary and for in. A setting reaches a compile only as a field of in, and
// key walks them all, so a new one cannot be forgotten.
func key(in compile.Input) (string, error) {
	self := "/proc/self/exe" // this is the running one even after an upgrade
	var stat unix.Stat_t
	err := unix.Stat(self, &stat)
	if err != nil {
		if self, err = os.Executable(); err == nil {
			err = unix.Stat(self, &stat)
		}
	}
	b := fmt.Appendf(nil, "%d %d %d %d\n", stat.Dev, stat.Ino, stat.Size, stat.Ctim.Nano())
	sum := sha256.Sum256(appendField(b, reflect.ValueOf(in)))
	return string(sum[:]), err
}

// unkeyed names the fields that cannot change a plan. The providers are the binary's own.
var unkeyed = []string{"Providers", "Parsed", "Print", "Stderr"}

func appendField(b []byte, v reflect.Value) []byte {
	if v.Kind() == reflect.Interface {
		// The repo, the facts and the fleet are checked by what the compile read of them.
		return fmt.Append(b, v.IsNil())
	}
	switch held := v.Interface().(type) {
	case value.Value:
		return value.List(value.String(held.Origin.File), held).AppendPacked(b)
	case *value.Map:
		return held.Value().AppendPacked(b)
	}
	switch v.Kind() {
	case reflect.Pointer:
		if v.IsNil() {
			return append(b, '-')
		}
		return appendField(append(b, '*'), v.Elem())
	case reflect.Struct:
		for i := range v.NumField() {
			if field := v.Type().Field(i); field.IsExported() && !slices.Contains(unkeyed, field.Name) {
				b = appendField(b, v.Field(i))
			}
		}
		return b
	}
	return fmt.Appendf(b, "%#v,", v.Interface())
}
