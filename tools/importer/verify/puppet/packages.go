package puppet

import (
	"path"
	"slices"
	"strings"

	"simmer/internal/value"
	"simmer/tools/importer/verify"
)

var packageActions = map[string]string{
	"present": "install", "installed": "install", "true": "install", "held": "install", "latest": "upgrade",
	"absent": "remove", "false": "remove", "purged": "purge",
}

// packageProviders gives simmer's provider for each of Puppet's that has another name.
var packageProviders = map[string]string{"aptitude": "apt", "yum": "dnf", "portage": "gentoo"}

func comparePackage(k *check) {
	k.ignore("allow_virtual", "description")
	provider, kind := k.text("provider", ""), "package"
	switch provider {
	case "gem":
		kind = "gem_package"
	case "pip", "pip2", "pip3":
		kind = "pip_package"
	}
	s := k.need(kind, k.resource.name())
	if s == nil {
		return
	}
	s.ignore("allow_removal", "credentials")
	if kind == "package" && provider != "" && s.Provider != packageProviders[provider] {
		k.equal("provider", []string{provider}, []string{s.Provider})
	}
	if kind == "gem_package" {
		k.expect("command", s, "gem_binary", k.text("command", "gem"))
	}

	ensure := k.text("ensure", "installed")
	action, isState := packageActions[ensure]
	var version []string
	if !isState {
		action, version = "install", []string{ensure}
	}
	ours := texts(s.prop("version"))
	if names := s.subjects(); len(names) > 1 && len(ours) == len(names) {
		ours = []string{ours[slices.Index(names, k.resource.name())]}
	}
	k.equal("ensure", version, ours)
	actions := []string{action}
	mark := k.text("mark", "")
	switch {
	case mark == "hold" || ensure == "held":
		actions = append(actions, "lock")
	case mark == "none":
		actions = append(actions, "unlock")
	}
	k.actions(s, actions...)

	installs := action == "install" || action == "upgrade"
	k.ignore("install_options", "uninstall_options")
	attribute := "uninstall_options"
	if installs {
		attribute = "install_options"
	}
	options := slices.DeleteFunc(texts(s.prop("options")), func(option string) bool {
		return option == "--allow-change-held-packages" && slices.Contains(actions, "lock")
	})
	k.equal(attribute, packageOptions(k.attr(attribute)), options)
	if k.text("configfiles", "keep") == "replace" && s.Provider == "apt" {
		k.expectFlag("configfiles => replace", s, "overwrite_config_files", true)
	}
	if installs && k.has("source") {
		k.packageSource(s)
	}
	k.ignore("source")
	k.claimHelper(k.steps.find("execute", "preseed "+k.resource.Title))
}

func packageOptions(given value.Value) (options []string) {
	for _, option := range given.AppendFlat(nil) {
		if option.Kind() != value.MapKind {
			options = append(options, texts(option)...)
		}
		for _, name := range slices.Sorted(slices.Values(option.Map().Keys())) {
			options = append(options, name+"="+strings.Join(texts(option.Map().Get(name)), " "))
		}
	}
	return options
}

func (k *check) packageSource(s *step) {
	source := strings.TrimPrefix(k.text("source", ""), "file://")
	if len(s.guards()) > 0 {
		s.ignore("guards")
		k.cannot(verify.Guards, "Puppet's own check of what is installed against a guard")
	}
	download := k.steps.find("file", s.prop("source").Str())
	if download == nil || download.Type != "remote_file" || path.IsAbs(source) {
		k.expect("source", s, "source", source)
		return
	}
	k.claimHelper(download)
	k.expect("source", download, "source", source)
}

func compareAptKey(k *check) {
	id := strings.ToUpper(strings.TrimPrefix(k.resource.name(), "0x"))
	namesKey := func(s *step) bool {
		return strings.Contains(strings.ToUpper(s.Name+s.Props.Map().Get("fingerprint").Str()), id)
	}
	keyrings := k.steps.free(func(s *step) bool { return s.Type == "apt_keyring" && namesKey(s) })
	if len(keyrings) == 0 {
		k.missing()
		return
	}
	s := k.claim(keyrings[0])
	for _, helper := range k.steps.free(func(s *step) bool { return namesKey(s) && s.Type == "remote_file" }) {
		k.claimHelper(helper)
		if k.has("source") {
			k.same("source", helper, "source")
		}
	}
	if k.absent() {
		k.claim(k.steps.find("execute", "apt-key del "+id))
		k.actions(s, "delete")
	} else {
		k.actions(s, "create")
	}
	if k.has("content") && !k.absent() {
		k.content(s, "content", k.text("content", ""))
	}
	k.cannot(verify.Property, "Puppet keeps the key in apt's common keyring, and simmer in %s", s.subjects()[0])
	k.stop()
}

func compareYumrepo(k *check) {
	s := k.claim(k.steps.find("puppet_yum_repository", k.resource.name()))
	if s == nil {
		compareByTitle(k)
		k.stop()
		return
	}
	if k.removed(s, "delete") {
		return
	}
	k.actions(s, "create")
	k.ignore("provider", "target")
	ours := s.prop("settings").Map().Clone()
	for _, attribute := range k.resource.Parameters.Map().Keys() {
		if k.read[attribute] {
			continue
		}
		setting := attribute
		if attribute == "descr" {
			setting = "name"
		}
		theirs := k.list(attribute)
		switch k.text(attribute, "") {
		case "absent":
			theirs = nil
		case "_none_":
			theirs = []string{""}
		}
		k.sensitive = k.sensitive || strings.HasSuffix(attribute, "password")
		k.equal(attribute, theirs, texts(ours.Get(setting)))
		ours.Delete(setting)
	}
	for _, setting := range ours.Keys() {
		k.differ(verify.Property, "only simmer sets %s", setting)
	}
}
