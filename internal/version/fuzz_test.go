package version_test

import (
	"testing"

	"simmer/internal/version"
)

// FuzzOrder checks that versions are in one order, and that constraints follow it.
func FuzzOrder(f *testing.F) {
	f.Add("1:1.0~rc1-2", "v1.0p1", "1.0-dev")
	f.Fuzz(func(t *testing.T, x, y, z string) {
		a, _ := version.Parse(x)
		b, ok := version.Parse(y)
		c, _ := version.Parse(z)
		if a.Compare(b) != -b.Compare(a) || a.Compare(b) <= 0 && b.Compare(c) <= 0 && a.Compare(c) > 0 {
			t.Errorf("%q, %q and %q are in no order", x, y, z)
		}
		atLeast, _ := version.ParseConstraint(">=" + y)
		near, _ := version.ParseConstraint("~>" + y)
		if ok && (atLeast.Allows(a) != (a.Compare(b) >= 0) || near.Allows(a) && !atLeast.Allows(a) || !near.Allows(b)) {
			t.Errorf("the constraints on %q misjudge %q", y, x)
		}
	})
}
