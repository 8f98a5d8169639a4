package facts

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"simmer/internal/value"
)

// folder makes a facts.d in which files named *.sh are executable.
func folder(t *testing.T, content files) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range content {
		mode := os.FileMode(0o644)
		if strings.HasSuffix(name, ".sh") {
			mode = 0o755
		}
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), mode); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func external(t *testing.T, content files) *Set {
	return New(t.Context(), Options{MachineDirs: []string{folder(t, content), "/nonexistent"}})
}

const script = "#!/bin/sh\n"

func TestExternalFormats(t *testing.T) {
	expect(t, external(t, files{
		"a.txt":   "\ufeff# note\r\n\r\nRack = r4 \r\nurl=a=b\r\nlater=a",
		"b.json":  `{"ports": [80], "later": "b", "kernel": "Mine"}`,
		"c.yaml":  "live: yes",
		"d.yaml":  "",
		"e.sh":    script + "echo 'note=a: b'; echo noise >&2",
		"f.sh":    script + `echo '{"json": {"a": 1}}'`,
		"g.sh":    script + "printf '# note\nyaml:\n  - a=b\n'",
		"h.sh":    script + `printf '\357\273\277{"marked":1}'`,
		"i.sh":    script,
		"README":  "not facts",
		".x.txt":  "later=hidden",
		"z.txt~":  "later=backup",
		".old.sh": script + "exit 1",
	}), `rack=r4 | url=a=b | later=b | ports.0=80 | kernel=Mine | live=true | note=a: b | json.a=1 | yaml=["a=b"] | marked=1`)
}

func TestRanks(t *testing.T) {
	dir := folder(t, files{"a.txt": "a=cookbook\nb=cookbook\nc=cookbook", "b.sh": script + "echo ran=yes"})
	o := Options{
		Cookbooks:   func() []Folder { return []Folder{{FS: os.DirFS(dir), Dir: ".", OnDisk: dir}} },
		MachineDirs: []string{folder(t, files{"z.txt": "b=low\nc=low"}), folder(t, files{"a.txt": "c=high"})},
	}
	expect(t, New(t.Context(), o), "a=cookbook | b=low | c=high | ran=yes")

	o.Given = &value.Map{}
	o.Given.Set("c", value.String("given"))
	all, err := New(t.Context(), o).Select()
	if want := `{"a":"cookbook","b":"cookbook","c":"given"}`; err != nil || all.String() != want {
		t.Errorf("with given facts: %s, %v; want %s", all, err, want)
	}
}

func TestBadExternalFactsAreAllReported(t *testing.T) {
	cases := map[string]struct{ text, want string }{
		"a.txt":  {"a=1\nnonsense", "a.txt:2: error: invalid facts"},
		"b.json": {"[1]", "not a list"},
		"c.yaml": {"a: [", "c.yaml:1: error: invalid YAML"},
		"d.txt":  {"a\x00=\x001\x00", "d.txt:1:2: error: wrong text encoding"},
		"e.sh":   {script + "echo a=1; echo no database >&2; exit 3", "exit status 3. It said:\n  no database"},
		"f.sh":   {"#!/bin/sh\r\necho a=1\r\n", "end its lines with LF"},
		"g.sh":   {script + "echo starting", "g.sh (output):1:"},
		"h.sh":   {script + "yes a=1", "printed more than 4 MiB"},
	}
	content := files{}
	for name, c := range cases {
		content[name] = c.text
	}
	_, _, err := external(t, content).Get("kernel")
	for name, c := range cases {
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: no %q in:\n%v", name, c.want, err)
		}
	}
}

func TestProgramsAreStopped(t *testing.T) {
	dir := folder(t, files{"slow.sh": script + "sleep 600 | cat"})
	if _, err := run(t.Context(), filepath.Join(dir, "slow.sh"), "slow.sh", 20*time.Millisecond); err == nil || !strings.Contains(err.Error(), "ran for more than 20ms") {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := New(ctx, Options{MachineDirs: []string{dir}}).Names(); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the cancellation", err)
	}
}

func TestQueryAndSelect(t *testing.T) {
	s := external(t, files{"a.json": `{"a.b": {"c": 1}, "a": {"b": {"d": 2}, "list": [[3]]}}`})
	expect(t, s, `a.b.c=1 | a.b.d=2 | "a.b".d=- | a.list.0.0=3 | a.list.1=- | a.list.-1=- | a.=-`)
	if v, err := s.Select("a.b.c", "a.b.d"); err != nil || v.String() != `{"a.b.c":1,"a.b.d":2}` {
		t.Errorf("got %s, %v", v, err)
	}
	for name, want := range map[string]string{"a.lsit": `"a.list"?`, "kernal": `"kernel"?`, "": "There is no fact"} {
		if _, err := s.Select(name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Select(%q) gave %v, want %s", name, err, want)
		}
	}
	s.builtin = []fact{{name: "dmi", gather: func(*machine) value.Value { return value.Value{} }}}
	if _, err := s.Select("dmi"); err == nil || !strings.Contains(err.Error(), "does not apply") {
		t.Errorf("an absent fact gave %v", err)
	}
}
