package packages

import (
	"cmp"
	"strings"
)

// splitRPMVersion parts [EPOCH:]VERSION[-RELEASE]. A missing epoch is 0.
func splitRPMVersion(text string) (epoch, version, release string) {
	epoch, rest, ok := strings.Cut(text, ":")
	if !ok {
		epoch, rest = "0", text
	}
	version, release, _ = strings.Cut(rest, "-")
	return epoch, version, release
}

// rpmVersionMatches is versionMatches, but the release may be left out too.
func rpmVersionMatches(wanted, have string) bool {
	bare, _, _ := strings.Cut(have, "-")
	return versionMatches(wanted, have) || versionMatches(wanted, bare)
}

func compareRPMVersions(a, b string) int {
	epochA, versionA, releaseA := splitRPMVersion(a)
	epochB, versionB, releaseB := splitRPMVersion(b)
	return cmp.Or(compareSegments(epochA, epochB), compareSegments(versionA, versionB), compareSegments(releaseA, releaseB))
}

// The sorts of segment, from the oldest to the newest.
const (
	tildeSegment = iota
	endSegment
	caretSegment
	letterSegment
	digitSegment
)

// compareSegments orders two strings as rpm does, by their runs of digits and of letters.
func compareSegments(a, b string) int {
	for {
		sortA, textA, restA := nextSegment(a)
		sortB, textB, restB := nextSegment(b)
		order := cmp.Compare(sortA, sortB)
		if sortA == digitSegment {
			textA, textB = strings.TrimLeft(textA, "0"), strings.TrimLeft(textB, "0")
			order = cmp.Or(order, cmp.Compare(len(textA), len(textB)))
		}
		if order = cmp.Or(order, cmp.Compare(textA, textB)); order != 0 || sortA == endSegment {
			return order
		}
		a, b = restA, restB
	}
}

func nextSegment(s string) (sort int, text, rest string) {
	digit := func(c rune) bool { return '0' <= c && c <= '9' }
	letter := func(c rune) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }
	s = strings.TrimLeftFunc(s, func(c rune) bool { return !digit(c) && !letter(c) && c != '~' && c != '^' })
	switch {
	case s == "":
		return endSegment, "", ""
	case s[0] == '~':
		return tildeSegment, "", s[1:]
	case s[0] == '^':
		return caretSegment, "", s[1:]
	case digit(rune(s[0])):
		sort, rest = digitSegment, strings.TrimLeftFunc(s, digit)
	default:
		sort, rest = letterSegment, strings.TrimLeftFunc(s, letter)
	}
	return sort, s[:len(s)-len(rest)], rest
}
