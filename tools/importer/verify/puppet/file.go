package puppet

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"simmer/internal/value"
	"simmer/resources"
	"simmer/tools/importer/verify"
)

func compareFile(k *check) {
	k.ignore("path", "backup", "checksum", "max_files", "provider", "staging_location", "selinux_ignore_defaults")
	s := k.need("file", k.resource.name())
	if s == nil {
		return
	}
	k.selinux()
	ensure, target := k.text("ensure", ""), k.text("target", "notlink")
	if !slices.Contains([]string{"", "absent", "false", "present", "file", "directory", "link"}, ensure) {
		ensure, target = "link", ensure
	}
	switch {
	case ensure == "absent" || ensure == "false":
		k.deleted(s)
	case k.has("source"):
		k.copied(s, ensure)
	case ensure == "link" || ensure == "" && target != "notlink":
		k.link(s, target)
	case ensure == "directory":
		k.ignore("content", "validate_cmd")
		k.folder(s, k.recursion())
	case ensure == "file" || k.has("content"):
		k.ignore("recurse", "recurselimit", "purge", "ignore")
		s.ignore("extra.recurse", "extra.depth", "extra.purge", "extra.ignore", "extra.declared")
		if k.regular(s, ensure) && k.has("content") {
			k.content(s, "content", k.text("content", ""))
		}
	default:
		if ensure == "" {
			ensure = "any"
		}
		if k.regular(s, ensure) {
			k.recurses(s, k.recursion())
		}
	}
}

func compareConcat(k *check) {
	k.ignore("path", "backup", "force", "selinux_ignore_defaults")
	s := k.need("file", k.resource.name())
	if s == nil {
		return
	}
	k.selinux()
	if k.absent() {
		k.deleted(s)
		return
	}
	content, err := k.assemble()
	switch {
	case !k.regular(s, "file"):
	case err != nil:
		k.unknownContent(s, err)
	default:
		k.content(s, "content", content)
	}
}

func (k *check) unknownContent(s *step, why error) {
	k.cannot(verify.Content, "content is not known: %v", why)
	k.ignore("order", "ensure_newline")
	s.ignore("content", "source", "cookbook", "variables", "extra.pieces", "extra.sources", "extra.only_sources")
}

// selinux takes the step that sets a context for the file's own. The context itself is not compared.
func (k *check) selinux() {
	k.claimHelper(k.steps.find("execute", "SELinux context of "+k.resource.name()))
}

// shaped reports whether a step makes the kind of thing that Puppet does, and says so if not.
func (k *check) shaped(s *step, shape string, types ...string) bool {
	if slices.Contains(types, s.Type) {
		return true
	}
	k.differ(verify.Property, "Puppet makes a %s, and simmer has %s", shape, s.ID)
	k.stop()
	return false
}

func (k *check) deleted(s *step) {
	if k.actions(s, "delete") {
		removesFolders := s.prop("extra.force").Bool() || s.Type == "directory"
		k.equalFlags("force", k.flag("force", false) && k.resource.Type == "File", removesFolders)
		k.guards(s, s.guards(), nil)
	}
	k.stop()
}

// placed compares what files, folders and links have in common.
func (k *check) placed(s *step) {
	for _, name := range []string{"owner", "group"} {
		accepted := k.list(name) // Puppet sets the first
		k.expect(name, s, name, accepted[:min(len(accepted), 1)]...)
	}
	// What is in the way is a matter of the first run. A step that lacks these options fails there, and harms nothing.
	force, follow := k.flag("force", false), k.text("links", "manage") == "follow"
	if strings.HasPrefix(s.Provider, "puppet_") || force && s.Type == "directory" && k.flag("purge", false) {
		k.expectFlag("force", s, "extra.force", force && k.resource.Type == "File")
	}
	ourFollow := s.prop("extra.follow").Bool()
	if s.prop("manage_symlink_source").Bool() {
		ourFollow = true
	}
	k.equalFlags("links => follow", follow, ourFollow)
	s.ignore("force_unlink", "backup", "atomic_update")
}

func (k *check) link(s *step, target string) {
	if !k.shaped(s, "link", "link") {
		return
	}
	k.ignore("mode") // which a link does not have
	k.actions(s, "create")
	k.placed(s)
	k.expect("target", s, "to", target)
	k.expectFlag("replace => false", s, "extra.keep", !k.flag("replace", true))
}

// regular compares all of a regular file but its content, and reports whether the step is one.
func (k *check) regular(s *step, ensure string) bool {
	if !k.shaped(s, "file", "file", "template", "cookbook_file", "remote_file") {
		return false
	}
	s.ignore("extra.keep", "extra.new_mode")
	if k.flag("replace", true) {
		k.actions(s, "create")
	} else {
		k.actions(s, "create_if_missing")
	}
	ours := texts(s.prop("extra.ensure"), value.String("file"))[0]
	if (ensure == "any") != (ours == "any") {
		k.differ(verify.Property, "only one side makes the file if it is not there")
	}
	k.placed(s)
	k.mode(s, false)
	var verifiers []string
	command, placeholder := k.text("validate_cmd", ""), k.text("validate_replacement", "%")
	if command != "" && (k.has("content") || k.has("source") || k.resource.Type == "Concat_file") {
		verifiers = []string{strings.ReplaceAll(command, placeholder, "%{path}")}
	}
	k.expect("validate_cmd", s, "verify", verifiers...)
	return true
}

func (k *check) mode(s *step, isFolder bool) {
	theirs := k.text("mode", "")
	var ours []string
	if bits, ok := resources.ModeBits(s.prop("mode")); ok {
		ours = []string{fmt.Sprintf("%04o", bits)}
	}
	asWritten := texts(s.prop("extra.mode"))
	bits, err := strconv.ParseUint(theirs, 8, 32)
	switch {
	case theirs == "":
		k.equal("mode", nil, append(ours, asWritten...))
	case len(asWritten) > 0 && (asWritten[0] != theirs || err != nil):
		k.equal("mode", []string{theirs}, asWritten)
	case err != nil && len(ours) > 0:
		k.cannot(verify.Property, "the symbolic mode %s against %s", theirs, ours[0])
	case err != nil:
		k.equal("mode", []string{theirs}, nil)
	case isFolder: // which those who may read may also search
		k.equal("mode", []string{fmt.Sprintf("%04o", bits|bits&0o444>>2)}, ours)
	default:
		k.equal("mode", []string{fmt.Sprintf("%04o", bits)}, ours)
	}
}

// A recursion says how far a resource reaches into a folder.
type recursion struct {
	into  string // "all", "source", or empty if it does not
	depth int    // negative if there is no limit
}

func (k *check) recursion() recursion {
	depth, err := strconv.Atoi(k.text("recurselimit", ""))
	if err != nil {
		depth = -1
	}
	into := map[string]string{"true": "all", "remote": "source"}[k.text("recurse", "false")]
	if depth == 0 {
		into = ""
	}
	return recursion{into, depth}
}

func (k *check) folder(s *step, r recursion) {
	if !k.shaped(s, "folder", "directory") {
		return
	}
	k.ignore("replace")
	s.ignore("recursive", "extra.keep")
	k.actions(s, "create")
	k.placed(s)
	k.mode(s, true)
	k.recurses(s, r)
}

// recurses compares what is done to the entries of a folder that have no resource of their own.
func (k *check) recurses(s *step, r recursion) {
	purge, globs := k.flag("purge", false) && r.into == "all", k.list("ignore")
	ourDepth, ourPurge := s.prop("extra.depth"), s.prop("purge").Bool()
	s.ignore("extra.declared", "extra.purge", "extra.ignore", "extra.recurse", "extra.all_sources")
	ours := s.prop("extra.recurse").Str()
	if !ourDepth.IsNull() && ourDepth.Int() == 0 {
		ours = ""
	}
	if strings.HasPrefix(s.Provider, "puppet_") {
		ourPurge = s.prop("extra.purge").Bool() && ours == "all"
	}
	k.equalFlags("purge", purge, ourPurge)
	if ours == "" && !k.setsAttributes() && !k.has("source") && r.depth < 0 && len(globs) == 0 {
		return // to recurse then means no more than to purge
	}
	k.equal("recurse", []string{r.into}, []string{ours})
	if r.into == "" || ours == "" {
		return
	}
	k.equal("recurselimit", texts(value.Int(int64(r.depth))), texts(ourDepth, value.Int(-1))[:1])
	if k.has("mode") && r.into == "all" {
		k.equal("mode of what it holds", k.list("mode"), texts(s.prop("extra.mode")))
	}
	k.ignores(globs, s.prop("extra.ignore").List())
	k.spares(s)
}

func (k *check) setsAttributes() bool { return k.has("owner") || k.has("group") || k.has("mode") }

// ignores compares Puppet's patterns with the regular expressions that stand for them.
func (k *check) ignores(globs []string, patterns []value.Value) {
	globs = slices.DeleteFunc(globs, func(glob string) bool { return glob == "false" })
	if len(globs) != len(patterns) {
		k.differ(verify.Property, "ignore has %d patterns in Puppet, and %d in simmer", len(globs), len(patterns))
		return
	}
	wildcards := strings.NewReplacer(`\*`, ".*", `\?`, ".")
	needlessEscape := regexp.MustCompile(`\\([^\w.*?+()|\[\]{}^$\\])`)
	for i, glob := range globs {
		ours := needlessEscape.ReplaceAllString(patterns[i].Map().Get("pattern").Str(), "$1")
		if ours != "(?s)"+wildcards.Replace(regexp.QuoteMeta(glob)) {
			k.cannot(verify.Property, "the pattern %s of ignore against the regular expression %s", glob, ours)
		}
	}
}

// spares checks that a recursion leaves alone the paths that have resources of their own.
func (k *check) spares(s *step) {
	declared := texts(s.prop("extra.declared"))
	prefix := strings.TrimSuffix(s.subjects()[0], "/") + "/"
	for _, other := range k.catalog.resources {
		if !isFile(other) || other == k.resource {
			continue
		}
		name := other.name()
		if strings.HasPrefix(name, prefix) && !slices.Contains(declared, name) {
			k.differ(verify.Property, "only Puppet leaves %s to its own resource", name)
		}
	}
}
