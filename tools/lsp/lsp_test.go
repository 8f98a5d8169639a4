package lsp

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"simmer/runner"
	"simmer/runner/compile"
	"simmer/tools/check"
	"simmer/tools/doc"
)

// An editor drives a server over pipes.
type editor struct {
	*testing.T
	writer
	replies *bufio.Reader
	root    string
}

func newEditor(t *testing.T) *editor {
	root := t.TempDir()
	files := fstest.MapFS{}
	for name, text := range map[string]string{
		"base/libraries/text.star":  "# Helpers.\ndef shout(text):\n    return text.upper()\n",
		"base/resources/site.star":  "\nresource_type(\"web_site\", doc = \"A site.\", props = {\n    \"port\": prop(\"int\", default = 80, doc = \"Where it listens.\"),\n})\nprovider(\"plain\", provides = \"web_site\", expand = {\"create\": lambda ctx, r: None})\n",
		"base/recipes/default.star": "params({\"greeting\": prop(\"string\")})\n",
		"app/metadata.yaml":         "depends: [base]\n",
		"app/templates/page.j2":     "fine\n",
		"app/recipes/default.star":  "template(\"/page\", source = \"page.j2\")\n",
	} {
		files["cookbooks/"+name] = &fstest.MapFile{Data: []byte(text)}
	}
	if err := os.CopyFS(root, files); err != nil {
		t.Fatal(err)
	}
	requests, toServer := io.Pipe()
	fromServer, replies := io.Pipe()
	done := make(chan error)
	go func() {
		done <- Serve(context.Background(), requests, replies, func(ctx context.Context, dir string) (compile.Input, error) {
			return check.Input(ctx, &runner.Job{Repo: dir, StateDir: "/state", Node: "n"})
		})
	}()
	e := &editor{T: t, writer: writer{out: toServer}, replies: bufio.NewReader(fromServer), root: root}
	t.Cleanup(func() {
		go func() { _, _ = io.Copy(io.Discard, e.replies) }()
		e.send(object{"method": "exit"})
		if <-done != nil {
			t.Error("the server ended with an error")
		}
	})
	return e
}

// await returns the next message that holds mark.
func (e *editor) await(mark string) string {
	for {
		body, err := read(e.replies)
		if err != nil {
			e.Fatal(err)
		}
		if strings.Contains(string(body), mark) {
			return string(body)
		}
	}
}

// open gives the server a file's unsaved text, and returns its diagnostics.
func (e *editor) open(name, text string) string {
	e.send(object{"method": "textDocument/didOpen", "params": object{"textDocument": object{"uri": uriOf(e.root + "/cookbooks/" + name), "text": text}}})
	return e.await(name + `"}}`)
}

// ask makes a request at the "‸" in text.
func (e *editor) ask(method, name, text string) string {
	at := positionAt(text, strings.Index(text, "‸"))
	e.open(name, strings.Replace(text, "‸", "", 1))
	e.send(object{"id": 7, "method": "textDocument/" + method, "params": object{"textDocument": object{"uri": uriOf(e.root + "/cookbooks/" + name)}, "position": at}})
	return e.await(`"id":7`)
}

const recipe = "app/recipes/default.star"

func TestDiagnosticsFollowTheUnsavedText(t *testing.T) {
	e := newEditor(t)
	for _, c := range [][3]string{
		{"app/templates/page.j2", "fine\n{{ absent }}\n", `"start":{"line":1,"character":3}`},
		{recipe, `file("/😀", contnet = "x")`, `"range":{"start":{"line":0,"character":12},"end":{"line":0,"character":19}}`},
		{recipe, `log("fine")`, `"diagnostics":[]`},
		{"app/recipes/unsaved.star", "log(", "syntax error"},
	} {
		if got := e.open(c[0], c[1]); !strings.Contains(got, c[2]) {
			t.Errorf("for %q the diagnostics are %s, want %s", c[1], got, c[2])
		}
	}
}

func TestRequests(t *testing.T) {
	e := newEditor(t)
	for _, c := range [][3]string{
		{"completion", "web_s‸", `"newText":"web_site"`},
		{"completion", "web_site(\"a, b\",\n    po‸", `"newText":"port = "`},
		{"completion", `service("a", action = ["enable", "res‸`, `"newText":"restart"`},
		{"completion", `include_recipe("ba‸")`, `"newText":"base::default"`},
		{"completion", `include_recipe("base", ‸)`, `"newText":"greeting = "`},
		{"completion", `x = re.sea‸`, `"newText":"re.search"`},
		{"completion", `throttle("db", unt‸`, `"newText":"until = "`},
		{"completion", `notify(a, t‸`, `"newText":"template"`},
		{"completion", `include_recipe("base", parame‸`, `"result":[]`},
		{"completion", `service("a", thro‸`, `"newText":"throttle = "`},
		{"hover", `sea‸rch(role = "web")`, "name order"},
		{"hover", `web_site("a", po‸rt = 1)`, "Where it listens."},
		{"hover", `fi‸le("/a")`, "atomically"},
		{"hover", `# nothing‸`, `"result":null`},
		{"definition", `web_‸site("a")`, `base/resources/site.star","range":{"start":{"line":1,`},
		{"definition", `web_site("a", p‸ort = 1)`, `site.star","range":{"start":{"line":2,`},
		{"definition", "load(\"base//libraries/text.star\", loud = \"shout\")\nlog(lo‸ud(\"a\"))", `base/libraries/text.star","range":{"start":{"line":1,`},
		{"definition", `include_recipe("b‸ase")`, `base/recipes/default.star"`},
		{"definition", `template("/a", source = "pa‸ge.j2")`, `app/templates/page.j2"`},
		{"formatting", "log( 1 )‸", `"newText":"log(1)\n"`},
		{"rename", "‸", `"code":-32601`},
	} {
		if got := e.ask(c[0], recipe, c[1]); !strings.Contains(got, c[2]) {
			t.Errorf("%s in %q gives %.400s, want %s", c[0], c[1], got, c[2])
		}
	}
	if got := e.ask("completion", "app/templates/page.j2", "it's {{ 1 | to_j‸"); !strings.Contains(got, `"to_json"`) {
		t.Errorf("a filter is completed as %.400s", got)
	}
}

func FuzzCursor(f *testing.F) {
	f.Add("file(\"/a\\", 0, 9)
	f.Add("f('''x\n''', a = [{'b': (", 1, 99)
	f.Add("load(\"a//b\", \"\xff\")", 0, 15)
	f.Fuzz(func(t *testing.T, text string, line, character int) {
		for _, name := range []string{"cookbooks/a/recipes/r.star", "cookbooks/a/templates/t"} {
			c := &cursor{Reference: &doc.Reference{}, name: name, files: fstest.MapFS{}, text: text, offset: offsetAt(text, position{line, character})}
			c.scan()
			if _, err := json.Marshal([]any{c.complete(), c.hover(), c.definition()}); err != nil || !strings.HasPrefix(c.word, c.typed) {
				t.Errorf("the word is %q, of which %q is typed: %v", c.word, c.typed, err)
			}
		}
	})
}
