package cron

import (
	"strings"
	"testing"

	"simmer/internal/value"
)

func TestSplice(t *testing.T) {
	props, err := value.ParseJSON("props", []byte(`{"cron_name": "a", "user": "ann", "time": "daily", "command": "date +%F", "shell": "/bin/bash"}`))
	if err != nil {
		t.Fatal(err)
	}
	job := func(shell string) string {
		return "# BEGIN simmer: a|SHELL=/bin/bash|@daily date +\\%F|" + shell + "|# END simmer: a"
	}
	for _, c := range []struct{ name, table, want string }{
		{"new", "@hourly x", "@hourly x|" + job("SHELL=/bin/sh")},
		{"the table's own shell comes back", "SHELL = /bin/zsh", "SHELL = /bin/zsh|" + job("SHELL = /bin/zsh")},
		{"twice", job("x") + "|@hourly x|" + job("y"), job("SHELL=/bin/sh") + "|@hourly x"},
		{"from Chef", "# Chef Name: a|PATH=/bin|1 * * * * A=1 old|@hourly x", job("SHELL=/bin/sh") + "|@hourly x"},
		{"no end", "# BEGIN simmer: a|@hourly x|" + job("x"), `cannot edit the crontab: line 1 has no "# END simmer: a" after it; mend it with crontab -e`},
	} {
		table, _, _, err := splice(strings.Split(c.table, "|"), props.Map(), true)
		got := strings.Join(table, "|")
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}
