package e2e

import (
	"net"
	"os"
	"strings"
	"testing"

	"simmer/agent/fleet"
	"simmer/runner/peers"
)

// says runs a command that must succeed and print each of want.
func (k kitchen) says(command string, want ...string) {
	k.Helper()
	status, stdout, stderr := k.simmer(strings.Fields(command)...)
	for _, text := range append(want, "") {
		if status != 0 || !strings.Contains(stdout+stderr, text) {
			k.Fatalf("simmer %s exited with %d, and must print %q:\n%s%s", command, status, text, stdout, stderr)
		}
	}
}

// TestFormat1 opens a plan, a secret and a state directory as the first release wrote them.
// Never write testdata/format1 again. Its paths are outside the test's folder, so only dry runs name them.
func TestFormat1(t *testing.T) {
	k := newKitchen(t)
	must(t, os.CopyFS(k.dir+"/repo", os.DirFS("testdata/format1")))
	must(t, os.Rename(k.dir+"/repo/state", k.dir+"/machine/state"))
	must(t, os.Chmod(k.dir+"/machine/state", 0o700))

	k.says("apply plan --dry-run --facts facts.json --identity key",
		"+Debian (sensitive)", "+copied", "would create the note n", "in an earlier run", "7 would change")
	k.says("restore --list", "0644  7     /tmp/simmer-format1/old")
	k.says("history", "2 changed, 1 failed")
	k.says("history /tmp/simmer-format1/old", "-before", "+new")

	k.cook(`file("@OUT@/f", content = secret("token") + " " + generated("key", length = 12), mode = "0600")
execute("restart", command = ["touch", "@OUT@/restarted"], action = "nothing")`)
	k.says("converge --identity key --prune --dry-run", "note[n], a part of")
	k.says("converge --identity key --run-list app")
	k.holds("f", "frozen-secret KiqVRG5oU5Zb")
	k.holds("restarted", "")
}

// TestRealAge passes secrets to and from age, for each kind of key.
func TestRealAge(t *testing.T) {
	needTool(t, "age")
	needTool(t, "ssh-keygen")
	for kind, keygen := range map[string]string{
		"age":     "age-keygen -o key && age-keygen -y key > key.pub",
		"ed25519": "ssh-keygen -q -t ed25519 -N '' -f key",
		"rsa":     "ssh-keygen -q -t rsa -b 2048 -N '' -f key",
	} {
		t.Run(kind, func(t *testing.T) {
			k := newKitchen(t)
			k.cook(`file("@OUT@/f", content = secret("theirs"), mode = "0600")`)
			status, stdout, stderr := execute(t, k.dir+"/repo", nil, "sh", "-ec", keygen+`
				mkdir secrets && cp key.pub secrets/recipients
				echo from-age | age -R secrets/recipients -o secrets/theirs.age
				echo from-simmer | simmer secret set ours >&2
				age --decrypt -i key secrets/ours.age`)
			if status != 0 || stdout != "from-simmer\n" {
				t.Fatalf("age read %q, with status %d:\n%s", stdout, status, stderr)
			}
			k.says("converge --identity key")
			k.holds("f", "from-age")
		})
	}
}

// TestExamplesApplyAsTheyConverge leaves out webstack, which needs a whole machine; test/system applies its plan.
func TestExamplesApplyAsTheyConverge(t *testing.T) {
	for _, example := range []string{"quickstart", "extending", "site"} {
		t.Run(example, func(t *testing.T) {
			k := newKitchen(t)
			repo := k.dir + "/example"
			must(t, os.CopyFS(repo, os.DirFS("../../examples/"+example)))
			machine := func() string {
				_, listing, _ := execute(t, k.dir+"/machine/state/cache", nil, "sh", "-ec",
					`find . | sort | while read -r p; do ls -ld "$p" | cut -c1-10; echo "$p"; readlink "$p" || test -d "$p" || cat "$p"; done`)
				return listing
			}
			k.says("converge --repo " + repo)
			converged := machine()
			must(t, os.RemoveAll(k.dir+"/machine/state"))
			k.says("compile -o plan --repo " + repo)
			must(t, os.RemoveAll(repo))
			k.says("apply plan")
			if applied := machine(); applied != converged || strings.Count(applied, "-rw") < 2 {
				t.Errorf("converge gave:\n%s\napply gave:\n%s", converged, applied)
			}
		})
	}
}

// TestFleetFormat1 opens what the first release with fleets left in a state directory, and a plan with a throttle.
func TestFleetFormat1(t *testing.T) {
	k := newKitchen(t)
	must(t, os.CopyFS(k.dir+"/repo", os.DirFS("testdata/format1-fleet")))
	must(t, os.Rename(k.dir+"/repo/state", k.dir+"/machine/state"))
	k.says("show plan", "inside throttle db (run)", `wait = "0.1s"`, "health_check[app]", "value = 80", `search(tag = "web") finds 2 nodes`)
	k.says("status", "paused by ops until 2126", "Pinned    100")

	silent, err := net.Listen("tcp", "127.0.0.1:0") // an etcd that never answers
	must(t, err)
	defer func() { _ = silent.Close() }()
	k.cook(`file("@OUT@/f", content = str([(n.name, n.exports, n.facts["cores"]) for n in search(tag = "web")]))`)
	k.says("converge --force --fleet-timeout 50ms --fleet "+silent.Addr().String(), "last answer", `keeping the slot in throttle "db"`)
	k.holds("f", `[("web1", {"port": 80}, 4), ("web2", {"port": 80}, 4)]`)
}

// TestEtcdFormat1 reads each kind of record that the first release with fleets left in etcd, and loses nothing of any.
func TestEtcdFormat1(t *testing.T) {
	dump, err := os.ReadFile("testdata/format1-fleet/etcd.tsv")
	must(t, err)
	f := &fleet.Fleet{Name: "default"}
	for family, rewrite := range map[fleet.Family]func([]byte) string{
		fleet.Alive: rewritten[fleet.Presence], fleet.Statuses: rewritten[fleet.Status], fleet.Facts: rewritten[peers.Data], fleet.Cards: rewritten[fleet.Card],
		fleet.Slots: rewritten[fleet.Slot], fleet.Answers: rewritten[fleet.Answer], fleet.Reports: rewritten[fleet.Report], fleet.Verdicts: rewritten[fleet.Progress],
		fleet.Orders: rewritten[fleet.Order], fleet.Targets: rewritten[fleet.Target], fleet.Current: rewritten[fleet.Rollout], fleet.Previewed: rewritten[fleet.Preview],
	} {
		found := false
		for line := range strings.Lines(string(dump)) {
			if key, record, _ := strings.Cut(strings.TrimSpace(line), "\t"); strings.HasPrefix(key, f.Key(family)) {
				found = true
				if rewrite([]byte(record)) != record {
					t.Errorf("%s was %s, and reads as %s", key, record, rewrite([]byte(record)))
				}
			}
		}
		if !found {
			t.Errorf("nothing is found under %s", f.Key(family))
		}
	}
}

func rewritten[T any](data []byte) string {
	record, err := fleet.Decode[T](data)
	if err != nil {
		return err.Error()
	}
	return string(fleet.Encode(*record))
}
