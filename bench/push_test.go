//go:build system && linux

package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"simmer/test/testhost"
)

// timedScript starts sshd in the root, runs its arguments, and prints last how many nanoseconds they took.
const timedScript = `mkdir -p /run/sshd
rm -f /run/sshd.pid
/usr/sbin/sshd -o ListenAddress=127.0.0.1
until [ -s /run/sshd.pid ]; do sleep 0.01; done
cd /bench
export LANG=C.UTF-8 ANSIBLE_PIPELINING=1
began=$(date +%s%N)
"$@" </dev/null
echo $(($(date +%s%N) - began))`

// BenchmarkPush times a push with nothing to change beside Ansible, over one sshd in a throw-away root.
// The two take turns, and the figures are medians.
func BenchmarkPush(b *testing.B) {
	root := testhost.NewRoot(b, "openssh-server", "ansible-core", "python3-apt")
	root.InstallSimmer()
	root.Must(`ssh-keygen -q -t ed25519 -N '' -f /root/.ssh/id_ed25519
		cp /root/.ssh/id_ed25519.pub /root/.ssh/authorized_keys
		echo "127.0.0.1 $(cat /etc/ssh/ssh_host_ed25519_key.pub)" >/root/.ssh/known_hosts
		mkdir /srv/tree`)
	w, err := flat("/srv/tree", 100)
	if err != nil {
		b.Fatal(err)
	}
	for _, book := range w.books {
		for i := range book {
			if book[i].kind == "package" { // flat has chosen one of this machine's
				book[i].name = "dpkg"
			}
		}
	}
	own := simmerSetup("simmer", "/bench", w)
	own.files["site.j2"], own.files["play.json"] = jinja, playbook(w)
	for name, text := range own.files {
		root.WriteFile("/bench/"+name, text, 0o644)
	}
	push := []string{"simmer", "push", "--repo", "repo", "--run-list", own.argv[len(own.argv)-1], "127.0.0.1"}
	ansible := []string{"ansible-playbook", "-i", "127.0.0.1,", "-e", "ansible_python_interpreter=/usr/bin/python3", "play.json"}
	seconds := func(argv []string, want string) (took float64) {
		out := strings.TrimSpace(root.Must(timedScript, argv...))
		if _, err := fmt.Sscan(out[strings.LastIndexByte(out, '\n')+1:], &took); err != nil || !strings.Contains(out, want) {
			b.Fatalf("%s did not say %q:\n%s", argv[0], want, out)
		}
		return took / 1e9
	}
	seconds(push, "Converged")
	var ours, theirs []float64
	for b.Loop() {
		ours = append(ours, seconds(push, " 0 changed"))
		theirs = append(theirs, seconds(ansible, "changed=0"))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(medianOf(ours), "simmer-s")
	b.ReportMetric(medianOf(theirs), "ansible-s")
	b.ReportMetric(medianOf(theirs)/medianOf(ours), "times-as-fast")
}

func medianOf(all []float64) float64 { return slices.Sorted(slices.Values(all))[len(all)/2] }

// playbook has a task for each item, and gathers no facts.
func playbook(w workload) string {
	type object = map[string]any
	var tasks []object
	for _, it := range w.items() {
		tasks = append(tasks, map[string]object{
			"directory": {"file": object{"path": it.name, "state": "directory", "mode": it.mode}},
			"file":      {"copy": object{"dest": it.name, "content": it.text, "mode": it.mode}},
			"template": {
				"template": object{"dest": it.name, "src": "site.j2", "mode": it.mode},
				"vars":     json.RawMessage(it.variables()),
			},
			"link":    {"file": object{"path": it.name, "state": "link", "src": it.text}},
			"command": {"command": object{"cmd": "touch " + it.name, "creates": it.name}},
			"package": {"apt": object{"name": it.name}},
		}[it.kind])
	}
	text, _ := json.Marshal([]object{{"hosts": "all", "gather_facts": false, "tasks": tasks}}) // plain data cannot fail
	return string(text)
}
