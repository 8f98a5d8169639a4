package resources

import (
	"path"
	"regexp"
	"strings"

	"simmer/internal/value"
	"simmer/resources/claim"
)

// editProps are shared by the partial edits. None takes its path from its name:
// an edit does not own its file, and many may share one.
func editProps(own ...Prop) Schema {
	file := fileProps()
	return Schema{{Name: "path", Kind: Path, Required: true, Doc: "The file to edit."}}.With(own...).With(
		Prop{Name: "create", Kind: Bool, Default: value.Bool(false), Doc: "Makes the file if it is missing, instead of failing."},
		*file.Find("owner"), *file.Find("group"), *file.Find("mode"),
		*file.Find("verify"), *file.Find("backup"), *file.Find("atomic_update"), *file.Find("manage_symlink_source"),
	)
}

func patternProp(name, doc string) Prop {
	return Prop{Name: name, Kind: String, Doc: doc, Check: func(v value.Value) error {
		if _, err := regexp.Compile(v.Str()); err != nil {
			return &Mismatch{Problem: "is not a regular expression: " + strings.TrimPrefix(err.Error(), "error parsing regexp: "), Hint: "The syntax is RE2's."}
		}
		return notEmpty(v)
	}}
}

func anchorProps() Schema {
	return Schema{
		patternProp("after", "A regular expression. New text goes after the last line that it matches, instead of at the end. If none does, the resource fails."),
		patternProp("before", "A regular expression. New text goes before the first line that it matches. If none does, the resource fails."),
	}
}

func validateAnchor(d *Draft) {
	if !d.Props.Get("after").IsNull() && !d.Props.Get("before").IsNull() {
		d.Fail("before", "Keep one.", `%s has both "after" and "before".`, d.Label)
	}
}

func checkOneEditLine(v value.Value) error {
	if strings.ContainsAny(v.Str(), "\r\n\x00") {
		return &Mismatch{Problem: "must be one line, with no line break", Hint: "Use block(...) for several lines."}
	}
	return notEmpty(v)
}

func lineType() *Type {
	return &Type{
		Name: "line",
		Doc:  "Keeps one line in a file, or out of it. The rest of the file stays byte for byte.",
		Actions: []Action{
			{"create", "Puts `line` in place of what `match` finds, or adds it if it is not there."},
			{"delete", "Removes each line that equals `line` or that `match` finds."},
		},
		Removes: []string{"delete"},
		Props: editProps(Schema{
			{Name: "line", Kind: String, RequiredFor: []string{"create"}, Check: checkOneEditLine, Doc: "The line, without its ending."},
			patternProp("match", "A regular expression for the lines that `line` replaces."),
			{
				Name: "occurrence", Kind: String, Default: value.String("all"), OneOf: choices("all", "first", "last"),
				Doc: "Which lines `create` replaces when `match` finds several. With `\"all\"`, one line is left of them.",
			},
		}.With(anchorProps()...)...),
		Validate: func(d *Draft) {
			if validateAnchor(d); d.Props.Get("line").IsNull() && d.Props.Get("match").IsNull() {
				d.Fail("", "Add line = ... or match = ...", "%s does not say which line it means.", d.Label)
			}
		},
		Manages: managesLine,
		Example: `line("no root login", path = "/etc/ssh/sshd_config", line = "PermitRootLogin no", match = "^#?PermitRootLogin ", verify = "sshd -t -f %{path}")`,
	}
}

func blockType() *Type {
	return &Type{
		Name: "block",
		Doc:  "Keeps some lines in a file, between two comments that carry the resource's name. The rest of the file stays byte for byte.",
		Actions: []Action{
			{"create", "Adds the block, or brings what is between its markers into line."},
			{"delete", "Removes the block with its markers."},
		},
		Removes: []string{"delete"},
		Props: editProps(Schema{
			{Name: "content", Kind: String, RequiredFor: []string{"create"}, Doc: "The lines. They get the file's line endings."},
			{
				Name: "marker", Kind: String, Check: checkOneEditLine, DefaultDoc: "the resource's name",
				DefaultFunc: func(d *Draft) (value.Value, error) { return value.String(d.Name).At(d.Pos), nil },
				Doc:         "What tells this block from others in the file: `# BEGIN simmer: MARKER`. A new marker makes a new block.",
			},
			{Name: "comment", Kind: String, Default: value.String("#"), Check: checkOneEditLine, Doc: "What starts a comment in this file."},
			{Name: "comment_end", Kind: String, Check: checkOneEditLine, Doc: "What ends one, such as `\"-->\"`."},
		}.With(anchorProps()...)...),
		Validate: validateAnchor,
		Manages:  managesBlock,
		Example:  `block("backends", path = "/etc/hosts", content = "10.0.0.11 app1\n10.0.0.12 app2\n")`,
	}
}

func settingType() *Type {
	return &Type{
		Name:    "setting",
		Doc:     "Keeps one key of an INI, JSON or YAML file at a value. The rest of the file stays byte for byte, comments too.",
		Actions: []Action{{"create", "Sets the key, adding the section or parents that it needs."}, {"delete", "Removes the key."}},
		Removes: []string{"delete"},
		Props: editProps(
			Prop{Name: "key", Kind: String | List, Of: String, Required: true, Check: notEmpty, Doc: "The key. In JSON and YAML, dots part the keys of nested maps; a list does so for keys that hold a dot."},
			Prop{Name: "value", Kind: Any, RequiredFor: []string{"create"}, Doc: "Its value. In INI, a string, number or bool, which is written as it is, with no quotes added."},
			Prop{
				Name: "format", Kind: String, OneOf: choices("ini", "json", "yaml"), DefaultFunc: settingFormat,
				DefaultDoc: "by the ending of `path`: `.ini`, `.cnf`, `.json`, `.yaml` or `.yml`", Doc: "How the file is written.",
			},
			Prop{Name: "section", Kind: String, Check: checkOneEditLine, Doc: "The INI section. If unset, the key stands before the first section."},
			Prop{Name: "separator", Kind: String, Check: checkOneEditLine, Doc: "What stands between a new INI key and its value, such as `\"=\"`, `\": \"` or `\" \"`. If unset, `=` with the spacing of the file's other keys."},
		),
		Validate: validateSetting,
		Manages:  managesSetting,
		Example:  `setting("docker log size", path = "/etc/docker/daemon.json", key = "log-opts.max-size", value = "10m", create = True)`,
	}
}

func settingFormat(d *Draft) (value.Value, error) {
	switch strings.ToLower(path.Ext(d.Props.Get("path").Str())) {
	case ".ini", ".cnf":
		return value.String("ini"), nil
	case ".json":
		return value.String("json"), nil
	case ".yaml", ".yml":
		return value.String("yaml"), nil
	}
	return value.Value{}, nil
}

func validateSetting(d *Draft) {
	switch format := d.Props.Get("format").Str(); format {
	case "":
		d.Fail("", `Add format = "ini", "json" or "yaml".`, "The name of the file of %s does not tell its format.", d.Label)
	case "ini":
		for _, name := range []string{"key", "value"} {
			if v := d.Props.Get(name); v.Kind() == value.ListKind || v.Kind() == value.MapKind || strings.ContainsAny(v.Str(), "\r\n") {
				d.Fail(name, `Give one line of text. The section goes in "section".`, "%q of %s does not fit on a line of an INI file.", name, d.Label)
			}
		}
	default:
		for _, name := range []string{"section", "separator"} {
			if !d.Props.Get(name).IsNull() {
				d.Fail(name, `Put the whole path in "key", such as "server.port".`, "%q of %s applies to INI, not to %s.", name, d.Label, strings.ToUpper(format))
			}
		}
	}
}

func managesLine(r Declared) []claim.Claim {
	return []claim.Claim{r.editing("path", "line "+r.part("line", "match", "after", "before"))}
}

func managesBlock(r Declared) []claim.Claim {
	return []claim.Claim{r.editing("path", "block "+r.part("marker"), "content")}
}

func managesSetting(r Declared) []claim.Claim {
	return []claim.Claim{r.editing("path", "key "+r.part("section", "key"), "value")}
}
