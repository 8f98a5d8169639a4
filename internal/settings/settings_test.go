package settings

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
)

type sample struct {
	Given string        `flag:"given,g" group:"all"`
	Text  string        `flag:"text" group:"all" default:"default"`
	List  []string      `flag:"list" group:"all"`
	Prune bool          `flag:"prune" group:"all"`
	Quiet bool          `flag:"quiet" group:"all" default:"true"`
	Key   string        `flag:"key" group:"all" is:"path machine"`
	Wait  time.Duration `flag:"wait" default:"1m"`
}

// typed returns the Values of a command that takes the group "all".
func typed(t *testing.T, args ...string) Values {
	v, flags := Values{}.Declare(sample{}).Take("all"), pflag.NewFlagSet("", pflag.ContinueOnError)
	for _, s := range v.Taken() {
		s.AddFlag(flags)
	}
	if err := flags.Parse(args); err != nil {
		t.Fatal(err)
	}
	return v.WithFlags(flags)
}

func repoWith(t *testing.T, text string) string {
	dir := t.TempDir()
	if err := os.WriteFile(dir+"/simmer.yaml", []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestOneFileTakesAnothersPlace(t *testing.T) {
	v := typed(t, "-g", "flag")
	show := func(v Values) string {
		s := Get[sample](v)
		return fmt.Sprintf("%s %s %v", s.Given, s.Text, s.List)
	}
	for _, c := range [][2]string{
		{"{given: x, text: a, list: [a, b]}", "flag a [a b]"}, {"list: [c]", "flag default [c]"}, {"", "flag default []"},
	} {
		before := show(v)
		next, err := v.WithRepo(repoWith(t, c[0]))
		if err != nil || show(next) != c[1] {
			t.Errorf("%s gives %s and %v, want %s", c[0], show(next), err, c[1])
		}
		if show(v) != before {
			t.Errorf("%s changed the earlier values to %s", c[0], show(v))
		}
		v = next
	}
}

func TestAWordIsABoolOnlyForASwitch(t *testing.T) {
	v, err := typed(t).WithRepo(repoWith(t, "given: off\ntext: No\nprune: yes\nquiet: Off\n"))
	if s := Get[sample](v); err != nil || s.Given != "off" || s.Text != "No" || !s.Prune || s.Quiet {
		t.Errorf("got %+v and %v", s, err)
	}
}

func TestStrongerSourcesWin(t *testing.T) {
	env := map[string]string{"SIMMER_GIVEN": "variable", "SIMMER_TEXT": "variable", "SIMMER_WAIT": "not taken"}
	v, err := typed(t, "--given=flag").WithEnvironment(func(name string) string { return env[name] })
	if err != nil {
		t.Fatal(err)
	}
	dir := repoWith(t, "{given: file, text: file, key: k, wait: [not, taken]}")
	v, err = v.WithConfig(dir+"/simmer.yaml", true)
	s := Get[sample](v)
	if err != nil || s.Given != "flag" || s.Text != "variable" || s.Key != dir+"/k" || s.Wait != time.Minute {
		t.Errorf("got %+v and %v", s, err)
	}
	for name, want := range map[string]Source{"given": Typed, "text": Environment, "key": ConfigFile, "wait": Default} {
		if got := v.Source(name); got != want {
			t.Errorf("%s has the source %d, want %d", name, got, want)
		}
	}
}

func TestMistakesInAFile(t *testing.T) {
	for text, want := range map[string]string{
		"key: k": `A repo cannot set "key"`, "prume: true": `no setting "prume"`,
		"text: [a]": "text cannot be a list", "prune: perhaps": `prune cannot be "perhaps"`,
	} {
		if _, err := typed(t).WithRepo(repoWith(t, text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %s", text, err, want)
		}
	}
}
