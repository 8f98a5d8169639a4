package report

import (
	"fmt"
	"text/tabwriter"
	"time"

	"simmer/internal/terminal"
	"simmer/providers/host"
	"simmer/runner/state"
)

type backupRow struct {
	Path    string    `json:"path"`
	Version int       `json:"version"`
	Time    time.Time `json:"time"`
	Kind    host.Kind `json:"kind"`
	Mode    string    `json:"mode"`
	Size    int64     `json:"size"`
}

func backupRows(backups []state.Backup) []backupRow {
	rows := make([]backupRow, len(backups))
	for i, b := range backups {
		rows[i] = backupRow{string(b.Path), b.Version, b.Time.Local(), b.Kind, fmt.Sprintf("%04o", b.Mode), b.Size}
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
	fmt.Fprintln(w, "VERSION\tTAKEN\tKIND\tMODE\tSIZE\tPATH")
	for _, b := range backupRows(backups) {
		fmt.Fprintf(w, "%d\t%s\t%s\t%s\t%d\t%s\n", b.Version, b.Time.Format(time.DateTime), b.Kind, b.Mode, b.Size, terminal.Safe(b.Path))
	}
	return w.Flush()
}

// Restored says which backups were put back, or in a dry run would be.
func (c *Console) Restored(backups []state.Backup, dry bool) error {
	if c.JSON {
		return c.Document(map[string]any{"dry_run": dry, "restored": backupRows(backups)})
	}
	verb := "Restored"
	if dry {
		verb = "Would restore"
	}
	for _, b := range backupRows(backups) {
		fmt.Fprintf(c.Out, "%s %s from version %d, taken %s.\n", verb, terminal.Safe(b.Path), b.Version, b.Time.Format(time.DateTime))
	}
	return nil
}
