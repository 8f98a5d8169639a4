package fetch

import (
	"context"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"simmer/internal/value"
	"simmer/internal/web"
	"simmer/providers/files"
)

// maxChecksumFile bounds a list of checksums. It is in docs/reference/limits.md.
const maxChecksumFile = 16 << 20

// listedChecksum fetches the file that checksum_source names, and returns what it lists for the download.
func (d download) listedChecksum(ctx context.Context) (files.Checksum, error) {
	var names []string
	for _, source := range d.Props.Get("source").Strings() {
		if address, err := parse(source); err == nil {
			names = append(names, address.Path)
		}
	}
	list := download{Turn: d.Turn, path: d.path + ".checksums", sources: d.Props.Get("checksum_source")}
	content, err := list.fromMirrors(ctx)
	if err != nil {
		return "", err
	}
	r, err := content.Open()
	if err != nil {
		return "", err
	}
	defer func() { _ = r.Close() }()
	text, err := io.ReadAll(io.LimitReader(r, maxChecksumFile+1))
	if err != nil {
		return "", err
	}
	if len(text) > maxChecksumFile { // a name that is cut short could be another file's
		return "", fmt.Errorf("cannot use %s: it is larger than %d MiB; give the checksum itself", shown(list.sources), maxChecksumFile>>20)
	}
	found := findChecksums(string(text), names)
	if len(found) == 1 {
		return found[0], nil
	}
	for i, name := range names {
		names[i] = path.Base(name)
	}
	return "", fmt.Errorf("cannot use %s: it has %d SHA-256 or SHA-512 sums for %s, and must have one",
		shown(list.sources), len(found), strings.Join(slices.Compact(names), " or "))
}

func shown(source value.Value) string {
	address, _ := parse(source.Str()) // it has been fetched
	return web.Shown(address)
}

// findChecksums returns the different sums that a list has for any of the paths: those whose name fits best, and of
// these the strongest sort. Its lines are those of sha256sum, with or without --tag, or of gpg --print-md.
func findChecksums(list string, paths []string) (found []files.Checksum) {
	const sum = `([0-9a-fA-F]{128}|[0-9a-fA-F]{64})`
	line := regexp.MustCompile(`^(?:(?:sha256:|sha512:)?` + sum + `(?:\s+\*?(.*))?|SHA2?-?(?:256|512) ?\((.*)\) ?= ` + sum + `)$`)
	bestFit := 0
	for text := range strings.Lines(withoutGroupedSums(strings.TrimPrefix(list, "\ufeff"))) {
		parts := line.FindStringSubmatch(strings.TrimSpace(text))
		if parts == nil {
			continue
		}
		fit, checksum := nameFit(parts[2]+parts[3], paths), files.ParseChecksum(parts[1]+parts[4])
		switch {
		case fit == 0 || fit < bestFit:
		case fit > bestFit || len(checksum) > len(found[0]):
			bestFit, found = fit, []files.Checksum{checksum}
		case len(checksum) == len(found[0]) && !slices.Contains(found, checksum):
			found = append(found, checksum)
		}
	}
	return found
}

// nameFit says how well a listed name fits any of the paths, from 0 for not at all. The more of a path's end it
// spells the better, so that linux/app is told from mac/app. A name under other folders, or none, is a last resort.
func nameFit(name string, paths []string) (fit int) {
	if name == "" || name == "-" {
		return 1
	}
	name = path.Join("/", name)
	for _, whole := range paths {
		switch {
		case strings.HasSuffix(whole, name):
			fit = max(fit, 1+strings.Count(name, "/"))
		case path.Base(whole) == path.Base(name):
			fit = max(fit, 1)
		}
	}
	return fit
}

// withoutGroupedSums rewrites, as sha256sum would print them, the sums that gpg prints after a name, in groups and over several lines.
func withoutGroupedSums(list string) string {
	grouped := regexp.MustCompile(`(?m)^(\S.*):((?:\s+[0-9A-F]{8}\b){8,16})[ \r]*$`)
	return grouped.ReplaceAllStringFunc(list, func(entry string) string {
		parts := grouped.FindStringSubmatch(entry)
		return strings.Join(strings.Fields(parts[2]), "") + "  " + parts[1]
	})
}
