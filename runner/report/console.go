// Package report shows people a run as it happens, and the plans, values and
// mistakes that commands print. Results go to standard output, and logs and
// complaints to standard error.
package report

import (
	"encoding/json"
	"io"
	"log/slog"
	"sync"
	"time"

	"github.com/lmittmann/tint"

	"simmer/internal/diag"
	"simmer/internal/terminal"
)

// Options say what a Console shows. They are settings, whose tags package settings explains.
type Options struct {
	Color   string `flag:"color" group:"output" choices:"auto always never" default:"auto" help:"when to use colour"`
	JSON    bool   `flag:"json" group:"output" help:"print one JSON document, and nothing else, on standard output"`
	Verbose bool   `flag:"verbose,v" group:"output" help:"also show what did not change, whole diffs and debug logs"`
	Quiet   bool   `flag:"quiet,q" group:"output" help:"show only failures and warnings"`
}

// A Console is a command's standard output and error. It is safe for concurrent use.
type Console struct {
	Options
	// Out is standard output, and Colors its palette.
	Out    io.Writer
	Colors terminal.Palette
	Log    *slog.Logger

	err       io.Writer
	errColors terminal.Palette

	mu       sync.Mutex
	rawErr   io.Writer
	drawn    bool // a progress line is on the screen
	document bool // the JSON document has been printed
}

// NewConsole returns a Console on two streams.
func NewConsole(out, err io.Writer, o Options) *Console {
	c := &Console{Options: o, rawErr: err, Colors: terminal.PaletteFor(out, o.Color), errColors: terminal.PaletteFor(err, o.Color)}
	c.Out, c.err = stream{c, out}, stream{c, err}
	level := slog.LevelInfo
	if o.Verbose {
		level = slog.LevelDebug
	} else if o.Quiet {
		level = slog.LevelWarn
	}
	c.Log = slog.New(tint.NewTextHandler(c.err, &tint.Options{Level: level, TimeFormat: time.TimeOnly, NoColor: !bool(c.errColors)}))
	return c
}

// Errors returns standard error.
func (c *Console) Errors() io.Writer { return c.err }

// A stream takes the progress line away before it writes.
type stream struct {
	c *Console
	w io.Writer
}

func (s stream) Write(p []byte) (int, error) {
	s.c.mu.Lock()
	defer s.c.mu.Unlock()
	s.c.erase()
	return s.w.Write(p)
}

// Document prints v as the command's one JSON document.
func (c *Console) Document(v any) error {
	enc := json.NewEncoder(c.Out)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	c.document = true
	return enc.Encode(v)
}

// Diagnostics prints mistakes and warnings.
func (c *Console) Diagnostics(list diag.List) {
	for _, d := range list {
		_, _ = io.WriteString(c.err, d.Render(bool(c.errColors)))
	}
}

// Warnings prints a compile's warnings as diagnostics, and logs the others.
func (c *Console) Warnings(warnings []error) {
	for _, warning := range warnings {
		//nolint:errorlint // an error that wraps a diagnostic has more to say than that
		if d, ok := warning.(*diag.Diagnostic); ok && d.Warning {
			c.Diagnostics(diag.List{d})
		} else {
			c.Log.Warn(terminal.Safe(warning.Error()))
		}
	}
}

// Failure prints why a command failed. Under --json it is the document too,
// unless there is one already.
func (c *Console) Failure(err error) {
	list := diag.From(err)
	c.Diagnostics(list)
	errors := 0
	for _, d := range list {
		if !d.Warning {
			errors++
		}
	}
	if errors > 1 {
		_, _ = io.WriteString(c.err, terminal.Count(errors, "error")+".\n")
	}
	if c.JSON && !c.document {
		_ = c.Document(struct { // there is nowhere left to report a failure to print
			Status string    `json:"status"`
			Errors diag.List `json:"errors"`
		}{"failed", list})
	}
}
