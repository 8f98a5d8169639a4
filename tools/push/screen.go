package push

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"simmer/internal/terminal"
	"simmer/runner/report"
	"simmer/tools/remote"
)

// A screen shows each host's output in one piece: as it comes if the hosts take turns, and otherwise when the host has ended.
type screen struct {
	console   *report.Console
	total     int
	live      bool
	endStatus func()

	printing sync.Mutex
	printed  int // how many hosts have their heading

	asking atomic.Bool // a prompt is on the terminal

	mu     sync.Mutex // the console's own lock may be held when this is taken
	active []*section
	done   int
}

// A section is one host's part of the output.
type section struct {
	host    string
	console *report.Console
	held    heldOutput
	status  atomic.Value // a string
}

func newScreen(console *report.Console, total, parallel int) *screen {
	s := &screen{console: console, total: total, live: min(total, parallel) == 1, endStatus: func() {}}
	if !s.live {
		s.endStatus = console.ShowStatus(s.status)
	}
	return s
}

func (s *screen) status() string {
	if s.asking.Load() {
		return ""
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var hosts []string
	for _, sec := range s.active {
		hosts = append(hosts, fmt.Sprint(sec.host, " ", sec.status.Load()))
	}
	return fmt.Sprintf("[%d/%d done] %s", s.done, s.total, strings.Join(hosts, ", "))
}

// makingRoomFor returns ask, with the progress line out of its way.
func (s *screen) makingRoomFor(ask func(string) ([]byte, error)) func(string) ([]byte, error) {
	return func(file string) ([]byte, error) {
		s.asking.Store(true)
		defer s.asking.Store(false)
		_, _ = s.console.Errors().Write(nil) // which erases the line
		return ask(file)
	}
}

// terse reports whether only failures and warnings are shown, on standard error.
func (s *screen) terse() bool { return s.console.JSON || s.console.Quiet }

func (s *screen) writer() io.Writer {
	if s.terse() {
		return s.console.Errors()
	}
	return s.console.Out
}

func (s *screen) begin(host string) *section {
	sec := &section{host: host, console: s.console}
	sec.doing("connecting")
	if s.live && !s.terse() {
		s.heading(host)
		return sec
	}
	o := s.console.Options
	o.Color = "never"
	if bool(s.console.Colors) && !s.terse() {
		o.Color = "always"
	}
	sec.console = report.NewConsole(&sec.held, &sec.held, o)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.active = append(s.active, sec)
	return sec
}

func (s *screen) finish(sec *section) {
	s.mu.Lock()
	s.active = slices.DeleteFunc(s.active, func(other *section) bool { return other == sec })
	s.done++
	s.mu.Unlock()
	if len(sec.held.text) == 0 && !sec.held.cut {
		return
	}
	s.printing.Lock()
	defer s.printing.Unlock()
	s.heading(sec.host)
	sec.held.show(s.writer())
}

func (s *screen) heading(host string) {
	if s.printed > 0 {
		fmt.Fprintln(s.writer())
	}
	s.printed++
	text := "== " + terminal.Safe(host)
	if !s.terse() {
		text = s.console.Colors.Paint(terminal.Bold, text) + fmt.Sprintf(" (%d/%d)", s.printed, s.total)
	}
	fmt.Fprintln(s.writer(), text)
}

func (s *screen) end(summary *Summary) {
	s.endStatus()
	if slices.ContainsFunc(summary.Hosts, func(r *Record) bool { return r.Written != nil }) {
		s.console.Log.Warn("secrets in the repo have changed; commit and publish them, so that the new agents can open them")
	}
	if s.console.JSON || s.console.Quiet && summary.Status == "ok" || s.total == 1 && summary.Skipped == 0 {
		return
	}
	w := s.writer()
	fmt.Fprintf(w, "\n%s: %d ok, %d failed, %d skipped.\n", terminal.Count(s.total, "host"), summary.OK, summary.Failed, summary.Skipped)
	if summary.Failed > 0 {
		fmt.Fprintln(w, "Failed:", terminal.Safe(strings.Join(summary.named(Failed), " ")))
	}
	if i := slices.IndexFunc(summary.Hosts, func(r *Record) bool { return r.Status == Skipped }); i >= 0 {
		fmt.Fprintf(w, "Skipped, since %s: %s\n", summary.Hosts[i].Error, terminal.Safe(strings.Join(summary.named(Skipped), " ")))
	}
}

// doing sets what the progress line says of the host.
func (sec *section) doing(text string) { sec.status.Store(text) }

func (sec *section) say(text string) {
	if !sec.console.JSON && !sec.console.Quiet {
		fmt.Fprintln(sec.console.Out, terminal.Safe(text))
	}
}

// showRevert tells what has come back and what has not. r may be nil.
func (sec *section) showRevert(r *remote.Revert) {
	if r == nil {
		return
	}
	done := r.Restored
	if r.Undo != nil {
		done = slices.Insert(slices.Clone(done), 0, "put back "+terminal.Count(r.Undo.Paths, "path"))
		for _, left := range r.Undo.Left {
			what := strings.TrimSpace(left.Resource + " " + left.Path + left.Command)
			sec.console.Log.Warn(terminal.Safe("not taken back: " + what + ": " + left.Reason))
		}
	}
	sec.say("The host has reverted the run: " + strings.Join(done, ", ") + ".")
	if r.Error != "" {
		sec.console.Log.Error(terminal.Safe(r.Error))
	}
}
