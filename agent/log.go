package agent

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/lmittmann/tint"
	"golang.org/x/sys/unix"

	"simmer/internal/terminal"
	"simmer/runner/converge"
	"simmer/runner/report"
)

// NewLog returns an agent's log: JSON lines, or text. If w is the journal, each line of
// text has its priority, and leaves the time to the journal.
func NewLog(w io.Writer, o report.Options) *slog.Logger {
	level := slog.LevelInfo
	if o.Verbose {
		level = slog.LevelDebug
	} else if o.Quiet {
		level = slog.LevelWarn
	}
	switch {
	case o.JSON:
		return slog.New(slog.NewJSONHandler(w, &slog.HandlerOptions{Level: level}))
	case isJournal(w):
		return slog.New(tint.NewTextHandler(w, &tint.Options{Level: level, NoColor: true, ReplaceAttr: forJournal}))
	}
	return slog.New(tint.NewTextHandler(w, &tint.Options{Level: level, TimeFormat: time.DateTime, NoColor: !bool(terminal.PaletteFor(w, o.Color))}))
}

// isJournal checks the stream itself, since a child with another one inherits the variable.
func isJournal(w io.Writer) bool {
	var st unix.Stat_t
	f, ok := w.(*os.File)
	return ok && unix.Fstat(int(f.Fd()), &st) == nil && os.Getenv("JOURNAL_STREAM") == fmt.Sprintf("%d:%d", st.Dev, st.Ino)
}

func forJournal(groups []string, a slog.Attr) slog.Attr {
	if level, ok := a.Value.Any().(slog.Level); ok && a.Key == slog.LevelKey {
		priorities := map[slog.Level]string{slog.LevelDebug: "<7>debug:", slog.LevelWarn: "<4>warning:", slog.LevelError: "<3>error:"}
		if text, known := priorities[level]; known {
			return slog.String(a.Key, text)
		}
		return slog.Attr{} // the journal takes a bare line for information
	}
	if a.Key == slog.TimeKey && len(groups) == 0 {
		return slog.Attr{}
	}
	return a
}

// logError gives a reason of one line as an attribute, and a longer one as it would be printed.
func logError(log *slog.Logger, level slog.Level, what, why string, attrs ...any) {
	if why = strings.TrimRight(why, "\n"); !strings.Contains(why, "\n") {
		log.Log(context.Background(), level, what, append(attrs, "error", why)...)
		return
	}
	log.Log(context.Background(), level, what, attrs...)
	logLines(log, level, why)
}

func logLines(log *slog.Logger, level slog.Level, text string) {
	for line := range strings.SplitSeq(strings.TrimRight(text, "\n"), "\n") {
		log.Log(context.Background(), level, terminal.Safe(line))
	}
}

// logEvent leaves diffs to the history, which fewer people can read than the journal.
func logEvent(log *slog.Logger, e converge.Event, dry bool) {
	about := func() *slog.Logger {
		if e.Step == nil {
			return log
		}
		if e.Step.NotifiedBy != "" {
			return log.With("resource", e.Step.Resource, "notified_by", e.Step.NotifiedBy)
		}
		return log.With("resource", e.Step.Resource)
	}
	switch {
	case e.Kind == converge.Logged:
		logLines(about(), e.Level, e.Text)
	case e.Kind == converge.Retrying:
		logLines(about(), slog.LevelWarn, e.Text)
	case e.Kind == converge.Changing && dry:
		logLines(about(), slog.LevelInfo, "would "+e.Change.Summary)
	case e.Kind == converge.Changing:
		logLines(about(), slog.LevelInfo, e.Change.Summary)
	case e.Kind == converge.Printed && log.Enabled(context.Background(), slog.LevelDebug):
		logLines(about(), slog.LevelDebug, e.Text)
	case e.Kind == converge.Finished && e.Step.Status == converge.Failed:
		level := slog.LevelError
		if e.Step.Ignored {
			level = slog.LevelWarn
		}
		logError(about(), level, "cannot "+e.Step.Action, e.Step.Error, "source", e.Step.Source)
		lines := strings.Split(strings.TrimRight(e.Step.Output, "\n"), "\n")
		if e.Step.Output != "" {
			logLines(log, level, "| "+strings.Join(lines[max(0, len(lines)-20):], "\n| "))
		}
	}
}
