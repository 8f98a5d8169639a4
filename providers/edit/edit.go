// Package edit provides the resources that manage a part of a file: line, block
// and setting. Each is a function from the old text to the new, and every byte
// that it has no business with comes through unchanged.
package edit

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"simmer/internal/memcap"
	"simmer/internal/value"
	"simmer/providers"
	"simmer/providers/edit/flat"
	"simmer/providers/edit/page"
	"simmer/providers/files"
	"simmer/providers/host"
)

// A request is one resource's edit of one file.
type request struct {
	props   *value.Map
	present bool   // false to take the part out
	path    string // the file itself, where the declared path is a link
	dropBOM *bool  // nil unless the file has a byte order mark; an editor sets it to remove that

	memo    *page.Memo
	disk    flat.Disk
	manages func(path string) bool
	warn    func(message string)
}

// An editor returns text as it should be: with the part that the request describes,
// or without it. The text has no byte order mark.
type editor func(r request, text string) (string, error)

// Providers returns fresh values of this package's providers.
func Providers() []*providers.Provider {
	provider := func(name, doc string, e editor) *providers.Provider {
		return &providers.Provider{Name: name, Provides: []string{name}, Doc: doc, Actions: map[string]providers.Action{"create": e.take, "delete": e.take}}
	}
	return []*providers.Provider{
		provider("line", "Edits the text in memory, and writes the file as `file` does.", editLine),
		provider("block", "Edits the text in memory, and writes the file as `file` does.", editBlock),
		provider("setting", "Splices the value into the text, reads that back, and writes it only if nothing else has changed.", editSetting),
	}
}

func (e editor) take(ctx context.Context, t *providers.Turn) error {
	present := t.Action == "create"
	path, have, err := files.Locate(t)
	switch {
	case err != nil, !have.Exists() && !present:
		return err
	case !have.Exists() && !t.Props.Get("create").Bool():
		return &host.MissingError{Need: host.NeedFile, Name: path, Hint: "install what brings it first, or set create = True"}
	case have.Kind == host.Symlink:
		return fmt.Errorf("cannot edit %s: it is a link; set manage_symlink_source = True to edit what it points to", path)
	case have.Exists() && have.Kind != host.Regular:
		return fmt.Errorf("cannot edit %s: it is a %s, not a file", path, have.Kind)
	}
	return files.Create(ctx, t, func(path string, have host.Info) (_ *host.Content, err error) {
		var old []byte
		if have.Exists() {
			if old, err = t.Host.ReadFile(path); err != nil {
				return nil, err
			}
		}
		memo, _ := providers.Cached(t, "edit "+path, func() (*page.Memo, error) { return &page.Memo{}, nil })
		r := request{
			props: t.Props, present: present, path: path, disk: t.Host, memo: memo,
			manages: func(path string) bool { return t.Manages(ctx, path) },
			warn:    func(message string) { t.Log(slog.LevelWarn, message) },
		}
		text, err := e.apply(r, memo.Text(old))
		if err != nil {
			return nil, fmt.Errorf("cannot edit %s: %w", path, err)
		}
		if have.Exists() && text == string(old) {
			return nil, nil
		}
		return &host.Content{Text: text}, nil
	})
}

func (e editor) apply(r request, old string) (string, error) {
	text := strings.TrimPrefix(old, "\uFEFF")
	if err := checkText(text); err != nil {
		return "", err
	}
	if err := page.CheckRoom(text, memcap.Cost{"\n": 64}); err != nil {
		return "", err
	}
	if text != old {
		r.dropBOM = new(false)
	}
	edited, err := e(r, text)
	if err != nil {
		return "", err
	}
	if r.dropBOM != nil && !*r.dropBOM {
		edited = "\uFEFF" + edited
	}
	// The next run must be able to read what this one writes.
	return edited, checkText(edited)
}

func checkText(text string) error {
	switch {
	case len(text) > value.MaxText:
		return fmt.Errorf("it would be larger than %d MiB; manage the whole file", value.MaxText>>20)
	case strings.Contains(text, "\x00"):
		return errors.New("it is binary, or in UTF-16; save it as UTF-8")
	case strings.Contains(text, "\r") && !strings.Contains(text, "\n"):
		return errors.New("its lines end in a bare CR; save it with LF or CRLF")
	}
	return nil
}
