package report

import (
	"fmt"
	"text/tabwriter"

	"simmer/internal/terminal"
	"simmer/internal/value"
	"simmer/runner/hiera"
	"simmer/runner/plan"
)

// LookupOptions say how much of a lookup is shown.
type LookupOptions struct {
	Explain   bool // every file that was searched
	Sensitive bool // even a sensitive value
}

type searchedFile struct {
	Level  string      `json:"level"`
	File   string      `json:"file"`
	Line   int32       `json:"line,omitempty"`
	Exists bool        `json:"exists"`
	Found  bool        `json:"found"`
	Used   bool        `json:"used"`
	Value  value.Value `json:"value"`
}

// Lookup prints what Hiera has for a key.
func (c *Console) Lookup(a *hiera.Answer, o LookupOptions) error {
	shown := func(v value.Value) value.Value {
		if a.Sensitive && !o.Sensitive && !v.IsNull() {
			return value.String(plan.Hidden)
		}
		return v.Placeholders().Plain()
	}
	if !o.Explain {
		return c.Value(shown(a.Value))
	}
	files := make([]searchedFile, len(a.Searched))
	for i, s := range a.Searched {
		files[i] = searchedFile{s.Level, s.File, s.Value.Origin.Line, s.Exists, s.Found, s.Used, shown(s.Value)}
	}
	if c.JSON {
		return c.Document(map[string]any{"key": a.Key, "value": shown(a.Value), "merge": a.Merge.Strategy.String(), "searched": files})
	}
	fmt.Fprintf(c.Out, "%s = %s\nmerge: %s\n\n", terminal.Safe(a.Key), shown(a.Value).AppendJSON(nil), a.Merge.Strategy)
	w := tabwriter.NewWriter(c.Out, 0, 0, 2, ' ', 0)
	for _, f := range files {
		mark, holds := " ", "no such file"
		switch {
		case f.Found:
			f.File, holds = fmt.Sprintf("%s:%d", f.File, f.Line), f.Value.Brief()
		case f.Exists:
			holds = "no such key"
		}
		if f.Used {
			mark = "*"
		}
		fmt.Fprintf(w, "%s %s\t%s\t%s\n", mark, terminal.Safe(f.Level), terminal.Safe(f.File), holds)
	}
	return w.Flush()
}
