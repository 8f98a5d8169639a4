package eval

import (
	"context"
	"strings"
	"testing"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/value"
)

func TestHugeValuesAreRefusedBeforeTheyAreMade(t *testing.T) {
	const mebibyte = "s = 'x' * (1 << 20)\n"
	fails(t, map[string]string{
		"'ab' * (1 << 40)":                                      "longer than 64 MiB",
		"(1 << 23) * [0]":                                       "more than 5000000 items",
		"x = [0]\nx *= 1 << 23":                                 "more than 5000000 items",
		"x = 1 << 23\nx *= [0]":                                 "more than 5000000 items",
		"range(1 << 40)":                                        "more than 5000000 items",
		"range(-(1 << 62), 1 << 62)":                            "more than 5000000 items",
		"x = 3\nfor _ in range(99):\n  x *= x":                  "more than 65536 bits",
		"s = 'x' * (33 << 20)\ns += s":                          "longer than 64 MiB",
		"(',' * 6000000).split(',')":                            "more than 5000000 items",
		"('a ' * 6000000).rsplit()":                             "more than 5000000 items",
		"('\\n' * 6000000).splitlines()":                        "more than 5000000 items",
		"list(('a' * 6000000).elems())":                         "more than 5000000 items",
		mebibyte + "s.join([''] * 99)":                          "longer than 64 MiB",
		mebibyte + "s.replace('x', s)":                          "longer than 64 MiB",
		mebibyte + "store([s] * 99)":                            "longer than 64 MiB",
		mebibyte + "store([{s: 1}] * 99)":                       "longer than 64 MiB",
		mebibyte + "store([secret + s] * 99)":                   "longer than 64 MiB",
		"x = []\nx.append(x)\nstore(x)":                         "nested more than 200 deep",
		"store([[0] * 1001] * 1000)":                            "more than 1000000 values",
		"x = [0] * 9\nfor i in range(9):\n  x[i] = x\nx == [1]": "nested more than 200 deep",
		"store([node] * 200000)":                                "more than 1000000 values",
		"x = node\nfor _ in range(199):\n  x = [x]\nstore(x)":   "nested more than 200 deep",
		"def f():\n  f()\nf()":                                  "recursion that does not end",
		"x = 1" + strings.Repeat(" + 1", 9000):                  "more than 5000 terms",
		"x = " + strings.Repeat("(", 1<<20):                     "syntax error",
	})
}

func TestFilteredTextCountsAgainstTheLimit(t *testing.T) {
	text := value.Filtered(value.Text(value.Piece{Literal: strings.Repeat("x", 1<<20)}, value.Piece{Command: []string{"pw"}}), "json")
	w := newWorld()
	w.names["quoted"] = w.Defer(text)
	if _, err := w.run("store([quoted] * 99)"); err == nil || !strings.Contains(err.Error(), "longer than 64 MiB") {
		t.Errorf("got %v", err)
	}
}

const endless = "for i in range(5000000):\n  for j in range(5000000):\n    pass"

func TestStepsAreSharedAndBounded(t *testing.T) {
	w := newWorld()
	if err := w.Charge(MaxSteps - 1000); err != nil || w.Stopped() {
		t.Fatalf("stopped early: %v", err)
	}
	if _, err := w.run(endless); err == nil || !strings.Contains(err.Error(), "more than 100000000 steps") || diag.From(err)[0].Pos.Line == 0 {
		t.Errorf("got %v", err)
	}
	if _, err := w.run("x = 1"); err == nil || !w.Stopped() || w.Charge(0) == nil {
		t.Error("the machine runs on after its limit")
	}
}

// interruptible returns a world in which interrupt() ends the context and then
// waits for release.
func interruptible(t *testing.T, release <-chan struct{}) (*world, context.Context) {
	ctx, cancel := context.WithCancel(t.Context())
	w := newWorld()
	w.names["interrupt"] = Builtin("interrupt", func(*starlark.Thread, string, starlark.Tuple, []starlark.Tuple) (starlark.Value, error) {
		cancel()
		<-release
		return starlark.None, nil
	})
	return w, ctx
}

func TestWatchInterruptsALoop(t *testing.T) {
	release, result := make(chan struct{}), make(chan error, 1)
	close(release)
	w, ctx := interruptible(t, release)
	_ = w.Watch(ctx, func() { // on a busy machine it may give up waiting
		_, err := w.run("interrupt()\n" + endless)
		result <- err
	})
	if err := <-result; err == nil || !strings.Contains(err.Error(), "interrupted") {
		t.Errorf("got %v", err)
	}
}

func TestWatchAbandonsABuiltinThatDoesNotReturn(t *testing.T) {
	release := make(chan struct{})
	defer close(release)
	w, ctx := interruptible(t, release)
	if err := w.Watch(ctx, func() { _, _ = w.run("interrupt()") }); err == nil || err.Error() != "f.star: error: interrupted" {
		t.Errorf("got %v", err)
	}
}

func TestResourcesRaiseTheLimits(t *testing.T) {
	m, spent := New(), newBudget()
	spent.cpu -= 2 * MaxCPU
	for range 100_000 {
		m.AllowResource()
	}
	if why := m.overrun(spent); why != nil {
		t.Errorf("time: %v", why)
	}
	if err := m.Charge(2*MaxSteps - 1); err != nil || m.Charge(1) == nil {
		t.Errorf("the limit is not at twice the steps: %v", err)
	}
}

func TestBudget(t *testing.T) {
	m := New()
	if why := m.overrun(newBudget()); why != nil {
		t.Errorf("a fresh budget is overrun: %v", why)
	}
	spent := newBudget()
	spent.cpu -= 2 * MaxCPU
	done := m.Unmetered()
	if why := m.overrun(spent); why != nil {
		t.Errorf("unmetered time counts: %v", why)
	}
	done()
	if why := m.overrun(spent); why == nil || !strings.Contains(why.Detail, "processor time") {
		t.Errorf("got %v, want the limit on time", why)
	}
}
