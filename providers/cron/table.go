package cron

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"simmer/internal/value"
	"simmer/providers"
	"simmer/providers/etc"
	"simmer/providers/host"
)

func editTable(ctx context.Context, t *providers.Turn) error {
	present, name := t.Action == "create", t.Props.Get("cron_name").Str()
	crontab := etc.Tool{Name: "crontab", Package: pkg}
	u, err := t.Host.User(ctx, t.Props.Get("user").Str())
	var whose []string // only root may name a user, even itself
	if int(u.UID) != os.Geteuid() || u.UID == 0 {
		whose = []string{"-u", u.Name}
	}
	var old string
	if err == nil {
		old, err = providers.Cached(t, "cron "+u.Name, func() (string, error) {
			out, err := crontab.Query(ctx, t, append(whose, "-l")...)
			if err != nil || out.Exit == 1 && (strings.Contains(out.Stderr, "no crontab for") || strings.Contains(out.Stderr, "No such file")) {
				return "", err
			}
			return out.Stdout, out.Err()
		})
	}
	if !present && errors.As(err, new(*host.MissingError)) {
		return nil
	} else if err != nil {
		return err
	}
	change := providers.Change{Summary: fmt.Sprintf("%s the job %q of %s", t.Action, name, u.Name)}
	text := etc.Rewrite(old, func(lines []string) []string {
		var was, is []string
		lines, was, is, err = splice(lines, t.Props, present)
		change.From, change.To = strings.Join(was, "; "), strings.Join(is, "; ")
		return lines
	})
	if err != nil || text == old {
		return err
	}
	return crontab.Feed(t, change, text, append(whose, "-")...)
}

// splice returns a table with the job in the place of its first old entry, or with
// no entry for it, and the job's old and new lines.
func splice(lines []string, props *value.Map, present bool) (table, was, is []string, err error) {
	name := strings.TrimSpace(props.Get("cron_name").Str())
	begin, end := "# BEGIN simmer: "+name, "# END simmer: "+name
	at := -1
	for i := 0; i < len(lines); i++ {
		var length int
		rest := lines[i+1:]
		switch strings.TrimSpace(lines[i]) {
		case begin:
			length = slices.IndexFunc(rest, func(line string) bool {
				return strings.TrimSpace(line) == end || strings.HasPrefix(line, "# BEGIN simmer: ")
			})
			if length < 0 || strings.TrimSpace(rest[length]) != end {
				return nil, nil, nil, fmt.Errorf("cannot edit the crontab: line %d has no %q after it; mend it with crontab -e", i+1, end)
			}
			was = append(was, rest[:length]...)
			length++
		case "# Chef Name: " + name: // its variables follow, and then the job
			for length < len(rest) && settingName(rest[length]) != "" {
				length++
			}
			if length < len(rest) && !strings.HasPrefix(rest[length], "#") {
				length++
			}
			was = append(was, rest[:length]...)
		default:
			table = append(table, lines[i])
			continue
		}
		i += length
		if at < 0 {
			at = len(table)
		}
	}
	if !present {
		return table, was, nil, nil
	}
	if at < 0 {
		at = len(table)
	}
	is, err = entry(props, table[:at])
	return slices.Insert(table, at, slices.Concat([]string{begin}, is, []string{end})...), was, is, err
}

// entry returns a job's lines. In a table a variable holds for every later job, so the
// shell sets the job's own. Those that cron itself reads are set, and then put back.
func entry(props *value.Map, above []string) ([]string, error) {
	standard := map[string]string{"MAILTO": props.Get("user").Str(), "SHELL": "/bin/sh"}
	var before, after []string
	var exports string
	for _, v := range variables(props) {
		old, cronReads := standard[v.name]
		if !cronReads {
			exports += "export " + v.name + "=" + value.ShellQuote(v.value) + "; "
			if v.name == "HOME" {
				exports += "cd || exit; "
			}
			continue
		}
		restore := variable{v.name, old}.String()
		for _, line := range above {
			if settingName(line) == v.name {
				restore = line
			}
		}
		before, after = append(before, v.String()), append(after, restore)
	}
	command, err := escape(exports + props.Get("command").Str())
	return slices.Concat(before, []string{schedule(props) + " " + command}, after), err
}

// settingName returns the variable that a line sets, if it sets one.
func settingName(line string) string {
	name, _, sets := strings.Cut(line, "=")
	if name = strings.TrimSpace(name); !sets || strings.ContainsAny(name, " \t#") {
		return ""
	}
	return name
}
