package rubyast

import (
	"strings"
	"testing"
)

// FuzzERB checks that the text before the first tag comes through, whatever follows it.
func FuzzERB(f *testing.F) {
	f.Add("a\n  <%- if x -%>\n<%= y # z %> <%% b %%> <%# c %>\r\n<%== d =%>\n<% end")
	f.Fuzz(func(t *testing.T, template string) {
		for _, scan := range []func(string) (string, []Piece){ERB, Erubis} {
			_, pieces := scan(template)
			before, _, _ := strings.Cut(template, "<%")
			if before = strings.TrimRight(before, " \t"); before != "" && (pieces == nil || !strings.HasPrefix(pieces[0].Text, before)) {
				t.Errorf("%q has lost its first text: %+v", template, pieces)
			}
		}
	})
}
