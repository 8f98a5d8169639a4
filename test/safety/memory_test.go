//go:build system && linux

package safety

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"simmer/test/testhost"
)

// TestLargeFile deploys, compares, backs up and restores a file larger than the
// memory that the binary is allowed.
func TestLargeFile(t *testing.T) {
	t.Parallel()
	length := int64(size(136, 2048)) << 20
	binary, s := testhost.Binary(t), newScene(t)
	s.reset(t, tree{})
	source := s.job.Repo + "/cookbooks/app/files/large"
	must(t, os.MkdirAll(s.job.Repo+"/cookbooks/app/files", 0o755))
	must(t, os.WriteFile(source, nil, 0o644))
	s.compile(t, `cookbook_file(ROOT + "/large")`)
	run := func(wantStart string, args ...string) {
		cmd := s.command(binary)
		if args != nil {
			cmd.Args = slices.Concat(args, []string{"--config", os.DevNull, "--state-dir", s.job.StateDir})
		}
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %v\n%s", cmd.Args, err, out)
		}
		f, err := os.Open(s.root + "/large")
		must(t, err)
		start, err := io.ReadAll(io.LimitReader(f, 3))
		must(t, err)
		info, err := f.Stat()
		must(t, err)
		must(t, f.Close())
		if string(start) != wantStart || info.Size() != length {
			t.Fatalf("the file starts with %q and has %d bytes", start, info.Size())
		}
	}
	capped(t, &binary, 128<<20)
	for _, start := range []string{"one", "one", "two"} {
		must(t, os.WriteFile(source, []byte(start), 0o644))
		must(t, os.Truncate(source, length))
		run(start)
	}
	run("one", binary, "restore", s.root+"/large")
}

// capped puts in place of a binary a script that runs it under a limit on its data.
func capped(t *testing.T, binary *string, bytes int) {
	script := t.TempDir() + "/capped"
	syscall.ForkLock.RLock() // no fork may inherit the open script
	err := os.WriteFile(script, fmt.Appendf(nil, "#!/bin/sh\nulimit -d %d\nexec %q \"$@\"\n", bytes>>10, *binary), 0o755)
	syscall.ForkLock.RUnlock()
	must(t, err)
	*binary = script
}

// TestLimitsUnderACap checks that runaway cookbooks meet simmer's limits before a
// cap of 512 MB ends the process.
func TestLimitsUnderACap(t *testing.T) {
	t.Parallel()
	binary, s := testhost.Binary(t), newScene(t)
	capped(t, &binary, 512_000_000)
	s.compile(t, "")
	for name, recipe := range map[string]string{
		"doubling text":  "x = 'a'\nfor i in range(99):\n    x += x",
		"doubling list":  "x = [0]\nfor i in range(99):\n    x += x",
		"many strings":   "x = ['a' * 1000000 + str(i) for i in range(99999)]",
		"many dicts":     "x = [[{'k': j} for j in range(9999)] for i in range(9999)]",
		"long source":    "x = [" + strings.Repeat("1,", 15<<20) + "]",
		"recursion":      "def f(n):\n    return [f(n + 1)]\nf(0)",
		"many resources": "for i in range(999999):\n    log(str(i))",
		"endless loop":   "for i in range(999999):\n    for j in range(999999):\n        pass",
	} {
		if !*long && (name == "endless loop" || name == "many resources" || name == "many dicts") {
			continue
		}
		must(t, os.WriteFile(s.job.Repo+"/cookbooks/app/recipes/default.star", []byte(recipe), 0o644))
		if out, err := s.command(binary).CombinedOutput(); err == nil || !strings.Contains(string(out), "limit exceeded") {
			t.Errorf("%s: %v\n%.300s", name, err, out)
		}
	}
}

// TestNoWarningUnderACapOnAddresses holds package quietinit to its place in the order of initialisation.
func TestNoWarningUnderACapOnAddresses(t *testing.T) {
	t.Parallel()
	out, _ := exec.Command("sh", "-c", `ulimit -v 3000000; exec "$0" no-such-command`, testhost.Binary(t)).CombinedOutput()
	if strings.Contains(string(out), "Starlark") || !strings.Contains(string(out), "no-such-command") {
		t.Errorf("got %q, want only the complaint of the command", out)
	}
}

// A limit on addresses of 1.5 GB leaves the heap less than the usual limit of a compile.
func TestLimitUnderACapOnAddresses(t *testing.T) {
	t.Parallel()
	binary, s := testhost.Binary(t), newScene(t)
	s.compile(t, "")
	must(t, os.WriteFile(s.job.Repo+"/cookbooks/app/recipes/default.star", []byte("x = ['a' * 1000 + str(i) for i in range(4000000)]"), 0o644))
	out, _ := exec.Command("sh", slices.Concat([]string{"-c", `ulimit -v 1500000; exec "$@"`, "sh"}, s.command(binary).Args)...).CombinedOutput()
	if !strings.Contains(string(out), "limit exceeded") {
		t.Errorf("%.300s", out)
	}
}

// TestMostResources checks that ordinary resources meet the limit on their number before any other.
func TestMostResources(t *testing.T) {
	if !*long {
		t.Skip("it needs -long")
	}
	binary, s := testhost.Binary(t), newScene(t)
	s.reset(t, tree{})
	s.compile(t, "")
	for count, want := range map[int]string{250_000: "250000", 250_001: "more than 250000 resources"} {
		recipe := fmt.Appendf(nil, "for i in range(%d):\n    file(%q + str(i), content = str(i))", count, s.root+"/")
		must(t, os.WriteFile(s.job.Repo+"/cookbooks/app/recipes/default.star", recipe, 0o644))
		cmd := exec.Command(binary, "compile", "--config", os.DevNull, "--repo", s.job.Repo, "--node", "n", "--run-list", "app", "-o", t.TempDir()+"/plan")
		if out, err := cmd.CombinedOutput(); (err == nil) != (count == 250_000) || !strings.Contains(string(out), want) {
			t.Errorf("%d: %v\n%.300s", count, err, out)
		}
	}
}
