package resources

import (
	"slices"
	"strings"

	"simmer/internal/value"
	"simmer/resources/claim"
)

func settingType() *Type {
	return &Type{
		Name: "setting",
		Doc: "Keeps one key of a configuration file at a value, as the file's own program reads it. " +
			"The rest of the file stays byte for byte, comments too.",
		Actions: []Action{
			{"create", "Sets the key, adding the section or parents that it needs."},
			{"delete", "Removes the key. With `value`, takes only that from a list, and removes any other key only if it has that value."},
		},
		Removes:  []string{"delete"},
		Props:    editProps(settingProps()...),
		Validate: validateSetting,
		Manages:  managesSetting,
		Example: `setting("no passwords", path = "/etc/ssh/sshd_config", key = "PasswordAuthentication", value = False)
setting("docker log size", path = "/etc/docker/daemon.json", key = "log-opts.max-size", value = "10m", create = True)`,
	}
}

func settingProps() Schema {
	return Schema{
		{
			Name: "key", Kind: String | List, Of: String, Required: true, Check: notEmpty,
			Doc: "The key. In JSON, YAML and TOML, dots part the keys of nested maps, unless the file spells them as one key; " +
				"a list gives each key exactly.",
		},
		{
			Name: "value", Kind: Any, RequiredFor: []string{"create"},
			Doc: "Its value. In a file of one key a line, a list gives the key a line for each item.",
		},
		{
			Name: "format", Kind: String,
			OneOf: choices("ini", "json", "mysql", "php", "postgresql", "properties", "shell", "sshd", "systemd", "toml", "yaml"),
			Doc:   "How the file is written. If unset, `path` must tell.",
		},
		{
			Name: "section", Kind: String, Check: checkSection,
			Doc: "The section, or for sshd the criteria of a `Match` block. If unset, the key is outside all sections.",
		},
		{
			Name: "append", Kind: Bool,
			Doc: "Says that the key is a list. `value` is added to it, or taken from it, and its other items stay.",
		},
		{
			Name: "quote", Kind: Bool,
			Doc: "If unset, `value` gets the quotes that the format needs. `False` writes it as it is. " +
				"`True` also makes plain text of PHP's constants and systemd's specifiers.",
		},
		{
			Name: "separator", Kind: String, Check: checkOneEditLine,
			Doc: "What stands between a new key and its value, such as `\"=\"`, `\": \"` or `\" \"`. " +
				"If unset, what the file's other keys have.",
		},
	}
}

// checkSection allows "", which names the top of a file.
func checkSection(v value.Value) error {
	if v.Str() == "" {
		return nil
	}
	return checkOneEditLine(v)
}

// settingFormat returns the format that a setting declares, or that its path tells.
func settingFormat(props *value.Map) string {
	if declared := props.Get("format"); !declared.IsNull() {
		return declared.Str()
	}
	return SettingFormat(props.Get("path").Str())
}

func validateSetting(d *Draft) {
	if d.Props.Get("append").Bool() && d.Props.Get("value").IsNull() {
		d.Fail("append", "Add value = ...", "%s does not say which item it means.", d.Label)
	}
	switch format := settingFormat(d.Props); {
	case format == "":
		d.Fail("", `Add format = "ini", or another that "simmer doc setting" lists.`,
			"The name of the file of %s does not tell its format.", d.Label)
	case IsNestedFormat(format):
		for _, name := range []string{"section", "separator", "quote"} {
			if !d.Props.Get(name).IsNull() {
				d.Fail(name, `Remove it. The whole path goes in "key", such as "server.port".`,
					"%q of %s does not apply to %s.", name, d.Label, strings.ToUpper(format))
			}
		}
	default:
		validateFlatSetting(d, format)
	}
}

func validateFlatSetting(d *Draft, format string) {
	if key := d.Props.Get("key"); key.Kind() == value.ListKind || strings.ContainsAny(key.Str(), "\r\n") {
		d.Fail("key", `Give one line of text. The section goes in "section".`, `"key" of %s does not fit on a line.`, d.Label)
	}
	isNested := func(v value.Value) bool { return v.Kind() == value.ListKind || v.Kind() == value.MapKind || v.IsNull() }
	if slices.ContainsFunc(d.Props.Get("value").Items(), isNested) {
		d.Fail("value", "Give a string, number or bool, or a list of those.",
			`"value" of %s does not fit the format %s.`, d.Label, format)
	}
	switch _, hasSection := d.Props.Lookup("section"); {
	case !hasSection && (format == "mysql" || format == "systemd"):
		d.Fail("", `Add section = ..., or format = "ini" if the file is another program's.`,
			"%s has no section, and the format %s has no keys outside one.", d.Label, format)
	case hasSection && (format == "postgresql" || format == "properties" || format == "shell"):
		d.Fail("section", "Remove it.", "%s has a section, and the format %s has none.", d.Label, format)
	}
}

// IsFPMSetting reports whether a setting in PHP's syntax is PHP-FPM's, whose sections are pools and not just headings.
func IsFPMSetting(path, key string) bool {
	stem, _, _ := strings.Cut(strings.ReplaceAll(key, "[", "."), ".")
	stems := strings.Fields("env group listen php_admin_flag php_admin_value php_flag php_value pm user")
	return strings.HasSuffix(path, ".conf") || slices.Contains(stems, stem)
}

// settingPart names a setting's key so that spellings which its program takes alike are equal.
func settingPart(r Declared) string {
	part := r.part("section", "key")
	switch settingFormat(r.Props) {
	case "sshd", "postgresql":
		return strings.TrimSpace(r.part("section") + " " + strings.ToLower(r.part("key")))
	case "mysql":
		return strings.ReplaceAll(part, "_", "-")
	case "php":
		isFPM := IsFPMSetting(r.Props.Get("path").Str(), r.Props.Get("key").Str())
		if !isFPM && !strings.Contains(r.part("section"), "=") { // any but PATH= and HOST= is only a heading
			return r.part("key")
		}
	}
	return part
}

// A setting that adds or deletes one item of a list manages that item, and not the whole key.
func managesSetting(r Declared) []claim.Claim {
	part := "key " + settingPart(r)
	given := r.Props.Get("value")
	isOne := !given.IsNull() && given.Kind() != value.ListKind
	deletesValue := !given.IsNull() && slices.Contains(r.Actions, "delete")
	switch key := strings.ToLower(r.Props.Get("key").Str()); {
	case isOne && key == "subsystem":
		name, _, _ := strings.Cut(strings.Join(strings.Fields(r.part("value")), " "), " ")
		return r.edit(part+" "+name, "value")
	case isOne && key == "environment" && settingFormat(r.Props) == "systemd" &&
		(!deletesValue || !strings.Contains(r.part("value"), "=")):
		name, _, _ := strings.Cut(strings.TrimLeft(r.part("value"), `"'`), "=")
		return r.edit(part+" "+name, "value")
	case deletesValue, isOne && (key == "extension" || key == "zend_extension"), r.Props.Get("append").Bool():
		return r.edit(part + " item " + r.part("value"))
	}
	return r.edit(part, "value")
}
