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
			names = append(names, path.Base(address.Path))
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
	text, err := io.ReadAll(io.LimitReader(r, maxChecksumFile))
	if err != nil {
		return "", err
	}
	found := findChecksums(string(text), names)
	if len(found) != 1 {
		return "", fmt.Errorf("cannot use %s: it has %d SHA-256 or SHA-512 sums for %s, and must have one", shown(list.sources), len(found), strings.Join(slices.Compact(names), " or "))
	}
	return found[0], nil
}

func shown(source value.Value) string {
	address, _ := parse(source.Str()) // it has been fetched
	return web.Shown(address)
}

// findChecksums returns the different sums of the strongest sort that a list has for any of the names. Its lines are those of
// sha256sum, with or without --tag. A sum that stands alone is for any name.
func findChecksums(list string, names []string) (found []files.Checksum) {
	const sum = `([0-9a-fA-F]{128}|[0-9a-fA-F]{64})`
	line := regexp.MustCompile(`^(?:` + sum + `(?:\s+\*?(.*))?|SHA2?-?(?:256|512) ?\((.*)\) ?= ` + sum + `)$`)
	for text := range strings.Lines(strings.TrimPrefix(list, "\ufeff")) {
		parts := line.FindStringSubmatch(strings.TrimSpace(text))
		if parts == nil {
			continue
		}
		name, checksum := parts[2]+parts[3], files.ParseChecksum(parts[1]+parts[4])
		switch {
		case name != "" && name != "-" && !slices.Contains(names, path.Base(name)):
		case len(found) > 0 && len(checksum) > len(found[0]):
			found = []files.Checksum{checksum}
		case len(found) == 0 || len(checksum) == len(found[0]) && !slices.Contains(found, checksum):
			found = append(found, checksum)
		}
	}
	return found
}
