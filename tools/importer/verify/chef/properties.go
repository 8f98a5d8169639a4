package chef

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"simmer/internal/value"
	"simmer/tools/importer/verify"
)

func (c *comparer) properties() {
	for _, name := range keysOf(c.their.Props, c.our.Props) {
		if name == subjects[typeOf(&c.their.Step)] {
			continue
		}
		theirDefault, ourDefault := c.their.Defaults.Map().Get(name), c.our.Defaults.Map().Get(name)
		their, our := c.their.Props.Map().Get(name), c.our.Props.Map().Get(name)
		if their.IsNull() {
			their = theirDefault
		}
		switch {
		case c.their.Action == "delete" && (name == "content" || name == "files"):
		case our.IsNull() && (same(their, theirDefault) || isFalse(their) && theirDefault.IsNull()):
		case empty(their) && (same(our, ourDefault) || isFalse(our)):
		case name == "files" && c.their.Type == "remote_directory":
			c.files(their, our)
		case name == "content":
			c.values(verify.Content, name, their, our)
		default:
			c.values(verify.Property, name, their, our)
		}
	}
}

func isFalse(v value.Value) bool { return v.Kind() == value.BoolKind && !v.Bool() }

// files compares two maps from path to content.
func (c *comparer) files(theirs, ours value.Value) {
	if why, unknown := tag(theirs, unknownKey); unknown {
		c.cannot(verify.Content, "its files are not known: %s", why)
		return
	}
	for _, path := range keysOf(theirs, ours) {
		c.values(verify.Content, "the file "+path, theirs.Map().Get(path), ours.Map().Get(path))
	}
}

func (c *comparer) values(kind verify.Kind, name string, their, our value.Value) {
	both := value.List(their, our)
	why, unknown := findTag(both, unknownKey)
	_, hashed := findTag(both, digestKey)
	bothText := their.Kind() == value.StringKind && our.Kind() == value.StringKind
	switch {
	case unknown && !their.IsNull() && !our.IsNull():
		c.cannot(kind, "%s is not known: %s", name, why)
	case unknown:
		c.differ(kind, "%s is set on one side only", name)
	case same(their, our):
	case c.sensitive() || c.masker.FindsIn(both):
		c.differ(kind, "%s differs, and is sensitive", name)
	case hashed:
		c.differ(kind, "%s differs, and is sensitive, binary or too long to show", name)
	case bothText && strings.Contains(their.Str()+our.Str(), "\n"):
		c.differWith(kind, name+" differs", udiff.Unified(c.report.Tool, "simmer", their.Str(), our.Str()))
	default:
		c.differ(kind, "%s is %s in %s, and %s in simmer", name, shown(their), c.report.Tool, shown(our))
	}
}

func (c *comparer) sensitive() bool { return c.their.Sensitive || c.our.Sensitive }

func shown(v value.Value) string {
	if v.IsNull() {
		return "unset"
	}
	return string(v.AppendJSON(nil))
}
