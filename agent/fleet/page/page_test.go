package page

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"simmer/agent/fleet"
	"simmer/agent/fleet/operate"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// survey has nodes from web00000 on, which are ok until edit says otherwise.
func survey(size int, edit func(*operate.Survey)) *operate.Survey {
	v := &operate.Survey{Format: fleet.Format, Fleet: "shop", Counts: map[string]int{}}
	for i := range size {
		v.Nodes = append(v.Nodes, &operate.Node{Name: fmt.Sprintf("web%05d", i), Conditions: []string{operate.OK}})
	}
	if edit != nil {
		edit(v)
	}
	for _, n := range v.Nodes {
		v.Counts["all"]++
		for _, c := range n.Conditions {
			v.Counts[c]++
		}
	}
	return v
}

type lines chan string

func (l lines) Write(p []byte) (int, error) { l <- string(p); return len(p), nil }

// A rig is a server whose surveys come from the test.
type rig struct {
	*testing.T
	address string
	surveys chan *operate.Survey
	log     lines
	stop    func()
}

func start(t *testing.T, address string, first *operate.Survey) *rig {
	r := &rig{T: t, surveys: make(chan *operate.Survey), log: make(lines, 100)}
	ctx, cancel := context.WithCancel(t.Context())
	follow := func(ctx context.Context, tell func(*operate.Survey) bool) error {
		for v := first; tell(v); {
			select {
			case v = <-r.surveys:
			case <-ctx.Done():
				return nil
			}
		}
		return errors.New("the server has stopped following")
	}
	go func() {
		defer close(r.log)
		if err := Serve(ctx, address, follow, slog.New(slog.NewTextHandler(r.log, nil))); err != nil {
			t.Error(err)
		}
	}()
	r.stop = func() {
		for cancel(); <-r.log != ""; {
		}
	}
	t.Cleanup(r.stop)
	r.address = r.logs(`url=http://(\S+)/`)[1]
	return r
}

func (r *rig) logs(pattern string) []string {
	r.Helper()
	line := <-r.log
	match := regexp.MustCompile(pattern).FindStringSubmatch(line)
	if match == nil {
		r.Fatalf("the log has %q, want %s", line, pattern)
	}
	return match
}

func (r *rig) ask(method, host, path string) *http.Response {
	r.Helper()
	request, err := http.NewRequest(method, "http://"+r.address+path, nil)
	must(r, err)
	request.Host = host
	response, err := http.DefaultClient.Do(request)
	must(r, err)
	r.Cleanup(func() { _ = response.Body.Close() })
	return response
}

// listen returns a function that reads the next event that is no heartbeat.
func (r *rig) listen() func() event {
	stream := bufio.NewReader(r.ask(http.MethodGet, "", "/events").Body)
	return func() (e event) {
		for e.Summary == nil {
			line, err := stream.ReadString('\n')
			must(r, err)
			if data, ok := strings.CutPrefix(line, "data: "); ok {
				must(r, json.Unmarshal([]byte(data), &e))
			}
		}
		return e
	}
}

func TestRequests(t *testing.T) {
	r := start(t, "127.0.0.1:0", survey(1, nil))
	for _, c := range []struct {
		method, host, path string
		status             int
		kind, body         string
	}{
		{"GET", "", "/", 200, "text/html", "<!doctype html>"},
		{"GET", "localhost:8000", "/page.js", 200, "text/javascript", "EventSource"},
		{"GET", "LOCALHOST", "/page.css", 200, "text/css", "color-scheme"},
		{"GET", "[::1]:9733", "/v1/status", 200, "application/json", `"nodes":[{"name":"web00000","state":["ok"]}]`},
		{"GET", "", "/page.go", 404, "text/plain", "not found"},
		{"POST", "", "/v1/status", 405, "text/plain", "read-only"},
		{"HEAD", "", "/events", 405, "text/plain", ""},
		{"GET", "example.com", "/v1/status", 403, "text/plain", "only to localhost"},
		{"GET", "localhost.example.com", "/events", 403, "text/plain", "only to localhost"},
		{"GET", "127.0.0.1.example.com:9733", "/", 403, "text/plain", "only to localhost"},
		{"GET", "192.0.2.1", "/", 403, "text/plain", "only to localhost"},
	} {
		response := r.ask(c.method, c.host, c.path)
		body, err := io.ReadAll(response.Body)
		must(t, err)
		if response.StatusCode != c.status || !strings.HasPrefix(response.Header.Get("Content-Type"), c.kind) ||
			!strings.Contains(string(body), c.body) || !strings.HasPrefix(response.Header.Get("Content-Security-Policy"), "default-src 'none';") {
			t.Errorf("%v: got %s, %v, %.200s", c, response.Status, response.Header, body)
		}
	}
}

func TestOffLoopbackAnyNameWillDo(t *testing.T) {
	answer := httptest.NewRecorder()
	new(site).ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "http://fleet.example.com/", nil))
	if answer.Code != http.StatusOK {
		t.Errorf("got %d", answer.Code)
	}
}

func TestFailuresToStart(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer func() { _ = taken.Close() }()
	unreachable := func(context.Context, func(*operate.Survey) bool) error { return errors.New("cannot reach etcd") }
	for address, want := range map[string]string{
		"127.0.0.1:0": "cannot reach etcd", taken.Addr().String(): "in use; name another address with --listen", "": "without an address",
	} {
		log := make(lines, 10)
		err := Serve(t.Context(), address, unreachable, slog.New(slog.NewTextHandler(log, nil)))
		if err == nil || !strings.Contains(err.Error(), want) || len(log) > 0 {
			t.Errorf("%q: got %v and %d lines of log, want %q and none", address, err, len(log), want)
		}
	}
}

func TestOnlyChangesAreSent(t *testing.T) {
	r := start(t, "127.0.0.1:0", survey(1000, nil))
	next := r.listen()
	if e := next(); !e.Whole || len(e.Changed) != 1000 {
		t.Fatalf("the first event has %d nodes, and whole is %v", len(e.Changed), e.Whole)
	}
	r.surveys <- survey(999, func(v *operate.Survey) {
		v.Nodes[7].Conditions, v.Nodes[7].Detail = []string{operate.Failing}, "a\n\ndata: b"
	})
	want := []row{{Name: "web00007", State: "failing", Urgent: true, Detail: "a\n\ndata: b"}}
	if e := next(); e.Whole || !reflect.DeepEqual(e.Changed, want) || !slices.Equal(e.Gone, []string{"web00999"}) || e.Summary.Counts["all"] != 999 {
		t.Errorf("got %+v", e)
	}
}

func TestASlowBrowserHoldsUpNobodyAndCatchesUp(t *testing.T) {
	// Together the surveys are far more than a connection's buffers hold.
	const rounds = 32
	round := func(i int) *operate.Survey {
		return survey(1, func(v *operate.Survey) { v.Fleet, v.Nodes[0].Detail = fmt.Sprint(i), strings.Repeat("x", 1<<19+i) })
	}
	r := start(t, "127.0.0.1:0", round(0))
	slow, quick := r.listen(), r.listen()
	for i := range rounds {
		if got := quick().Summary.Fleet; got != fmt.Sprint(i) {
			t.Fatalf("round %d: got %s", i, got)
		}
		r.surveys <- round(i + 1)
	}
	e := slow()
	for e.Summary.Fleet != fmt.Sprint(rounds) {
		e = slow()
	}
	if got := len(e.Changed[0].Detail); got != 1<<19+rounds {
		t.Errorf("the slow browser ends with a detail of %d bytes", got)
	}
}

func TestAnOutageIsLoggedOnce(t *testing.T) {
	r := start(t, "127.0.0.1:0", survey(1, nil))
	for _, problem := range []string{"refused", "timed out", ""} {
		r.surveys <- survey(1, func(v *operate.Survey) { v.Error = problem })
	}
	r.logs("WARN.*out of date.*refused")
	r.logs("INFO.*up to date again")
}

func TestASummaryIsBounded(t *testing.T) {
	v := survey(50, func(v *operate.Survey) {
		v.Rollout = &operate.Rollout{State: fleet.Halted}
		for _, n := range v.Nodes {
			v.Slots = append(v.Slots, operate.Slot{Throttle: "db", Node: n.Name})
			v.Revisions = append(v.Revisions, operate.Share{Revision: n.Name, Nodes: 1})
			v.Rollout.Failures = append(v.Rollout.Failures, operate.Failure{Failure: fleet.Failure{Node: n.Name}})
		}
		v.Waiting = map[string]int{"cache": 49, "db": 1}
	})
	s := newView(v).summary
	want := []throttle{{Name: "cache", Waiting: 49}, {Name: "db", Held: 50, Holders: v.Slots[:few], Waiting: 1}}
	if !reflect.DeepEqual(s.Throttles, want) || len(s.Revisions) != few || len(s.Rollout.Failures) != few {
		t.Errorf("got %+v", s)
	}
	if len(v.Rollout.Failures) != 50 {
		t.Error("the survey, which /v1/status serves, has been cut too")
	}
}

func BenchmarkOneChangeAmong10000Nodes(b *testing.B) {
	sent, next := newView(survey(10000, nil)), survey(10000, func(v *operate.Survey) { v.Nodes[0].Running = true })
	for b.Loop() {
		data, err := json.Marshal(newView(next).since(sent))
		must(b, err)
		b.ReportMetric(float64(len(data)), "B/event")
	}
}
