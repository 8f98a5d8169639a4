package report

import (
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"simmer/internal/terminal"
	"simmer/providers/host"
	"simmer/runner/state"
	"simmer/runner/undo"
)

type backupRow struct {
	Path     string    `json:"path"`
	Version  int       `json:"version"`
	Time     time.Time `json:"time"`
	Kind     host.Kind `json:"kind"`
	Mode     string    `json:"mode"`
	Size     int64     `json:"size"`
	Run      int       `json:"run,omitempty"`
	Original bool      `json:"original,omitempty"`
	MetaOnly bool      `json:"meta_only,omitempty"`
}

func backupRows(backups []state.Backup) []backupRow {
	rows := make([]backupRow, len(backups))
	for i, b := range backups {
		rows[i] = backupRow{
			Path: string(b.Path), Version: b.Version, Time: b.Time.Local(), Kind: b.Kind, Mode: fmt.Sprintf("%04o", b.Mode),
			Size: b.Size, Run: b.Run, Original: b.Original, MetaOnly: b.MetaOnly,
		}
	}
	return rows
}

// Backups lists the versions that are kept.
func (c *Console) Backups(backups []state.Backup) error {
	if c.JSON {
		return c.Document(map[string]any{"backups": backupRows(backups)})
	}
	if len(backups) == 0 {
		fmt.Fprintln(c.Out, "There are no backups.")
		return nil
	}
	w := tabwriter.NewWriter(c.Out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "VERSION\tRUN\tTAKEN\tKIND\tMODE\tSIZE\tPATH")
	for _, b := range backupRows(backups) {
		version, run, size := strconv.Itoa(b.Version), "-", "-"
		if b.Original {
			version += " (original)"
		}
		if b.Run != 0 {
			run = strconv.Itoa(b.Run)
		}
		if !b.MetaOnly {
			size = strconv.FormatInt(b.Size, 10)
		}
		taken := b.Time.Format(time.DateTime)
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\t%s\t%s\n", version, run, taken, b.Kind, b.Mode, size, terminal.Safe(b.Path))
	}
	return w.Flush()
}

// Forgotten says which backups were deleted, or in a dry run would be.
func (c *Console) Forgotten(backups []state.Backup, dry bool) error {
	if c.JSON {
		return c.Document(map[string]any{"dry_run": dry, "forgotten": backupRows(backups)})
	}
	verb := "Deleted"
	if dry {
		verb = "Would delete"
	}
	fmt.Fprintf(c.Out, "%s %s.\n", verb, terminal.Count(len(backups), "backup"))
	return nil
}

// EndTakeBack is End for an undo or a restore.
func (r *Run) EndTakeBack(result *undo.Result) error {
	r.progress.end()
	r.unfinished(result.Result)
	if r.c.JSON {
		return r.c.Document(struct {
			*undo.Result
			Restored []backupRow `json:"restored"`
		}{result, backupRows(result.Restored)})
	}
	if r.c.Quiet && result.OK() && len(result.Left) == 0 {
		return nil
	}
	w := r.writer()
	if r.headed != nil {
		fmt.Fprintln(w)
	}
	if len(result.Left) > 0 {
		fmt.Fprintln(w, r.paint(terminal.Yellow, "Not taken back:"))
		for _, left := range result.Left {
			text := left.Path + ": " + left.Reason
			if left.Path == "" {
				text = left.Resource + ": " + left.Command
			}
			fmt.Fprintln(w, "  "+terminal.Safe(text))
		}
		fmt.Fprintln(w)
	}
	if result.Undoes == 0 {
		r.sumUpRestore(result)
	} else {
		r.sumUpUndo(result)
	}
	return nil
}

func (r *Run) sumUpRestore(result *undo.Result) {
	verb := "Restored"
	if r.dry {
		verb = "Would restore"
	}
	for _, b := range backupRows(result.Restored) {
		taken := b.Time.Format(time.DateTime)
		fmt.Fprintf(r.writer(), "%s %s from version %d, taken %s.\n", verb, terminal.Safe(b.Path), b.Version, taken)
	}
	switch {
	case !result.OK():
		fmt.Fprintln(r.writer(), r.paint(terminal.Red, "The restore did not get through."))
	case result.Changed == 0 && len(result.Left) == 0:
		fmt.Fprintln(r.writer(), "It is as the backup has it already.")
	case len(result.Restored) == 0:
		fmt.Fprintf(r.writer(), "%s %s to how it was before simmer created it.\n", verb, terminal.Count(result.Paths, "path"))
	}
}

func (r *Run) sumUpUndo(result *undo.Result) {
	verdict, style := "Undid run %d", terminal.Green
	switch {
	case !result.OK():
		verdict, style = "The undo of run %d did not get through", terminal.Red
	case result.Paths == 0 && result.Changed == 0:
		verdict, style = "Nothing of run %d is left that can be undone", terminal.Yellow
	case r.dry:
		verdict = "Would undo run %d"
	}
	fmt.Fprintf(r.writer(), "%s: %s taken back, %d left.\n",
		r.paint(style, fmt.Sprintf(verdict, result.Undoes)), terminal.Count(result.Paths, "path"), len(result.Left))
	var next []string
	if result.Run != 0 && result.Paths > 0 {
		next = append(next, fmt.Sprintf(`"simmer undo %d" takes this undo back`, result.Run))
	}
	if result.Earlier != 0 {
		next = append(next, fmt.Sprintf(`"simmer undo %d" goes further back`, result.Earlier))
	}
	if len(next) > 0 {
		fmt.Fprintln(r.writer(), r.paint(terminal.Faint, strings.Join(next, "; ")+"."))
	}
}
