package runner

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"simmer/internal/atomicfile"
	"simmer/internal/value"
	"simmer/runner/peers"
	"simmer/runner/repo"
)

// SavePeer writes what is known of a node into a repo, for search and for compiles
// that are made elsewhere. A nil card leaves the node's exports file as it is.
func SavePeer(dir, name string, facts value.Value, card *peers.Card) error {
	if name == "" || repo.Hidden(name) || strings.ContainsAny(name, `/\`) || strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf("cannot save node %q: its name is not a plain file name", name)
	}
	if err := saveJSON(filepath.Join(dir, peers.FactsDir, name+".json"), facts.Plain()); err != nil || card == nil {
		return err
	}
	return saveJSON(filepath.Join(dir, peers.ExportsDir, name+".json"), struct {
		Format int `json:"format"`
		*peers.Card
	}{peers.Format, card})
}

func saveJSON(path string, document any) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return atomicfile.Write(path, 0o644, func(w io.Writer) error {
		enc := json.NewEncoder(w)
		enc.SetEscapeHTML(false)
		enc.SetIndent("", "  ")
		return enc.Encode(document)
	})
}
