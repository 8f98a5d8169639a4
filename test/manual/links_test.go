// Package manual checks the manual itself.
package manual

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"
)

var (
	fenced  = regexp.MustCompile("(?s)```.*?```|`[^`\n]*`")
	link    = regexp.MustCompile(`\]\(([^):\s]+)\)`)
	heading = regexp.MustCompile(`(?m)^#+ (.*)$`)
	id      = regexp.MustCompile(`id="([^"]*)"`)
	dropped = regexp.MustCompile(`[^\w\- ]`)
)

// anchorsIn returns the names by which a link can point into a page.
func anchorsIn(page string) map[string]bool {
	anchors := map[string]bool{}
	for _, found := range heading.FindAllStringSubmatch(page, -1) {
		anchors[strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(found[1]), ""), " ", "-")] = true
	}
	for _, found := range id.FindAllStringSubmatch(page, -1) {
		anchors[found[1]] = true
	}
	return anchors
}

func TestLinksLeadSomewhere(t *testing.T) {
	repo := os.DirFS("../..")
	var pages []string
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/*/*.md", "examples/*/*.md", "test/*/*.md"} {
		found, _ := fs.Glob(repo, pattern)
		pages = append(pages, found...)
	}
	if len(pages) == 0 {
		t.Fatal("found no pages")
	}
	anchors := map[string]map[string]bool{} // by page
	for _, page := range pages {
		text, err := fs.ReadFile(repo, page)
		if err != nil {
			t.Fatal(err)
		}
		for _, found := range link.FindAllStringSubmatch(fenced.ReplaceAllString(string(text), ""), -1) {
			file, anchor, _ := strings.Cut(found[1], "#")
			target := page
			if file != "" {
				target = path.Join(path.Dir(page), file)
			}
			if _, err := fs.Stat(repo, target); err != nil {
				t.Errorf("%s links to %s, which does not exist", page, target)
			} else if anchor != "" {
				if anchors[target] == nil {
					linked, _ := fs.ReadFile(repo, target) // a folder has no anchors
					anchors[target] = anchorsIn(string(linked))
				}
				if !anchors[target][anchor] {
					t.Errorf("%s links to %s, which has no heading %q", page, target, anchor)
				}
			}
		}
	}
}
