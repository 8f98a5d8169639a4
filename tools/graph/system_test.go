//go:build system && linux

package graph

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

func need(t *testing.T, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") != "" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestGraphvizDrawsNamesAsWritten(t *testing.T) {
	need(t, "dot")
	cmd := exec.Command("dot", "-Tjson")
	cmd.Stdin = bytes.NewReader(New(compiled(t, map[string]string{"default": awkwardRecipe()}), Resources).DOT())
	out, err := cmd.Output()
	must(t, err)
	var layout struct {
		Objects []struct {
			Draws []struct{ Text string } `json:"_ldraw_"`
		}
	}
	must(t, json.Unmarshal(out, &layout))
	var drawn []string
	for _, object := range layout.Objects {
		for _, draw := range object.Draws {
			_, label, _ := strings.Cut(draw.Text, " · ")
			drawn = append(drawn, label)
		}
	}
	for _, name := range awkwardNames() {
		if !slices.Contains(drawn, "log["+name+"]") {
			t.Errorf("%q is not among %q", name, drawn)
		}
	}
}

// browse opens a page in Chromium, and returns a function that evaluates JavaScript in it.
// It speaks the DevTools protocol over pipes, so it needs no port and no library.
func browse(t *testing.T, page []byte) func(script string) string {
	need(t, "chromium")
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "page.html"), page, 0o644))
	theirsIn, send, err := os.Pipe()
	must(t, err)
	receive, theirsOut, err := os.Pipe()
	must(t, err)
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	cmd := exec.CommandContext(ctx, "chromium", "--headless", "--no-sandbox", "--remote-debugging-pipe", "--user-data-dir="+dir,
		"--window-size=1200,800", "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND", "about:blank")
	cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{theirsIn, theirsOut}, &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	must(t, cmd.Start())
	_, _ = theirsIn.Close(), theirsOut.Close()
	t.Cleanup(func() {
		cancel()
		_, _, _ = cmd.Wait(), send.Close(), receive.Close()
	})

	type result struct {
		TargetID, SessionID string
		Result              struct{ Value, Description string }
	}
	replies, id, session := bufio.NewReader(receive), 0, ""
	call := func(method string, params map[string]any) result {
		id++
		request := map[string]any{"id": id, "method": method, "params": params}
		if session != "" {
			request["sessionId"] = session
		}
		data, err := json.Marshal(request)
		must(t, err)
		_, err = send.Write(append(data, 0))
		must(t, err)
		for {
			data, err := replies.ReadBytes(0)
			must(t, err)
			var reply struct {
				ID     int
				Result result
			}
			must(t, json.Unmarshal(data[:len(data)-1], &reply))
			if reply.ID == id {
				return reply.Result
			}
		}
	}
	target := call("Target.createTarget", map[string]any{"url": "file://" + dir + "/page.html"}).TargetID
	session = call("Target.attachToTarget", map[string]any{"targetId": target, "flatten": true}).SessionID
	evaluate := func(script string) string {
		r := call("Runtime.evaluate", map[string]any{"expression": script}).Result
		return r.Value + r.Description
	}
	for evaluate(`location.protocol + document.readyState`) != "file:complete" {
		time.Sleep(20 * time.Millisecond)
	}
	return evaluate
}

func TestPageInABrowser(t *testing.T) {
	page, err := HTML(compiled(t, map[string]string{
		"default": awkwardRecipe() + `include_recipe("app::many")`,
		"many":    `notify([log("n%d" % i) for i in range(4991)][-1], execute("last"), action = "run")`,
	}), Resources)
	must(t, err)
	evaluate := browse(t, page)
	evaluate(`var all = s => [...document.querySelectorAll(s)], text = s => all(s).map(e => e.textContent).join("|")`)
	for _, step := range []struct{ what, script, want string }{
		{"the count", `text("#count")`, "5,000 resources"},
		{"only the rows in sight exist", `String(all(".row").length < 100)`, "true"},
		{"the policy lets the style in", `getComputedStyle(all(".row")[0]).height`, "26px"},
		{"names are text", `text(".row:nth-child(n+2):nth-child(-n+9) .label")`, "log[" + strings.Join(awkwardNames(), "]|log[") + "]"},
		{"edges are drawn", `String(all("canvas")[0].getContext("2d").getImageData(0, 0, 170, 300).data.some(Boolean))`, "true"},
		{"folding", `all("#fold")[0].click(); text(".row .label")`, "app::default|app::many"},
		{"search", `all("#search")[0].value = "N4990"; all("#search")[0].dispatchEvent(new Event("input")); text(".row .label")`, "app::many|log[n4990]"},
		{"details", `all(".row")[1].click(); text("aside button")`, "execute[last]"},
		{"following an edge", `all("aside button")[0].click(); text(".chosen .place")`, "5000"},
		{"another graph", `all("nav button")[1].click(); text(".row .label") + " " + text("#kinds")`, "app::default|app::many include"},
		{"nothing is fetched", `String(performance.getEntriesByType("resource").length)`, "0"},
	} {
		if got := evaluate(step.script); got != step.want {
			t.Errorf("%s: got %q, want %q", step.what, got, step.want)
		}
	}
}
