package report

import (
	"bufio"
	"fmt"
	"strconv"
	"strings"

	"simmer/internal/terminal"
	"simmer/internal/value"
)

// Value prints data. Without --json a lone string or number stands bare, for
// scripts, and each leaf of a map gets a line with its dotted path, for grep.
func (c *Console) Value(v value.Value) error {
	if c.JSON {
		return c.Document(v.Plain())
	}
	w := bufio.NewWriter(c.Out)
	if v.Map().Len() == 0 {
		fmt.Fprintln(w, v.String())
	} else {
		c.leaves(w, "", v)
	}
	return w.Flush()
}

func (c *Console) leaves(w *bufio.Writer, path string, v value.Value) {
	if v.Map().Len() == 0 {
		fmt.Fprintf(w, "%s = %s\n", c.Colors.Paint(terminal.Cyan, terminal.Safe(path[1:])), v.AppendJSON(nil))
		return
	}
	for key, inner := range v.Map().All() {
		if key == "" || strings.ContainsAny(key, ". \"") {
			key = strconv.Quote(key)
		}
		c.leaves(w, path+"."+key, inner)
	}
}
