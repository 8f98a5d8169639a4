package main

import (
	"fmt"
	"math"
	"strings"
)

const tableHead = `| scenario, resources | simmer | its CPU | its memory | CFEngine | times as fast | floor | times the floor |
|---|--:|--:|--:|--:|--:|--:|--:|
`

type row struct {
	label   string
	medians map[string]sample
}

func millis(seconds float64) string {
	if seconds < 0.1 {
		return fmt.Sprintf("%.1f ms", seconds*1000)
	}
	return fmt.Sprintf("%.0f ms", seconds*1000)
}

// String returns the row as Markdown.
func (r row) String() string {
	ours := r.medians["simmer"]
	cells := []string{r.label, millis(ours[0]), millis(ours[1]), fmt.Sprintf("%.0f MiB", ours[2]), "", "", "", ""}
	if peer, ok := r.medians["cfengine"]; ok {
		cells[4], cells[5] = fmt.Sprintf("%s, %.0f MiB", millis(peer[0]), peer[2]), fmt.Sprintf("%.1f", peer[0]/ours[0])
	}
	if floor, ok := r.medians["floor"]; ok {
		cells[6], cells[7] = millis(floor[0]), fmt.Sprintf("%.1f", ours[0]/floor[0])
	}
	return "| " + strings.Join(cells, " | ") + " |"
}

// drawChart draws the wall times of the scenarios that CFEngine ran, on one linear scale.
func drawChart(rows []row) string {
	const left, longest, bar = 200, 440, 16
	slowest := 0.0
	for _, r := range rows {
		slowest = math.Max(slowest, r.medians["cfengine"][0])
	}
	var body strings.Builder
	y := 12
	for _, r := range rows {
		if _, compared := r.medians["cfengine"]; !compared {
			continue
		}
		fmt.Fprintf(&body, "<text x=\"%d\" y=\"%d\" text-anchor=\"end\">%s</text>\n", left-10, y+bar+5, r.label)
		for _, tool := range [][3]string{{"simmer", "simmer", "#c2571a"}, {"cfengine", "CFEngine", "#8a94a0"}} {
			wall := r.medians[tool[0]][0]
			width := math.Max(1, longest*wall/slowest)
			fmt.Fprintf(&body, "<rect x=\"%d\" y=\"%d\" width=\"%.1f\" height=\"%d\" fill=\"%s\"/>\n", left, y, width, bar-2, tool[2])
			fmt.Fprintf(&body, "<text x=\"%.1f\" y=\"%d\">%s %s</text>\n", left+width+6, y+bar-4, tool[1], millis(wall))
			y += bar
		}
		y += 14
	}
	return fmt.Sprintf("<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"780\" height=\"%d\" font-family=\"sans-serif\" font-size=\"13\">\n"+
		"<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n%s</svg>\n", y, &body)
}
