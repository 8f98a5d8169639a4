package safety

import (
	"flag"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"simmer/internal/diag"
	"simmer/providers/host"
	"simmer/runner/converge"
	"simmer/runner/state"
)

var places = strings.Fields("a b c d a/x a/y a/z b/x b/y a/x/p a/x/q")

// A wish is one resource, which the model can carry out on a tree.
type wish struct{ kind, path, mode, text string }

func (w wish) String() string {
	call := fmt.Sprintf("%s(ROOT + %q, ignore_failure = True", strings.TrimPrefix(w.kind, "no "), "/"+w.path)
	switch {
	case w.kind == "no directory":
		return call + `, action = "delete", recursive = True)`
	case strings.HasPrefix(w.kind, "no "):
		return call + `, action = "delete")`
	case w.kind == "link":
		return call + fmt.Sprintf(", to = %q)", "nowhere"+w.text)
	case w.mode != "":
		call += fmt.Sprintf(", mode = %q", w.mode)
	}
	if w.kind == "file" {
		call += fmt.Sprintf(", content = %q", w.text)
	}
	return call + ")"
}

// grant is the model: it changes t as the resource should, and returns the status.
func (w wish) grant(t tree) converge.Status {
	have := t[w.path]
	is := func(kind string) bool { return strings.HasPrefix(have, kind) }
	mode := func(usual string) string {
		if w.mode != "" {
			return w.mode
		}
		if have != "" {
			return have[2:5]
		}
		return usual
	}
	want, possible := "", true
	switch w.kind {
	case "file":
		if possible = have == "" || is("f"); possible {
			want = "f " + mode("644") + " " + w.text
		}
	case "directory":
		if possible = have == "" || is("d"); possible {
			want = "d " + mode("755")
		}
	case "link":
		want, possible = "l nowhere"+w.text, !is("d")
	case "no file":
		possible = !is("d")
	case "no link":
		possible = have == "" || is("l")
	case "no directory":
		possible = have == "" || is("d")
	}
	switch parent := path.Dir(w.path); {
	case !possible || want != "" && parent != "." && !strings.HasPrefix(t[parent], "d"):
		return converge.Failed
	case want == have:
		return converge.Unchanged
	case want == "":
		maps.DeleteFunc(t, func(name, _ string) bool { return host.Within(name, w.path) })
	default:
		t[w.path] = want
	}
	return converge.Changed
}

func drawWishes(t *rapid.T, label string, most int) []wish {
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) wish {
		return wish{
			kind: rapid.SampledFrom([]string{"file", "file", "file", "directory", "directory", "link", "no file", "no link", "no directory"}).Draw(t, "kind"),
			path: rapid.SampledFrom(places).Draw(t, "path"),
			mode: rapid.SampledFrom([]string{"", "700", "755"}).Draw(t, "mode"),
			text: rapid.SampledFrom([]string{"", "one", "two"}).Draw(t, "text"),
		}
	}), most/4, most).Draw(t, label)
}

// story returns what a run says that it did, without how long that took.
func story(r *converge.Result) (statuses []converge.Status, changes []string) {
	for _, s := range r.Steps {
		statuses = append(statuses, s.Status)
		for _, c := range s.Changes {
			changes = append(changes, fmt.Sprint(s.Key, c))
		}
	}
	return statuses, changes
}

// compileWishes compiles a recipe of wishes, less each deletion that the compiler refuses
// because later steps fill its folder again. It returns the wishes that are left.
func (s *scene) compileWishes(t tester, wishes []wish) ([]wish, string) {
	for {
		var recipe strings.Builder
		for _, w := range wishes {
			recipe.WriteString(w.String() + "\n")
		}
		faults := diag.From(s.tryCompile(t, recipe.String()))
		i := slices.IndexFunc(faults, func(d *diag.Diagnostic) bool { return !d.Warning })
		if i < 0 {
			return wishes, recipe.String()
		}
		if faults[i].Summary != "resources undo each other" {
			t.Fatal(faults[i])
		}
		const firstLine = 2
		earlier := int(faults[i].Notes[0].Pos.Line) - firstLine
		wishes = slices.Delete(wishes, earlier, earlier+1)
	}
}

// TestModel runs random recipes on random trees: dry, in turn, and working ahead. Each must end where
// taking every step as written would, and if no step fails, a second run must change nothing.
func TestModel(t *testing.T) {
	must(t, flag.Set("rapid.checks", fmt.Sprint(size(60, 5000))))
	s := newScene(t)
	rapid.Check(t, func(t *rapid.T) {
		start := tree{}
		for _, w := range drawWishes(t, "start", 24) {
			w.grant(start)
		}
		var wishes []wish
		sound, trial := rapid.Bool().Draw(t, "sound"), maps.Clone(start)
		for _, w := range drawWishes(t, "recipe", rapid.SampledFrom([]int{4, 12, 40}).Draw(t, "length")) {
			if w.grant(trial) != converge.Failed || !sound {
				// An idle stretch starts reading ahead.
				wishes = append(wishes, slices.Repeat([]wish{w}, rapid.SampledFrom([]int{1, 1, 1, 10}).Draw(t, "repeats"))...)
			}
		}
		wishes, recipe := s.compileWishes(t, wishes)
		model := maps.Clone(start)
		var want []converge.Status
		for _, w := range wishes {
			want = append(want, w.grant(model))
		}
		fails := slices.Contains(want, converge.Failed)

		var predicted []string
		for _, o := range []converge.Options{{State: state.Options{DryRun: true}}, {InTurn: true, AllDiffs: true}, {AllDiffs: true}} {
			s.reset(t, start)
			result, err := s.converge(host.SystemFunc(unsynced), o)
			must(t, err)
			statuses, changes := story(result)
			end := model
			if o.State.DryRun {
				predicted, end = changes, start
			}
			givesWay := slices.ContainsFunc(result.Steps, func(s *converge.Step) bool { return s.LeftTo != nil })
			if !givesWay && !slices.Equal(statuses, want) {
				t.Fatalf("with %+v the steps are\n%v, want\n%v, from %q:\n%s", o, statuses, want, start, recipe)
			}
			if !slices.Equal(changes, predicted) {
				t.Fatalf("with %+v the changes are\n%q, and the dry run predicted\n%q", o, changes, predicted)
			}
			if got := scan(t, s.root); !maps.Equal(got, end) && (!fails || !givesWay) {
				t.Fatalf("with %+v the tree is\n%q, want\n%q, from %q:\n%s", o, got, end, start, recipe)
			}
		}
		again, err := s.converge(host.SystemFunc(unsynced), converge.Options{})
		must(t, err)
		if _, changes := story(again); !fails && len(changes) > 0 {
			t.Fatalf("a second run changes %q, from %q:\n%s", changes, start, recipe)
		}
	})
}
