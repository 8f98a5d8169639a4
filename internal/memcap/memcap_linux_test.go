package memcap

import (
	"testing"
	"testing/fstest"
)

func TestControlGroups(t *testing.T) {
	root := fstest.MapFS{
		"sys/fs/cgroup/a/memory.max":                   {Data: []byte("500\n")},
		"sys/fs/cgroup/a/b/memory.max":                 {Data: []byte("max\n")},
		"sys/fs/cgroup/a/c/memory.max":                 {Data: []byte("400\n")},
		"sys/fs/cgroup/memory/d/memory.limit_in_bytes": {Data: []byte("300\n")},
	}
	for groups, want := range map[string]int64{
		"": None, "0::/\n": None, "0::/a/b\n": 500, "0::/a/c\n": 400, "5:cpu:/a\n4:memory:/d/e\n0::/\n": 300,
	} {
		root["proc/self/cgroup"] = &fstest.MapFile{Data: []byte(groups)}
		if got := ofControlGroups(root); got != want {
			t.Errorf("%q: got %d, want %d", groups, got, want)
		}
	}
}
