package doc

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// markup is what every format would obey, if it were not escaped.
const markup = "<script>alert(1)</script> [a](b) *c* | &amp; \x1b[31m `<i>|</i>`"

func shop(t *testing.T) *Reference {
	quote, err := json.Marshal(markup)
	must(t, err)
	return reference(t, map[string]string{
		"cookbooks/shop/metadata.json":        `{"name": "shop", "version": "1.2.0", "description": ` + string(quote) + `}`,
		"cookbooks/shop/recipes/default.star": "# Opens the shop. Then waits.\n",
		"cookbooks/shop/libraries/f.star":     "def on_off(x):\n    \"\"\"Words a bool.\"\"\"\n    return x\ntemplate_filter(\"on_off\", on_off)\n",
		"cookbooks/shop/definitions/d.star":   `definition("sign", lambda name, p: None, doc = "A sign.", props = {"text": prop("string", required = True)})`,
		"cookbooks/shop/providers/p.star":     `provider("pinned", extends = "apt", extra = {"hold": prop("bool", default = True)})`,
		"cookbooks/shop/resources/r.star": "TEXT = " + string(quote) + `
resource_type("till", doc = TEXT, example = "` + "```" + `\n" + TEXT, actions = {"open": TEXT}, props = {
    "label": prop("string", default = TEXT, one_of = [TEXT], doc = TEXT),
    "pass": prop("string", default = "hunter2", sensitive = True),
})`,
	})
}

func render(t *testing.T, r *Reference, format string) map[string]string {
	files, err := r.Files(format)
	must(t, err)
	texts := map[string]string{}
	for _, f := range files {
		texts[f.Name] = f.Text
	}
	return texts
}

func TestFind(t *testing.T) {
	r := shop(t)
	for name, want := range map[string]string{
		"file":            "resource file, provider file",
		"if":              "statement if, template tag if",
		"file.mode":       "property file.mode",
		"file.delete":     "action file.delete",
		"file.only_if":    "common property only_if",
		"service.pattern": "refused property service.pattern",
		"pinned.debconf":  "extra pinned.debconf",
		"sign.text":       "parameter sign.text",
		"till.pass_":      "property till.pass_",
		"shop":            "cookbook shop, recipe shop::default",
		"on_off":          "template filter on_off",
		"codename":        "fact os.distro.codename",
		"+=":              "statement augmented_assignment",
		"elif":            "statement if",
		"flie":            `Did you mean "file"?`,
		"file.mdoe":       `Did you mean "file.mode"?`,
		"sign.colour":     "Choose from: sign.text.",
		"nosuch.only_if":  "Nothing is documented",
		"":                "Nothing is documented",
	} {
		answer, err := r.Find(name)
		if err != nil {
			if text := err.Error(); !strings.Contains(text, want) {
				t.Errorf("%q: got %s, want %s", name, text, want)
			}
			continue
		}
		var got []string
		for _, e := range answer.Entries {
			got = append(got, string(e.Kind)+" "+e.Name)
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%q: got %q, want %s", name, got, want)
		}
	}
}

func TestUsersTextStaysText(t *testing.T) {
	r := shop(t)
	for _, format := range Formats() {
		for name, text := range render(t, r, format) {
			if strings.Contains(text, "\x1b") || strings.Contains(text, "hunter2") {
				t.Errorf("%s holds an escape character or a sensitive default", name)
			}
			if format == "html" && (strings.Contains(text, "<script>") || strings.Contains(text, "<i>")) {
				t.Errorf("%s holds a cookbook's tag", name)
			}
		}
	}
	const escaped = `&#60;script&#62;alert(1)&#60;/script&#62; \[a\](b) \*c\* &#124; &#38;amp; \\x1b\[31m <code>&#60;i&#62;&#124;&#60;/i&#62;</code>`
	for _, want := range [][3]string{
		{"html", "resources.html", `<p>&lt;script&gt;alert(1)&lt;/script&gt; [a](b) *c* | &amp;amp; \x1b[31m <code>&lt;i&gt;|&lt;/i&gt;</code></p>`},
		{"markdown", "cookbooks.md", "\n" + escaped + "\n"},
		{"markdown", "resources.md", "\n| `open` | " + escaped + " |\n"},
		{"markdown", "resources.md", "\n````starlark\n```\n<script>"},
	} {
		if !strings.Contains(render(t, r, want[0])[want[1]], want[2]) {
			t.Errorf("%s lacks %s", want[1], want[2])
		}
	}
	var screen strings.Builder
	must(t, Screen{}.Answer(&screen, &Answer{Entries: r.Entries, Topic: r.Entries}))
	if strings.Contains(screen.String()+strings.Join(r.Complete(""), ""), "\x1b") {
		t.Error("a cookbook's escape character reaches the terminal")
	}
}

func TestMarkdownOfProse(t *testing.T) {
	for doc, want := range map[string]string{
		"One\r\nline.\r\n\r\n\r\nTwo.":             "One line.\n\nTwo.",
		"First.\n\n    Indented by a docstring.\n": "First.\n\nIndented by a docstring.",
		"Run:\n\n    a\n      b\n\nThen wait.":     "Run:\n\n```\na\n  b\n```\n\nThen wait.",
		"Either:\n- a\n  b\n- c":                   "Either:\n\n- a b\n\n- c",
		"# Not a heading":                          `\# Not a heading`,
		"1. Not a list":                            `1\. Not a list`,
		"---":                                      `\---`,
		"a_b _c_ `d_` `e":                          "a_b \\_c\\_ `d_` &#96;e",
		"`a``b` ``":                                "`a`<code>b</code> &#96;&#96;",
	} {
		var m markdown
		m.entry("#", &Entry{Name: "x", Kind: Recipe, Doc: doc})
		if _, got, _ := strings.Cut(m.String(), "x\n\n"); got != want+"\n" {
			t.Errorf("%q\n got %q\nwant %q", doc, got, want+"\n")
		}
	}
}

func TestEveryLinkLeadsInsideTheReference(t *testing.T) {
	r := shop(t)
	ids := regexp.MustCompile(` id="([^"]+)"`)
	for format, links := range map[string]*regexp.Regexp{
		"markdown": regexp.MustCompile("(?:`|\\| \\[\\w+)\\]\\(([^)]+)\\)"),
		"html":     regexp.MustCompile(`(?:href="|src="|: url\(|@import )([^"]+)|","(\w+\.html#[^"]+)`),
	} {
		files, targets := render(t, r, format), map[string]bool{"data:,": true}
		for name, text := range files {
			targets[name] = true
			for _, id := range ids.FindAllStringSubmatch(text, -1) {
				if targets[name+"#"+id[1]] {
					t.Errorf("%s has the id %s twice", name, id[1])
				}
				targets[name+"#"+id[1]] = true
			}
		}
		count := 0
		for name, text := range files {
			for _, match := range links.FindAllStringSubmatch(text, -1) {
				if link := strings.Join(match[1:], ""); !targets[link] && !targets[name+link] {
					t.Errorf("%s links to %s", name, link)
				}
				count++
			}
		}
		if count < len(r.Entries) {
			t.Errorf("%s has only %d links", format, count)
		}
	}
}

func TestScreenWrapsProseWithOrWithoutColour(t *testing.T) {
	e := &Entry{Name: "x", Kind: Resource, Doc: "A façade with `some code` in it, " + strings.Repeat("and wörds ", 12), Members: []*Entry{
		{Name: "go", Kind: Action, Doc: strings.Repeat("short ", 20)},
		{Name: "an_action_with_a_long_name", Kind: Action, Doc: strings.Repeat("long ", 20)},
	}}
	colours := regexp.MustCompile("\x1b\\[\\d+m")
	for _, s := range []Screen{{Width: 40}, {Width: 40, Colors: true}} {
		var out strings.Builder
		must(t, s.Answer(&out, &Answer{Entries: []*Entry{e}}))
		plain, widest := colours.ReplaceAllString(out.String(), ""), 0
		for l := range strings.SplitSeq(plain, "\n") {
			widest = max(widest, utf8.RuneCountInString(l))
		}
		if widest > 40 || widest < 36 || (plain != out.String()) != bool(s.Colors) || strings.Count(plain, "wörds") != 12 {
			t.Errorf("with %+v:\n%s", s, out.String())
		}
	}
}

func TestJSONHoldsTheWholeReference(t *testing.T) {
	r := shop(t)
	var back Reference
	must(t, json.Unmarshal([]byte(render(t, r, "json")["reference.json"]), &back))
	for name, text := range render(t, &back, "markdown") {
		if text != render(t, r, "markdown")[name] {
			t.Errorf("%s differs when it is made from the JSON", name)
		}
	}
}

func TestWriteTouchesOnlyItsOwnFiles(t *testing.T) {
	withCookbooks, without := shop(t), reference(t, nil)
	for _, format := range Formats() {
		dir := t.TempDir()
		notes := filepath.Join(dir, "notes.md")
		must(t, os.WriteFile(notes, []byte("mine"), 0o644))
		_, err := withCookbooks.Write(format, dir)
		must(t, err)
		paths, err := without.Write(format, dir)
		must(t, err)
		got, err := filepath.Glob(filepath.Join(dir, "*"))
		must(t, err)
		if want := slices.Sorted(slices.Values(append(slices.Clone(paths), notes))); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
		must(t, os.Rename(notes, paths[0]))
		if _, err := without.Write(format, dir); err == nil || !strings.Contains(err.Error(), "not written by simmer doc") {
			t.Errorf("%s over a person's file: %v", format, err)
		}
	}
}
