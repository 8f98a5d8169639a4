package resources

import (
	"fmt"
	"path"
	"strings"
	"time"

	"simmer/internal/value"
	"simmer/resources/claim"
)

// MaskedSuffix ends the name of a unit's own file while a mask has its place.
const MaskedSuffix = ".masked"

func systemdUnitType() *Type {
	return &Type{
		Name: "systemd_unit",
		Doc: "Manages a systemd unit of any sort, such as a service, timer or socket: its file or a drop-in, and its state. " +
			"Writing the file restarts nothing; for that, have it notify `try_restart` of a second resource.",
		Actions: []Action{
			{Nothing, "Waits to be notified."},
			{"create", "Writes the unit's file, or the drop-in."},
			{"delete", "Removes that file."},
			{"preset", "Enables or disables it, as the machine's preset policy says."},
			{"revert", "Goes back to the packaged unit, by removing its drop-ins and any file or mask that overrides it."},
			{"enable", "Has it start at boot."},
			{"disable", "Keeps it from starting at boot."},
			{"reenable", "Removes all its links, and makes them afresh."},
			{"mask", "Keeps anything from starting it."},
			{"unmask", "Undoes `mask`."},
			{"start", "Starts it, unless it runs."},
			{"stop", "Stops it, if it runs."},
			{"restart", "Restarts it, or starts it if it is stopped."},
			{"reload", "Has it reread its configuration, if it runs."},
			{"try_restart", "Restarts it, if it runs."},
			{"reload_or_restart", "Reloads it if it can be reloaded, and otherwise restarts it."},
			{"reload_or_try_restart", "Is `reload_or_restart` for a unit that runs, and leaves a stopped one stopped."},
		},
		Removes: []string{"stop", "disable", "delete"},
		Opposed: [][2]string{{"create", "delete"}, {"start", "stop"}, {"enable", "disable"}, {"mask", "unmask"}, {"mask", "start"}, {"mask", "enable"}},
		Props: Schema{
			{Name: "unit_name", Kind: String, FromName: true, Check: checkWords, Doc: "The unit, such as `backup.timer`. A template, such as `worker@.service`, can be created and deleted; its instances take the other actions."},
			{Name: "content", Kind: String | Dict, RequiredFor: []string{"create"}, Check: checkUnitContent, Doc: "The file's text, or a dict of sections, each a dict of settings. A list repeats its key, a bool is `yes` or `no`, and `None` leaves a key out. Values are written as they are, so `%` starts a specifier."},
			{Name: "drop_in", Kind: String, Check: CheckFileName, Doc: "The name of a drop-in. With it, `create` and `delete` manage `UNIT.d/NAME.conf` and leave the unit's own file alone."},
			{Name: "mode", Kind: Mode, Doc: "The file's permissions. If unset, a new file gets `0644`, or `0600` if it holds a secret."},
			userProp("user", "The user whose own systemd runs the unit. Its file goes in `/etc/systemd/user`."),
			{Name: "triggers_reload", Kind: Bool, Default: value.Bool(true), Doc: "Has systemd reread its units as soon as the file changes. Otherwise that waits until a unit is started, restarted or reloaded."},
			{Name: "verify", Kind: Bool, Default: value.Bool(true), Doc: "Has `systemd-analyze verify` load the unit with a new file or drop-in before that lands. A line that systemd would ignore is refused, and the programs and units that it names must be there first."},
		},
		Timeout: 15 * time.Minute,
		Always:  []string{"reenable", "restart", "reload", "try_restart", "reload_or_restart", "reload_or_try_restart"},
		Manages: managesUnit,
		Example: `systemd_unit("backup.service", action = "create", content = {
    "Service": {"Type": "oneshot", "ExecStart": "/usr/local/bin/backup"},
})
systemd_unit("backup.timer", action = ["create", "enable", "start"], content = {
    "Timer": {"OnCalendar": "daily", "Persistent": True},
    "Install": {"WantedBy": "timers.target"},
})
limits = systemd_unit("nginx.service", drop_in = "limits", action = "create", content = {"Service": {"LimitNOFILE": 65536}})
notify(limits, service("nginx"), action = "restart")`,
	}
}

// CheckFileName refuses a name that is not that of one visible file.
func CheckFileName(v value.Value) error {
	if name := v.Str(); checkWords(v) != nil || name[0] == '.' || strings.Contains(name, "/") {
		return &Mismatch{Problem: "cannot be " + v.Brief(), Hint: `Give a plain file name, such as "limits".`}
	}
	return nil
}

func checkUnitContent(v value.Value) error {
	_, err := UnitText(v)
	return err
}

// UnitText returns the file that the content of a systemd_unit stands for. Its
// errors quote no value, since one may be a secret.
func UnitText(content value.Value) (string, error) {
	if content.Kind() != value.MapKind {
		if content.Str() == "" {
			return "", &Mismatch{Problem: "is empty, which would mask the unit", Hint: `Use the action "mask" for that.`}
		}
		return content.Str(), nil
	}
	var text strings.Builder
	text.WriteString("# Written by simmer, which undoes changes made here.\n")
	for section, settings := range content.Map().All() {
		if !isUnitKey(section) || settings.Kind() != value.MapKind {
			return "", &Mismatch{Problem: fmt.Sprintf("has %q, which is not a section with a dict of settings", section), Hint: `Write it like {"Service": {"ExecStart": "/bin/app"}}.`}
		}
		fmt.Fprintf(&text, "\n[%s]\n", section)
		for key, setting := range settings.Map().All() {
			if !isUnitKey(key) {
				return "", &Mismatch{Problem: fmt.Sprintf("has the key %q in [%s], which is not a setting's name", key, section)}
			}
			for _, item := range setting.Items() {
				line, ok := unitSetting(item)
				if !ok {
					return "", &Mismatch{
						Problem: fmt.Sprintf("has a value for %s in [%s] that does not fit on one line", key, section),
						Hint:    "Give text with no line break or final backslash, a number, a bool, or a list of those.",
					}
				}
				fmt.Fprintf(&text, "%s=%s\n", key, line)
			}
		}
	}
	return text.String(), nil
}

func unitSetting(v value.Value) (string, bool) {
	switch v.Kind() {
	case value.BoolKind:
		if v.Bool() {
			return "yes", true
		}
		return "no", true
	case value.StringKind, value.IntKind, value.FloatKind:
		line := v.String()
		continues := (len(line)-len(strings.TrimRight(line, `\`)))%2 == 1
		return line, !continues && !strings.ContainsAny(line, "\r\n\x00")
	}
	return "", false
}

func isUnitKey(name string) bool {
	return name != "" && !strings.ContainsAny(name, "[]=#;\\ \t\r\n\x00")
}

// wholeUnitName adds ".service" to a name that has no type of unit at its end.
func wholeUnitName(name string) string {
	switch path.Ext(name) {
	case ".service", ".socket", ".target", ".device", ".mount", ".automount", ".swap", ".timer", ".path", ".slice", ".scope":
		return name
	}
	return name + ".service"
}

// unitFolder returns where a resource's unit files go.
func unitFolder(r Declared) string {
	if r.has("user") {
		return "/etc/systemd/user/"
	}
	return "/etc/systemd/system/"
}

// unitClaims claims the unit that a property names, its file, and the links that enable or mask it.
func unitClaims(r Declared, prop string) []claim.Claim {
	unit := r.claim(claim.Owns, claim.Unit, prop)
	unit.Name, unit.Part = wholeUnitName(unit.Name), r.part("user", "drop_in")
	claims := append([]claim.Claim{unit}, using(claim.Path, unitFolder(r)+unit.Name)...)
	if r.takes("mask", "unmask") {
		claims = append(claims, using(claim.File, unitFolder(r)+unit.Name+MaskedSuffix)...)
	}

	folder := unitFolder(r)
	if r.has("user") {
		folder = ".config/systemd/user/"
	}
	for _, name := range []string{unit.Name, claim.Any + ".wants/" + unit.Name, claim.Any + ".requires/" + unit.Name} {
		claims = append(claims, claim.Claim{Thing: claim.Path, Name: folder + name, Home: r.text("user"), Role: claim.Uses})
	}
	return claims
}

func managesUnit(r Declared) []claim.Claim {
	claims := unitClaims(r, "unit_name")
	name := claims[0].Name
	if r.takes("revert") {
		for _, folder := range []string{unitFolder(r), "/run/systemd/system/"} {
			claims = append(claims, using(claim.Tree, folder+name, folder+name+".d")...)
		}
	}
	if !r.has("content") && !r.takes("delete") {
		return claims
	}
	if r.has("drop_in") {
		name += ".d/" + strings.TrimSuffix(r.text("drop_in"), ".conf") + ".conf"
	}
	return append(claims, claim.Claim{Thing: claim.File, Name: unitFolder(r) + name, Role: claim.Owns, Sets: []string{"content", "mode"}})
}
