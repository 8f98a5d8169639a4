// Package cron provides cron jobs, in users' crontabs and in /etc/cron.d.
package cron

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"simmer/internal/value"
	"simmer/providers"
	"simmer/providers/etc"
	"simmer/providers/host"
	"simmer/resources"
)

const (
	folder = "/etc/cron.d"
	pkg    = "cron (cronie on other systems)"
	// longestCommand is where Debian's cron stops reading, and drops the whole file.
	longestCommand = 998
)

// Providers returns fresh values of this package's providers.
func Providers() []*providers.Provider {
	return []*providers.Provider{
		etc.Provider("cron", "Reads and installs the table with `crontab`, which checks it.", map[string]providers.Action{
			"create": editTable, "delete": editTable,
		}),
		etc.Provider("cron_d", "Writes the file.", map[string]providers.Action{
			"create": writeFile, "create_if_missing": writeFile,
			"delete": deleteFile,
		}),
	}
}

// A variable is a setting of a job's environment.
type variable struct{ name, value string }

// String returns v as a line of a table.
func (v variable) String() string {
	if v.value == "" || strings.TrimSpace(v.value) != v.value {
		return v.name + `="` + v.value + `"`
	}
	return v.name + "=" + v.value
}

func variables(props *value.Map) (all []variable) {
	for _, name := range []string{"mailto", "path", "shell", "home"} {
		if v := props.Get(name); !v.IsNull() {
			all = append(all, variable{strings.ToUpper(name), v.Str()})
		}
	}
	for name, v := range props.Get("environment").Map().All() {
		if !v.IsNull() {
			all = append(all, variable{name, v.String()})
		}
	}
	return all
}

func schedule(props *value.Map) string {
	if name := cmp.Or(props.Get("time").Str(), props.Get("predefined_value").Str()); name != "" {
		return "@" + strings.TrimPrefix(name, "@")
	}
	fields := resources.CronFields()
	for i, name := range fields {
		fields[i] = props.Get(name).String()
	}
	return strings.Join(fields, " ")
}

// escape keeps cron from taking a "%" for the end of the command.
func escape(command string) (string, error) {
	command = strings.ReplaceAll(strings.TrimSpace(command), "%", `\%`)
	if len(command) > longestCommand {
		return "", fmt.Errorf("cannot schedule a command of %d bytes, since cron reads only %d; put it in a script", len(command), longestCommand)
	}
	return command, nil
}

func filePath(t *providers.Turn) string { return folder + "/" + t.Props.Get("cron_name").Str() }

func deleteFile(ctx context.Context, t *providers.Turn) error {
	retireFile(ctx, t, t.Name, filePath(t))
	return etc.Own(t, filePath(t), "")
}

func writeFile(ctx context.Context, t *providers.Turn) error {
	if there, err := t.Host.Exists(filePath(t)); err != nil || there && t.Action == "create_if_missing" {
		return err
	}
	// Other packages make the folder too, so it does not show that anything reads it.
	if _, err := t.Host.LookPath("crontab"); err != nil {
		return providers.Brings(err, pkg)
	}
	user := t.Props.Get("user").Str()
	if _, err := t.Host.User(ctx, user); err != nil {
		return err
	}
	command, err := escape(t.Props.Get("command").Str())
	if err != nil {
		return err
	}
	if err := checkZone(t); err != nil {
		return err
	}
	old, err := etc.Read(t.Host, filePath(t))
	if err != nil {
		return err
	}
	// The table is asked for only when the job first comes, which spares later runs a process.
	if !strings.HasPrefix(old, etc.Managed) {
		if err := retireEntry(ctx, t); err != nil {
			return err
		}
	}
	retireFile(ctx, t, t.Name, filePath(t))
	text := etc.Managed
	if comment := t.Props.Get("comment").Str(); comment != "" {
		text += "# " + comment + "\n"
	}
	for _, v := range variables(t.Props) {
		text += v.String() + "\n"
	}
	mode, _ := resources.ModeBits(t.Props.Get("mode"))
	return etc.Put(t, filePath(t), text+schedule(t.Props)+" "+user+" "+command+"\n", host.Meta{UID: new(uint32(0)), Mode: &mode})
}
