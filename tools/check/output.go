package check

import (
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"slices"
	"strings"

	"simmer/internal/diag"
	"simmer/internal/terminal"
	"simmer/runner/interp"
)

// Text prints the findings, and then the counts.
func (r *Report) Text(w io.Writer, colors terminal.Palette) {
	const named = 5
	for _, f := range r.Findings {
		fmt.Fprint(w, f.Render(bool(colors)))
		var about []string
		if n := len(f.Nodes); n > 0 && n < r.Nodes {
			about = []string{"on " + terminal.List(f.Nodes, named)}
		}
		if f.Warning {
			about = append(about, "rule "+f.Rule())
		}
		if len(about) > 0 {
			fmt.Fprintln(w, colors.Paint(terminal.Faint, "  ("+terminal.Safe(strings.Join(about, "; "))+")"))
		}
	}
	errors, warnings := r.Count()
	fmt.Fprintf(w, "Checked %s and %s: %s, %s.\n",
		terminal.Count(r.Nodes, "node"), terminal.Count(r.Recipes, "recipe"), terminal.Count(errors, "error"), terminal.Count(warnings, "warning"))
}

type object = map[string]any

// JSON returns the report as --json prints it.
func (r *Report) JSON() any {
	findings := make([]object, len(r.Findings))
	for i, f := range r.Findings {
		findings[i] = object{"rule": f.Rule(), "nodes": append([]string{}, f.Nodes...), "diagnostic": f.Diagnostic}
	}
	errors, warnings := r.Count()
	return object{"nodes": r.Nodes, "recipes": r.Recipes, "errors": errors, "warnings": warnings, "findings": findings}
}

// SARIF returns the report in SARIF 2.1.0, for code scanning. Paths start at the repo.
func (r *Report) SARIF(version string) any {
	rules, results := []object{}, []object{}
	var ids []string
	for _, f := range r.Findings {
		if !slices.Contains(ids, f.Rule()) {
			ids, rules = append(ids, f.Rule()), append(rules, object{"id": f.Rule(), "shortDescription": object{"text": f.Summary}})
		}
		result := object{"ruleId": f.Rule(), "level": "error", "message": object{"text": strings.TrimSpace(f.Detail + " " + f.Hint)}}
		if f.Warning {
			result["level"] = "warning"
		}
		if at := mainLocation(f.Diagnostic); at != nil {
			result["locations"] = []object{at}
		}
		var related []object
		for i, note := range f.Notes {
			if at := location(note.Pos); at != nil {
				at["id"], at["message"] = i, object{"text": note.Text}
				related = append(related, at)
			}
		}
		if related != nil {
			result["relatedLocations"] = related
		}
		results = append(results, result)
	}
	return object{
		"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0",
		"runs": []object{{"tool": object{"driver": object{"name": "simmer", "version": version, "rules": rules}}, "columnKind": "unicodeCodePoints", "results": results}},
	}
}

// mainLocation returns d's place, or if that is in a built-in type, the line of the repo that led there.
func mainLocation(d *diag.Diagnostic) object {
	at := location(d.Pos)
	for _, note := range d.Notes {
		if at == nil {
			at = location(note.Pos)
		}
	}
	return at
}

// location returns nil for a place that is no file of the repo, such as a built-in type or a flag.
func location(pos diag.Pos) object {
	if !fs.ValidPath(pos.File) || strings.HasPrefix(pos.File, interp.EmbeddedDir) || strings.HasPrefix(pos.File, "--") {
		return nil
	}
	region := object{"startLine": max(pos.Line, 1)}
	if pos.Col > 0 {
		region["startColumn"] = pos.Col
	}
	return object{"physicalLocation": object{"artifactLocation": object{"uri": (&url.URL{Path: pos.File}).String()}, "region": region}}
}
