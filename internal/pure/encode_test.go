package pure

import (
	"strings"
	"testing"

	"go.starlark.net/starlark"
	"pgregory.net/rapid"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
	"simmer/internal/value/valuetest"
)

func TestJSON(t *testing.T) {
	check(t, debian, `
		json.encode({"b": [1, {}], 80: []}, indent = 1, sort_keys = True) => "{\n \"80\": [],\n \"b\": [\n  1,\n  {}\n ]\n}"
		json.encode((1 << 64, 1.0, "<é>", None)) => "[18446744073709551616,1.0,\"<é>\",null]"
		json.encode([node["web"], p]) => "[{\"port\":80,\"names\":[\"a\",\"b c\"]},{\"port\":8080,\"user\":null}]"
		json.encode({"$bytes": 1}) => "{\"$bytes\":1}"
		json.encode(float("inf")) !! JSON cannot hold inf
		json.encode(b"\xff") !! not UTF-8
		json.encode(len) !! cannot be stored
		json.encode([str(secret)]) !! no printed form
		json.encode(1, indent = "  ") !! indent must be an int
		json.encode(1, indent = 1 << 40) !! indent must be an int
		json.decode("[1,\n]") !! cannot read line 2 of the text
		json.decode(secret) !! cannot be given to json.decode`)
}

func TestYAML(t *testing.T) {
	check(t, debian, `
		yaml.encode([{"a": 1, "b": [[1, 2], []]}, {}]) => "- a: 1\n  b:\n    - - 1\n      - 2\n    - []\n- {}\n"
		yaml.encode({"b": {80: None}, "a": 1e16}, indent = 4, sort_keys = True) => "a: 1.0e+16\nb:\n    80: null\n"
		yaml.encode({"motd": "a\n\n b\n", "x": "a\nb"}) => "motd: |\n  a\n\n   b\nx: |-\n  a\n  b\n"
		yaml.encode(["y", "1e3", "a: b", "http://h/x", b"\xff"]) => "- \"y\"\n- \"1e3\"\n- \"a: b\"\n- http://h/x\n- !!binary /w==\n"
		yaml.decode(yaml.encode({"<<": {"a": 1}})) => {"<<": {"a": 1}}
		yaml.decode(yaml.encode({"k" * 2000: [1]})).values() => [[1]]
		yaml.decode("") => None
		yaml.encode(1, indent = 0) !! from 1 to 16
		yaml.decode("a: 1\n b: 2") !! cannot read line 2 of the text`)
}

func TestEncodedTextIsBounded(t *testing.T) {
	const source = `
deep = [0] * 30000
for _ in range(190):
    deep = [deep]
json.encode(deep, indent = 16)`
	if _, err := run(debian, source, nil); err == nil || !strings.Contains(err.Error(), "longer than 64 MiB") {
		t.Errorf("got %v, want the limit on text", err)
	}
}

func TestEncodersRoundTrip(t *testing.T) {
	for source, data := range map[string]*rapid.Generator[value.Value]{
		`result = json.decode(json.encode(data, indent = indent))`: valuetest.JSON(),
		`result = yaml.decode(yaml.encode(data, indent = indent))`: valuetest.Data(),
	} {
		rapid.Check(t, func(t *rapid.T) {
			want := data.Draw(t, "data")
			indent := starlark.MakeInt(rapid.IntRange(1, 4).Draw(t, "indent"))
			result, err := run(debian, source, starlark.StringDict{"data": eval.FromValue(want), "indent": indent})
			if err != nil {
				t.Fatal(err)
			}
			if got, _ := eval.ToValue(result, diag.Pos{}); string(got.AppendExact(nil)) != string(want.AppendExact(nil)) {
				t.Fatalf("%s: got %s, want %s", source, got.AppendExact(nil), want.AppendExact(nil))
			}
		})
	}
}

func TestDeferredTextIsQuotedAtItsStep(t *testing.T) {
	for source, want := range map[string]string{
		`shell_quote(["login", "pw=" + secret, 1])`:   "login 'pw=it'\"'\"'s\n\u0085' 1",
		`json.encode({"pw": secret})`:                 "{\"pw\":\"it's\\n\u0085\"}",
		`yaml.encode({"pw": secret})`:                 `pw: "it's\n\u0085"` + "\n",
		`shell_quote(json.encode([secret]))`:          "'[\"it'\"'\"'s\\n\u0085\"]'",
		`deep_merge({"pw": 1}, {"pw": secret})["pw"]`: "it's\n\u0085",
	} {
		result, err := run(debian, "result = "+source, nil)
		if err != nil {
			t.Fatal(err)
		}
		got, err := result.(*eval.Deferred).Text().Resolve(func([]string) (string, error) { return "it's\n\u0085", nil })
		if err != nil || got.Str() != want {
			t.Errorf("%s = %q, %v; want %q", source, got, err, want)
		}
	}
}
