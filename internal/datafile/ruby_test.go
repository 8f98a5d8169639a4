package datafile

import (
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"simmer/internal/value"
)

// rubyArgs reads Ruby as a list of the arguments of all its calls.
func rubyArgs(file string, data []byte) (value.Value, error) {
	calls, err := new(Reader).Ruby(file, data, readVersion)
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

func readVersion(name string) ([]byte, error) {
	return fs.ReadFile(fstest.MapFS{"app/VERSION": {Data: []byte("1.2.3\r\n")}}, name)
}

func TestRubyIdiomsOfMetadata(t *testing.T) {
	inCookbook := func(_ string, data []byte) (value.Value, error) { return rubyArgs("app/metadata.rb", data) }
	reads(t, inCookbook, map[string]string{
		"%w(a b).each do |os|\n  supports os\nend\na 1":                            `["a","b",1]`,
		"%w{a b}.each { |os| supports os, '>= 1' }":                                `["a",">= 1","b",">= 1"]`,
		"{ 'a' => 1, b: 2 }.each do |k, v| a k, v end":                             `["a",1,"b",2]`,
		"ALL = [[1, 2]].freeze\nALL.each { |x| x.each { |y| a y } }":               `[1,2]`,
		"[].each { |x| a x }\na 1":                                                 `[1]`,
		"a 1 if respond_to?(:a)\nif defined? b\n b 2\nend":                         `[1,2]`,
		"name 'x'\nurl \"h/#{name}/#{1 + 1}\"":                                     `["x","h/x/2"]`,
		"v = 'x'\na <<~X.strip\n  #{v}\nX\na 1":                                    `["x",1]`,
		"name File.basename(File.dirname(__FILE__))":                               `["app"]`,
		"long_description IO.read(File.join(__dir__, 'absent.md'))":                `[""]`,
		"a File.read(File.expand_path('../VERSION', __FILE__)).chomp rescue '0.1'": `["1.2.3"]`,
	})
}

func TestRubyOrigins(t *testing.T) {
	calls, err := new(Reader).Ruby("f", []byte("name <<X\ntext\nX\n\ndepends(\n  'apt',\n  a: 1)"), nil)
	if err != nil || len(calls) != 2 {
		t.Fatalf("got %v, %v", calls, err)
	}
	if c := calls[1]; c.Name != "depends" || c.Pos.Line != 5 || c.Args[0].Origin.Line != 6 || c.Args[1].Map().Get("a").Origin.Line != 7 {
		t.Errorf("got %+v", c)
	}
}

func TestRubyRefuses(t *testing.T) {
	refuses(t, rubyArgs, map[string]string{
		"a 1\nb += 2":                "f:2:3: error: unsupported Ruby",
		"a 1 if b":                   "a condition other than",
		"a 1 if defined?(Ridley)":    "other than a method",
		"a IO.read('/etc/passwd')":   "outside its own folder",
		"%w(a b).map do |os|\nend":   "neither a call nor a loop",
		"%w(a b).each do |os|\na os": "the file ends",
		"[1].each { |b| }\na b":      "method b",
		"unless true\nend":           "keyword unless",
		`a "#{b}"`:                   "method b",
		`a "#{[1]}"`:                 "string interpolation",
		`a "#@b"`:                    "string interpolation",
		"a <<X\n#{b}\nX":             "method b",
		"a `id`":                     "shell command",
		"a ENV['X']":                 "method ENV",
		"a 'b'.upcase":               "method call",
		"a 1..2":                     "a range",
		"a { 1 }":                    "a block",
		"a /b/":                      "regular expression",
		"a - 1":                      "operator -",
		"a 'b' + 1":                  "string + int",
		"a 2 ** -1":                  "fraction",
		"a 1 / 0":                    "divides by zero",
		"a 1.2.3":                    "not a number",
		"a 089":                      "not a number",
		"a (1, 2)":                   "Remove the space",
		"a b: 1, 2":                  "'=>'",
		"a [1] => 2":                 "cannot be a key",
		"a [1,\n":                    "the file ends",
		"\na 'open":                  "f:2:3: error: invalid Ruby",
		"a <<X\nopen":                "not closed",
		"=begin\n":                   "not closed",
		`a "\u12"`:                   "escape",
		"\x00a":                      "UTF-16",
	})
}

func TestRubyLimits(t *testing.T) {
	refuses(t, rubyArgs, map[string]string{
		"a " + strings.Repeat("[", 1<<20):                                  "nested more than 200 deep",
		"a " + strings.Repeat("-(", 1<<10):                                 "nested more than 200 deep",
		"a %w[" + strings.Repeat("x ", value.MaxItems) + "]":               "more than 1000000 values",
		"a []" + strings.Repeat(" + [1]", 5000):                            "more than 1000000 values",
		"b = [1]\n" + strings.Repeat("b = [b, b]\n", 40):                   "more than 1000000 values",
		strings.Repeat("[1, 2].each { |b| ", 40) + strings.Repeat("}", 40): "limit exceeded",
		"a 'xx' * 2**62":                "more than 64 MiB",
		"a 9**9**9":                     "more than 400 digits",
		"a 1 << 2**70":                  "more than 400 digits",
		"a " + strings.Repeat("9", 401): "more than 400 digits",
	})
}

func TestRubyNeverCrashes(t *testing.T) {
	withCall := func(file string, data []byte) (value.Value, error) {
		return rubyArgs(file, append([]byte("a "), data...))
	}
	neverCrashes(t, withCall, "a", "1", " ", "\n", ",", "(", ")", "[", "]", "{", "}", "'", `"`, `\`, "#", ":", "=>", "%", "%w", "<<", "<<~X", "\nX\n", "*", "-", ".", `\u`, `\c`, "e", "0")
}
