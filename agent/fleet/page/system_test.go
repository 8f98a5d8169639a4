//go:build system && linux

package page

import (
	"bufio"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"simmer/agent/fleet"
	"simmer/agent/fleet/operate"
	"simmer/internal/git"
)

// A browser is a tab of Chromium. It speaks the DevTools protocol over pipes, so it needs no port and no library.
type browser struct {
	*testing.T
	requests *os.File
	replies  *bufio.Reader
	id       int
	session  string
}

func browse(t *testing.T, url string) *browser {
	if _, err := exec.LookPath("chromium"); err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	theirsIn, send, err := os.Pipe()
	must(t, err)
	receive, theirsOut, err := os.Pipe()
	must(t, err)
	args := []string{
		"--headless", "--remote-debugging-pipe", "--user-data-dir=" + t.TempDir(), "--disable-gpu", "--disable-quic", "--no-first-run",
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, "chromium", append(args, "about:blank")...)
	cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{theirsIn, theirsOut}, &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	must(t, cmd.Start())
	_, _ = theirsIn.Close(), theirsOut.Close()
	t.Cleanup(func() { _, _, _ = cmd.Wait(), send.Close(), receive.Close() })

	b := &browser{T: t, requests: send, replies: bufio.NewReader(receive)}
	target := b.call("Target.createTarget", object{"url": url}).TargetID
	b.session = b.call("Target.attachToTarget", object{"targetId": target, "flatten": true}).SessionID
	return b
}

type object = map[string]any

type result struct {
	TargetID, SessionID string
	Result              struct{ Value, Description string }
}

func (b *browser) call(method string, params object) result {
	b.id++
	request := object{"id": b.id, "method": method, "params": params}
	if b.session != "" {
		request["sessionId"] = b.session
	}
	data, err := json.Marshal(request)
	must(b, err)
	_, err = b.requests.Write(append(data, 0))
	must(b, err)
	for {
		data, err := b.replies.ReadBytes(0)
		must(b, err)
		var reply struct {
			ID     int
			Result result
		}
		must(b, json.Unmarshal(data[:len(data)-1], &reply))
		if reply.ID == b.id {
			return reply.Result
		}
	}
}

// until waits for a JavaScript expression to have a value.
func (b *browser) until(expression, want string) {
	b.Helper()
	for limit := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		got := b.call("Runtime.evaluate", object{"expression": "String(" + expression + ")"}).Result
		if got.Value+got.Description == want {
			return
		} else if time.Now().After(limit) {
			b.Fatalf("%s is %q, want %q", expression, got, want)
		}
	}
}

// shows waits for the visible elements that a selector finds to have some text, joined by commas.
func (b *browser) shows(selector, want string) {
	b.Helper()
	b.until("[...document.querySelectorAll('"+selector+"')].filter(e => e.checkVisibility()).map(e => e.textContent)", want)
}

// press types each key: a character, or the name of one of the others.
func (b *browser) press(keys ...string) {
	for _, key := range keys {
		down := object{"type": "keyDown", "key": key, "windowsVirtualKeyCode": map[string]int{"Tab": 9, "Escape": 27}[key]}
		if len(key) == 1 {
			down["text"] = key
		}
		b.call("Input.dispatchKeyEvent", down)
		b.call("Input.dispatchKeyEvent", object{"type": "keyUp", "key": key})
	}
}

func TestInABrowser(t *testing.T) {
	r := start(t, "127.0.0.1:0", survey(0, nil))
	b := browse(t, "http://"+r.address+"/")
	b.shows("#empty", "No nodes yet. An agent joins when it starts with this fleet's settings.")

	r.surveys <- survey(10000, nil)
	b.shows("#shown", "1 to 100 of 10,000")
	b.until("document.querySelectorAll('#nodes tr').length", "100")

	// A change shows by itself, with the node that needs a person first, and its text stays text.
	const hostile = `<img src=x onerror="document.title='taken'"></td><script>1</script>`
	troubled := func(v *operate.Survey) {
		n := v.Nodes[9000]
		n.Name, n.Conditions, n.Detail, n.Environment, n.Tags = hostile, []string{operate.Failing}, hostile, hostile, []string{hostile}
		v.Nodes[5].Conditions, v.Waiting = []string{operate.Waiting}, map[string]int{hostile: 1}
		v.Slots = []operate.Slot{{Throttle: hostile, Node: hostile, Slot: fleet.Slot{Max: 1}}}
		v.Rollout = &operate.Rollout{
			ID: 3, Revision: "abc", State: fleet.Halted, Reason: hostile, Stage: 1, Started: fleet.Act{By: hostile},
			Stages: []operate.Stage{{Nodes: 1, Failed: 1}, {Nodes: 9999}}, Failures: []operate.Failure{{Failure: fleet.Failure{Node: hostile, Reason: hostile}}},
		}
		caption := git.Caption{Branch: "main", Subject: hostile}
		n.Version, n.Runs = hostile, fleet.Runs{{Began: time.Now().Add(-time.Hour), Cause: "rollout", Error: hostile}}
		v.Rollout.Caption, v.Revisions = caption, []operate.Share{{Revision: "abc", Caption: caption, Nodes: 10000}}
		v.Past = []*operate.Rollout{{ID: 2, Revision: "abc", Caption: caption, State: fleet.Done, Started: fleet.Act{By: "ada", At: n.Runs[0].Began}}}
	}
	r.surveys <- survey(10000, troubled)
	b.shows("#nodes tr:nth-child(-n+3) .name", hostile+",web00005,web00000")
	b.shows("#nodes tr:first-child .detail", hostile)
	b.shows("#headline", "Rollout 3, of abc, halted at stage 1 of 2: "+hostile+".")
	b.shows("#stages li", "Stage 11 failed,Stage 29999 not moved")
	b.shows("#failures li", hostile+" "+hostile)
	b.shows("#throttles b, #throttles .waiting", hostile+",1 waiting")
	b.shows("#caption, .caption, #nodes tr:first-child .version", "main: "+hostile+",main: "+hostile+","+hostile)
	b.shows("#past li", "2 done abc (main: "+hostile+") 1h ago by ada")
	b.until("document.querySelector('button.runs').click()", "undefined")
	b.shows(".run-list li", "1h ago, rollout: failed: "+hostile)
	b.until("[document.querySelectorAll('img, body script').length, document.title]", "0,shop · simmer fleet")

	// Both filters work from the keyboard, and keep the focus through a change.
	b.press("Tab", "Tab", "Tab", "Tab", " ")
	b.shows(".name", hostile)
	r.surveys <- survey(10000, func(v *operate.Survey) { v.Nodes[1].Conditions = []string{operate.Failing} })
	b.shows(".name", "web00001")
	b.shows("[aria-pressed=true]:focus", "1 failing")
	b.press("Escape", "/", "B", "0", "4", "2", "4", "2")
	b.shows(".name", "web04242")
	b.press("x")
	b.shows("#empty", "No node matches.")
	b.press("Escape")
	b.shows("#pages button", "Previous,Next") // Tab finds them only once they are drawn
	b.press("Tab", "Tab", " ")
	b.shows("#shown", "101 to 200 of 10,000")

	r.surveys <- survey(2, func(v *operate.Survey) { v.Error = "connection refused" })
	b.shows("#banner", "Cannot read the fleet: connection refused. What is shown may be out of date. Trying again.")
	r.surveys <- survey(2, nil)
	b.shows("#banner, #link, .name", "live,web00000,web00001")

	r.stop()
	b.shows("#banner", "simmer fleet serve is not answering. What is shown may be out of date. Trying again.")
	start(t, r.address, survey(1, nil))
	b.shows("#banner, #link, .name", "live,web00000")
}
