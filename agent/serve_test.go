package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lmittmann/tint"

	"simmer/agent/control"
	"simmer/runner/converge"
	"simmer/runner/history"
)

// serve runs an agent with its sockets.
func (r *rig) serve() control.Client {
	r.launch(func(soft context.Context) error { return r.Run(soft, context.Background(), nil) })
	r.await("the first run", func() bool { return r.now().LastRun != nil })
	return control.Client{Files: r.files}
}

func TestTriggersNeverOverlap(t *testing.T) {
	t.Parallel()
	r := newRig(t, `execute("echo in >> @/log; echo said; echo out >> @/log")`)
	client := r.serve()
	var triggers sync.WaitGroup
	for range 4 {
		triggers.Go(func() {
			var heard []string
			steps := map[*converge.Step]bool{}
			record, err := client.Trigger(t.Context(), control.Request{}, func(e converge.Event) {
				if e.Step != nil {
					heard, steps[e.Step] = append(heard, fmt.Sprint(e.Kind, e.Text)), true
				}
			})
			if err != nil || record.Outcome() != "1 changed" || len(steps) != 1 || strings.Join(heard, " ") != "0 1 2said 3 6" {
				t.Errorf("got %v, %v, and heard %q of %d steps", record, err, heard, len(steps))
			}
		})
	}
	triggers.Wait()
	r.expect("the log", r.read("log"), strings.Repeat("in\nout\n", 5))
}

func TestRoutesRefuseBadRequests(t *testing.T) {
	t.Parallel()
	r := newRig(t, oneFile)
	r.startAndRun()
	routes := control.Routes(r.Agent, r.files, r.metricsHandler())
	for request, want := range map[string]string{
		`POST /v1/trigger {"dryrun":true}`:                `400 .*unknown field`,
		`POST /v1/pause {"until":"2001-01-01T00:00:00Z"}`: `500 .*has passed`,
		`POST /v1/pin [`:                           `400 `,
		`GET /v1/trigger `:                         `405 `,
		`GET /v1/history?limit=x `:                 `400 .*whole number`,
		`GET /v1/history?path=` + r.out + `/a `:    `200 \[\{"format":1,"id":1,"cause":"start"`,
		`GET /v1/history?path=` + r.out + `/none `: `200 \[\]`,
	} {
		parts, w := strings.SplitN(request, " ", 3), httptest.NewRecorder()
		routes.ServeHTTP(w, httptest.NewRequest(parts[0], parts[1], strings.NewReader(parts[2])))
		if got := fmt.Sprintf("%d %s", w.Code, w.Body); !regexp.MustCompile("^" + want).MatchString(got) {
			t.Errorf("%s: got %s, want %s", request, got, want)
		}
	}
	r.expect("history", r.history(), "start: 1 changed")
}

func TestMetrics(t *testing.T) {
	t.Parallel()
	r := newRig(t, oneFile)
	r.conf.Version, r.conf.MetricsFile = "a\"b\\c\nd", r.out+"/simmer.prom"
	r.must(r.conf.MetricsListen.Set("0"))
	r.serve()
	base := "http://" + r.exporter.socket.Addr().String()
	r.expect("it is on loopback", strings.HasPrefix(base, "http://127.0.0.1:"), true)
	get := func(path string) string {
		response, err := http.Get(base + path)
		r.must(err)
		defer func() { _ = response.Body.Close() }()
		body, _ := io.ReadAll(response.Body)
		return string(body)
	}
	r.expect("the control routes", get("/v1/status"), "404 page not found\n")
	r.ShowFleet(&control.Fleet{Name: "default"}) // an alert needs a metric that only a fleet's nodes have
	text := get("/metrics")
	rules, err := os.ReadFile("../packaging/alerts.yaml")
	r.must(err)
	wanted := []string{`simmer_info{version="a\"b\\c\nd",node="web1",`, `simmer_runs_total{status="ok"} 1`, "simmer_last_run_success 1", "simmer_agent_up 1"}
	for _, want := range append(wanted, regexp.MustCompile(`simmer_\w+`).FindAllString(string(rules), -1)...) {
		r.expect(want, strings.Contains(text, "\n"+want), true)
	}
	r.stop()
	r.expect("the file's last word", strings.Contains(r.read("simmer.prom"), "\nsimmer_agent_up 0\n"), true)
}

func TestReports(t *testing.T) {
	t.Parallel()
	r := newRig(t, oneFile)
	posted := make(chan string, 2)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		var record history.Record
		_ = json.NewDecoder(request.Body).Decode(&record)
		_, password, _ := request.BasicAuth()
		posted <- password + ", " + record.Outcome()
	}))
	defer server.Close()
	r.conf.ReportURL = Webhook(strings.Replace(server.URL, "//", "//me:hunter2@", 1) + "/hunter2?token=hunter2")
	r.conf.ReportCommand = Command{"sh", "-c", `cat >> "$0"`, r.out + "/reports"}
	r.startAndRun()
	r.expect("the post", <-posted, "hunter2, 1 changed")
	server.Close()
	_, err := r.Trigger(t.Context(), control.Request{}, nil)
	r.must(err)
	r.stop()
	r.expect("reports to the command", strings.Count(r.read("reports"), "\n"), 2)
	r.expect("the failure is told", strings.Contains(r.logged(), "cannot post a report"), true)
	r.conf.ReportURL = "https://me:hunter2%@host"
	_, err = New(r.conf)
	r.expect("a credential is shown", err == nil || strings.Contains(r.logged()+err.Error(), "hunter2"), false)
}

func TestARestartOfTheAgentsOwnUnitWaitsForTheRecord(t *testing.T) {
	r := newRig(t, `service("simmer-under-test", provider = "systemd", action = "restart")`+"\n"+oneFile)
	r.write("bin/systemctl", strings.ReplaceAll(`#!/bin/sh
[ "$1" = show ] && exec printf 'Id=simmer-under-test.service\nLoadState=loaded\nActiveState=active\n'
echo "$* after $(cat @/a) and $(ls @/../state/history)" >> @/log
`, "@", r.out))
	r.must(os.Chmod(r.out+"/bin/systemctl", 0o755))
	t.Setenv("PATH", r.out+"/bin:"+os.Getenv("PATH"))
	for range 2 { // the second start must not lead to a third
		before := len(r.runTimes("."))
		r.launch(func(soft context.Context) error {
			return r.operate(soft, context.Background(), nil, &self{unit: "simmer-under-test.service"})
		})
		r.await("the run", func() bool { return len(r.runTimes(".")) > before })
		r.stop()
		r.expect("systemctl", r.read("log"), "--no-block restart -- simmer-under-test.service after one and 1.json\n")
	}
}

func TestUnitOf(t *testing.T) {
	for groups, want := range map[string]string{
		"0::/system.slice/simmer.service\n":                                 "simmer.service",
		"2:cpu:/other.service\n1:name=systemd:/system.slice/site.service\n": "site.service",
		"0::/user.slice/user-1.slice/user@1.service/app.slice/a.service\n":  "",
		"0::/\n": "",
	} {
		if got := unitOf(groups); got != want {
			t.Errorf("%q: got %q, want %q", groups, got, want)
		}
	}
}

func TestJournalLines(t *testing.T) {
	var out strings.Builder
	log := slog.New(tint.NewTextHandler(&out, &tint.Options{NoColor: true, ReplaceAttr: forJournal}))
	log.Info("converged", "run", 3)
	logError(log, slog.LevelError, "failed", "one\ntwo\x1b\n", "run", 4)
	if want := "converged run=3\n<3>error: failed run=4\n<3>error: one\n<3>error: two\\x1b\n"; out.String() != want {
		t.Errorf("got %q, want %q", &out, want)
	}
}

// BenchmarkFlatness triggers runs of 1,000 resources over the socket, with a new revision
// for every fiftieth, and reports what the process holds after the first 100 and at the end.
func BenchmarkFlatness(b *testing.B) {
	const recipe = "for i in range(999):\n    file('@/f' + str(i), content = str(i))\nfile('@/a', content = 'v%d')"
	r := newRig(b, fmt.Sprintf(recipe, 0))
	r.conf.Log = slog.New(slog.DiscardHandler)
	client, runs := r.serve(), 0
	run := func() {
		runs++
		if runs%50 == 0 {
			r.recipe(fmt.Sprintf(recipe, runs))
		}
		record, err := client.Trigger(b.Context(), control.Request{}, func(converge.Event) {})
		r.must(err)
		r.expect("the run", record.Status+record.Stale, "ok")
	}
	measure := func() map[string]float64 {
		time.Sleep(2 * restAfter)
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		open, _ := os.ReadDir("/dev/fd")
		return map[string]float64{"heap-KB": float64(m.HeapAlloc >> 10), "goroutines": float64(runtime.NumGoroutine()), "fds": float64(len(open))}
	}
	for range 100 {
		run()
	}
	before := measure()
	for b.Loop() {
		run()
	}
	for name, after := range measure() {
		b.ReportMetric(before[name], name+"-before")
		b.ReportMetric(after, name+"-after")
	}
}
