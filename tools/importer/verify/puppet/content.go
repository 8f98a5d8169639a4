package puppet

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"simmer/internal/lazy"
	"simmer/internal/value"
	"simmer/tools/importer/verify"
)

// longestText is the size above which content gets no diff.
const longestText = 1 << 20

// A modulePath lists folders of modules. The first that has a module counts.
type modulePath []string

// modulePathOf returns the folders that hold the modules of a catalog's manifests.
func modulePathOf(c *Catalog) (folders modulePath) {
	for _, r := range c.resources {
		module, _, ok := strings.Cut(r.File, "/manifests/")
		if ok && !slices.Contains(folders, path.Dir(module)) {
			folders = append(folders, path.Dir(module))
		}
	}
	return folders
}

var moduleSource = lazy.Regexp(`\Apuppet://[^/]*/+modules/+([^/]+)/*(.*)`)

// locate returns the path here of each source that exists. It fails if one is not in a module that is here.
func (folders modulePath) locate(sources []string) (found []string, err error) {
	for _, source := range sources {
		parts := moduleSource().FindStringSubmatch(source)
		if parts == nil || !filepath.IsLocal(parts[1]) || !filepath.IsLocal("./"+parts[2]) {
			return found, fmt.Errorf("the source %s cannot be read here", source)
		}
		i := slices.IndexFunc(folders, func(folder string) bool { return isFolder(filepath.Join(folder, parts[1])) })
		if i < 0 {
			return found, fmt.Errorf("its source is in the module %s; say where that is with --modulepath", parts[1])
		}
		name := filepath.Join(folders[i], parts[1], "files", parts[2])
		if _, err := os.Stat(name); err == nil {
			found = append(found, name)
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("none of its sources exists: %s", strings.Join(sources, ", "))
	}
	return found, nil
}

// read returns the content of the first source that exists.
func (folders modulePath) read(sources []string) (string, error) {
	found, err := folders.locate(sources)
	if len(found) == 0 {
		return "", err
	}
	data, err := os.ReadFile(found[0])
	return string(data), err
}

func isFolder(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

// content compares what a step writes with Puppet's text.
func (k *check) content(s *step, what, theirs string) {
	planned := s.prop("content")
	if s.Type == "template" || s.Type == "cookbook_file" {
		s.ignore("source", "cookbook", "variables")
	}
	ours := k.contentOf(planned)
	switch {
	case k.resource.unknown["content"] != "": // which finish reports
	case planned.IsNull():
		k.differ(verify.Content, "only Puppet sets the %s", what)
	case planned.HasDeferred():
		k.cannot(verify.Content, "%s is not known: simmer's text is deferred, or holds a secret", what)
	case theirs == ours:
	case theirs == base64.StdEncoding.EncodeToString([]byte(ours)):
		k.cannot(verify.Content, "%s is the same only if it is a Binary, which a node's cached catalog would tell", what)
	case k.hides(theirs, ours):
		k.differ(verify.Content, "%s differs, and is sensitive", what)
	case !utf8.ValidString(theirs) || !utf8.ValidString(ours) || max(len(theirs), len(ours)) > longestText:
		k.differ(verify.Content, "%s differs, and is binary or too long to show", what)
	default:
		k.differInText(what, theirs, ours)
	}
}

func (c *comparison) contentOf(v value.Value) string {
	if v.Kind() != value.BlobKind {
		return v.Str()
	}
	hash, _ := v.Blob()
	data, err := c.readBlob(hash)
	if err != nil {
		c.err = fmt.Errorf("cannot read a file of the plan: %w", err)
	}
	return string(data)
}

func (c *comparison) readBlob(hash string) ([]byte, error) {
	content, err := c.plan.Contents.Open(hash)
	if err != nil {
		return nil, err
	}
	defer func() { _ = content.Close() }()
	return io.ReadAll(content)
}

// assemble returns the content of a concat_file.
func (k *check) assemble() (string, error) {
	if format := k.text("format", "plain"); format != "plain" {
		return "", fmt.Errorf("concat merges its fragments as %s", format)
	}
	ensureNewline := k.flag("ensure_newline", false)
	var whole strings.Builder
	for _, fragment := range k.fragments() {
		if fragment.sensitive {
			k.sensitive, k.holdsSecret = true, true
		}
		if why := cmp.Or(fragment.unknown["content"], fragment.unknown["source"]); why != "" {
			return "", fmt.Errorf("in %s, %s", fragment, why)
		}
		text := fragment.get("content").Str()
		if fragment.get("content").IsNull() {
			var err error
			text, err = k.modules.read(texts(fragment.get("source")))
			if err != nil {
				return "", fmt.Errorf("in %s, %w", fragment, err)
			}
		}
		whole.WriteString(text)
		if ensureNewline && !strings.HasSuffix(text, "\n") {
			whole.WriteByte('\n')
		}
	}
	return whole.String(), nil
}

// fragments returns those of a concat_file, in order.
func (k *check) fragments() (fragments []*resource) {
	file := k.resource
	for _, r := range k.catalog.resources {
		if r.Type != "Concat_fragment" {
			continue
		}
		target, tags := r.get("target").Str(), texts(r.get("tag"))
		if target == file.name() || target == file.Title || len(tags) > 0 && slices.Equal(tags, texts(file.get("tag"))) {
			fragments = append(fragments, r)
		}
	}
	compare := strings.Compare
	if k.text("order", "numeric") == "numeric" {
		compare = compareAsNumbers
	}
	order := func(r *resource) string { return texts(r.get("order"), value.Int(10))[0] }
	slices.SortStableFunc(fragments, func(a, b *resource) int {
		return cmp.Or(compare(order(a), order(b)), compare(a.name(), b.name()))
	})
	return fragments
}

func compareAsNumbers(a, b string) int {
	x, errA := strconv.ParseUint(a, 10, 64)
	y, errB := strconv.ParseUint(b, 10, 64)
	if errA != nil || errB != nil {
		return strings.Compare(a, b)
	}
	return cmp.Compare(x, y)
}
