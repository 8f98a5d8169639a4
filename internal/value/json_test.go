package value_test

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"simmer/internal/value"
	"simmer/internal/value/valuetest"
)

func TestParseJSON(t *testing.T) {
	for text, want := range map[string]string{
		`{"b": 1, "a": 2, "b": 3}`:               `{"b":3,"a":2}`,
		`[1, 1.0, 1e2, 18446744073709551616]`:    `[1,1.0,100.0,18446744073709551616]`,
		`["\u00e9\ud83d\ude00\/\u0000", "\\"]`:   `["é😀/\u0000","\\"]`,
		`["\ufffd\n", "\\ud800"]`:                "[\"\ufffd\\n\"," + `"\\ud800"]`,
		"\ufeff// a\r\n[ /* b */ true ]\r\n// c": `[true]`,
	} {
		if got := parse(t, text).String(); got != want {
			t.Errorf("%s reads as %s, want %s", text, got, want)
		}
	}
	v, _ := parse(t, "{\r\n/* a\nb */ \"a\": [\n\n1]}").Dig("a")
	if got := v.Origin.String() + " " + v.List()[0].Origin.String(); got != "f.json:3 f.json:5" {
		t.Errorf("origins: %s", got)
	}
}

func TestParseJSONRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"":               "f.json:1:1: error: invalid JSON\n  Expected a value, but the file ends.",
		"[1,\n]":         "f.json:2:1: error: invalid JSON\n  Expected a value, but found ']'. Remove the comma",
		`{"a": 1,}`:      "Remove the comma",
		`{'a': 1}`:       "straight double quotes",
		`{"a" 1}`:        "Expected ':'",
		`[1 2]`:          "Expected ',' or ']'",
		`[1`:             "the file ends",
		`{} {}`:          "the end of the file",
		"1\x00":          "UTF-16",
		"[1]\x00":        "zero byte",
		`[1] /* open`:    "the end of the file",
		`nullx`:          "the end of the file",
		`0644`:           "0644 is not a JSON number",
		`1e999`:          "not a JSON number",
		`NaN`:            "Expected a value",
		"\"a\nb\"":       "not closed",
		`"a\`:            "not closed",
		`"C:\dir"`:       "unknown escape",
		`"a\ud83d"`:      "half of a surrogate pair",
		`"\ude00\ufffd"`: "half of a surrogate pair",
		"\"\xe9\"":       "not UTF-8",
		"\xff\xfe{\x00":  "the file ends",

		strings.Repeat("9", 1<<20):                        "not a JSON number",
		strings.Repeat("[", 1<<20):                        "nested more than 200 deep",
		"[" + strings.Repeat("0,", value.MaxItems) + "0]": "more than 1000000 values",
	} {
		if _, err := value.ParseJSON("f.json", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gave %v, want %q", text, err, want)
		}
	}
}

func TestParseJSONTakesWhatTheStandardDoes(t *testing.T) {
	token := rapid.SampledFrom([]string{"[", "]", "{", "}", ",", ":", `"a"`, `"`, `\`, "1", "0", "-", ".", "e", " ", "\n", "null", "true"})
	rapid.Check(t, func(t *rapid.T) {
		text := []byte(strings.Join(rapid.SliceOfN(token, 0, 6).Draw(t, "tokens"), ""))
		if _, err := value.ParseJSON("f", text); (err == nil) != (json.Unmarshal(text, new(any)) == nil) {
			t.Fatalf("%s gave %v", text, err)
		}
	})
}

func roundTrip(v value.Value) (back value.Value, err error) {
	data, err := json.Marshal(v)
	if err == nil {
		err = json.Unmarshal(data, &back)
	}
	return back, err
}

func TestExactJSONRoundTrips(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := valuetest.Text().Draw(t, "text") + "\xff"
		deferred := value.Filtered(value.Text(value.Piece{Literal: text}, command(text, "")), "json")
		v := value.List(valuetest.Data().Draw(t, "data"), deferred, value.Blob("sha256:0", 3))
		if back, err := roundTrip(v); err != nil || !back.Equal(v) || string(back.AppendExact(nil)) != string(v.AppendExact(nil)) {
			t.Fatalf("%s came back as %s, %v", v, back, err)
		}
	})
}

func TestDeepestDataRoundTrips(t *testing.T) {
	v := value.Filtered(value.Filtered(value.Text(command("\xff")), "json"), "shell_quote")
	for range value.MaxDepth {
		m := &value.Map{}
		m.Put(value.Entry{Key: "80", KeyKind: value.IntKind, Value: v})
		v = m.Value()
	}
	if back, err := roundTrip(v); err != nil || !back.Equal(v) {
		t.Errorf("got %v", err)
	}
}

func TestPlainJSONIsAlwaysValid(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		if data := valuetest.Data().Draw(t, "data").AppendJSON(nil); !json.Valid(data) || !utf8.Valid(data) {
			t.Fatalf("wrote %q", data)
		}
		v := valuetest.JSON().Draw(t, "plain")
		if back, err := value.ParseJSON("f", v.AppendJSON(nil)); err != nil || !back.Equal(v) {
			t.Fatalf("%s came back as %s, %v", v, back, err)
		}
	})
}

func TestPlainMakesIntKeysStrings(t *testing.T) {
	var v value.Value
	if err := v.UnmarshalJSON([]byte(`[{"$pairs":[[80,1]]}]`)); err != nil || string(v.Plain().AppendExact(nil)) != `[{"80":1}]` {
		t.Errorf("got %s, %v", v.Plain().AppendExact(nil), err)
	}
}

func TestDamagedTagsAreRefused(t *testing.T) {
	for _, text := range []string{
		`{"$bytes":"?"}`, `{"$bytes":1}`, `{"$float":"x"}`, `{"$content":1}`, `{"$content":{"hash":"sha256:0"}}`,
		`{"$pairs":1}`, `{"$pairs":[[1]]}`, `{"$pairs":[[[],1]]}`,
		`{"$deferred":"a"}`, `{"$deferred":[1]}`, `{"$deferred":[{"command":[]}]}`, `{"$deferred":[{"filter":"json","of":1}]}`,
	} {
		var v value.Value
		if err := v.UnmarshalJSON([]byte(text)); err == nil {
			t.Errorf("%s reads as %s", text, v.AppendExact(nil))
		}
	}
}
