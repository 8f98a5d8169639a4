// Package etc holds what the providers of accounts and system settings share:
// editing the machine's line-by-line files, and calling its administrative tools.
package etc

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"simmer/providers"
	"simmer/providers/host"
	"simmer/resources"
)

// Managed heads a file that simmer owns whole.
const Managed = "# Managed by simmer. Changes here will be overwritten.\n"

// Provider returns the provider of the type that has its name. Before each action it
// checks the properties again, since some may have been deferred.
func Provider(name, doc string, actions map[string]providers.Action) *providers.Provider {
	for key, action := range actions {
		actions[key] = func(ctx context.Context, t *providers.Turn) error {
			if err := resources.Recheck(name, t.Props); err != nil {
				return err
			}
			return action(ctx, t)
		}
	}
	return &providers.Provider{Name: name, Provides: []string{name}, Doc: doc, Actions: actions}
}

// Read returns a file's text, which is empty if there is no file.
func Read(view *host.View, path string) (string, error) {
	data, err := view.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(data), err
}

// Own proposes that a file hold just text, or with empty text that it be removed.
// A new file gets mode 0644, and so does one that others can write to.
func Own(t *providers.Turn, path, text string) error {
	have, err := t.Host.Stat(path)
	switch {
	case err != nil || text == "" && !have.Exists():
		return err
	case have.Kind == host.Folder:
		return fmt.Errorf("cannot manage %s as a file: it is a folder", path)
	case text == "":
		t.Propose(providers.Change{Summary: "delete " + path, Op: host.Remove{Path: path, Backups: host.DefaultBackups}})
		return nil
	}
	var meta host.Meta
	if have.Kind == host.Regular && have.Mode&0o022 != 0 {
		meta.Mode = new(uint32(0o644))
	}
	return Put(t, path, text, meta)
}

// Put proposes that the file which path leads to hold text, with meta. A new file's
// mode is 0644 unless meta gives one.
func Put(t *providers.Turn, path, text string, meta host.Meta) error {
	path, have, err := t.Host.FollowSafely(path)
	if err != nil {
		return err
	}
	write := host.Write{Path: path, Content: host.Content{Text: text}, Meta: meta, Backups: host.DefaultBackups}
	if !have.Exists() {
		if meta.Mode == nil {
			write.Meta.Mode = new(uint32(0o644))
		}
		t.Propose(providers.Change{Summary: "create " + path, Op: write})
		return nil
	}
	switch same, err := t.Host.Holds(path, write.Content); {
	case err != nil:
		return err
	case !same:
		t.Propose(providers.Change{Summary: "update " + path, Op: write})
	default:
		Align(t, path, have, meta)
	}
	return nil
}

// Align proposes to give what is at path the owner, group and mode that meta sets.
func Align(t *providers.Turn, path string, have host.Info, meta host.Meta) {
	want := have
	for field, given := range map[*uint32]*uint32{&want.UID: meta.UID, &want.GID: meta.GID, &want.Mode: meta.Mode} {
		if given != nil {
			*field = *given
		}
	}
	show := func(i host.Info) string {
		return fmt.Sprintf("%s:%s %04o", t.Host.UserName(i.UID), t.Host.GroupName(i.GID), i.Mode)
	}
	if want != have {
		t.Propose(providers.Change{Summary: "change " + path, From: show(have), To: show(want), Op: host.SetMeta{Path: path, Kind: have.Kind, Meta: meta}})
	}
}

// Edit proposes to pass a file's lines through edit, as by Rewrite. A missing file
// has none, and stays missing if it gets none.
func Edit(t *providers.Turn, path string, edit func([]string) []string) error {
	old, err := Read(t.Host, path)
	if err != nil {
		return err
	}
	if text := Rewrite(old, edit); text != old {
		return Put(t, path, text, host.Meta{})
	}
	return nil
}

// Rewrite passes the lines of text, without their endings, through edit. Lines that
// come back keep their own endings, and if all do, so does every byte.
func Rewrite(text string, edit func([]string) []string) string {
	body := strings.TrimPrefix(text, "\uFEFF")
	lines := make([]string, 0, strings.Count(body, "\n")+1)
	crlf, hasCR := map[string][]bool{}, strings.Contains(body, "\r")
	for line := range strings.Lines(body) {
		bare := strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
		lines = append(lines, bare)
		if hasCR {
			crlf[bare] = append(crlf[bare], strings.HasSuffix(line, "\r\n"))
		}
	}
	var b strings.Builder
	b.Grow(len(text) + 1)
	b.WriteString(text[:len(text)-len(body)])
	for _, line := range edit(lines) {
		b.WriteString(line)
		if endings := crlf[line]; len(endings) > 0 {
			crlf[line] = endings[1:]
			if endings[0] {
				b.WriteByte('\r')
			}
		}
		b.WriteByte('\n')
	}
	if unended, _ := strings.CutSuffix(b.String(), "\n"); unended == text && text != "" {
		return text
	}
	return b.String()
}

// Keep returns lines with want in place of the first that is finds, or else at the
// end, and without the others that it finds. An empty want only removes.
func Keep(lines []string, is func(string) bool, want string) (kept []string) {
	for _, line := range lines {
		switch {
		case !is(line):
			kept = append(kept, line)
		case want != "":
			kept, want = append(kept, want), ""
		}
	}
	if want != "" {
		kept = append(kept, want)
	}
	return kept
}
