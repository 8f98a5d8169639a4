package runner_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"simmer/internal/value"
	"simmer/runner"
	"simmer/runner/compile"
	"simmer/runner/peers"
)

func newJob(t *testing.T, recipe string) *runner.Job {
	t.Helper()
	job := &runner.Job{Repo: t.TempDir(), StateDir: t.TempDir(), Node: "lb", RunList: new("app")}
	dir := filepath.Join(job.Repo, "cookbooks", "app", "recipes")
	if err := errors.Join(os.MkdirAll(dir, 0o755), os.WriteFile(filepath.Join(dir, "default.star"), []byte(recipe), 0o644)); err != nil {
		t.Fatal(err)
	}
	return job
}

func data(t *testing.T, text string) peers.Data {
	t.Helper()
	var d peers.Data
	if err := d.UnmarshalJSON([]byte(text)); err != nil {
		t.Fatal(err)
	}
	return d
}

func TestSavedPeerAnswersAsTheLiveOneDoes(t *testing.T) {
	job := newJob(t, `export("peers", {80: "<é>", "$secret": 1.0}); log(str(search(recipe = "app")))`)
	own, err := job.Compile(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	card, known := own.Plan.Card(), data(t, `{"kernel": "Linux"}`)
	if err := errors.Join(runner.SavePeer(job.Repo, "web1", known.Value, &card), runner.SavePeer(job.Repo, "bare", known.Value, nil)); err != nil {
		t.Fatal(err)
	}
	saved, err := job.Compile(t.Context())
	job.Peers = peers.List{{Name: "web1", Card: card, Facts: known}}
	live, liveErr := job.Compile(t.Context())
	if err = errors.Join(err, liveErr); err != nil {
		t.Fatal(err)
	}
	if a, b := saved.Plan, live.Plan; a.ID != b.ID || a.ID == own.Plan.ID || a.Searches[0].Hash != b.Searches[0].Hash {
		t.Errorf("the files give %s, and the fleet %s", a.Steps[0].Name, b.Steps[0].Name)
	}
	if err := os.Remove(filepath.Join(job.Repo, "facts", "web1.json")); err != nil {
		t.Fatal(err)
	}
	if names, _ := job.Nodes(); !slices.Equal(names, []string{"bare", "web1"}) {
		t.Errorf("the nodes are %v", names)
	}
	for _, name := range []string{"", ".", "..", "../web1", "a/b", ".hidden", "a\nb"} {
		if runner.SavePeer(job.Repo, name, value.Value{}, nil) == nil {
			t.Errorf("%q was taken as a node's name", name)
		}
	}
}

type unreachable struct{}

func (unreachable) Search(peers.Query) ([]peers.Peer, error) { return nil, errors.New("no leader") }

func TestCacheAsksTheFleetAgain(t *testing.T) {
	job := newJob(t, `log("ports %s" % [n.exports["port"] for n in search(exports = "port")])`)
	web := func(exports string) peers.Peer {
		return peers.Peer{Name: "web1", Card: peers.Card{Exports: data(t, exports)}}
	}
	for i, c := range []struct {
		fleet  peers.Snapshot
		want   string
		cached bool
	}{
		{peers.List{web(`{"port": 80}`)}, "ports [80]", false},
		{peers.List{web(`{"port": 80}`), {Name: "web2"}}, "ports [80]", true},
		{peers.List{web(`{"port": 81}`)}, "ports [81]", false},
		{nil, "ports []", false},
		{nil, "ports []", true},
		{peers.List{}, "ports []", false},
	} {
		job.Peers = c.fleet
		result, keep, err := job.CompileCached(t.Context())
		if err == nil {
			err = keep()
		}
		if err != nil {
			t.Fatal(err)
		}
		// The cache does not keep where a value was written.
		step := result.Plan.Steps[0]
		if cached := step.Props.Map().Get("message").Origin.File == ""; step.Name != c.want || cached != c.cached {
			t.Errorf("compile %d gave %q, cached %t; want %q, %t", i, step.Name, cached, c.want, c.cached)
		}
	}
	job.Peers = unreachable{}
	if _, _, err := job.CompileCached(t.Context()); err == nil || !strings.Contains(err.Error(), "default.star:1") || !strings.Contains(err.Error(), "no leader") {
		t.Errorf("a fleet without an answer gave %v", err)
	}
}

type countingFS struct {
	fs.FS
	opened map[string]int
}

func (c countingFS) Open(name string) (fs.File, error) {
	c.opened[name]++
	return c.FS.Open(name)
}

func TestCompilesOfOneRepoShareSavedNodes(t *testing.T) {
	job := newJob(t, `log(search(role = "web")[0].facts["kernel"])`)
	if err := runner.SavePeer(job.Repo, "web1", data(t, `{"kernel": "Linux"}`).Value, &peers.Card{Roles: []string{"web"}}); err != nil {
		t.Fatal(err)
	}
	var parsed compile.Parsed
	for _, first := range []bool{true, false} {
		in, err := job.Input(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		files := countingFS{in.Repo, map[string]int{}}
		in.Repo, in.Parsed = files, &parsed
		result, err := compile.Compile(t.Context(), in)
		if err != nil {
			t.Fatal(err)
		}
		if read := files.opened["facts/web1.json"]+files.opened["exports/web1.json"] > 0; read != first || result.Plan.Steps[0].Name != "Linux" {
			t.Errorf("first is %t, and it found %s by opening %v", first, result.Plan.Steps[0].Name, files.opened)
		}
	}
}
