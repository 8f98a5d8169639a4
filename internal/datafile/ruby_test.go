package datafile

import (
	"strings"
	"testing"

	"simmer/internal/value"
)

// rubyArgs reads Ruby as a list of the arguments of all its calls.
func rubyArgs(file string, data []byte) (value.Value, error) {
	calls, err := Ruby(file, data)
	var args []value.Value
	for _, call := range calls {
		args = append(args, call.Args...)
	}
	return value.List(args...), err
}

func TestRubyGivesWhatRubyWould(t *testing.T) {
	reads(t, rubyArgs, map[string]string{
		"":                                      `[]`,
		"a; a()\na nil, true # note\na(1,\n2,)": `[null,true,1,2]`,
		"a 1, \\\n 2\n=begin\na 3\n=end\n__END__\nrubbish": `[1,2]`,

		`a 0644, 0x1f, 0b11, 0o7, 0d19, 1_000, 1.5e3, 2**64`:                          `[420,31,3,7,19,1000,1500.0,18446744073709551616]`,
		`a 1 + 2 * 3, (1 + 2) * 3, -2**2, 2**3**2, 1 << 2 + 1, 9 >> 1`:                `[7,9,-4,512,8,4]`,
		`a(-7 / 2, -7 % 3, 7 % -3, 7 / 2.0, -7.5 % 2, 10 - 2 - 3, 2.0 ** 2, 1.5 + 1)`: `[-4,2,-2,3.5,0.5,5,4.0,2.5]`,
		`a "x" + "y", "ab" * 2, [1] + [2], "a" 'b'`:                                   `["xy","abab",[1,2],"ab"]`,
		`a 'a\n\'\\#{x}', "\t\s\101\x41\u00e9\u{41 42}\cA\q # \#{x}"`:                 `["a\\n'\\#{x}","\t AAéAB\u0001q # #{x}"]`,
		`a :b, :"c d", %w[x y\ z], %i(s), %q(a (b)), %Q{\n}`:                          `["b","c d",["x","y z"],["s"],"a (b)","\n"]`,
		`a 1, b: 2, "c": 3, :d => {"e" => [4, {}], 80 => nil}`:                        `[1,{"b":2,"c":3,"d":{"$pairs":[["e",[4,{}]],[80,null]]}}]`,

		"a <<~X, <<-'Y'\n    one\n\n      t\\two\n  X\n  #{raw}\\n\n  Y\na 1": `["one\n\n  t\two\n","  #{raw}\\n\n",1]`,
		"a <<X\nb \\\nc\nX": `["b c\n"]`,
	})
}

func TestRubyOrigins(t *testing.T) {
	calls, err := Ruby("f", []byte("name <<X\ntext\nX\n\ndepends(\n  'apt',\n  a: 1)"))
	if err != nil || len(calls) != 2 {
		t.Fatalf("got %v, %v", calls, err)
	}
	if c := calls[1]; c.Name != "depends" || c.Pos.Line != 5 || c.Args[0].Origin.Line != 6 || c.Args[1].Map().Get("a").Origin.Line != 7 {
		t.Errorf("got %+v", c)
	}
}

func TestRubyRefuses(t *testing.T) {
	refuses(t, rubyArgs, map[string]string{
		"a 1\nb = 2":                         "f:2:1: error: unsupported Ruby",
		"a 1 if respond_to?(:a)":             "old versions of Chef",
		"long_description IO.read('README')": "Delete the long_description",
		"%w(a b).each do |os|\nend":          "operator %",
		"if true\nend":                       "keyword if",
		`a "#{b}"`:                           "string interpolation",
		`a "#@b"`:                            "string interpolation",
		"a <<X\n#{b}\nX":                     "string interpolation",
		"a `id`":                             "shell command",
		"a ENV['X']":                         "method ENV",
		"a 'b'.upcase":                       "method call",
		"a 1..2":                             "a range",
		"a { 1 }":                            "a block",
		"a /b/":                              "regular expression",
		"a - 1":                              "operator -",
		"a 'b' + 1":                          "string + int",
		"a 2 ** -1":                          "fraction",
		"a 1 / 0":                            "divides by zero",
		"a 1.2.3":                            "not a number",
		"a 089":                              "not a number",
		"a (1, 2)":                           "Remove the space",
		"a b: 1, 2":                          "'=>'",
		"a [1] => 2":                         "cannot be a key",
		"a [1,\n":                            "the file ends",
		"\na 'open":                          "f:2:3: error: invalid Ruby",
		"a <<X\nopen":                        "not closed",
		"=begin\n":                           "not closed",
		`a "\u12"`:                           "escape",
		"\x00a":                              "UTF-16",
	})
}

func TestRubyLimits(t *testing.T) {
	refuses(t, rubyArgs, map[string]string{
		"a " + strings.Repeat("[", 1<<20):                    "nested more than 200 deep",
		"a " + strings.Repeat("-(", 1<<10):                   "nested more than 200 deep",
		"a %w[" + strings.Repeat("x ", value.MaxItems) + "]": "more than 1000000 values",
		"a []" + strings.Repeat(" + [1]", 5000):              "more than 1000000 values",
		"a 'xx' * 2**62":                                     "more than 64 MiB",
		"a 9**9**9":                                          "more than 400 digits",
		"a 1 << 2**70":                                       "more than 400 digits",
		"a " + strings.Repeat("9", 401):                      "more than 400 digits",
	})
}

func TestRubyNeverCrashes(t *testing.T) {
	withCall := func(file string, data []byte) (value.Value, error) {
		return rubyArgs(file, append([]byte("a "), data...))
	}
	neverCrashes(t, withCall, "a", "1", " ", "\n", ",", "(", ")", "[", "]", "{", "}", "'", `"`, `\`, "#", ":", "=>", "%", "%w", "<<", "<<~X", "\nX\n", "*", "-", ".", `\u`, `\c`, "e", "0")
}
