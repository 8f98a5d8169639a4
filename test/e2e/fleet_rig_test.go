//go:build system && linux

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"simmer/agent/fleet/operate"
	"simmer/test/etcdtest"
)

// A fleetRig is a real etcd, a git repo of one recipe, and agents that are processes. In a
// recipe, @ stands for the rig's folder, and OUT for the start of the node's own files' names.
type fleetRig struct {
	testing.TB
	etcd   *etcdtest.Cluster
	dir    string
	env    []string
	sign   []string // more arguments for git commit
	agents map[string]*exec.Cmd
}

func newFleetRig(t *testing.T, o etcdtest.Options) *fleetRig {
	t.Parallel()
	needTool(t, "git")
	r := &fleetRig{TB: t, etcd: etcdtest.Start(t, o), dir: t.TempDir(), agents: map[string]*exec.Cmd{}}
	r.env = []string{"SIMMER_CONFIG=" + r.dir + "/config.yaml", "SIMMER_FLEET=" + strings.Join(r.etcd.Endpoints(), ","), "GIT_CONFIG_GLOBAL=" + os.DevNull}
	r.write("config.yaml", "schedule: '@every 100000h'\nbackoff: 10m\nfleet_lease: 9s\nhealth_interval: 200ms\n")
	r.write("repo/nodes/default.json", `{"run_list": ["app"], "tags": ["web"]}`)
	r.write("repo/cookbooks/app/metadata.yaml", "name: app\nversion: 1.0.0\n")
	r.write("out/.keep", "")
	must(t, os.Chmod(filepath.Dir(r.dir), 0o755)) // a diff leaves out the lines of a file that others cannot read
	r.git("init", "--quiet", "--initial-branch=main")
	t.Cleanup(func() {
		for name := range r.agents {
			r.kill(name)
		}
		logs, _ := filepath.Glob(r.dir + "/*.log")
		for i, file := range logs {
			text := r.read(filepath.Base(file))
			if strings.Contains(text, "DATA RACE") || strings.Contains(text, "panic:") {
				t.Errorf("%s:\n%s", filepath.Base(file), text)
			} else if t.Failed() && i < 8 {
				t.Logf("%s:\n%s", filepath.Base(file), text[max(0, len(text)-3000):])
			}
		}
	})
	return r
}

func (r *fleetRig) write(name, text string) {
	writeFiles(r, r.dir, []string{name}, map[string]string{name: text})
}

func (r *fleetRig) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(r.dir, name))
	return string(text)
}

func (r *fleetRig) remove(name string) { must(r, os.RemoveAll(filepath.Join(r.dir, name))) }

func (r *fleetRig) run(argv ...string) string {
	r.Helper()
	status, stdout, stderr := execute(r, r.dir, r.env, argv...)
	if status != 0 {
		r.Fatalf("%q ended with %d:\n%s%s", argv, status, stdout, stderr)
	}
	return strings.TrimSpace(stdout)
}

func (r *fleetRig) git(args ...string) string {
	r.Helper()
	return r.run(append([]string{"git", "-C", "repo", "-c", "user.name=t", "-c", "user.email=t@localhost", "-c", "gpg.format=ssh"}, args...)...)
}

// commit replaces the recipe, and returns the new revision.
func (r *fleetRig) commit(recipe string) string {
	r.Helper()
	r.write("repo/cookbooks/app/recipes/default.star", strings.ReplaceAll("OUT = \"@/out/\" + node.name\n"+recipe+"\n", "@", r.dir))
	r.git("add", ".")
	r.git(append([]string{"commit", "--quiet", "--allow-empty", "--message=a change"}, r.sign...)...)
	return r.git("rev-parse", "HEAD")
}

// trust makes an SSH key in the file "key", which is then the nodes' only signer.
func (r *fleetRig) trust() {
	r.Helper()
	r.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", "key")
	r.write("signers", "ops "+r.read("key.pub"))
	r.env = append(r.env, "SIMMER_SIGNERS="+r.dir+"/signers")
}

// as returns a command line of a node's.
func (r *fleetRig) as(node, command string, args ...string) []string {
	argv := []string{command, "--state-dir", r.dir + "/state/" + node}
	if !slices.Contains([]string{"status", "history", "trigger", "pause", "resume", "dismiss"}, command) {
		argv = append(argv, "--node", node, "--repo", "file://"+r.dir+"/repo")
	}
	return append(argv, args...)
}

// start starts a node's agent, whose output goes to the end of NODE.log.
func (r *fleetRig) start(node string, args ...string) {
	log, err := os.OpenFile(r.dir+"/"+node+".log", os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	must(r, err)
	defer func() { _ = log.Close() }()
	p := exec.Command("simmer", r.as(node, "agent", args...)...)
	p.Dir, p.Env, p.Stdout, p.Stderr = r.dir, append(os.Environ(), r.env...), log, log
	must(r, p.Start())
	r.agents[node] = p
}

// startAll starts web1 to webN, and waits until each has converged.
func (r *fleetRig) startAll(n int, args ...string) (nodes []string) {
	r.Helper()
	for i := range n {
		nodes = append(nodes, fmt.Sprint("web", i+1))
		r.start(nodes[i], args...)
	}
	r.settle(nodes...)
	return nodes
}

// settle waits until the fleet shows that the nodes are well, and have run.
func (r *fleetRig) settle(nodes ...string) {
	r.Helper()
	r.eventually(fmt.Sprint(nodes, " are well"), func() bool {
		well := slices.DeleteFunc(r.survey().Nodes, func(n *operate.Node) bool {
			return !n.Is(operate.OK) || n.LastRun == nil || !slices.Contains(nodes, n.Name)
		})
		return len(well) == len(nodes)
	})
}

func (r *fleetRig) end(node string, s syscall.Signal) {
	_, _ = r.agents[node].Process.Signal(s), r.agents[node].Wait() // how it ends is its log's to tell
	delete(r.agents, node)
}

func (r *fleetRig) kill(node string) { r.end(node, syscall.SIGKILL) }
func (r *fleetRig) stop(node string) { r.end(node, syscall.SIGTERM) }

// says runs a command, and checks its status and all that it prints.
func (r *fleetRig) says(status int, pattern string, args ...string) string {
	r.Helper()
	got, stdout, stderr := execute(r, r.dir, r.env, append([]string{"simmer"}, args...)...)
	if got != status || !regexp.MustCompile("(?s)"+pattern).MatchString(stdout+stderr) {
		r.Fatalf("simmer %q ended with %d, want %d and %s; it said:\n%s%s", args, got, status, pattern, stdout, stderr)
	}
	return stdout
}

// fleet is says for a fleet command, whose words hold no spaces.
func (r *fleetRig) fleet(status int, pattern, command string) string {
	r.Helper()
	return r.says(status, pattern, append([]string{"fleet"}, strings.Fields(command)...)...)
}

// survey returns the fleet's status, which is empty while etcd does not answer.
func (r *fleetRig) survey(args ...string) (v operate.Survey) {
	r.Helper()
	_, stdout, _ := execute(r, r.dir, r.env, append([]string{"simmer", "fleet", "status", "--json"}, args...)...)
	must(r, json.Unmarshal([]byte(stdout), &v))
	return v
}

// selects checks which nodes some flags select.
func (r *fleetRig) selects(flags string, want ...string) {
	r.Helper()
	r.eventually(fmt.Sprintf("%q selects %v", flags, want), func() bool {
		return slices.EqualFunc(r.survey(strings.Fields(flags)...).Nodes, want, func(n *operate.Node, name string) bool { return n.Name == name })
	})
}

func (r *fleetRig) eventually(what string, holds func() bool) {
	r.Helper()
	for limit, rest := time.Now().Add(90*time.Second), 10*time.Millisecond; !holds(); rest = min(2*rest, 400*time.Millisecond) {
		time.Sleep(rest)
		if time.Now().After(limit) {
			_, stdout, stderr := execute(r, r.dir, r.env, "simmer", "fleet", "status")
			r.Fatalf("it never came about that %s; the fleet:\n%s%s", what, stdout, stderr)
		}
	}
}

func (r *fleetRig) await(name, pattern string) {
	r.Helper()
	re := regexp.MustCompile("(?s)" + pattern)
	r.eventually(name+" matches "+pattern, func() bool { return re.MatchString(r.read(name)) })
}

// having returns those of nodes whose file OUT holds text.
func (r *fleetRig) having(text string, nodes []string) []string {
	return slices.DeleteFunc(slices.Clone(nodes), func(node string) bool { return r.read("out/"+node) != text })
}

// allHave checks that each node's file OUT holds text.
func (r *fleetRig) allHave(text string, nodes ...string) {
	r.Helper()
	if got := r.having(text, nodes); len(got) != len(nodes) {
		r.Fatalf("of %v, only %v have %q", nodes, got, text)
	}
}

// versioned is a recipe that writes a version to OUT. It is unhealthy if that is "bad", or while OUT.sick exists.
func versioned(version string) string {
	return fmt.Sprintf(`file(OUT, content = %q)
health_check("app", "! grep -q bad %%s && test ! -e %%s.sick" %% (OUT, OUT), timeout = "2s")`, version)
}
