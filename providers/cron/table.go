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

// A table is a user's crontab.
type table struct {
	user, text string
	whose      []string // the arguments that name it
}

func crontab() etc.Tool { return etc.Tool{Name: "crontab", Package: pkg} }

func readTable(ctx context.Context, t *providers.Turn) (table, error) {
	u, err := t.Host.User(ctx, t.Props.Get("user").Str())
	if err != nil {
		return table{}, err
	}
	tab := table{user: u.Name}
	if int(u.UID) != os.Geteuid() || u.UID == 0 { // only root may name a user, even itself
		tab.whose = []string{"-u", u.Name}
	}
	tab.text, err = providers.Cached(t, "cron "+u.Name, func() (string, error) {
		out, err := crontab().Query(ctx, t, append(tab.whose, "-l")...)
		absent := strings.Contains(out.Stderr, "no crontab for") || strings.Contains(out.Stderr, "No such file")
		if err != nil || out.Exit == 1 && absent {
			return "", err
		}
		return out.Stdout, out.Err()
	})
	return tab, err
}

func (tab table) install(t *providers.Turn, change providers.Change, text string) error {
	return crontab().Feed(t, change, text, append(tab.whose, "-")...)
}

func editTable(ctx context.Context, t *providers.Turn) error {
	present, name := t.Action == "create", t.Props.Get("cron_name").Str()
	tab, err := readTable(ctx, t)
	if !present && errors.As(err, new(*host.MissingError)) {
		return nil
	} else if err != nil {
		return err
	}
	if present {
		if err := checkZone(t); err != nil {
			return err
		}
	}
	retireFile(ctx, t, name, "")
	change := providers.Change{Summary: fmt.Sprintf("%s the job %q of %s", t.Action, name, tab.user)}
	text := etc.Rewrite(tab.text, func(lines []string) []string {
		var was, is []string
		lines, was, is, err = splice(lines, t.Props, present)
		change.From, change.To = strings.Join(was, "; "), strings.Join(is, "; ")
		return lines
	})
	if err != nil || text == tab.text {
		return err
	}
	return tab.install(t, change, text)
}

// splice returns a table with the job in the place of its first old entry, or with
// no entry for it, and the job's old and new lines.
func splice(lines []string, props *value.Map, present bool) (table, was, is []string, err error) {
	name := strings.TrimSpace(props.Get("cron_name").Str())
	begin, end := "# BEGIN simmer: "+name, "# END simmer: "+name
	table = make([]string, 0, len(lines))
	at := -1
	for i := 0; i < len(lines); i++ {
		var length int
		rest := lines[i+1:]
		switch {
		case strings.TrimSpace(lines[i]) == begin:
			length = slices.IndexFunc(rest, func(line string) bool {
				return strings.TrimSpace(line) == end || strings.HasPrefix(line, "# BEGIN simmer: ")
			})
			if length < 0 || strings.TrimSpace(rest[length]) != end {
				return nil, nil, nil, fmt.Errorf("cannot edit the crontab: line %d has no %q after it; mend it with crontab -e", i+1, end)
			}
			was = append(was, rest[:length]...)
			length++
		case headsForeignEntry(lines[i], name):
			length = foreignEntryLength(rest)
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
	standard := map[string]string{
		"MAILTO": props.Get("user").Str(), "MAILFROM": "root", "SHELL": "/bin/sh", "CRON_TZ": "", "RANDOM_DELAY": "0",
		"CONTENT_TYPE": "text/plain; charset=UTF-8", "CONTENT_TRANSFER_ENCODING": "8bit",
	}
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
