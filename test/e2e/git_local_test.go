//go:build system && linux

package e2e

import (
	"strings"
	"testing"
)

// shell runs a script in the kitchen, with git set up for tests and a few helpers.
func (k kitchen) shell(script string) {
	k.Helper()
	const prelude = `set -e
git() { command git -c user.name=t -c user.email=t@localhost -c protocol.file.allow=always "$@"; }
commit() { git -C $1 add -Af; git -C $1 commit -qm change --allow-empty; }
publish() { commit inner; git -C lib/inner pull -q; commit lib; git -C up/deps/lib pull -q; commit up; }
`
	env := []string{"GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1", "app=" + k.out("app"), "lib=" + k.out("app/deps/lib")}
	if status, stdout, stderr := execute(k, k.dir, env, "sh", "-c", prelude+script); status != 0 {
		k.Fatalf("%s failed:\n%s%s", script, stdout, stderr)
	}
}

// nestedCheckout checks out "up", which has the submodule deps/lib, which has the submodule inner.
func nestedCheckout(t *testing.T, props string) kitchen {
	needTool(t, "git")
	k := newKitchen(t)
	k.shell(`for name in inner lib up; do
	git init -q $name; mkdir $name/log; echo 1 | tee $name/v $name/data >$name/log/keep; ln -s v $name/link
	echo '*.conf' >$name/.gitignore; commit $name
done
git -C lib submodule -q add "$PWD/inner" inner; commit lib
git -C up submodule -q add "$PWD/lib" deps/lib; commit up`)
	k.cook(`git("@OUT@/app", repository = "%s/up", enable_submodules = True, environment = {"GIT_ALLOW_PROTOCOL": "file"}, %s)`,
		k.dir, props)
	k.converges()
	return k
}

func TestGitStopsBeforeDestroyingALocalFile(t *testing.T) {
	const toLink = `git -C up rm -q deps/lib; mkdir -p up/deps; ln -s ../v up/deps/lib; commit up`
	for _, c := range []struct{ name, file, before, after, props string }{
		{name: "file for folder", file: "log", before: `rm -r $app/log`},
		{name: "folder for file", file: "data/db.conf", before: `rm $app/data; mkdir $app/data`},
		{name: "folder for removed file", file: "data/db", before: `git -C $app rm -q data; mkdir $app/data`},
		{name: "file for submodule", file: "deps/lib", before: `rm -r $lib; echo 2 >$app/v`},
		{name: "file for moved submodule", file: "deps/lib", before: `rm -r $lib`, after: `publish`, props: `local_changes = "keep"`},
		{name: "assume-unchanged", file: "data", before: `git -C $app update-index --assume-unchanged data; echo 2 >$app/v`},
		{name: "ignored in nested submodule", file: "deps/lib/inner/a.conf", after: `echo 2 >inner/a.conf; publish`},
		{name: "folder to file in submodule", file: "deps/lib/log/a.conf", after: `rm -r lib/log; echo 2 >lib/log; publish`},
		{name: "submodule to link, edited", file: "deps/lib/v", after: toLink},
		{name: "submodule to link, nested", file: "deps/lib/inner/a\nb.conf", after: toLink},
		{name: "submodule's parent to file", file: "deps/lib/a b", after: `git -C up rm -q deps/lib; rm -rf up/deps; echo 2 >up/deps; commit up`},
		{name: "submodule to folder", file: "deps/lib/v", after: `git -C up rm -q deps/lib; mkdir -p up/deps/lib; echo 2 >up/deps/lib/v; commit up`},
		{name: "submodule not checked out", file: "deps/lib/v", before: `git -C $app submodule -q deinit -f deps/lib`},
		{name: "repository to file", file: "own/notes", before: `git init -q $app/own; commit $app/own`, after: `echo 2 >up/own; commit up`},
	} {
		t.Run(c.name, func(t *testing.T) {
			k := nestedCheckout(t, c.props)
			k.shell(c.before)
			k.put("app/"+c.file, "mine")
			k.shell(c.after)
			status, stdout, _ := k.simmer("converge")
			name, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(c.file, "deps/lib/"), "inner/"), "\n")
			if status != 1 || !strings.Contains(stdout, name+"\n") {
				t.Errorf("converge exited with %d:\n%s", status, stdout)
			}
			k.holds("app/"+c.file, "mine")
		})
	}
}

func TestGitGoesOnWhereNothingIsLost(t *testing.T) {
	k := nestedCheckout(t, "")
	k.shell(`echo mine >$lib/inner/a.conf; git -C $app rm -q --cached data; echo mine >$app/data
echo 2 >inner/v; rm -r up/log; echo 2 >up/log; rm lib/data; mkdir lib/data; echo 2 >lib/data/db; publish`)
	k.converges()
	k.holds("app/deps/lib/inner/v", "2\n")
	k.holds("app/deps/lib/inner/a.conf", "mine\n")
	k.holds("app/deps/lib/data/db", "2\n")
	k.holds("app/log", "2\n")
	if got := k.git(k.out("app"), "show", "stash:data"); got != "mine" {
		t.Fatalf("the stash holds %q", got)
	}

	k.shell(`rm $lib/inner/a.conf; git -C up rm -q deps/lib; mkdir -p up/deps; echo 3 >up/deps/lib; commit up`)
	local := k.commitIn("app/deps/lib", "hotfix")
	k.converges()
	k.holds("app/deps/lib", "3\n")
	k.shell(`grep -q ` + local + ` $app/.git/modules/deps/lib/refs/heads/*`)
}
