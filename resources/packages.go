package resources

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"simmer/internal/glob"
	"simmer/internal/value"
	"simmer/resources/claim"
)

func packageType() *Type {
	return &Type{
		Name: "package",
		Doc:  "Manages packages with the node's own package manager. The name may be a list, which is handled in one transaction.",
		Actions: []Action{
			{"install", "Installs what is missing, or is not at `version`."},
			{"upgrade", "Installs, or upgrades to, the newest version that the package manager knows of."},
			{"remove", "Removes the package and leaves its configuration."},
			{"purge", "Removes the package with its configuration."},
			{"reconfig", "Configures an installed package again."},
			{"lock", "Holds the package at its installed version."},
			{"unlock", "Lets go of a hold."},
		},
		Removes: []string{"remove", "purge"},
		Opposed: [][2]string{{"install", "remove"}, {"install", "purge"}, {"upgrade", "remove"}, {"upgrade", "purge"}, {"lock", "unlock"}},
		Props: Schema{
			{Name: "package_name", Kind: String | List, Of: String, FromName: true, Check: checkWords, Doc: "The package, or a list of them."},
			{Name: "version", Kind: String | List, Of: String, Coerce: blankForNone, Check: checkVersions, Doc: "The exact version to install, or a list with one for each package, where `None` means any."},
			{Name: "options", Kind: String | List, Of: String, Doc: "More arguments for the package manager. A string is split into words as a shell would."},
			{Name: "source", Kind: Path, Doc: "A package file on the machine to install from. When it changes, `install` goes to the new file's version."},
			{
				Name: "allow_removal", Kind: Bool | String | List, Of: String, Check: checkPackagePatterns,
				Doc: "The packages that may be removed along the way, because they depend on these or conflict with them: " +
					"names, patterns such as `libshop*`, or `True` for any. A package that the plan installs is never removed.",
			},
			environmentProp("Variables for the package manager."),
			{Name: "default_release", Kind: String, Check: checkWords, Doc: "For apt: the release to prefer, such as `bookworm-backports`."},
			{Name: "overwrite_config_files", Kind: Bool, Default: value.Bool(false), Doc: "For apt: takes the package's version of a configuration file that was changed here. Otherwise the changed one stays."},
			{Name: "response_file", Kind: String, Doc: "For apt: a template, or else a cookbook file, of debconf answers to load before installing."},
			{Name: "response_file_variables", Kind: Dict, Doc: "The variables of `response_file`."},
			credentialsProp(packageURLs()...),
		},
		Refused: []Refusal{{"anchor_package_regex", "A package name always means exactly that package, never a pattern. Remove it."}},
		Source:  &Source{Form: RenderedOrCopied, From: "response_file", Into: "responses", Variables: "response_file_variables"},
		Timeout: time.Hour,
		Validate: func(d *Draft) {
			validateCredentials(packageURLs()...)(d)
			names, versions := d.Props.Get("package_name").Items(), d.Props.Get("version").Items()
			if len(versions) > 0 && len(versions) != len(names) {
				d.Fail("version", "Give one version for each package, with None for any.",
					"%s names %d packages and %d versions.", d.Label, len(names), len(versions))
			}
		},
		Always:       []string{"reconfig"},
		AddsAccounts: true,
		Decides:      map[string]string{"upgrade": "version"},
		PerName:      []string{"version", "source", "arch"},
		Manages:      managesPackages,
		Example: `package("nginx")
package(["curl", "git"], action = "upgrade")`,
	}
}

func aptPackageType(parent *Type) *Type {
	t := *parent
	t.Name, t.Parent, t.Provider = "apt_package", parent, "apt"
	t.Doc = "Manages packages with apt, whatever the node's facts say. In all else it is `package`."
	t.Example = `apt_package("nginx", default_release = "bookworm-backports")`
	return &t
}

// packageURLs names the properties in which a package manager may be given a URL.
func packageURLs() []string { return []string{"source", "options", "global_options", "environment"} }

func checkPackagePatterns(v value.Value) error {
	if v.Kind() == value.BoolKind {
		return nil
	}
	for _, pattern := range v.Strings() {
		if _, err := glob.Match(pattern, ""); err != nil {
			return &Mismatch{Problem: fmt.Sprintf("cannot be %q", pattern), Hint: `Write a name, or a pattern such as "libshop*".`}
		}
	}
	return checkWords(v)
}

func blankForNone(v value.Value) (value.Value, error) {
	if v.Kind() != value.ListKind {
		return v, nil
	}
	items := make([]value.Value, len(v.List()))
	for i, item := range v.List() {
		items[i] = item
		if item.IsNull() {
			items[i] = value.String("")
		}
	}
	return value.List(items...), nil
}

// checkWords refuses names that a tool would take for an option or for two names.
func checkWords(v value.Value) error {
	for _, word := range v.Strings() {
		if word == "" || word[0] == '-' || strings.ContainsFunc(word, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }) {
			return &Mismatch{
				Problem: fmt.Sprintf("cannot be %q", word),
				Hint:    `A name is one word that does not start with "-".`,
			}
		}
	}
	return nil
}

func checkVersions(v value.Value) error {
	for _, version := range v.Items() {
		if err := checkWords(version); err != nil && version.Str() != "" {
			return err
		}
	}
	return nil
}

var packageUpkeep = map[string]string{"upgrade": "install"}

func managesPackages(r Declared) []claim.Claim {
	role := claim.Owns
	if r.takes(Nothing) { // only a notification says what is to become of them
		role = claim.Uses
	}
	packages := r.each(role, claim.Package, "package_name", "", "version")
	for i := range packages {
		packages[i].Upkeep = packageUpkeep
	}
	return slices.Concat(
		packages,
		r.each(claim.Uses, claim.File, "source", ""),
		using(claim.File, aptUpdateStamp, "/var/sadm/install/admin/simmer"),
		using(claim.File, "/etc/portage/package.use/simmer-"+claim.Any, "/etc/portage/package.accept_keywords/simmer-"+claim.Any),
	)
}
