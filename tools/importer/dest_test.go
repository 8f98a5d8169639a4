package importer

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func put(t *testing.T, dir, name, text string) {
	t.Helper()
	name = filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

// importTexts imports each source as a file of the same name and text.
func importTexts(t *testing.T, dir string, texts map[string]string, prune bool) []Kept {
	t.Helper()
	var files []File
	for _, name := range strings.Fields("same new edited both deleted gone gone-edited") {
		if text, there := texts[name]; there {
			files = append(files, File{Name: name, Data: []byte(text), Mode: 0o644, From: name})
		}
	}
	dest, err := OpenDest(dir, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	kept, err := dest.Write(files, files, prune)
	if err != nil {
		t.Fatal(err)
	}
	return kept
}

func TestImportingAgainKeepsEdits(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "dest")
	importTexts(t, dir, map[string]string{"same": "1", "new": "1", "edited": "1", "both": "1", "deleted": "1", "gone": "1", "gone-edited": "1"}, true)
	for _, name := range []string{"edited", "both", "gone-edited"} {
		put(t, dir, name, "mine")
	}
	if err := os.Remove(filepath.Join(dir, "deleted")); err != nil {
		t.Fatal(err)
	}
	second := map[string]string{"same": "1", "new": "2", "edited": "1", "both": "2", "deleted": "1"}
	importTexts(t, dir, second, false)
	if _, err := os.Stat(filepath.Join(dir, "gone")); err != nil {
		t.Errorf("a file was removed although some sources could not be read: %v", err)
	}
	kept := importTexts(t, dir, second, true)

	if want := []Kept{{"edited", ""}, {"both", "both"}, {"deleted", ""}, {"gone-edited", "one that is gone"}}; !reflect.DeepEqual(kept, want) {
		t.Errorf("kept %v, want %v", kept, want)
	}
	for name, want := range map[string]string{"same": "1", "new": "2", "edited": "mine", "both": "mine", "deleted": "", "gone": "", "gone-edited": "mine"} {
		if got, _ := os.ReadFile(filepath.Join(dir, name)); string(got) != want {
			t.Errorf("%s holds %q, want %q", name, got, want)
		}
	}
}

func TestUnfitDestinationsAreRefused(t *testing.T) {
	top := t.TempDir()
	put(t, top, "source/a", "")
	put(t, top, "other/notes", "")
	put(t, top, "damaged/"+RecordName, "<<<<<<<")
	for dest, want := range map[string]string{
		"other": "holds notes", "damaged": "cannot be read", "source/new/deep": "inside the other", "source": "inside the other", ".": "inside the other",
	} {
		_, err := OpenDest(filepath.Join(top, dest), filepath.Join(top, "source"))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", dest, err, want)
		}
	}
}

func TestOnlyLinksInsideTheSourceAreFollowed(t *testing.T) {
	top := t.TempDir()
	put(t, top, "outside", "secret")
	put(t, top, "source/dir/a", "text")
	put(t, top, "source/.git/config", "")
	for name, to := range map[string]string{"in": "dir", "out": "../outside", "dir/loop": "..", "nowhere": "absent"} {
		if err := os.Symlink(to, filepath.Join(top, "source", name)); err != nil {
			t.Fatal(err)
		}
	}
	files, faults, err := ReadSource(filepath.Join(top, "source"))
	var read, refused []string
	for _, f := range files {
		read = append(read, f.Name)
	}
	for _, d := range faults {
		refused = append(refused, d.Pos.File)
	}
	if got, want := strings.Join(read, " ")+"; "+strings.Join(refused, " "), "dir/a in/a; dir/loop in/loop nowhere out"; err != nil || got != want {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
}

func TestWhatAFolderHidesStaysHidden(t *testing.T) {
	top := t.TempDir()
	for _, name := range []string{".chef/admin.pem", "private/deep/key", "public/key"} {
		put(t, top, name, "text")
	}
	for name, mode := range map[string]os.FileMode{"private": 0o700, "public": 0o755, "public/key": 0o644} {
		if err := os.Chmod(filepath.Join(top, name), mode); err != nil {
			t.Fatal(err)
		}
	}
	files, _, err := ReadSource(top)
	if err != nil || len(files) != 2 || files[0].Mode != 0o600 || files[1].Mode != 0o644 {
		t.Errorf("got %v and %v", files, err)
	}
}
