package cron

import (
	"context"
	"fmt"
	"strings"

	"simmer/providers"
	"simmer/providers/etc"
	"simmer/providers/host"
)

// retireFile deletes the file that Chef or Puppet keeps in /etc/cron.d for one job of the resource's
// name and user, unless that is own. Chef writes "-" for a dot in the name.
func retireFile(ctx context.Context, t *providers.Turn, name, own string) {
	path := folder + "/" + strings.ReplaceAll(name, ".", "-")
	if path == own || strings.Contains(name, "/") || len(name) > 255 {
		return
	}
	text, err := etc.ReadRegular(t.Host, path)
	if err != nil || !etc.ByChefOrPuppet(text) {
		return // a file that cannot be read is no user's to take over
	}
	var users []string
	for line := range strings.Lines(text) {
		words := strings.Fields(line)
		switch {
		case len(words) == 0 || words[0][0] == '#' || settingName(line) != "":
		case words[0][0] == '@':
			users = append(users, words[min(1, len(words)-1)])
		default:
			users = append(users, words[min(5, len(words)-1)])
		}
	}
	if len(users) == 1 && users[0] == t.Props.Get("user").Str() {
		etc.Retire(ctx, t, path)
	}
}

// retireEntry takes a job of the resource's name that Chef or Puppet wrote out of the user's table.
func retireEntry(ctx context.Context, t *providers.Turn) error {
	tab, err := readTable(ctx, t)
	if err != nil {
		return err
	}
	var was []string
	text := etc.Rewrite(tab.text, func(lines []string) (kept []string) {
		for i := 0; i < len(lines); i++ {
			if !headsForeignEntry(lines[i], t.Name) {
				kept = append(kept, lines[i])
				continue
			}
			length := foreignEntryLength(lines[i+1:])
			was = append(was, lines[i+1:][:length]...)
			i += length
		}
		return kept
	})
	if text == tab.text {
		return nil
	}
	summary := fmt.Sprintf("take over the job %q from the crontab of %s", t.Name, tab.user)
	return tab.install(t, providers.Change{Summary: summary, From: strings.Join(was, "; ")}, text)
}

func headsForeignEntry(line, name string) bool {
	line = strings.TrimSpace(line)
	return line == "# Chef Name: "+name || line == "# Puppet Name: "+name
}

// foreignEntryLength returns how many of the lines after such a heading are its own: variables, and then the job.
func foreignEntryLength(rest []string) (length int) {
	for length < len(rest) && settingName(rest[length]) != "" {
		length++
	}
	if length < len(rest) && !strings.HasPrefix(rest[length], "#") {
		length++
	}
	return length
}

// checkZone refuses a CRON_TZ that the machine's cron would ignore, as Debian's does, unless
// the job would run at the same times anyway.
func checkZone(t *providers.Turn) error {
	zone := t.Props.Get("environment").Map().Get("CRON_TZ").Str()
	if zone == "" {
		return nil
	}
	if vixie, err := t.Host.Exists("/usr/sbin/cron"); !vixie { // cronie's is crond
		return err
	}
	program, err := etc.ReadRegular(t.Host, "/usr/sbin/cron")
	if err != nil || strings.Contains(program, "CRON_TZ") {
		return err
	}
	local, err := etc.ReadRegular(t.Host, "/etc/localtime")
	if err != nil {
		return err
	}
	wanted, err := etc.ReadRegular(t.Host, host.Join("/usr/share/zoneinfo", zone))
	if err != nil || local == "" && strings.TrimPrefix(zone, "Etc/") == "UTC" || local != "" && local == wanted {
		return err
	}
	return fmt.Errorf("cannot schedule the job in %s: this cron ignores CRON_TZ; "+
		"give the machine's own time, or use a systemd timer", zone)
}
