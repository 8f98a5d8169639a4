package jinja

import (
	"slices"
	"testing"

	"simmer/internal/eval"
)

func TestManualExamplesRender(t *testing.T) {
	for _, e := range slices.Concat(Filters(), Tests(), Tags(), Functions()) {
		tmpl, err := Parse(e.In, e.Example)
		if err == nil {
			_, err = tmpl.Render(eval.New(), Env{})
		}
		if err != nil || e.Doc == "" {
			t.Errorf("%s: doc %q, error %v", e.Name, e.Doc, err)
		}
	}
}
