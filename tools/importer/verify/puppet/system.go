package puppet

import (
	"slices"
	"strings"

	"simmer/internal/lazy"
	"simmer/internal/value"
	"simmer/tools/importer/verify"
)

// removed compares a resource that has ensure => absent, and reports whether it is one.
func (k *check) removed(s *step, actions ...string) bool {
	if !k.absent() {
		return false
	}
	k.actions(s, actions...)
	k.guards(s, s.guards(), nil)
	k.stop()
	return true
}

func compareService(k *check) {
	s := k.need("service", strings.TrimSuffix(k.resource.name(), ".service"))
	if s == nil {
		return
	}
	ensure := map[string][]string{"running": {"start"}, "true": {"start"}, "stopped": {"stop"}, "false": {"stop"}}
	enable := map[string][]string{"true": {"enable"}, "false": {"disable"}, "mask": {"disable", "mask"}}
	actions := ensure[k.text("ensure", "")]
	provider := k.text("provider", "")
	if provider != "base" { // which knows nothing of booting
		actions = append(actions, enable[k.text("enable", "")]...)
	}
	starts := slices.Contains(actions, "start")
	if slices.Contains(s.actions(), "unmask") && (starts || slices.Contains(actions, "enable")) {
		actions = append(actions, "unmask") // as Puppet does by itself
	}
	k.actions(s, actions...)

	for _, verb := range []string{"start", "stop", "restart", "status"} {
		ours := s.prop(verb + "_command").Str()
		switch {
		case k.has(verb):
			k.same(verb, s, verb+"_command")
		case ours == "" || verb == "restart" && ours == "systemctl restart -- "+value.ShellQuote(k.resource.name()):
		case provider == "base" || verb == "status" && !k.flag("hasstatus", true):
			k.cannot(verify.Property, "Puppet's search of the process table against %s_command", verb)
		default:
			k.differ(verify.Property, "only simmer sets %s_command", verb)
		}
	}
	if s.Provider == "systemd" { // with which Puppet heeds none of these
		k.ignore("hasrestart", "hasstatus", "pattern", "binary", "path")
	} else {
		restarts, said := s.prop("supports").Map().Lookup("restart")
		k.equalFlags("hasrestart", k.flag("hasrestart", false), !said || restarts.Bool())
		if k.flag("hasstatus", true) {
			k.ignore("pattern")
		}
	}
	managers := map[string]string{"systemd": "systemd", "debian": "sysv", "init": "sysv", "redhat": "sysv", "openrc": "openrc"}
	if provider != "" && provider != "base" && managers[provider] != s.Provider {
		k.equal("provider", []string{provider}, []string{s.Provider})
	}

	// Puppet restarts only a service that is running.
	if !slices.Contains(actions, "stop") {
		k.refresh, k.refreshActions = s, []string{"try_restart"}
	}
	if starts {
		k.refreshActions = append(k.refreshActions, "restart")
	}
}

var cronFields = [][2]string{
	{"minute", "minute"}, {"hour", "hour"}, {"monthday", "day"}, {"month", "month"}, {"weekday", "weekday"},
}

func compareCron(k *check) {
	k.ignore("provider")
	s := k.need("cron", k.resource.name())
	if s == nil {
		return
	}
	k.expect("user", s, "user", k.text("user", k.text("target", "root")))
	if k.removed(s, "delete") {
		return
	}
	k.actions(s, "create")
	for _, field := range cronFields {
		theirs := k.list(field[0])
		if len(theirs) == 0 || theirs[0] == "absent" {
			theirs = []string{"*"}
		}
		k.equal(field[0], cronField(theirs), cronField(texts(s.prop(field[1]))))
	}
	if special := k.text("special", "absent"); special != "absent" {
		k.expect("special", s, "time", special)
	}

	// Puppet writes the command as it is, so that cron reads a bare "%" as the start of its input.
	command := strings.TrimSpace(k.text("command", ""))
	if strings.Contains(strings.ReplaceAll(command, `\%`, ""), "%") {
		s.ignore("command")
		k.cannot(verify.Property, "its command has input after a %%")
	} else {
		k.expect("command", s, "command", strings.ReplaceAll(command, `\%`, "%"))
	}

	var theirs, ours []string
	for _, setting := range k.list("environment") {
		name, text, ok := strings.Cut(setting, "=")
		if ok {
			theirs = append(theirs, strings.TrimSpace(name)+"="+strings.Trim(strings.TrimSpace(text), `"'`))
		}
	}
	for name, v := range s.prop("environment").Map().All() {
		ours = append(ours, name+"="+v.String())
	}
	for _, name := range []string{"mailto", "path", "shell", "home"} {
		for _, text := range texts(s.prop(name)) {
			ours = append(ours, strings.ToUpper(name)+"="+text)
		}
	}
	if !sameSet(theirs, ours) {
		k.equal("environment", theirs, ours)
	}
}

var longName = lazy.Regexp(`([a-z]{3})[a-z]+`)

// cronField writes a field of a schedule in one way. cron reads three letters of a name.
func cronField(items []string) []string {
	return []string{longName().ReplaceAllString(strings.ToLower(strings.Join(items, ",")), "$1")}
}

func compareHost(k *check) {
	k.ignore("provider")
	s := k.need("hosts_entry", k.resource.name())
	if s == nil {
		return
	}
	k.expect("target", s, "path", k.text("target", "/etc/hosts"))
	if k.removed(s, "delete") {
		return
	}
	k.actions(s, "create")
	k.same("ip", s, "ip_address")
	k.same("host_aliases", s, "aliases")
	k.same("comment", s, "comment")
}

func compareMount(k *check) {
	k.ignore("provider", "atboot", "blockdevice") // the last two are for Solaris
	s := k.need("mount", k.resource.name())
	if s == nil || k.removed(s, "umount", "disable") {
		return
	}
	ensure := k.text("ensure", "")
	actions := map[string][]string{
		"mounted": {"mount", "enable"}, "unmounted": {"umount", "enable"}, "present": {"enable"}, "defined": {"enable"},
	}
	k.actions(s, actions[ensure]...)
	k.equal("target", []string{k.text("target", "/etc/fstab")}, []string{"/etc/fstab"})
	k.same("device", s, "device")
	k.same("fstype", s, "fstype")
	options := texts(s.prop("options"))
	if len(options) == 0 {
		options = []string{"defaults"}
	}
	k.equal("options", []string{k.text("options", "defaults")}, []string{strings.Join(options, ",")})
	for _, name := range []string{"dump", "pass"} {
		if k.has(name) || s.prop(name).Int() != 0 {
			k.expect(name, s, name, k.text(name, "0"))
		}
	}
	switch {
	case k.flag("remounts", true):
		k.refresh, k.refreshActions = s, []string{"remount"}
	case ensure == "mounted":
		k.refresh, k.refreshActions = s, []string{"umount", "mount"}
	}
}

func compareNotify(k *check) {
	k.ignore("withpath")
	s := k.need("log", k.resource.Title)
	if s == nil {
		return
	}
	k.actions(s, "write")
	s.ignore("level")
	kind := k.attr("message").Kind()
	switch {
	case k.resource.sensitive: // neither tool prints it, and nothing else comes of it
		s.ignore("message")
		k.holdsSecret = strings.Contains(s.prop("message").Str(), k.text("message", ""))
	case kind == value.ListKind || kind == value.MapKind:
		s.ignore("message")
		k.cannot(verify.Property, "its message is not text")
	default:
		k.expect("message", s, "message", k.text("message", k.resource.name()))
	}
}
