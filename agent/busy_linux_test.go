package agent

import (
	"os"
	"strings"
	"testing"
)

func (r *rig) awaitPostponed() {
	r.Helper()
	r.await("the repair to wait", func() bool {
		drifted := r.now().Drifted
		return len(drifted) == 1 && strings.Contains(drifted[0].Error, "still writing")
	})
}

func TestRepairWaitsForAWriterToClose(t *testing.T) {
	t.Parallel()
	r := newRig(t, `line("mine", path = "@/list", line = "mine", create = True)`)
	r.startAndRun()
	f, err := os.Create(r.out + "/list")
	r.must(err)
	r.awaitPostponed()
	_, err = f.WriteString("a\nb\n")
	r.must(err)
	r.must(f.Close())
	r.awaitFile("list", "a\nb\nmine\n")
}

func TestPurgeWaitsForAFileThatIsBeingWritten(t *testing.T) {
	t.Parallel()
	r := newRig(t, `directory("@/conf", purge = True, keep = "final")`)
	r.startAndRun()
	f, err := os.Create(r.out + "/conf/partial")
	r.must(err)
	r.awaitPostponed()
	_, err = f.WriteString("whole")
	r.must(err)
	r.must(os.Rename(r.out+"/conf/partial", r.out+"/conf/final"))
	r.must(f.Close())
	r.await("the wait to end", func() bool { return len(r.now().Drifted) == 0 })
	r.expect("the file", r.read("conf/final"), "whole")
}

func TestAModeIsRepairedWhileItsFileIsOpen(t *testing.T) {
	t.Parallel()
	r := newRig(t, `file("@/log", mode = "0640")`)
	r.startAndRun()
	f, err := os.OpenFile(r.out+"/log", os.O_WRONLY, 0)
	r.must(err)
	defer func() { r.must(f.Close()) }()
	r.must(f.Chmod(0o666))
	r.await("the mode", func() bool {
		info, err := f.Stat()
		return err == nil && info.Mode().Perm() == 0o640
	})
}

func TestPathsThatOnlyARunTellsAreWatched(t *testing.T) {
	t.Parallel()
	r := newRig(t, "file('late', path = '@/' + deferred(['echo', 'late']), content = 'good')\nnote('n')")
	r.write("../repo/cookbooks/app/resources/note.star", `resource_type("note")`)
	r.write("../repo/cookbooks/app/providers/note.star",
		`provider("note", provides = "note", actions = {"create": lambda ctx, r: ctx.change("note", write = "`+r.out+`/note", content = "good")})`)
	r.startAndRun()
	for _, name := range []string{"late", "note"} {
		r.write(name, "bad")
		r.awaitFile(name, "good")
	}
}
