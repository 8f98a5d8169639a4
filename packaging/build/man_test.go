package main

import "testing"

func TestProseStaysText(t *testing.T) {
	got := prose(".so `--a` it's \\n é\n\n.b")
	if want := `\&.so \fB\-\-a\fR it\(aqs \en \[u00E9]` + "\n.sp\n" + `\&.b`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
