package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

const thousandFiles = `
for d in range(20):
    directory("@/d" + str(d))
    for f in range(49):
        file("@/d{}/f{}".format(d, f), content = "%s" if d + f == 67 else "good", mode = "0644")`

// thousand starts a command of the real binary on 1,000 resources.
func thousand(b *testing.B, command, ready string) *daemonNode {
	n := newDaemonNode(b, fmt.Sprintf(thousandFiles, "good"))
	n.program = n.dir + "/simmer"
	if status, _, stderr := execute(b, ".", []string{"CGO_ENABLED=0"}, "go", "build", "-o", n.program, "simmer/cmd/simmer"); status != 0 {
		b.Fatal(stderr)
	}
	n.says(0, "1000 changed", "converge")
	n.start(command)
	n.await("log", ready)
	return n
}

// latencies reports how long each round takes, with a rest between rounds.
func latencies(b *testing.B, round func(i int)) {
	var took []time.Duration
	for b.Loop() {
		time.Sleep(200 * time.Millisecond)
		began := time.Now()
		round(len(took))
		took = append(took, time.Since(began))
	}
	slices.Sort(took)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(took[len(took)/2].Seconds()*1000, "median-ms")
	b.ReportMetric(took[len(took)*9/10].Seconds()*1000, "p90-ms")
}

func BenchmarkDriftRepair(b *testing.B) {
	n := thousand(b, "agent", "converged")
	latencies(b, func(i int) {
		name := fmt.Sprintf("d%d/f%d", i%20, i%49)
		n.save(name, "edited")
		n.await(name, "good")
	})
}

func BenchmarkSaveToConverged(b *testing.B) {
	n := thousand(b, "watch", "Watching")
	latencies(b, func(i int) {
		n.recipe(fmt.Sprintf(thousandFiles, strconv.Itoa(i)))
		n.await("d19/f48", "^"+strconv.Itoa(i)+"$")
		for !strings.HasSuffix(n.read("log"), "stops.\n") {
			time.Sleep(time.Millisecond)
		}
	})
}

// BenchmarkIdleAgent takes a second a round, and reads Linux's /proc.
func BenchmarkIdleAgent(b *testing.B) {
	b.Run("files", func(b *testing.B) { idle(b, thousand(b, "agent", "converged")) })
	b.Run("server", func(b *testing.B) {
		n := thousand(b, "agent", "converged")
		n.recipe(fmt.Sprintf(thousandFiles, "good") + otherThings())
		n.says(0, "Converged", "trigger")
		n.says(0, "and 135 other things", "status")
		idle(b, n)
	})
}

// otherThings declares 135 things that are not files. A guard keeps each from changing
// this machine, and they are watched all the same.
func otherThings() string {
	recipe := `
never = exists("@/never")
[service("s%d" % i, action = ["enable", "start"], only_if = never) for i in range(30)]
[package("p%d" % i, only_if = never) for i in range(60)]
[user("u%d" % i, only_if = never) for i in range(20)]
[mount("@/m%d" % i, device = "none", fstype = "tmpfs", only_if = never) for i in range(5)]
`
	keys, _ := filepath.Glob("/proc/sys/net/ipv4/tcp_*")
	for _, key := range keys[:min(len(keys), 20)] {
		recipe += fmt.Sprintf("sysctl(%q, value = 1, conf_dir = '@', only_if = never)\n", strings.TrimPrefix(key, "/proc/sys/"))
	}
	return recipe
}

func idle(b *testing.B, n *daemonNode) {
	proc := fmt.Sprint("/proc/", n.process.Process.Pid)
	sum := func(glob, pattern string) (total float64) {
		names, _ := filepath.Glob(proc + glob)
		for _, name := range names {
			text, _ := os.ReadFile(name)
			if found := regexp.MustCompile(pattern).FindSubmatch(text); found != nil {
				number, _ := strconv.ParseFloat(string(found[1]), 64)
				total += number
			}
		}
		return total
	}
	time.Sleep(3 * time.Second)
	before := sum("/task/*/schedstat", `^(\d+)`)
	for b.Loop() {
		time.Sleep(time.Second)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(100*(sum("/task/*/schedstat", `^(\d+)`)-before)/float64(b.Elapsed()), "%cpu")
	b.ReportMetric(sum("/status", `VmRSS:\s*(\d+)`)/1024, "rss-MB")
	b.ReportMetric(sum("/status", `RssAnon:\s*(\d+)`)/1024, "anon-MB")
}
