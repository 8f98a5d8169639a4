package fetch

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// tagged commits and tags a version of the cookbook in the repository of its name.
func (b *bench) tagged(name, version, depends string) {
	b.write(name+"/metadata.yaml", fmt.Sprintf("version: %q\ndepends: {%s}\n", version, depends))
	b.write(name+"/recipes/default.star", fmt.Sprintf("log(%q)\n", name+"-"+version))
	b.commit("01", name)
	b.gitOn("01", name, "tag", "v"+version)
}

func (b *bench) lock(update ...string) (string, error) {
	old, err := ReadLock(b.spec.Repo)
	b.must(err)
	keep, err := old.Without(update...)
	b.must(err)
	lock, err := b.source().Resolve(b.Context(), b.spec.Repo, keep)
	if err != nil {
		return "", err
	}
	b.write("repo/"+LockFile, lock.Encode())
	var pins []string
	for _, c := range lock.Cookbooks {
		pins = append(pins, c.Name+"-"+c.Version)
	}
	return strings.Join(pins, " "), nil
}

func (b *bench) locks(want string, update ...string) {
	b.Helper()
	got, err := b.lock(update...)
	b.must(err)
	if got != want {
		b.Fatalf("the lock has %q, want %q", got, want)
	}
	b.fresh(want)
}

func TestLockResolvesAndPins(t *testing.T) {
	b := newBench(t)
	b.spec.Repo = b.dir + "/repo"
	b.tagged("base", "1.9.0", "")
	b.tagged("base", "1.10.0", "")
	b.tagged("base", "2.0.0", "")
	b.write("web/simmer.yaml", "cookbooks: {base: file://"+b.dir+"/base}")
	b.tagged("web", "1.0.0", `base: "~> 1.0"`)
	b.tagged("web", "1.1.0", `base: ">= 3.0"`)
	b.write("repo/nodes/default.json", `{"run_list": ["base", "web"]}`)
	want := func(version string) {
		b.write("repo/simmer.yaml", fmt.Sprintf("cookbooks:\n  web: {source: file://%s/web, version: %q}\n", b.dir, version))
	}
	want("~> 1.0")
	_, err := b.load(Use{})
	b.fails(err, nil, `Run "simmer lock"`)
	b.locks("base-1.10.0 web-1.0.0")

	b.tagged("base", "1.11.0", "")
	b.locks("base-1.10.0 web-1.0.0")
	b.locks("base-1.11.0 web-1.0.0", "base")
	b.write("repo/cookbooks/app/metadata.yaml", `depends: {base: "< 1.10"}`)
	b.locks("base-1.9.0 web-1.0.0")

	// A tag that moves changes nothing, and a node needs the source only once.
	b.gitOn("01", "base", "tag", "--force", "v1.9.0", "v2.0.0")
	b.must(os.RemoveAll(b.spec.StateDir))
	b.fresh("base-1.9.0 web-1.0.0")
	b.must(os.Rename(b.dir+"/web", b.dir+"/away"))
	b.fresh("base-1.9.0 web-1.0.0")
	b.must(os.Rename(b.dir+"/away", b.dir+"/web"))

	want(">= 1.1")
	_, err = b.load(Use{})
	b.fails(err, nil, "does not pin web")
	_, err = b.lock()
	b.fails(err, nil, "cookbooks/web/metadata.yaml:2")
	b.fails(err, nil, "this asks for < 1.10")
}

func TestLockedArchiveMustKeepItsHash(t *testing.T) {
	b := newBench(t)
	s := b.site("app.tar", tarOf("app-0.0.0"))
	b.spec.Repo = b.dir + "/repo"
	b.write("repo/nodes/default.json", `{"run_list": ["app"]}`)
	b.write("repo/simmer.yaml", "cookbooks:\n  app: "+s.url+"#dir=cookbooks/app")
	b.locks("app-0.0.0")
	if text, _ := os.ReadFile(b.dir + "/repo/" + LockFile); strings.Contains(string(text), "hunter2") {
		t.Fatalf("the lock is %s", text)
	}
	b.hides("hunter2")
	s.body.Store(new(tarOf("other")))
	b.must(os.RemoveAll(b.spec.StateDir))
	_, err := b.load(Use{})
	b.fails(err, ErrRefused, "not those that simmer.lock pins")
	b.policy("repo", `"local"`)
	_, err = b.load(Use{})
	b.fails(err, nil, "comes from two places")
}

func TestMistakesInSimmerYAML(t *testing.T) {
	b := newBench(t)
	for text, words := range map[string]string{
		"cookbooks: [a]":                                  "must be a map",
		"cookbooks: {../a: file:///a}":                    "invalid cookbook name",
		"cookbooks: {a: ../a}":                            "not a git URL",
		"cookbooks: {a: {version: '1.0'}}":                "not a git URL",
		"cookbooks: {a: {sourse: file:///a}}":             `Did you mean "source"?`,
		"cookbooks: {a: {source: file:///a, version: x}}": "invalid version constraint",
		"inputs: {a: data.json}":                          "invalid input",
	} {
		b.write("simmer.yaml", "\n"+text)
		_, err := readNeeds(b.dir)
		b.fails(err, nil, "simmer.yaml:2")
		b.fails(err, nil, words)
	}
}
