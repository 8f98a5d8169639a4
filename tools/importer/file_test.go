package importer

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestALargeFileIsCopiedAndNotTranslated(t *testing.T) {
	from, to := t.TempDir(), t.TempDir()
	data := bytes.Repeat([]byte("#"), maxCode+1)
	if err := errors.Join(os.WriteFile(filepath.Join(from, "over"), data, 0o644), os.WriteFile(filepath.Join(from, "under"), data[1:], 0o644)); err != nil {
		t.Fatal(err)
	}
	sources, _, err := ReadSource(from)
	if err != nil {
		t.Fatal(err)
	}
	over, under := sources[0], sources[1]
	if _, err := over.Code(); err == nil || over.Data != nil {
		t.Error("a file over the limit is read")
	}
	if _, err := under.Code(); err != nil {
		t.Error(err)
	}
	for range 2 {
		dest, err := OpenDest(to, from)
		if err != nil {
			t.Fatal(err)
		}
		kept, err := dest.Write([]File{over.CopyTo("copy")}, sources, true)
		if got, _ := os.ReadFile(filepath.Join(to, "copy")); err != nil || kept != nil || !bytes.Equal(got, data) {
			t.Errorf("got %d bytes, kept %v, %v", len(got), kept, err)
		}
	}
}
