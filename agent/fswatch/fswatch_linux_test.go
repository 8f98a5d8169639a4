package fswatch

import (
	"errors"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/fsnotify/fsnotify"
)

func TestAnOverflowIsTold(t *testing.T) {
	text, _ := os.ReadFile("/proc/sys/fs/inotify/max_queued_events")
	room, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil || room > 1<<17 {
		t.Skip("the kernel's queue is too long to fill")
	}
	dir, stuck, lost := t.TempDir(), make(chan struct{}), make(chan error, 8)
	w := New(Options{Changed: func(string, bool) { <-stuck }, Lost: func(err error) { lost <- err }})
	defer w.Close()
	files := []string{dir + "/a", dir + "/b"} // in turn, since the kernel merges repeats
	if err := errors.Join(w.Watch(dir), os.WriteFile(files[0], nil, 0o600), os.WriteFile(files[1], nil, 0o600)); err != nil {
		t.Error(err)
	}
	for i := range room + 8192 {
		_ = os.Chmod(files[i%2], 0o600)
	}
	close(stuck)
	select {
	case err := <-lost:
		if !errors.Is(err, fsnotify.ErrEventOverflow) {
			t.Errorf("got %v", err)
		}
	case <-time.After(time.Minute):
		t.Error("the overflow was not told")
	}
}
