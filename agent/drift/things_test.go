package drift

import (
	"fmt"
	"strings"
	"testing"

	"simmer/internal/value"
	"simmer/runner/plan"
)

func TestWhichActionsRepairAThing(t *testing.T) {
	subjects := map[string]string{"service": "service_name", "package": "package_name", "mount": "mount_point"}
	for _, c := range []struct {
		kind  string
		steps []string // the actions of each, all on one thing
		want  string
	}{
		{"service", []string{"enable start restart"}, "[[enable start]]"},
		{"service", []string{"reload"}, "[]"},
		{"service", []string{"stop start"}, "[[start]]"},
		{"service", []string{"stop", "enable start"}, "[[] [enable start]]"},
		{"service", []string{"start", "disable"}, "[[start] [disable]]"},
		{"package", []string{"upgrade"}, "[[install]]"},
		{"package", []string{"install reconfig lock"}, "[[install lock]]"},
		{"package", []string{"purge", "upgrade"}, "[[] [install]]"},
		{"mount", []string{"mount remount"}, "[[mount]]"},
	} {
		props := &value.Map{}
		props.Set(subjects[c.kind], value.String("/a"))
		p := new(plan.Plan)
		for i, actions := range c.steps {
			step := &plan.Step{Key: fmt.Sprint(i), Type: c.kind, Actions: strings.Fields(actions), Props: props.Value()}
			p.Steps = append(p.Steps, step)
		}
		var got [][]string
		for _, target := range targetsOf(p) {
			got = append(got, target.upkeep())
		}
		if fmt.Sprint(got) != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
