package buildinfo

import (
	"runtime/debug"
	"testing"
)

func TestEachWayOfBuilding(t *testing.T) {
	vcs := func(modified string) []debug.BuildSetting {
		return []debug.BuildSetting{{Key: "vcs.revision", Value: "abc"}, {Key: "vcs.modified", Value: modified}}
	}
	for _, c := range []struct {
		linker              build
		module, tag, commit string
		settings            []debug.BuildSetting
		want                string
	}{
		{build{version: "1.2.3", commit: "fed"}, "(devel)", "$", "$", nil, "1.2.3 (commit fed)"},
		{build{}, "v1.2.3", "$", "$", vcs("false"), "1.2.3 (commit abc)"},
		{build{}, "v1.2.3+dirty", "$", "$", vcs("true"), "1.2.3+dirty (commit abc, modified)"},
		{build{}, "(devel)", "v1.2.3", "def", nil, "1.2.3 (commit def)"},
		{build{}, "(devel)", "", "def", nil, "0.0.0-dev (commit def)"},
		{build{}, "(devel)", "$", "$", nil, "0.0.0-dev (commit unknown)"},
	} {
		b := c.linker
		b.addGoTool(&debug.BuildInfo{Main: debug.Module{Version: c.module}, Settings: c.settings})
		b.addArchive(c.tag, c.commit)
		if got := b.long(); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
