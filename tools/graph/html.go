package graph

import (
	"crypto/sha256"
	_ "embed" // for the page
	"encoding/base64"
	"encoding/json"
	"strings"

	"simmer/runner/compile"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string
	//go:embed page.js
	pageJS string
)

// HTML returns one page with all three graphs, which opens on those of a kind. Its
// content security policy lets it run only its own script, and fetch nothing.
func HTML(result *compile.Result, kind string) ([]byte, error) {
	// Marshal escapes "<", so no name can end the element that holds the data.
	data, err := json.Marshal(map[string]any{"open": kind, "graphs": []*Graph{New(result, Resources), New(result, Recipes), New(result, Cookbooks)}})
	if err != nil {
		return nil, err
	}
	hash := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	policy := "default-src 'none'; style-src " + hash(pageCSS) + "; script-src " + hash(pageJS)
	return []byte(strings.NewReplacer("@POLICY@", policy, "@CSS@", pageCSS, "@DATA@", string(data), "@JS@", pageJS).Replace(pageHTML)), nil
}
