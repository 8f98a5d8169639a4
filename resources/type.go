package resources

import (
	"slices"
	"time"

	"simmer/internal/diag"
	"simmer/resources/claim"
)

// Nothing is the action that every type has, and that does nothing until a
// notification asks for another.
const Nothing = "nothing"

// A Type declares one kind of resource.
type Type struct {
	Name    string
	Doc     string
	Parent  *Type    // the type it extends, whose providers serve it too
	Actions []Action // the first is the default
	// DefaultActions, unless nil, is the default in place of the first of Actions.
	DefaultActions []string
	Removes        []string // the actions that take the resource away
	// Removal is what takes an owned resource away, if the first of Removes is not enough.
	Removal []string
	// Opposed lists the pairs of actions that undo each other. If it is nil, the
	// removing actions undo all others.
	Opposed [][2]string
	// Always names the actions that act each time they are taken, such as a restart. After
	// any other, the runner requires that the provider find nothing more to do.
	Always []string
	// SettledBy names a property that, once set, gives those actions a state to reach after all.
	SettledBy string
	// Decides gives the property that an action decides where it is unset, as an upgrade does the version.
	Decides map[string]string
	// PerName lists the properties that may have an entry for each of several names.
	PerName []string
	// Memberships returns what a resource says of who is in which group.
	Memberships func(Declared) []Membership
	// AddsAccounts says that its commands may make users and groups, which a dry run cannot foresee.
	AddsAccounts bool
	// Last has a resource come after all the others of the main order, unless a relation says otherwise.
	Last bool
	// Gathers, unless zero, names the type whose resources this one carries out.
	Gathers Gathering
	// Covers names the property that lists the resources whose changes this one checks.
	Covers   string
	Props    Schema
	Refused  []Refusal
	Source   *Source
	Provider string        // the provider it always uses, if it is tied to one
	Timeout  time.Duration // the default for the common property; zero means none
	// Validate checks the properties against each other, once each is sound.
	Validate func(*Draft)
	// Manages returns what a resource of the type manages, its subject first. A provider
	// touches no path that is not claimed here, but for the folders on the way to one.
	// Only a cookbook's type may lack it. See Claims.
	Manages func(Declared) []claim.Claim
	Example string   // a recipe that uses it
	Pos     diag.Pos // where a cookbook declared it
}

// An Action is one thing that a type can be asked to do.
type Action struct{ Name, Doc string }

// A Refusal is a property that Chef has and simmer leaves out.
type Refusal struct{ Name, Remedy string }

// A Source has the compiler fill one property from the cookbook file that
// another names, so that the plan needs no repo.
type Source struct {
	Form      SourceForm
	From      string // the property that names the file, or a list of files to try
	Into      string // the property that receives it
	Variables string // the property that holds a template's variables
	// Executables is the property that receives the names of a Tree's executable files, if it has any.
	Executables string
}

// SourceForm says where a Source is found and what it becomes.
type SourceForm uint8

// The forms of Source.
const (
	// Rendered is a template under templates/, which becomes text.
	Rendered SourceForm = iota
	// Copied is a file under files/, which becomes a blob.
	Copied
	// Tree is a folder under files/, which becomes a map in path order from each
	// relative path to its blob, or to null for a folder.
	Tree
	// RenderedTree is Tree for a folder under templates/, whose templates become text.
	RenderedTree
	// RenderedOrCopied is a template if there is one, and otherwise a file.
	// Either becomes text.
	RenderedOrCopied
)

// ID returns "type[name]", by which recipes and people refer to a resource.
func ID(typ, name string) string { return typ + "[" + name + "]" }

// ActionNames returns t's actions, with Nothing among them.
func (t *Type) ActionNames() []string {
	names := make([]string, 0, len(t.Actions)+1)
	for _, a := range t.Actions {
		names = append(names, a.Name)
	}
	if !slices.Contains(names, Nothing) {
		names = append(names, Nothing)
	}
	return names
}

// Defaults returns the actions of a resource that names none.
func (t *Type) Defaults() []string {
	if t.DefaultActions != nil {
		return slices.Clone(t.DefaultActions)
	}
	return []string{t.Actions[0].Name}
}

// HasAction reports whether name is among ActionNames.
func (t *Type) HasAction(name string) bool {
	return name == Nothing || slices.ContainsFunc(t.Actions, func(a Action) bool { return a.Name == name })
}

// RemovalActions returns what takes an owned resource of this type away, if anything does.
func (t *Type) RemovalActions() []string {
	if t.Removal != nil || len(t.Removes) == 0 {
		return t.Removal
	}
	return t.Removes[:1:1]
}

// Opposes reports whether two of t's actions undo each other.
func (t *Type) Opposes(a, b string) bool {
	if t.Opposed == nil {
		return slices.Contains(t.Removes, a) != slices.Contains(t.Removes, b)
	}
	return slices.Contains(t.Opposed, [2]string{a, b}) || slices.Contains(t.Opposed, [2]string{b, a})
}

// Is reports whether t is, or extends, the named type.
func (t *Type) Is(name string) bool {
	return t != nil && (t.Name == name || t.Parent.Is(name))
}

// Builtin returns a fresh copy of each built-in type. It is the one list of them: the
// compiler, the reference and the tests of the provider contract all start from it.
func Builtin() []*Type {
	pkg := packageType()
	return []*Type{
		fileType(), templateType(), cookbookFileType(), directoryType(), remoteDirectoryType(), templateDirectoryType(), linkType(), permissionsType(),
		executeType(), scriptType(), bashType(), configCheckType(), logType(), notifyGroupType(),
		remoteFileType(), archiveFileType(), gitType(), httpRequestType(), waitForType(),
		lineType(), blockType(), settingType(), rsaKeyType(), ecKeyType(), certificateType(),
		pkg, aptPackageType(pkg), serviceType(), systemdUnitType(),
		dpkgPackageType(pkg), dnfPackageType(pkg), rpmPackageType(pkg), zypperPackageType(pkg),
		tiedPackageType(pkg, "pacman_package", "pacman", "pacman", `pacman_package("nginx")`),
		tiedPackageType(pkg, "apk_package", "apk", "apk", `apk_package("nginx")`),
		tiedPackageType(pkg, "portage_package", "gentoo", "Portage", `portage_package("net-misc/ntp", extra = {"gentoo": {"use": ["ssl"]}})`),
		tiedPackageType(pkg, "solaris_package", "sun", "pkgadd", `solaris_package("CSWntp", source = "/var/tmp/ntp.pkg")`),
		gemPackageType(pkg), pipPackageType(pkg), aptUpdateType(), aptKeyringType(), aptSourceType(), yumSourceType(),
		userType(), groupType(), authorizedKeyType(), knownHostType(), cronType(), cronDType(),
		mountType(), swapFileType(), swapDeviceType(), sysctlType(), kernelModuleType(),
		hostnameType(), hostsEntryType(), localeType(), alternativesType(), prerequisiteType(), rebootType(),
		purgeUsersType(), purgeKeysType(), firewallType(), firewallRuleType(),
	}
}
