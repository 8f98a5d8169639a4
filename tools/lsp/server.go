// Package lsp is a language server for cookbooks: diagnostics as one types, completion,
// hover, definitions and formatting. It runs no program of the repo that is open.
package lsp

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"path/filepath"
	"sync"

	"simmer/runner/compile"
	"simmer/tools/doc"
	"simmer/tools/format"
)

// An Opener gives the input of a compile for the repo in a folder.
type Opener func(ctx context.Context, dir string) (compile.Input, error)

type server struct {
	writer
	open Opener

	mu         sync.Mutex
	documents  map[string]string // the editor's text, by path
	references map[string]*doc.Reference
	stale      chan struct{}
}

// Serve answers an editor until it says to exit, or goes away.
func Serve(ctx context.Context, in io.Reader, out io.Writer, open Opener) error {
	s := &server{writer: writer{out: out}, open: open, documents: map[string]string{}, references: map[string]*doc.Reference{}, stale: make(chan struct{}, 1)}
	ctx, cancel := context.WithCancel(ctx)
	var checking sync.WaitGroup
	checking.Go(func() { s.keepChecking(ctx) })
	defer checking.Wait()
	defer cancel()
	for messages := bufio.NewReader(in); ; {
		body, err := read(messages)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("cannot read from the editor: %w", err)
		}
		var m message
		if err := json.Unmarshal(body, &m); err != nil {
			s.refuse(nil, parseError, err.Error())
		} else if m.Method == "exit" {
			return nil
		} else if m.Method != "" {
			s.handle(ctx, m)
		}
	}
}

func (s *server) handle(ctx context.Context, m message) {
	var p params
	if len(m.Params) > 0 && json.Unmarshal(m.Params, &p) != nil {
		if m.ID != nil {
			s.refuse(m.ID, invalidParams, "the parameters have another shape")
		}
		return
	}
	path := pathOf(p.TextDocument.URI)
	var result any
	switch m.Method {
	case "initialize":
		result = object{"serverInfo": object{"name": "simmer"}, "capabilities": object{
			"textDocumentSync":   object{"openClose": true, "change": 1, "save": true},
			"completionProvider": object{"triggerCharacters": []string{".", `"`, "(", "|"}},
			"hoverProvider":      true, "definitionProvider": true, "documentFormattingProvider": true,
		}}
	case "textDocument/didOpen":
		s.edit(path, &p.TextDocument.Text)
	case "textDocument/didChange":
		for _, change := range p.ContentChanges {
			s.edit(path, &change.Text)
		}
	case "textDocument/didClose":
		s.edit(path, nil)
	case "textDocument/didSave", "workspace/didChangeWatchedFiles":
		s.edit("", nil)
	case "textDocument/completion":
		result = s.cursor(ctx, path, p.Position).complete()
	case "textDocument/hover":
		result = s.cursor(ctx, path, p.Position).hover()
	case "textDocument/definition":
		result = s.cursor(ctx, path, p.Position).definition()
	case "textDocument/formatting":
		result = formatted(path, s.snapshot()[path])
	case "shutdown":
	default:
		if m.ID != nil {
			s.refuse(m.ID, methodNotFound, "there is no method "+m.Method)
		}
		return
	}
	if m.ID != nil {
		s.send(object{"id": m.ID, "result": result})
	}
}

// edit notes a document's text, or with nil that it is closed.
func (s *server) edit(path string, text *string) {
	s.mu.Lock()
	delete(s.documents, path)
	if text != nil && path != "" {
		s.documents[path] = *text
	}
	s.mu.Unlock()
	select {
	case s.stale <- struct{}{}:
	default:
	}
}

func (s *server) snapshot() map[string]string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.documents)
}

// formatted returns no edit for a file with a mistake, which has its diagnostic.
func formatted(path, text string) []object {
	after, err := format.Source(path, []byte(text))
	if err != nil || filepath.Ext(path) != ".star" || string(after) == text {
		return []object{}
	}
	return []object{{"range": span{End: positionAt(text, len(text))}, "newText": string(after)}}
}

func pathOf(uri string) string {
	if u, err := url.Parse(uri); err == nil && u.Scheme == "file" && filepath.IsAbs(u.Path) {
		return filepath.Clean(u.Path)
	}
	return ""
}

func uriOf(path string) string { return (&url.URL{Scheme: "file", Path: path}).String() }
