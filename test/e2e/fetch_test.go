package e2e

import (
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"
)

// A website serves on loopback, and keeps a line for each request.
type website struct {
	*httptest.Server
	mu   sync.Mutex
	body string
	seen []string
}

func serve(t *testing.T, body string) *website {
	s := &website{body: body}
	s.Server = httptest.NewServer(s)
	t.Cleanup(s.Close)
	return s
}

func (s *website) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	sent, _ := io.ReadAll(r.Body)
	_, password, _ := r.BasicAuth()
	line := []string{r.Method, r.RequestURI, password, r.Header.Get("X-Token"), r.Header.Get("Content-Type"), string(sent)}
	if r.Header.Get("If-None-Match")+r.Header.Get("If-Modified-Since") != "" {
		line = append(line, "conditional")
	}
	s.seen = append(s.seen, strings.Join(strings.Fields(strings.Join(line, " ")), " "))
	switch r.URL.Path {
	case "/tagged":
		w.Header().Set("ETag", `"`+sum(s.body)+`"`)
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(s.body))
	case "/dated":
		http.ServeContent(w, r, "", time.Unix(1e9, 0), strings.NewReader(s.body))
	case "/cut":
		w.Header().Set("Content-Length", "1000")
		fmt.Fprint(w, s.body)
	case "/away":
		http.Redirect(w, r, r.URL.Query().Get("to"), http.StatusFound)
	case "/third":
		if len(s.seen) < 3 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	case "/python": // like Python's own server, it does not repeat the time in a 304
		since, _ := http.ParseTime(r.Header.Get("If-Modified-Since"))
		if modified := time.Unix(int64(len(s.body)), 0); modified.After(since) {
			w.Header().Set("Last-Modified", modified.UTC().Format(http.TimeFormat))
			fmt.Fprint(w, s.body)
		} else {
			w.WriteHeader(http.StatusNotModified)
		}
	case "/sized":
		http.ServeContent(w, r, "", time.Unix(int64(len(s.body)), 0), strings.NewReader(s.body))
	case "/encoded", "/encoded.gz":
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Content-Encoding", r.URL.RawQuery)
		fmt.Fprint(w, s.body)
	case "/busy", "/dropped", "/closed":
		switch {
		case r.URL.Path == "/closed":
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(http.StatusServiceUnavailable)
		case len(s.seen) > 1:
			fmt.Fprint(w, s.body)
		case r.URL.Path == "/busy":
			w.WriteHeader(http.StatusTooManyRequests)
		default:
			panic(http.ErrAbortHandler)
		}
	case "/plain":
		fmt.Fprint(w, s.body)
	default:
		http.NotFound(w, r)
	}
}

// saw checks the requests since it was last called.
func (s *website) saw(t *testing.T, want ...string) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if got := strings.Join(s.seen, "\n"); got != strings.Join(want, "\n") {
		t.Fatalf("the server saw:\n%s\nwant %q", got, want)
	}
	s.seen = nil
}

func sum(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func TestRemoteFileAsksConditionally(t *testing.T) {
	for _, path := range []string{"/tagged", "/dated"} {
		t.Run(path[1:], func(t *testing.T) {
			k, s, get := newKitchen(t), serve(t, "one\n"), "GET "+path
			k.cook(`remote_file("@OUT@/f", source = "%s", mode = "0640")`, s.URL+path)
			k.converges()
			k.holds("f", "one\n")
			k.hasMode("f", 0o640)
			s.saw(t, get, get, get+" conditional")

			k.put("f", "drift")
			k.converges()
			k.holds("f", "one\n")
			s.saw(t, get, get, get+" conditional")

			k.cook(`remote_file("@OUT@/f", action = "delete")`)
			k.converges()
			k.lists("")
		})
	}
}

func TestRemoteFileFollowsTheServer(t *testing.T) {
	k, s := newKitchen(t), serve(t, "one\n")
	k.cook(`remote_file("@OUT@/f", source = "%s/tagged", show_progress = True)`, s.URL)
	if _, stdout, stderr := k.simmer("converge"); !strings.Contains(stdout+stderr, "4 of 4 bytes (100%)") {
		t.Fatalf("no progress in:\n%s%s", stdout, stderr)
	}
	s.mu.Lock()
	s.body = "two\n"
	s.mu.Unlock()
	k.converges()
	k.holds("f", "two\n")

	k.cook(`remote_file("@OUT@/copy", source = "file://@OUT@/f")`)
	k.converges()
	k.holds("copy", "two\n")
}

func TestRemoteFileChecksumAndMirrors(t *testing.T) {
	k, good, bad := newKitchen(t), serve(t, "good"), serve(t, "evil")
	k.put("f", "old")
	for source, message := range map[string]string{
		"/plain": "its checksum is " + sum("evil"), "/gone": "404 Not Found",
	} {
		k.cook(`remote_file("@OUT@/f", source = "%s", checksum = "%s")`, bad.URL+source, sum("good"))
		k.fails(message)
	}
	k.cook(`remote_file("@OUT@/f", source = "%s/cut", timeout = 0.5)`, bad.URL)
	k.fails("cut off after 4 of 1000 bytes")

	k.cook(`remote_file("@OUT@/f", source = ["%[1]s/cut", "%[1]s/plain", "%s/plain"], checksum = "%s")`, bad.URL, good.URL, strings.ToUpper(sum("good")))
	k.converges()
	k.holds("f", "good")
	good.saw(t, "GET /plain", "GET /plain") // and none from the run that found the checksum
}

func TestRemoteFileProxyAndTLS(t *testing.T) {
	k, origin, proxy := newKitchen(t), serve(t, "direct"), serve(t, "proxied")
	k.cook(`remote_file("@OUT@/f", source = "%s/plain", proxy = "%s")`, origin.URL, proxy.URL)
	k.converges()
	k.holds("f", "proxied")
	origin.saw(t)

	secure := httptest.NewUnstartedServer(&website{body: "secure"})
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer secure.Close()
	k.put("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})))
	k.cook(`remote_file("@OUT@/f", source = "%s/plain")`, secure.URL)
	k.fails("certificate")
	k.cook(`remote_file("@OUT@/f", source = "%s/away?to=%s/plain", ca_file = "@OUT@/ca.pem")`, secure.URL, origin.URL)
	k.fails("redirects from HTTPS")
	k.cook(`remote_file("@OUT@/f", source = "%s/plain", ca_file = "@OUT@/ca.pem")`, secure.URL)
	k.converges()
	k.holds("f", "secure")
}

func TestCredentialsReachOnlyTheirServer(t *testing.T) {
	k, s, other := newKitchen(t), serve(t, "x"), serve(t, "y")
	url := strings.Replace(s.URL, "//", "//me:hunter2-a@", 1)
	k.cook(`remote_file("@OUT@/f", source = "%s/away?to=%s/plain", headers = {"X-Token": "hunter2-b"})`, url, other.URL)
	k.changes()
	s.saw(t, "GET /away?to="+other.URL+"/plain hunter2-a hunter2-b")
	other.saw(t, "GET /plain")

	k.cook(`
remote_file("@OUT@/f", source = "%[1]s/gone?token=hunter2-c", headers = {"Authorization": "Bearer hunter2-d"}, ignore_failure = True)
http_request("x", url = "%[1]s/gone", headers = {"X-Token": "hunter2-e"}, ignore_failure = True)
wait_for("x", url = "%[1]s/gone", timeout = 0.05, ignore_failure = True)`, url)
	k.hides("hunter2")

	k.cook(`remote_file("@OUT@/f", source = "ftp://me:hunter2-a@localhost/f", proxy = "http://me:hunter2/b@localhost")`)
	k.fails("must start with http://")
	k.hides("hunter2")
}

func TestHTTPRequest(t *testing.T) {
	k, s := newKitchen(t), serve(t, "")
	k.cook(`http_request("tell", url = "%s/plain", message = {"a": 1}, action = "post")`, s.URL)
	_, predicted := k.changes("--dry-run")
	s.saw(t)
	if changed, done := k.changes(); changed != 1 || done != predicted {
		t.Fatalf("predicted %s, but did %s", predicted, done)
	}
	s.saw(t, `POST /plain application/json {"a":1}`)

	k.cook(`http_request("x", url = "%s/gone", action = "delete")`, s.URL)
	k.fails("cannot DELETE " + s.URL + "/gone: the server answered 404")
	k.cook(`http_request("x", url = "%s/gone", action = "delete", status = [204, 404])`, s.URL)
	k.changes()
	k.cook(`http_request("x", url = "%s/away?to=/plain", action = "post")`, s.URL)
	k.fails("answered 302")
}

func TestWaitFor(t *testing.T) {
	k, s := newKitchen(t), serve(t, "")
	k.cook(`wait_for("site", url = "%s/third", interval = 0.01)`, s.URL)
	k.changes("--dry-run")
	s.saw(t, "GET /third")
	k.settled()
	s.saw(t, "GET /third", "GET /third", "GET /third")

	port := s.Listener.Addr().(*net.TCPAddr).Port
	k.cook(`wait_for("port", host = "127.0.0.1", port = %d)
wait_for("path", path = "@OUT@")
wait_for("lock", path = "@OUT@/lock", action = "wait_until_gone")
wait_for("command", command = ["test", "-d", "@OUT@"])`, port)
	k.settled()

	for props, message := range map[string]string{
		`path = "@OUT@/never"`: "timed out after 500ms; at the last look: it does not exist",
		`command = "exit 3"`:   "timed out after 500ms",
		`command = ["absent"]`: "cannot find program absent",
		`port = 1, path = "/"`: "exactly one of",
		fmt.Sprintf(`host = "127.0.0.1", port = %d, action = "wait_until_gone"`, port): "to be gone",
	} {
		k.cook(`wait_for("x", %s, timeout = 0.5)`, props)
		k.fails(message)
	}

	// A dry run does not wait, and allows for what the wait may bring.
	k.cook(`wait_for("mount", path = "@OUT@/later")
file("@OUT@/later/f")`)
	k.changes("--dry-run")
	must(t, os.Mkdir(k.out("later"), 0o755))
	k.converges()
}
