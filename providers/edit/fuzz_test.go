package edit

import (
	"strings"
	"testing"
	"unicode/utf8"

	"simmer/internal/value"
)

// FuzzSetting checks that no text or value brings a panic, and that an edit needs no second.
func FuzzSetting(f *testing.F) {
	for _, seed := range []string{
		"k:\n  b: |\n   x\nz: !t [1]\n",
		"{\n \"k\": {\"b\": 1, \"c\": [2]} // c\n}",
		"[s]\nk = 1 ; c\nk = \\\n  2\n",
		"k = { b = 1, c.d = [2] }\n[[z]]\nk = '''\n'''\n",
		"export k='a\nb' z=$(x) # c\nif x; then k+=1; fi\n",
		"k \"a\" # c\nInclude x\nMatch all\nk=1\n",
		"[s]\nk=\"a\\\"#\"\n!include x\n[PATH=/x]\nk='\\0'\n",
	} {
		f.Add(seed, "a 'b' \"c\" #\\")
	}
	formats := strings.Fields("ini json mysql php postgresql properties shell sshd systemd toml yaml")
	f.Fuzz(func(t *testing.T, text, given string) {
		if !utf8.ValidString(given) {
			return
		}
		props := `"value": ` + string(value.String(given).AppendJSON(nil))
		for _, format := range formats {
			defaults := `"path": "/x", "key": "k", "format": "` + format + `"`
			switch format {
			case "ini", "mysql", "systemd":
				defaults += `, "section": "s"`
			case "json", "toml", "yaml":
				defaults += `, "key": "k.b"`
			}
			for _, x := range []example{{props: props}, {props: "-" + props}, {props: props + `, "append": true`}} {
				once, err := x.run(t, editSetting, defaults, text)
				if err != nil {
					continue
				}
				if twice, err := x.run(t, editSetting, defaults, once); err != nil || twice != once {
					t.Errorf("%s %s: %q became %q, and then %q, %v", format, x.props, text, once, twice, err)
				}
			}
		}
	})
}

// FuzzLine checks that an anchored line needs no second edit.
func FuzzLine(f *testing.F) {
	f.Add("[a]\nk=1\na {\n}\n<a>\n</a>\nMatch b\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, anchors := range []string{`"after": "a"`, `"before": "b", "or_end": true`, `"after": "a", "before": "b"`} {
			x, defaults := example{props: anchors}, `"line": "k=2", "match": "^k=\\d$"`
			once, err := x.run(t, editLine, defaults, text)
			if err != nil {
				continue
			}
			if twice, err := x.run(t, editLine, defaults, once); err != nil || twice != once {
				t.Errorf("%s: %q became %q, and then %q, %v", anchors, text, once, twice, err)
			}
		}
	})
}

// FuzzBlock checks that a block needs no second edit, and that its removal gives the text back.
func FuzzBlock(f *testing.F) {
	f.Add("a\r\n# BEGIN simmer: n\nb\n# END simmer: n", "x\n\ny")
	f.Fuzz(func(t *testing.T, text, content string) {
		if !utf8.ValidString(content) || strings.HasSuffix(text, "\r") { // which a line after it makes into CRLF
			return
		}
		const defaults = `"marker": "m", "comment": "#"`
		x := example{props: `"content": ` + string(value.String(content).AppendJSON(nil))}
		once, err := x.run(t, editBlock, defaults, text)
		if err != nil {
			return
		}
		if twice, err := x.run(t, editBlock, defaults, once); err != nil || twice != once {
			t.Errorf("%q became %q, and then %q, %v", text, once, twice, err)
		}
		x.props = "-" + x.props
		if back, err := x.run(t, editBlock, defaults, once); !strings.Contains(text, "simmer: m") && (err != nil || back != text) {
			t.Errorf("%q became %q, and then %q, %v", text, once, back, err)
		}
	})
}
