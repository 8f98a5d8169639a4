package flat

import (
	"path"
	"slices"
	"strings"
)

const (
	systemdTimers = "OnActiveSec OnBootSec OnCalendar OnStartupSec OnUnitActiveSec OnUnitInactiveSec"
	systemdPaths  = "DirectoryNotEmpty PathChanged PathExists PathExistsGlob PathModified"
	// An empty assignment does not clear these lists, or clears more than a setting names.
	systemdNeverReset = "Address After Also Before BindsTo Conflicts Environment OnFailure OnSuccess PartOf Requires " +
		"RequiresMountsFor Requisite Sockets Upholds Wants"
)

// resetGroup returns the same name for all the keys that an empty assignment to one of them clears.
func resetGroup(key string) string {
	for _, group := range []string{systemdTimers, systemdPaths, "BindPaths BindReadOnlyPaths"} {
		if among(key, group) {
			return group
		}
	}
	for _, prefix := range []string{"Listen", "Condition", "Assert"} {
		if strings.HasPrefix(key, prefix) {
			return prefix
		}
	}
	return key
}

func isReset(e entry) bool { return e.raw == "" }

// groupEntries returns the entries that share their resets with the key.
func (e *editor) groupEntries() []entry {
	return slices.DeleteFunc(slices.Clone(e.doc.entries), func(other entry) bool {
		return other.section != e.section || resetGroup(other.key) != resetGroup(e.key)
	})
}

// followResets leaves out the lines that an empty assignment has cleared, and that
// assignment itself, unless the setting has one of its own.
func followResets(e *editor, found []entry) ([]entry, error) {
	if len(found) == 0 {
		if err := checkUnitSpelling(e); err != nil {
			return nil, err
		}
	}
	if !e.setting.Append && (!e.setting.Present || slices.ContainsFunc(e.wanted, isReset)) {
		e.whole = e.whole || slices.ContainsFunc(found, isReset)
		return found, nil
	}
	if unitRepeats(e.key) != accumulates && len(found) == 1 {
		return found, nil
	}
	if err := addReset(e); err != nil {
		return nil, err
	}
	found = e.ours(e.doc.entries)
	for _, other := range slices.Backward(e.groupEntries()) {
		if isReset(other) {
			e.doc.ends[e.section] = other.to // new lines must follow the reset
			return slices.DeleteFunc(found, func(own entry) bool { return own.from < other.to }), nil
		}
	}
	return found, nil
}

// needsReset reports whether the setting replaces a list from a drop-in, where its lines
// would otherwise add to those of the unit.
func needsReset(e *editor) bool {
	s := e.setting
	if s.Append || s.Quoting == KeepWritten || !strings.HasSuffix(path.Dir(s.Path), ".d") {
		return false
	}
	if among(e.key, "AmbientCapabilities CapabilityBoundingSet") && len(e.wanted) > 0 && e.wanted[0].raw[0] == '~' {
		return false // after a reset there would be no capabilities to take from
	}
	isCheck := among(resetGroup(e.key), "Condition Assert") // a reset would drop those of every kind
	return unitRepeats(e.key) == accumulates && !isCheck && !among(e.key, systemdNeverReset)
}

// addReset puts an empty assignment above the lines that it would clear, if one is needed and there is none.
func addReset(e *editor) (err error) {
	group := e.groupEntries()
	if !needsReset(e) || slices.ContainsFunc(group, isReset) {
		return nil
	}
	reset := []entry{{separator: "="}}
	if len(group) > 0 {
		e.page.Insert(group[0].from, e.lines(reset)...)
	} else {
		e.insert(nil, reset)
	}
	e.doc, err = parseUnit(e.page.Lines)
	return err
}
