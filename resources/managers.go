package resources

import (
	"slices"
	"strings"
	"time"

	"simmer/internal/value"
	"simmer/resources/claim"
)

// tiedPackageType returns a child of package that always uses one provider. It has
// all its parent's properties, since defaults for package reach it too.
func tiedPackageType(parent *Type, name, provider, tool, example string, more ...Prop) *Type {
	t := *parent
	t.Name, t.Parent, t.Provider, t.Example = name, parent, provider, example
	t.Doc = "Manages packages with " + tool + ", whatever the node's facts say. In all else it is `package`."
	t.Props = parent.Props.With(more...)
	return &t
}

func allowDowngrade() Prop {
	return Prop{Name: "allow_downgrade", Kind: Bool, Default: value.Bool(true), Doc: "If false, a newer version that is installed stays, with a warning."}
}

const fromFileDoc = " The name may be the file's path. `install` goes to the file's version, and `upgrade` only if that is newer. " +
	"A named package that is installed does not need its file any more."

func dpkgPackageType(parent *Type) *Type {
	t := tiedPackageType(parent, "dpkg_package", "dpkg", "dpkg", `dpkg_package("agent", source = "/var/tmp/agent_2.1_amd64.deb")`)
	t.Doc = "Installs Debian packages from files on the machine, with dpkg alone." + fromFileDoc
	t.Props = parent.Props.With(
		Prop{Name: "source", Kind: Path | List, Of: Path, Doc: "The package's file, or a list with one for each package."}, allowDowngrade())
	t.Validate = func(d *Draft) { parent.Validate(d); requireFiles(d) }
	return t
}

func rpmPackageType(parent *Type) *Type {
	t := tiedPackageType(parent, "rpm_package", "rpm", "rpm", `rpm_package("agent", source = "/var/tmp/agent-2.1-1.x86_64.rpm")`, allowDowngrade())
	t.Doc = "Installs an RPM package from a file on the machine, with rpm alone." + fromFileDoc
	t.Validate = func(d *Draft) { parent.Validate(d); requireFiles(d) }
	return t
}

func requireFiles(d *Draft) {
	names, files := d.Props.Get("package_name"), d.Props.Get("source").Items()
	if names.HasDeferred() || !slices.Contains(d.Actions, "install") && !slices.Contains(d.Actions, "upgrade") {
		return
	}
	isName := func(name string) bool { return !strings.HasPrefix(name, "/") }
	if len(files) != len(names.Items()) && (len(files) > 0 || slices.ContainsFunc(names.Strings(), isName)) {
		d.Fail("source", `Give each package's file in "source", or use package(...) to install from a repository.`,
			"%s names %d packages and %d files.", d.Label, len(names.Items()), len(files))
	}
}

func dnfPackageType(parent *Type) *Type {
	t := tiedPackageType(parent, "dnf_package", "dnf", "dnf", `dnf_package("glibc", arch = "i686", options = "--enablerepo=crb")`,
		Prop{Name: "arch", Kind: String | List, Of: String, Coerce: blankForNone, Check: checkVersions, Doc: "The architecture of all the packages, or a list with one for each."},
		allowDowngrade())
	t.Actions = append(slices.Clone(t.Actions), Action{"flush_cache", "Has dnf fetch its lists again when it next needs them."})
	t.Always = append(slices.Clone(t.Always), "flush_cache")
	t.Refused = append(slices.Clone(t.Refused), Refusal{"flush_cache", `simmer keeps no lists of its own. For dnf's, use the action "flush_cache".`})
	t.Validate = func(d *Draft) {
		parent.Validate(d)
		if names, arches := len(d.Props.Get("package_name").Items()), len(d.Props.Get("arch").Items()); arches > 1 && arches != names {
			d.Fail("arch", "Give one for all, or one for each package.", "%s names %d packages and %d architectures.", d.Label, names, arches)
		}
	}
	return t
}

func zypperPackageType(parent *Type) *Type {
	return tiedPackageType(parent, "zypper_package", "zypper", "zypper", `zypper_package("nginx", options = "--no-recommends")`,
		Prop{Name: "gpg_check", Kind: Bool, Doc: "If false, takes packages whose signatures cannot be checked."},
		Prop{Name: "global_options", Kind: String | List, Of: String, Doc: "Arguments for zypper that go ahead of its command."},
		allowDowngrade())
}

// languagePackageType returns a type like package, which package's providers do not serve.
func languagePackageType(like *Type, name string, more ...Prop) *Type {
	t := tiedPackageType(like, name, "", "", "")
	t.Parent, t.Refused, t.Source = nil, nil, nil
	t.Actions = []Action{like.Actions[0], like.Actions[1], {"remove", "Removes the package."}, {"purge", "Is `remove`."}}
	t.Opposed, t.Always = nil, nil
	version := *t.Props.Find("version")
	version.Check = checkExactVersions
	t.Props = t.Props.Without("allow_removal", "default_release", "overwrite_config_files", "response_file", "response_file_variables").With(version).With(more...)
	return t
}

func checkExactVersions(v value.Value) error {
	for _, version := range v.Strings() {
		if strings.ContainsAny(version, "<>=~*,") {
			return &Mismatch{Problem: "must be one exact version, not " + value.String(version).Brief(), Hint: `Write it like "1.2.3", or leave it out and use the action "upgrade".`}
		}
	}
	return checkVersions(v)
}

func gemPackageType(like *Type) *Type {
	t := languagePackageType(like, "gem_package",
		Prop{Name: "source", Kind: String | List, Of: String, Check: checkSources, Doc: "The path of a gem's file on the machine, or the URLs of the only repositories to use."},
		Prop{Name: "gem_binary", Kind: String, Default: value.String("gem"), Check: notEmpty, Doc: "The gem program, which chooses the Ruby."},
		Prop{Name: "clear_sources", Kind: Bool, Default: value.Bool(false), Doc: "Never uses the usual repositories."},
		Prop{
			Name: "include_default_source", Kind: Bool,
			Doc: "Whether the usual repositories are used too. If unset, they are only when `source` has no URL.",
		})
	t.Doc = "Manages Ruby's gems. The name may be a list."
	t.Manages = managesGems
	t.Example = `gem_package("bundler", version = "2.5.6")`
	return t
}

func checkSources(v value.Value) error {
	for _, source := range v.Strings() {
		if file := strings.HasPrefix(source, "/"); file && len(v.Items()) > 1 || !file && !strings.Contains(source, "://") {
			return &Mismatch{Problem: "must be one absolute path, or else a URL"}
		}
	}
	return nil
}

func pipPackageType(like *Type) *Type {
	t := languagePackageType(like, "pip_package",
		Prop{Name: "source", Kind: String, Check: checkSources, Doc: "The path of a wheel on the machine, or the URL of the only index to use."},
		Prop{Name: "virtualenv", Kind: Path, Doc: "The virtual environment to work in. It is made if it is needed."},
		Prop{Name: "python", Kind: String, Default: value.String("python3"), Check: notEmpty, Doc: "The Python whose packages they are, or that makes the virtual environment."},
		userProp("user", "The user to run pip as."), groupProp("group", "The group to run pip as."))
	t.Doc = "Manages Python's packages with pip, in a virtual environment or outside one. The name may be a list."
	t.Manages = managesPythonPackages
	t.Example = `pip_package("gunicorn", version = "22.0.0", virtualenv = "/srv/app/venv", user = "app")`
	return t
}

func aptUpdateType() *Type {
	return &Type{
		Name: "apt_update",
		Doc:  "Fetches apt's package lists. The name is only a label.",
		Actions: []Action{
			{"periodic", "Fetches them if they are missing, older than `frequency`, or older than a change to apt's sources or keyrings."},
			{"update", "Fetches them."},
		},
		Props: Schema{
			{Name: "frequency", Kind: Duration, Default: value.Int(86400), Doc: "How old the lists may get."},
			{Name: "source", Kind: Path, Doc: "A file of sources. If it is set, only a failure of those is the resource's."},
		},
		Timeout: time.Hour,
		Always:  []string{"update"},
		Manages: managesAptLists,
		Example: `apt_update("daily", frequency = "24h")`,
	}
}

// aptUpdateStamp is touched whenever apt's lists have been fetched.
const aptUpdateStamp = "/var/lib/apt/periodic/update-success-stamp"

func managesAptLists(Declared) []claim.Claim {
	return append(using(claim.Tree, "/var/lib/apt/lists"), using(claim.File, aptUpdateStamp, "/var/lib/apt/periodic/simmer-"+claim.Any)...)
}

// Several versions of one gem can be installed side by side.
func managesGems(r Declared) []claim.Claim {
	gems := r.each(claim.Owns, "gem", "package_name", r.part("gem_binary", "version"))
	return append(gems, r.each(claim.Uses, claim.File, "source", "")...)
}

func managesPythonPackages(r Declared) []claim.Claim {
	packages := r.each(claim.Owns, "Python package", "package_name", r.part("virtualenv", "python"), "version")
	return append(packages, r.claim(claim.Expects, claim.Tree, "virtualenv"), r.claim(claim.Uses, claim.File, "source"))
}
