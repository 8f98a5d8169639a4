package puppet

import (
	"path"
	"strconv"
	"strings"

	"simmer/internal/lazy"
	"simmer/tools/importer/verify"
)

// needEdit claims the step of from_puppet's type for an edit. A port by hand may have the built-in type instead,
// whose rules for what is already in the file are its own. For that, and if there is neither, it returns nil.
func (k *check) needEdit(typ, builtin string, same func(*step) bool) *step {
	k.ignore("provider")
	file := path.Clean(k.text("path", ""))
	if s := k.claim(k.steps.find(typ, k.resource.Title)); s != nil {
		k.expect("path", s, "path", file)
		return s
	}
	alike := k.steps.free(func(s *step) bool { return s.Type == builtin && s.prop("path").Str() == file && same(s) })
	if len(alike) == 0 {
		k.missing()
		return nil
	}
	k.claimOpaque(alike[0])
	k.stop()
	return nil
}

func compareFileLine(k *check) {
	s := k.needEdit("puppet_line", "line", func(s *step) bool { return s.prop("line").Str() == k.text("line", "") })
	if s == nil {
		return
	}
	k.equal("encoding", []string{strings.ToUpper(k.text("encoding", "UTF-8"))}, []string{"UTF-8"})
	k.expectFlag("multiple", s, "multiple", k.flag("multiple", false))
	k.expectFlag("a missing file is no error", s, "may_be_missing", false)
	byMatch := k.flag("match_for_absence", false) && k.has("match")
	if k.absent() && byMatch {
		k.same("match", s, "match")
	} else {
		k.same("line", s, "line")
	}
	if k.absent() && !byMatch {
		k.expect("match", s, "match")
	}
	if k.removed(s, "delete") {
		return
	}
	k.actions(s, "create")
	k.same("match", s, "match")
	k.same("after", s, "after")
	k.expectFlag("replace", s, "replace", k.flag("replace", true))
	k.expectFlag("append_on_no_match", s, "append", k.flag("append_on_no_match", true))
	const replaceAll = "replace_all_matches_not_matching_line"
	k.expectFlag(replaceAll, s, "replace_all", k.flag(replaceAll, false))
}

func compareIniSetting(k *check) {
	setting, section := strings.TrimSpace(k.text("setting", "")), k.text("section", "")
	s := k.needEdit("puppet_ini", "setting", func(s *step) bool {
		return s.prop("key").Str() == setting && s.prop("section").Str() == section
	})
	if s == nil {
		return
	}
	k.equal("setting", []string{setting}, []string{s.prop("setting").Str()})
	k.expect("section", s, "section", section)
	action := "create"
	if k.absent() {
		action = "delete"
	}
	if k.flag("refreshonly", false) {
		k.actions(s)
		k.refresh, k.refreshActions = s, []string{action}
	} else {
		k.actions(s, action)
	}
	var wanted []string
	if k.has("value") {
		wanted = []string{strings.TrimSpace(k.text("value", ""))}
	}
	k.expect("value", s, "value", wanted...)
	k.expect("key_val_separator", s, "separator", k.text("key_val_separator", " = "))
	k.expect("section_prefix", s, "section_prefix", k.text("section_prefix", "["))
	k.expect("section_suffix", s, "section_suffix", k.text("section_suffix", "]"))
	k.expect("indent_char", s, "indent_char", k.text("indent_char", " "))
	k.same("indent_width", s, "indent_width")
	k.expectFlag("force_new_section_creation", s, "add_section", k.flag("force_new_section_creation", true))
}

func compareTidy(k *check) {
	k.ignore("path", "backup", "max_files")
	s := k.need("puppet_tidy", k.resource.Title)
	if s == nil {
		return
	}
	s.ignore("only_inside")
	k.actions(s, "purge")
	k.expect("path", s, "folder", k.resource.name())
	k.same("matches", s, "matches")
	k.expect("type", s, "time", k.text("type", "atime"))
	k.expectFlag("rmdirs", s, "folders", k.flag("rmdirs", false))
	switch depth := k.text("recurse", "false"); depth {
	case "true", "inf":
		k.expect("recurse", s, "depth")
	case "false":
		k.expect("recurse", s, "depth", "0")
	default:
		k.expect("recurse", s, "depth", depth)
	}
	const day = 24 * 60 * 60
	k.quantity(s, "age", map[string]int64{"s": 1, "m": 60, "h": 60 * 60, "d": day, "": day, "w": 7 * day})
	k.quantity(s, "size", map[string]int64{"b": 1, "k": 1 << 10, "": 1 << 10, "m": 1 << 20, "g": 1 << 30, "t": 1 << 40})
}

var numberAndUnit = lazy.Regexp(`\A(\d+)([a-z]?)`)

// quantity compares an attribute such as "2w" with a property that has it in its least unit.
func (k *check) quantity(s *step, name string, units map[string]int64) {
	if !k.has(name) {
		k.expect(name, s, name)
		return
	}
	parts := numberAndUnit().FindStringSubmatch(strings.ToLower(k.text(name, "")))
	if parts == nil {
		k.cannot(verify.Property, "%s is no number", name)
		return
	}
	number, _ := strconv.ParseInt(parts[1], 10, 64) // too large a one is the largest, and so differs
	k.expect(name, s, name, strconv.FormatInt(number*units[parts[2]], 10))
}
