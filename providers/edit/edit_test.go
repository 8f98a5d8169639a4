package edit

import (
	"errors"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"simmer/internal/value"
	"simmer/providers/edit/page"
)

// An example's want is the new text, or "!" and a part of the error. Its props
// are the members of a JSON object; a "-" before them asks for a removal. No error
// may show "hunter2", which stands for a secret.
type example struct{ text, props, want string }

func (x example) run(t *testing.T, e editor, defaults, text string) (string, error) {
	t.Helper()
	members, absent := strings.CutPrefix(x.props, "-")
	props, err := value.ParseJSON("props", []byte("{"+defaults+","+members+"}"))
	if err != nil {
		t.Fatal(err)
	}
	r := request{
		props: props.Map(), present: !absent, path: props.Map().Get("path").Str(), disk: otherFiles(), memo: &page.Memo{},
		manages: func(path string) bool { return strings.Contains(path, "managed") },
	}
	var warning error
	r.warn = func(message string) { warning = errors.New("warning: " + message) }
	edited, err := e.apply(r, text)
	if again, _ := e.apply(r, text); again != edited {
		t.Errorf("with the parse that the first edit has left, got %q, not %q", again, edited)
	}
	return edited, errors.Join(err, warning)
}

// A disk holds files by their absolute paths.
type disk fstest.MapFS

func (d disk) ReadFile(path string) ([]byte, error) { return fstest.MapFS(d).ReadFile(path[1:]) }

func (d disk) List(folder string) (names []string, err error) {
	entries, err := fstest.MapFS(d).ReadDir(folder[1:])
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names, err
}

// otherFiles returns the files that the examples include, or are overridden by.
func otherFiles() disk {
	d := disk{}
	for path, text := range map[string]string{
		"ssh/sshd_config":                   "Include sshd_config.d/*.conf\n",
		"ssh/sshd_config.d/40-managed.conf": "UseDNS yes\n",
		"ssh/sshd_config.d/50-cloud.conf":   "passwordauthentication yes\nMatch User bob\nBanner /bob\n",
		"ssh/sshd_config.d/off.bak":         "X11Forwarding yes\n",
		"ssh/circle":                        "Include /ssh/circle /ssh/sshd_config\nMaxSessions 1\n",
		"mysql/conf.d/50-server.cnf":        "[mysqld]\nbind_address = 127.0.0.1\n",
		"pg/conf.d/tuned.conf":              "work_mem = '8MB'\n",
		"pg/data/postgresql.auto.conf":      "fsync = 'off'\n",
		"php/conf.d/20-site.ini":            "post_max_size = 1M\n",
		"units/a.service.d/override.conf":   "[Service]\nNice=5\nEnvironment=Z=1\n",
	} {
		d[path] = &fstest.MapFile{Data: []byte(text)}
	}
	return d
}

func dropsBOM(props string) bool {
	return regexp.MustCompile(`sshd_config|/new|/etc/default|\.sh|postgresql|\.properties`).MatchString(props)
}

// check tries each example as it is, and as other editors would have saved it.
func check(t *testing.T, e editor, defaults string, examples []example) {
	for _, x := range examples {
		if message, fails := strings.CutPrefix(x.want, "!"); fails {
			got, err := x.run(t, e, defaults, x.text)
			if err == nil || !strings.Contains(err.Error(), message) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("%q with %s gave %q, %v; want the error %q", x.text, x.props, got, err, message)
			}
			continue
		}
		forms := []func(string) string{strings.Clone, func(s string) string { return "\uFEFF" + s }}
		if strings.Count(x.text, "\n") > 1 && !strings.Contains(x.text, "\r") {
			forms = append(forms,
				func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
				func(s string) string { return strings.TrimSuffix(s, "\n") })
		}
		for _, form := range forms {
			for _, text := range []string{x.text, x.want} {
				got, err := x.run(t, e, defaults, form(text))
				if form("") == "\uFEFF" && got == x.want && dropsBOM(defaults+x.props) {
					continue // TestByteOrderMarkHidesNoKey says when
				}
				if err != nil || got != form(x.want) {
					t.Errorf("%q with %s\ngave %q, %v\nwant %q", form(text), x.props, got, err, form(x.want))
				}
			}
		}
	}
}

func TestLine(t *testing.T) {
	check(t, editLine, `"occurrence": "all"`, []example{
		{"", `"line": "a"`, "a\n"},
		{"a\nb\n", `"line": "c"`, "a\nb\nc\n"},
		{"a\nb\na\n", `"line": "a"`, "a\nb\na\n"},
		{"a\r\nk 1\nb\r\n", `"line": "k 2", "match": "^k \\d$"`, "a\r\nk 2\nb\r\n"},
		{"k 1\nb\nk 3\n", `"line": "k 2", "match": "^k"`, "k 2\nb\n"},
		{"#k\nb\nk 2\n", `"line": "k 2", "match": "^#?k"`, "k 2\nb\n"},
		{"k 1\nk 3\n", `"line": "k 2", "match": "^k", "occurrence": "first"`, "k 2\nk 3\n"},
		{"k 1\nk 3\n", `"line": "$1", "match": "^k", "occurrence": "last"`, "k 1\n$1\n"},
		{"a\na\nb\n", `"line": "x", "after": "a"`, "a\na\nx\nb\n"},
		{"a\nb\nb\n", `"line": "x", "before": "b"`, "a\nx\nb\nb\n"},
		{"a\n\nb\nc\n", `-"match": "^[ac]$"`, "\nb\n"},
		{"a\n", `"line": "x", "after": "z"`, "!no line matches after"},
		{"a\n", `"line": "x\ny"`, "!line break"},
		{"\xff\xfea\x00\n\x00", `"line": "x"`, "!UTF-16"},
		{"a\rb\r", `"line": "x"`, "!bare CR"},
	})
}

func TestLineKeepsToItsAnchors(t *testing.T) {
	check(t, editLine, `"occurrence": "all", "line": "k=2", "match": "^ *#?k="`, []example{
		{"[a]\nk=0\n[b]\nk=1\n[c]\nk=3\n", `"after": "^.b"`, "[a]\nk=0\n[b]\nk=2\n[c]\nk=3\n"},
		{"[a]\nk=2\n[b]\nx\n[c]\nk=3\n", `"after": "^.b"`, "[a]\nk=2\n[b]\nk=2\nx\n[c]\nk=3\n"},
		{"[a]\nk=0\n[b]\nk=1\n[c]\nk=3\n", `-"after": "^.b"`, "[a]\nk=0\n[b]\n[c]\nk=3\n"},
		{"[a]\nk=0\n[b]\nk=1\n[c]\nk=3\n", `"before": "^.c"`, "[a]\nk=0\n[b]\nk=2\n[c]\nk=3\n"},
		{"[a]\nk=0\n", `-"after": "^.b"`, "[a]\nk=0\n"},
		{"[a]\nk=0\n", `"after": "^.b"`, "!no line matches after"},
		{"x\nMatch User a\n k=1\n", `"before": "^Match ", "or_end": true`, "x\nk=2\nMatch User a\n k=1\n"},
		{"x\ny\n", `"before": "^Match ", "or_end": true`, "x\ny\nk=2\n"},
		{"a {\n k=0\n}\nb {\n c {\n }\n}\nk=3\n", `"after": "^b"`, "a {\n k=0\n}\nb {\nk=2\n c {\n }\n}\nk=3\n"},
		{"<A x>\nk=1\n</A>\n<B>\nk=3\n</B>\n", `"after": "^<A"`, "<A x>\nk=2\n</A>\n<B>\nk=3\n</B>\n"},
		{"# a\nk=0\n# b\nk=1\n", `"after": "^# b"`, "# a\nk=0\n# b\nk=2\n"},
		{"k=hunter2\n# b\n", `"after": "^# b"`, "!line 1: \"match\" finds it on the other side"},
		{"k=0\n# b\nx\n# c\nk=3\n", `"after": "^# b", "before": "^# c"`, "k=0\n# b\nx\nk=2\n# c\nk=3\n"},
		{"x\n#k=1\n", `"after": "^#k"`, "x\nk=2\n"},
		{"[s]\n#k=1\n", `"after": "^#k"`, "[s]\nk=2\n"},
		// Lines that other edits have put at the same anchor push this one nowhere.
		{"-A a\n-A b\n-A c\n", `"line": "-A b", "match": null, "after": "^-A"`, "-A a\n-A b\n-A c\n"},
		{"[a]\n[c]\n[b]\n", `"line": "[b]", "match": null, "after": "^.a"`, "[a]\n[c]\n[b]\n"},
		{"-A a\nCOMMIT\n-A b\n", `"line": "-A b", "match": null, "before": "^COMMIT"`, "-A a\n-A b\nCOMMIT\n-A b\n"},
	})
}

func TestBlock(t *testing.T) {
	const begin, end = "# BEGIN simmer: m\n", "# END simmer: m\n"
	check(t, editBlock, `"marker": "m", "comment": "#"`, []example{
		{"a\nb\n", `"content": "x\r\ny"`, "a\nb\n" + begin + "x\ny\n" + end},
		{"a\n  " + begin + "old\n" + end + "b\n", `"content": ""`, "a\n  " + begin + end + "b\n"},
		{"a\n" + begin + "old\n" + end, `-"content": ""`, "a\n"},
		{"<a>\n</a>\n", `"content": "x", "comment": "<!--", "comment_end": "-->", "before": "</a>"`, "<a>\n<!-- BEGIN simmer: m -->\nx\n<!-- END simmer: m -->\n</a>\n"},
		{"a\nb\n", `"content": "", "before": "z", "or_end": true`, "a\nb\n" + begin + end},
		{"a\n" + begin + "b\n", `"content": "x"`, "!line 2"},
		{end + begin, `-"content": "x"`, "!mend or remove"},
		{"", `"content": "# END simmer: m"`, "!own marker"},
	})
}
