package cron

import (
	"slices"
	"strings"
	"testing"

	"simmer/internal/value"
)

// FuzzTable checks that a job needs no second edit, and that its removal leaves what it would have left before.
func FuzzTable(f *testing.F) {
	props, err := value.ParseJSON("props", []byte(`{"cron_name": "a", "user": "ann", "time": "daily", "command": "x", "shell": "/bin/bash"}`))
	if err != nil {
		f.Fatal(err)
	}
	f.Add("SHELL = /bin/zsh\n# Chef Name: a\nPATH=/bin\n1 * * * * old\n# BEGIN simmer: a\n# END simmer: a\n# Puppet Name: a\n@daily y")
	f.Fuzz(func(t *testing.T, text string) {
		lines := strings.Split(text, "\n")
		once, _, _, err := splice(lines, props.Map(), true)
		if err != nil {
			return
		}
		if twice, _, _, err := splice(once, props.Map(), true); err != nil || !slices.Equal(once, twice) {
			t.Errorf("%q became %q, and then %q, %v", lines, once, twice, err)
		}
		want, _, _, _ := splice(lines, props.Map(), false)
		if got, _, _, err := splice(once, props.Map(), false); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q without the job is %q, %v; want %q", once, got, err, want)
		}
	})
}
