package e2e

import (
	"strings"
	"testing"
)

func TestFleetCommandsRefuseMistakes(t *testing.T) {
	t.Parallel()
	n := newDaemonNode(t, `file("@/a")`)
	n.says(1, "no fleet is configured", "fleet", "status")
	n.env = append(n.env, "SIMMER_FLEET=http://etcd.invalid")
	for command, want := range map[string]string{
		"fleet rollout abc --stages 10%,5%":          "must be rising",
		"fleet rollout abc --max-failures 1.5":       "whole number",
		"fleet rollout abc --key k":                  "only for --auto-rollback",
		"fleet rollout no-such-branch":               "cannot tell which revision",
		"fleet pause --facts os.family=Debian":       "--facts does not select",
		"fleet rollout abort --environment prod":     "--environment does not select",
		"fleet pause --tag=":                         "--tag is empty",
		"fleet status --fact os.family":              "write a name and a value",
		"fleet status --state failng":                `Did you mean "failing"`,
		"fleet status --fleet-name a/b":              "cannot name a fleet",
		"fleet forget":                               "name the nodes",
		"fleet enroll root":                          "own administrator",
		"fleet status --fleet https://u:hunter2@h:1": "fleet's settings",
		"agent --fleet-lease 1s":                     "at least 2s",
		"agent --fleet-cert c.pem":                   "fleet's settings",
	} {
		if said := n.says(1, want, strings.Fields(command)...); strings.Contains(said, "hunter2") {
			t.Errorf("a password is in: %s", said)
		}
	}
	n.save("repo/simmer.yaml", "fleet: http://elsewhere.invalid\n")
	n.says(1, `simmer.yaml:1.*cannot set "fleet"`, "compile")
}
