package datafile

import (
	"errors"
	"io/fs"
	"testing"

	"simmer/internal/diag"
)

// FuzzFiles checks that YAML and Ruby are either read, or refused at a line.
func FuzzFiles(f *testing.F) {
	f.Add([]byte("%YAML 1.2\n---\na: &x {b: [0644, 1:30, !!binary aGk=, 1,000.5]}\nc: {<<: *x, :d: ~}\ne: |\n x\n"))
	f.Add([]byte("name 'a'\nv = 2 ** 3 * 1.5\n%w(a b).each { |x| depends \"#{x}\", '~> 1' }\nd <<~E\n  x\nE\na(:b => [1, {c: nil}]) if respond_to?(:a)\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, yamlErr := new(Reader).HieraYAML("f", data)
		_, rubyErr := new(Reader).Ruby("f", data, func(string) ([]byte, error) { return nil, fs.ErrNotExist })
		for _, err := range []error{yamlErr, rubyErr} {
			if d, ok := errors.AsType[*diag.Diagnostic](err); err != nil && (!ok || d.Pos.Line < 1) {
				t.Errorf("%q is refused at no line: %v", data, err)
			}
		}
	})
}
