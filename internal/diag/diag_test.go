package diag

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestRender(t *testing.T) {
	quoted := func(d *Diagnostic, excerpt string) *Diagnostic {
		d.Excerpt = excerpt
		return d
	}
	for want, d := range map[string]*Diagnostic{
		"error: bare\n":                      {Summary: "bare"},
		"a.star: warning: odd\n  Why.\n":     New(Pos{File: "a.star"}, "odd", "Why.").AsWarning(),
		"error: s\n  One.\n  Two.\n  Fix.\n": New(Pos{}, "s", "One.\nTwo.").WithHint("Fix."),

		"a.star:12:4: error: s\n  12 | \té x\n     | \t  ^\n  Bad 1. Fix.\n  b.star:3: also\n  and\n": quoted(
			New(At("a.star", 12, 4), "s", "Bad %d.", 1).WithHint("").WithHint("Fix.").WithHint("Unused.").
				WithNote(At("b.star", 3, 9), "also").WithNote(Pos{}, "and"), "\té x"),

		"a:1: error: s\n  1 | \ufffd[2J\n":                            quoted(New(At("a", 1, 0), "s", ""), "\x1b[2J"),
		"a\ufffd:1: error: s\ufffd\n  It said \ufffd[2J.\n  \ufffd\n": New(At("a\r", 1, 0), "s\a", "It said \x1b[2J.").WithNote(Pos{}, "\b"),
	} {
		if got := d.Render(false); got != want {
			t.Errorf("got:\n%q\nwant:\n%q", got, want)
		}
		if coloured := d.Render(true); !strings.Contains(coloured, "\x1b[1;3") {
			t.Errorf("no colour in %q", coloured)
		}
	}
}

func TestCaretPointsAtItsColumnInAnyLine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before, after := rapid.IntRange(0, 500).Draw(t, "before"), rapid.IntRange(0, 500).Draw(t, "after")
		shown, indent := window(strings.Repeat("é", before)+"X"+strings.Repeat("é", after), before+1)
		if []rune(shown)[len(indent)] != 'X' || utf8.RuneCountInString(shown) > excerptWidth+len("...") {
			t.Fatalf("%q, with the caret at %d", shown, len(indent))
		}
	})
	if _, indent := window("ab", 99); indent != "  " {
		t.Errorf("a column past the end is indented by %q", indent)
	}
}

func TestJSON(t *testing.T) {
	got, err := json.Marshal(List{New(At("a", 1, 2), "s", "D.").WithHint("H.").WithNote(At("b", 3, 0), "n"), {Summary: "t", Warning: true}})
	const want = `[{"severity":"error","summary":"s","file":"a","line":1,"column":2,"source":"a:1","detail":"D.","hint":"H.",` +
		`"notes":[{"file":"b","line":3,"source":"b:3","text":"n"}]},{"severity":"warning","summary":"t"}]`
	if err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestFrom(t *testing.T) {
	a, b := New(At("a", 1, 0), "a", ""), New(At("b", 1, 0), "b", "")
	plain := errors.New("plain")
	for _, c := range []struct {
		err  error
		want string
	}{
		{nil, ""},
		{plain, "error: plain"},
		{fmt.Errorf("wrapped: %w", a), "a:1: error: a"},
		{fmt.Errorf("wrapped: %w", List{a, b}), "a:1: error: a\nb:1: error: b"},
		{errors.Join(a, plain, List{b}), "a:1: error: a\nerror: plain\nb:1: error: b"},
		{fmt.Errorf("%w, then %w", plain, plain), "error: plain, then plain"},
	} {
		if got := From(c.err).Error(); got != c.want {
			t.Errorf("From(%v) = %q, want %q", c.err, got, c.want)
		}
	}
}

func TestListDropsRepeatsAndIsBounded(t *testing.T) {
	var l List
	for i := range 3 * maxListed {
		l.Add(New(At("a", i/2+1, 0), "s", "").AsWarning())
	}
	if len(l) != maxListed || l[1].Pos.Line != 2 || l.Full() || l.Err() != nil {
		t.Fatalf("%d warnings, full %v", len(l), l.Full())
	}
	l.Add(errors.New("first"))
	l.Add(errors.New("second"))
	if l[len(l)-1].Summary != "first" || !l.Full() || l.Err() == nil {
		t.Errorf("after warnings, the list ends with %v", l[len(l)-1])
	}
}

func TestWarningDoesNotHideTheSameError(t *testing.T) {
	var l List
	l.Add(New(At("a", 1, 0), "s", "").AsWarning())
	l.Add(New(At("a", 1, 0), "s", ""))
	if !l.HasErrors() {
		t.Error("the error was dropped as a repeat")
	}
}

func TestSortAndQuote(t *testing.T) {
	l := List{{Pos: At("z", 2, 0)}, {Pos: At("a", 9, 0)}, {Pos: At("z", 1, 0)}}
	l.Sort()
	l.Quote(func(file string) string { return file + "1\r\n" + file + "2" })
	var got []string
	for _, d := range l {
		got = append(got, d.Pos.String()+"="+d.Excerpt)
	}
	if want := "z:1=z1 z:2=z2 a:9="; strings.Join(got, " ") != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSuggestions(t *testing.T) {
	known := []string{"owner", "mode", "node", "group", "a"}
	for name, want := range map[string]string{
		"onwer": "owner", "OWNER": "owner", "grop": "group", "xode": "mode", "content": "", "b": "", "": "", strings.Repeat("x", 1<<20): "",
	} {
		if got := Nearest(name, known); got != want {
			t.Errorf("Nearest(%.20q) = %q, want %q", name, got, want)
		}
	}
	for want, got := range map[string]string{
		`Did you mean "owner"?`: Choices("ower", known),
		"Choose from: a, b.":    Choices("zzz", []string{"a", "b"}),
		"a, a and 6 more.":      Choices("zzz", strings.Split(strings.Repeat("a", 30), "")),
	} {
		if !strings.HasSuffix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if got := Choices("x", nil); got != "" {
		t.Errorf("with no candidates: %q", got)
	}
}

func TestText(t *testing.T) {
	if got, err := UTF8Text("f", []byte("\ufeffa\r\n\ufffd")); got != "a\r\n\ufffd" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	for _, marked := range []string{"\xff\xfea\x00\xe9\x00", "\xfe\xff\x00a\x00\xe9"} {
		if got, err := UTF8Text("f", []byte(marked)); got != "aé" || err != nil {
			t.Errorf("UTF-16 gave %q, %v", got, err)
		}
	}
	if got, err := Text("f", []byte("\xe9")); got != "\xe9" || err != nil {
		t.Errorf("Latin-1 gave %q, %v", got, err)
	}
	for data, want := range map[string]string{
		"a\x00=\x00":     "UTF-16",
		"\x00a\x00=":     "UTF-16",
		"a\n\ufffdé\xe9": "f:2:3: error: wrong text encoding\n  Byte 0xe9",
	} {
		if _, err := UTF8Text("f", []byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", data, err, want)
		}
	}
}
