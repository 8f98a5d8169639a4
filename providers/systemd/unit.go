package systemd

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"simmer/providers/etc"
	"simmer/providers/host"
)

// unitName returns the whole name of the unit that a service stands for.
func unitName(service string) (string, error) {
	const marks = `:-_.\@`
	invalid := func(c rune) bool {
		return (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') && !strings.ContainsRune(marks, c)
	}
	if service == "" || strings.ContainsFunc(service, invalid) {
		return "", fmt.Errorf("cannot use %q as a unit's name: it may have only letters, digits and any of %s", service, marks)
	}
	switch path.Ext(service) {
	case ".service", ".socket", ".timer", ".target", ".path", ".mount", ".automount", ".swap", ".slice", ".scope", ".device":
	default:
		service += ".service"
	}
	return service, nil
}

// instanceName is unitName for a unit that has a state, which a template has not.
func instanceName(service string) (string, error) {
	name, err := unitName(service)
	if isTemplate(name) {
		return "", fmt.Errorf("cannot manage %s: it is a template; name an instance, as in %smain", name, stem(name))
	}
	return name, err
}

func isTemplate(unit string) bool { return strings.HasSuffix(stem(unit), "@") }

func stem(unit string) string { return strings.TrimSuffix(unit, path.Ext(unit)) }

// A unit is what systemd says of one.
type unit struct {
	id                string // its own name, where it was asked for by an alias
	load, active, sub string
	fileState, preset string
	fragment, source  string
	dropIns           []string
	changedOnDisk     bool
	kind              string   // a service's Type
	remains           bool     // it stays active once its process has ended
	result            string   // how it last ended
	conditionFailed   bool     // the last time that it was to start
	invocation        string   // differs for each start
	triggers          []string // the sockets, timers and paths that start it
}

func (u unit) missing() bool { return u.load == "not-found" }
func (u unit) masked() bool  { return u.load == "masked" || strings.HasPrefix(u.fileState, "masked") }
func (u unit) stopped() bool { return u.active == "inactive" || u.active == "failed" }

// running is false for a unit that has crashed and is waiting to be started again.
func (u unit) running() bool {
	return !u.stopped() && u.active != "deactivating" && !strings.HasPrefix(u.sub, "auto-restart")
}

// finished reports whether u is a job that has done its work, and is not meant to keep running.
func (u unit) finished() bool {
	return u.kind == "oneshot" && !u.remains && u.active == "inactive" && u.result == "success"
}

func (u unit) unmetCondition() bool {
	return u.active == "inactive" && (u.conditionFailed || u.result == "exec-condition")
}

// shownProperties are those that parseUnit reads.
const shownProperties = "Id,LoadState,ActiveState,SubState,UnitFileState,UnitFilePreset,FragmentPath,SourcePath," +
	"DropInPaths,NeedDaemonReload,Type,RemainAfterExit,Result," +
	"ConditionResult,ConditionTimestampMonotonic,InvocationID,TriggeredBy"

func parseUnit(text string) unit {
	var u unit
	var unmet, tested bool
	for line := range strings.Lines(text) {
		switch key, setting, _ := strings.Cut(strings.TrimSpace(line), "="); key {
		case "Id":
			u.id = setting
		case "LoadState":
			u.load = setting
		case "ActiveState":
			u.active = setting
		case "SubState":
			u.sub = setting
		case "UnitFileState":
			u.fileState = setting
		case "UnitFilePreset":
			u.preset = setting
		case "FragmentPath":
			u.fragment = setting
		case "SourcePath":
			u.source = setting
		case "DropInPaths":
			u.dropIns = strings.Fields(setting)
		case "NeedDaemonReload":
			u.changedOnDisk = setting == "yes"
		case "Type":
			u.kind = setting
		case "RemainAfterExit":
			u.remains = setting == "yes"
		case "Result":
			u.result = setting
		case "ConditionResult":
			unmet = setting == "no"
		case "ConditionTimestampMonotonic":
			tested = setting != "0"
		case "InvocationID":
			u.invocation = setting
		case "TriggeredBy":
			u.triggers = strings.Fields(setting)
		}
	}
	u.conditionFailed = unmet && tested
	return u
}

// needsReload reports whether systemd's copy of u may be older than its files.
// NeedDaemonReload alone is not enough: it misses a unit's first drop-in, and a
// new file that overrides the packaged one.
func (s service) needsReload(u unit) (bool, error) {
	if u.changedOnDisk || s.wroteUnits() {
		return true, nil
	}
	override := host.Join(s.admin, u.id)
	if info, err := s.Host.Stat(override); err != nil || info.Kind == host.Regular && u.fragment != override {
		return err == nil, err
	}
	dropIns, err := etc.List(s.Host, override+".d")
	return slices.ContainsFunc(dropIns, func(name string) bool {
		return path.Ext(name) == ".conf" && !slices.Contains(u.dropIns, override+".d/"+name)
	}), err
}

// wroteUnits reports whether the run has changed a unit's file since it last
// had systemd reload.
func (s service) wroteUnits() bool {
	for _, op := range slices.Backward(s.History()) {
		if s.runs(op, "daemon-reload") {
			break
		}
		if s.changesUnits(op) {
			return true
		}
	}
	return false
}

// bootState returns "enabled" or "disabled", or for a unit that systemctl can
// make neither, such as a static one, its own state.
func bootState(view *host.View, u unit) (string, error) {
	switch {
	case u.fileState == "generated" && host.Within(u.source, initScripts):
		return scriptBootState(view, path.Base(u.source))
	case u.fileState == "enabled-runtime" || strings.HasPrefix(u.fileState, "linked"):
		// These states hide whether the unit has anything to enable.
		text, err := view.ReadFile(u.fragment)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
		for line := range strings.Lines(string(text)) {
			switch key, _, _ := strings.Cut(line, "="); strings.TrimSpace(key) {
			case "WantedBy", "RequiredBy", "UpheldBy", "Alias":
				return "disabled", nil
			}
		}
		return "static", nil
	}
	return u.fileState, nil
}

// scriptBootState reads a SysV script's links, of which systemctl show says nothing.
func scriptBootState(view *host.View, script string) (string, error) {
	for _, level := range "2345" {
		links, err := etc.List(view, "/etc/rc"+string(level)+".d")
		if err != nil {
			return "", err
		}
		if slices.ContainsFunc(links, func(link string) bool { return len(link) > 3 && link[0] == 'S' && link[3:] == script }) {
			return "enabled", nil
		}
	}
	return "disabled", nil
}
