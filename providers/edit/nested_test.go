package edit

import "testing"

func TestJSON(t *testing.T) {
	check(t, editSetting, `"format": "json", "key": "a.b", "value": 2`, []example{
		{`{"x":1.50,"a":{"b":[1,"]"]}}`, `"value": "é\""`, `{"x":1.50,"a":{"b":"é\""}}`},
		{`{"x":1}`, `"value": 2`, `{"x":1,"a":{"b": 2}}`},
		{`{"\u0061": {"b": 1}}`, `"value": 2`, `{"\u0061": {"b": 2}}`},
		{"{\n\t\"x\": 1 // one\n}\n", `"value": [1, 2]`, "{\n\t\"x\": 1, // one\n\t\"a\": {\n\t\t\"b\": [1, 2]\n\t}\n}\n"},
		{"{\n    \"a\": {}\n}\n", `"value": 2`, "{\n    \"a\": {\n        \"b\": 2\n    }\n}\n"},
		{`{"a": null}`, `"value": 2`, `{"a": {"b": 2}}`},
		{`{"a.b": 1}`, `"key": ["a.b"]`, `{"a.b": 2}`},
		{"{\n  \"x\": 1,\n  \"a\": {\"b\": 1}\n}\n", `-"key": "a", "value": null`, "{\n  \"x\": 1\n}\n"},
		{"{\n  \"a\": 1,\n  /* c */ \"x\": 1\n}\n", `-"key": "a", "value": null`, "{\n  /* c */ \"x\": 1\n}\n"},
		{`{"a": 1, "x": 1, "y": 1}`, `-"key": "y", "value": null`, `{"a": 1, "x": 1}`},
		{`{"a": 1, "x": 1}`, `-"key": "a", "value": null`, `{"x": 1}`},
		{`{"a": 1}`, `-"key": "a.b", "value": null`, `{"a": 1}`},
		{"{\n\"a\": [1]}", `"value": 2`, `!line 2: "a" is not a map`},
		{`{"a": {}, "a": {}}`, `"value": 2`, `!line 1: "a" is repeated`},
		{`{"a.b": 1}`, `"value": 2`, `{"a.b": 2}`},
		{`{"x.y": 1}`, `"value": 2`, `{"x.y": 1, "a": {"b": 2}}`},
		{`{"a": {"b": [1]}}`, `"value": [1, 2], "append": true`, `{"a": {"b": [1, 2]}}`},
		{`{"a": {"b": [1, 2]}}`, `-"value": 2, "append": true`, `{"a": {"b": [1]}}`},
		{`{"x": 1}`, `-"value": 2, "append": true`, `{"x": 1}`},
		{`{"a": {"b": "hunter2"}}`, `"append": true`, "!holds no list"},
		{`{"a": 1hunter2}`, `"value": 2`, "!line 1: invalid JSON"},
		{"{\n\"a\": 1,}", `"value": 2`, "!line 2: invalid JSON"},
	})
}

func TestYAML(t *testing.T) {
	check(t, editSetting, `"format": "yaml", "key": "a.b", "value": 2`, []example{
		{"", `"value": 2`, "a:\n  b: 2\n"},
		{"---\n# only\n", `"value": "no"`, "---\n# only\na:\n  b: \"no\"\n"},
		{"a: \n  b: 1  \n", `"value": 2`, "a: \n  b: 2  \n"},
		{"{}\n", `"value": "x"`, "a:\n  b: x\n"},
		{"é: 0644\na:\n    b:   'x # y'  # why\n", `"value": "1.10"`, "é: 0644\na:\n    b:   \"1.10\"  # why\n"},
		{"a:\n    c:\n    - 1\n\n# next\nz: 1\n", `"key": "a.b.c"`, "a:\n    c:\n    - 1\n    b:\n        c: 2\n\n# next\nz: 1\n"},
		{"a:\n  b: | # why\n    x\n    # text\n  # next\n  c: 1\n", `"value": [1, "x y"]`, "a:\n  b: [1, \"x y\"] # why\n  # next\n  c: 1\n"},
		{"a: # empty\nz: 1\n", `"value": 2`, "a: # empty\n  b: 2\nz: 1\n"},
		{"a: {}\nz: 1\n...\n", `"key": "y"`, "a: {}\nz: 1\n\"y\": 2\n...\n"},
		{"\"a:\": 1\nz: 1\n", `"key": "a:"`, "\"a:\": 2\nz: 1\n"},
		{"d: &d\n  b: 1\na:\n  <<: *d\n", `"value": 2`, "d: &d\n  b: 1\na:\n  <<: *d\n  b: 2\n"},
		{"a:\n  b:\n    - 1\n  c: 1\n", `-"value": null`, "a:\n  c: 1\n"},
		{"a: # why\n  b: 1\nz: 1\n", `-"value": null`, "a: {} # why\nz: 1\n"},
		{"# top\na: 1\n", `-"key": "a", "value": null`, "# top\n"},
		{"a: &x\n  b: 1\nz: *x\n", `"value": 2`, "!anchor"},
		{"a: {b: 1}\n", `"value": 2`, "!braces"},
		{"a:\n  b: 1\n  b: 3\n", `"value": 2`, `!line 3: "b" is repeated`},
		{"a: 1\n---\nb: 1\n", `"value": 2`, "!line 3: invalid YAML. Remove the \"---\""},
		{"t: !secret x\nl: !each [1]\na: !env\n  b: !secret y\n", `"value": 2`, "t: !secret x\nl: !each [1]\na: !env\n  b: 2\n"},
		{"a:\n  b: !secret y\n", `"value": "y"`, "a:\n  b: \"y\"\n"},
		{"x.y: 0\na.b: 1\n", `"value": 2`, "x.y: 0\na.b: 2\n"},
		{"x.y: 0\na.b: 1\n", `-"value": null`, "x.y: 0\n"},
		{"a.c: 1\n", `"value": 2`, "a.c: 1\na.b: 2\n"},
		{"a:\n  b.c: 1\n", `"key": "a.b.c"`, "a:\n  b.c: 2\n"},
		{"a:\n  b: 1\na.b: 3\n", `"value": 2`, "!line 3: the key is there both as"},
		{"p: *hunter2\n", `"value": 2`, "!line 1"},
		{"a: [\n", `"value": 2`, "!line "},
	})
}

func TestTOML(t *testing.T) {
	check(t, editSetting, `"path": "/x.toml", "key": "a.b", "value": 2`, []example{
		{"", `"value": "é\"\n\u007f"`, "[a]\nb = \"é\\\"\\n\\u007f\"\n"},
		{"d = 1979-05-27\n[a] # c\nb  = 1 # why\n", `"value": 1.0`, "d = 1979-05-27\n[a] # c\nb  = 1.0 # why\n"},
		{"[a]\n  c = 1\n\n[z]\n", `"value": [1, "x"]`, "[a]\n  c = 1\n  b = [1, \"x\"]\n\n[z]\n"},
		{"[a]\nb = \"\"\"\n[z]\n\"\"\"\nc = 1\n", `"value": {"k y": true}`, "[a]\nb = { \"k y\" = true }\nc = 1\n"},
		{"[a]\nb = [\n  1,\n]\nc = 1\n", `-"value": null`, "[a]\nc = 1\n"},
		{"[a]\nb = [1]\n", `"append": true`, "[a]\nb = [1, 2]\n"},
		{"x = 1\n[z]\n", `"key": "y"`, "x = 1\ny = 2\n[z]\n"},
		{"[z]\ny = 1\n", `"key": "y"`, "y = 2\n[z]\ny = 1\n"},
		{"a.c = 1\n[z]\n", `"value": 2`, "a.c = 1\na.b = 2\n[z]\n"},
		{"x = 1\na.b = 1\n", `-"value": null`, "x = 1\n"},
		{"[a.c]\nx = 1\n", `"value": 2`, "[a.c]\nx = 1\n\n[a]\nb = 2\n"},
		{"a = { b = 1, c = 0x10 }\n", `"value": 2`, "a = { b = 2, c = 0x10 }\n"},
		{"a = { c = 1 }\n", `"value": 2`, "a = { c = 1, b = 2 }\n"},
		{"a = {}\n", `"value": 2`, "a = { b = 2 }\n"},
		{"a = { b = 1, c = 1 }\n", `-"value": null`, "a = { c = 1 }\n"},
		{"a = { c = 1, b = { d = 1 } }\n", `-"value": null`, "a = { c = 1 }\n"},
		{"[p.\"io.cri\"]\nb = 1\n", `"key": "p.io.cri.c"`, "[p.\"io.cri\"]\nb = 1\nc = 2\n"},
		{"[a]\n[a.b]\nc = 1\n[z]\n", `"value": {"d": 1}`, "[a]\nb = { d = 1 }\n[z]\n"},
		{"[[a.b]]\nc = 1\n[[a.b]]\n[z]\n", `-"value": null`, "[z]\n"},
		{"[[a]]\nb = 1\n", `"value": 2`, `!"a" is not a map`},
		{"[a]\nb = 1\nb = 3\n", `"value": 2`, "!line 3: invalid TOML"},
		{"x = 1\np = hunter2\n", `"value": 2`, "!line 2: invalid TOML"},
		{"", `"value": [null]`, "!no null"},
	})
}
