package service

import (
	"strings"
	"testing"
)

func TestUnitQuotesItsCommand(t *testing.T) {
	text, err := unit("/opt/100% mine/simmer", []string{"agent", "--config", `/etc/{{a}} "$b"\.yaml`})
	want := "\n" + `ExecStart="/opt/100%% mine/simmer" "agent" "--config" "/etc/\x7b\x7ba}} \"$$b\"\\.yaml"` + "\n"
	if err != nil || !strings.Contains(text, want) || strings.Contains(text, "/usr/bin/simmer") {
		t.Errorf("got %v and this unit, which should hold%s%s", err, want, text)
	}
}

func TestUnitRefusesWhatSystemdCannotRun(t *testing.T) {
	for _, words := range [][]string{{`/opt/it's/simmer`}, {"/bin/simmer", "a\nUser=nobody"}} {
		if _, err := unit(words[0], words[1:]); err == nil {
			t.Errorf("%q is accepted", words)
		}
	}
}
