package packages

import "testing"

func TestVersionsThatAreSpelledDifferently(t *testing.T) {
	for _, c := range []struct {
		manager      manager
		wanted, have string
		same         bool
	}{
		{pip{}, "2024.01.05", "2024.1.5", true},
		{pip{}, "v1.0.0-Alpha_02", "1a2", true},
		{pip{}, "1.0c", "1.0rc0", true},
		{pip{}, "1.0-3", "1.0.post3", true},
		{pip{}, "0!1.0rev1dev", "1.0.post1.dev0", true},
		{pip{}, "2.1", "2.1.0+cpu", true},
		{pip{}, "2.1+cu-12", "2.1+cu.12", true},
		{pip{}, "2.1+cpu", "2.1", false},
		{pip{}, "1!1.0", "1.0", false},
		{pip{}, "1.10", "1.1", false},
		{pip{}, "1.0", "1.0rc0", false},
		{gem{}, "1.01.0", "1.1", true},
		{gem{}, "1.0-rc1", "1.0.pre.rc1", true},
		{gem{}, "1.0.rc1", "1.0", false},
		{gem{}, "1.10", "1.1", false},
	} {
		if got := c.manager.matches(c.wanted, c.have); got != c.same {
			t.Errorf("%T: %s matches %s is %v", c.manager, c.wanted, c.have, got)
		}
	}
}

func TestWhichAptEntriesAreCovered(t *testing.T) {
	ours := parseDeb822("Types: deb\nURIs: https://a.test/debian\nSuites: stable\nComponents: main\n contrib\nArchitectures: amd64\n")[0]
	for line, want := range map[string]bool{
		"deb https://a.test/debian stable main # by Chef":                         true,
		`deb	[ arch=amd64 signed-by=/k ] "http://u:p@a.test/debian/" stable main`: true,
		"deb [arch=i386] https://a.test/debian stable main":                       false,
		"deb https://a.test/debian stable main non-free":                          false,
		"deb-src https://a.test/debian stable main":                               false,
		"deb https://a.test/debian testing main":                                  false,
		"deb [":                                                                   false,
	} {
		if got := ours.covers(parseSourceList(line)[0]); got != want {
			t.Errorf("%q is covered: %v", line, got)
		}
	}
}
