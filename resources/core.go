package resources

import "slices"

// File returns the type "file". Like the three below, it lends its properties to
// the changes that a Starlark provider proposes.
func File() *Type { return fileType() }

// Directory returns the type "directory".
func Directory() *Type { return directoryType() }

// Link returns the type "link".
func Link() *Type { return linkType() }

// Execute returns the type "execute".
func Execute() *Type { return executeType() }

// Inherit makes t extend parent: it gets all that it does not declare itself.
func (t *Type) Inherit(parent *Type) {
	own := slices.Clone(t.Actions)
	t.Parent, t.Props, t.Actions = parent, parent.Props.With(t.Props...), slices.Clone(parent.Actions)
	index := func(actions []Action, name string) int {
		return slices.IndexFunc(actions, func(a Action) bool { return a.Name == name })
	}
	for _, action := range own {
		if i := index(t.Actions, action.Name); i < 0 {
			t.Actions = append(t.Actions, action)
		} else if action.Doc != "" {
			t.Actions[i] = action
		}
	}
	// Only a list that names the parent's default says anything about which comes first.
	if index(own, parent.Actions[0].Name) >= 0 {
		i := index(t.Actions, own[0].Name)
		t.Actions = slices.Concat(t.Actions[i:i+1], t.Actions[:i], t.Actions[i+1:])
	} else if t.DefaultActions == nil {
		t.DefaultActions = parent.DefaultActions
	}
	if t.Removes == nil {
		t.Removes, t.Removal, t.Opposed = parent.Removes, parent.Removal, parent.Opposed
	}
	t.Decides, t.PerName, t.Memberships = parent.Decides, parent.PerName, parent.Memberships
	t.Manages, t.Always, t.SettledBy, t.Covers = parent.Manages, parent.Always, parent.SettledBy, parent.Covers
	t.Refused, t.Source, t.Provider, t.Timeout, t.Validate = parent.Refused, parent.Source, parent.Provider, parent.Timeout, parent.Validate
}
