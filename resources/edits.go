package resources

import (
	"regexp"
	"slices"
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
		patternProp("after", "A regular expression. New text goes after the last line that it matches, instead of at the end."),
		patternProp("before", "A regular expression. New text goes before the first line that it matches. "+
			"With `after` too, that is the first such line below the other anchor."),
		{Name: "or_end", Kind: Bool, Doc: "Adds at the end of the file if an anchor matches no line, instead of failing."},
	}
}

func validateAnchor(d *Draft) {
	_, after := d.Props.Lookup("after")
	_, before := d.Props.Lookup("before")
	if d.Props.Get("or_end").Bool() && !after && !before {
		d.Fail("or_end", `Add "before" or "after", or remove it.`, `%s has "or_end" and no anchor.`, d.Label)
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
		Doc: "Keeps one line in a file, or out of it. The rest of the file stays byte for byte. " +
			"With an anchor, it looks only on that side of the anchor, and only within its section.",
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
				Doc: "Which lines `create` replaces when `match` finds several. With `\"all\"`, one line is left, where the first stood.",
			},
		}.With(anchorProps()...)...),
		Validate: func(d *Draft) {
			validateAnchor(d)
			if d.Props.Get("line").IsNull() && d.Props.Get("match").IsNull() {
				d.Fail("", "Add line = ... or match = ...", "%s does not say which line it means.", d.Label)
			}
		},
		Manages: managesLine,
		Example: `line("no root login", path = "/etc/ssh/sshd_config", line = "PermitRootLogin no", match = "^#?PermitRootLogin ",
     before = "^Match ", or_end = True, verify = "sshd -t -f %{path}")`,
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

func managesLine(r Declared) []claim.Claim {
	if r.has("match") { // it is the same line, whatever takes its place
		return r.edit("match "+r.part("match", "after", "before", "occurrence"), "line")
	}
	return r.edit("line " + r.part("line", "after", "before"))
}

func managesBlock(r Declared) []claim.Claim {
	return r.edit("block "+r.part("marker"), "content")
}

// edit returns the claims of a type that has editProps: on one part of the file, and on its
// owner and mode if the resource sets any.
func (r Declared) edit(part string, sets ...string) []claim.Claim {
	claims := []claim.Claim{r.editing("path", part, sets...)}
	if meta := []string{"owner", "group", "mode"}; slices.ContainsFunc(meta, r.has) && !r.takes("delete") {
		claims = append(claims, r.editing("path", "", meta...))
	}
	return claims
}
