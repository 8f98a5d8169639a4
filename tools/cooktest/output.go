package cooktest

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"simmer/internal/terminal"
	"simmer/runner/cookbook"
)

// Failures counts the cases that failed.
func Failures(cases []Case) (n int) {
	for _, c := range cases {
		if c.Failure != nil {
			n++
		}
	}
	return n
}

// Text prints each failure, or if verbose is set each case, and then the counts.
func Text(w io.Writer, cases []Case, colors terminal.Palette, verbose bool) {
	for _, c := range cases {
		verdict := colors.Paint(terminal.Green, "ok")
		if c.Failure != nil {
			verdict = colors.Paint(terminal.Red, "FAIL")
		} else if !verbose {
			continue
		}
		fmt.Fprintf(w, "%s %s %s\n", verdict, terminal.Safe(cookbook.Short(c.File)), c.Name)
		for _, line := range c.Printed {
			fmt.Fprintln(w, "  |", terminal.Safe(line))
		}
		for _, d := range c.Failure {
			fmt.Fprintln(w, d.Render(bool(colors)))
		}
	}
	failed := Failures(cases)
	fmt.Fprintf(w, "Ran %s: %d passed, %d failed.\n", terminal.Count(len(cases), "test"), len(cases)-failed, failed)
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitFailure `xml:"failure"`
	Printed string        `xml:"system-out,omitempty"`
}

type junitFailure struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit writes the cases as JUnit XML, with a suite for each file.
func JUnit(w io.Writer, cases []Case) error {
	report := struct {
		XMLName  xml.Name     `xml:"testsuites"`
		Tests    int          `xml:"tests,attr"`
		Failures int          `xml:"failures,attr"`
		Suites   []junitSuite `xml:"testsuite"`
	}{Tests: len(cases), Failures: Failures(cases)}
	for i, c := range cases {
		if i == 0 || cases[i-1].File != c.File {
			report.Suites = append(report.Suites, junitSuite{Name: cookbook.Short(c.File)})
		}
		suite := &report.Suites[len(report.Suites)-1]
		one := junitCase{Name: c.Name, Class: suite.Name, File: c.File, Time: fmt.Sprintf("%.6f", c.Seconds), Printed: strings.Join(c.Printed, "\n")}
		if c.Failure != nil {
			one.Failure = &junitFailure{c.Failure[0].Summary, c.Failure.Error()}
			suite.Failures++
		}
		suite.Tests, suite.Cases = suite.Tests+1, append(suite.Cases, one)
	}
	text, err := xml.MarshalIndent(report, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	}
	return err
}
