package chef

import (
	"strings"
	"testing"
	"unicode/utf16"
)

func inUTF16(text string, mark bool) string {
	var data []byte
	if mark {
		text = "\ufeff" + text
	}
	for _, unit := range utf16.Encode([]rune(text)) {
		data = append(data, byte(unit), byte(unit>>8))
	}
	return string(data)
}

func TestParse(t *testing.T) {
	const head = `{"format": 1, "tool": "Chef"`
	const good = head + `, "steps": [{"type": "log", "name": "é", "action": "write"}]}`
	for name, c := range map[string]struct{ text, problem string }{
		"plain":               {good, ""},
		"a mark and CRLF":     {"\ufeff" + good + "\r\n", ""},
		"UTF-16":              {inUTF16(good, true), ""},
		"UTF-16 with no mark": {inUTF16(good, false), "UTF-16"},
		"empty":               {"", "not JSON"},
		"cut off":             {head + ",\n\"steps\": [", "r.json:2"},
		"a list":              {"[]", "not a recording"},
		"a plan":              {`{"format": 1, "resources": []}`, "not a recording"},
		"another format":      {`{"format": 2, "tool": "Chef", "steps": 3}`, "It has format 2"},
		"no steps":            {head + "}", "no list of steps"},
		"a null step":         {head + `, "steps": [null]}`, "lacks a type"},
		"a wrong type":        {head + `, "steps": [{"type": 1}]}`, "damaged"},
		"wrong properties":    {head + `, "steps": [{"type": "a", "action": "b", "properties": 1}]}`, "not an object"},
		"a wrong guard":       {head + `, "steps": [{"type": "a", "action": "b", "guards": [{}]}]}`, "guard"},
	} {
		r, err := Parse("r.json", []byte(c.text))
		switch {
		case c.problem == "" && (err != nil || r.Steps[0].Name != "é"):
			t.Errorf("%s: got %v, %v", name, r, err)
		case c.problem != "" && (err == nil || !strings.Contains(err.Error(), c.problem)):
			t.Errorf("%s: got error %v, want one with %q", name, err, c.problem)
		}
	}
}
