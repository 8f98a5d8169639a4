package plan

import (
	"slices"

	"simmer/internal/value"
)

// Redacted returns a copy of p for people and other programs to read. It holds no
// sensitive value, and so cannot be converged.
func (p *Plan) Redacted() *Plan {
	m := NewMasker(p.Masks)
	shown := *p
	shown.Masks, shown.Contents, shown.LeftOut, shown.whole = nil, nil, nil, nil
	shown.Constants, shown.Attributes = m.HideIn(p.Constants), m.HideIn(p.Attributes)
	shown.Recipes, shown.Facts, shown.Relations = slices.Clone(p.Recipes), slices.Clone(p.Facts), slices.Clone(p.Relations)
	for i := range shown.Recipes {
		shown.Recipes[i].Params = m.HideIn(shown.Recipes[i].Params)
	}
	for i := range shown.Facts {
		shown.Facts[i].Value = m.HideIn(shown.Facts[i].Value)
		if shown.Facts[i].Private {
			shown.Facts[i].Value = blank(shown.Facts[i].Value)
		}
	}
	for i := range shown.Relations {
		r := &shown.Relations[i]
		r.First, r.Then = m.hideEach(r.First), m.hideEach(r.Then)
	}
	shown.Throttles, shown.HealthChecks = slices.Clone(p.Throttles), slices.Clone(p.HealthChecks)
	for i := range shown.Throttles {
		shown.Throttles[i].Until = m.guards(shown.Throttles[i].Until, false)
	}
	for i := range shown.HealthChecks {
		h := &shown.HealthChecks[i]
		h.Name, h.Check = m.Hide(h.Name), m.guards(h.Check, false)
	}
	shown.Searches = slices.Clone(p.Searches)
	for i := range shown.Searches {
		shown.Searches[i].Where = m.hideEach(shown.Searches[i].Where)
		q := &shown.Searches[i].Query
		q.Tag, q.Role, q.Recipe, q.Exports, q.Environment = m.Hide(q.Tag), m.Hide(q.Role), m.Hide(q.Recipe), m.Hide(q.Exports), m.Hide(q.Environment)
	}
	if p.Scripts != nil {
		scripts := *p.Scripts
		scripts.Files, shown.Scripts = slices.Clone(scripts.Files), &scripts
		for i := range scripts.Files {
			scripts.Files[i].Text = m.Hide(scripts.Files[i].Text)
		}
	}
	shown.Steps = m.steps(p.Steps, false)
	return &shown
}

func (m Masker) hideEach(texts []string) []string {
	texts = slices.Clone(texts)
	for i := range texts {
		texts[i] = m.Hide(texts[i])
	}
	return texts
}

// HideIn returns v as it may be shown: with sensitive values hidden, and string keys.
func (m Masker) HideIn(v value.Value) value.Value {
	v, _ = v.Rewrite(func(leaf value.Value) (value.Value, error) {
		switch leaf.Kind() {
		case value.StringKind, value.IntKind:
			if hidden := m.Hide(leaf.String()); hidden != leaf.String() {
				return value.String(hidden), nil
			}
		case value.DeferredKind:
			if m.Hide(leaf.String()) != leaf.String() {
				return value.String(Hidden), nil
			}
		}
		return leaf, nil
	})
	return v.Plain()
}

func (m Masker) steps(steps []*Step, sensitive bool) []*Step {
	copies := make([]*Step, len(steps))
	for i, original := range steps {
		s := *original
		s.Sensitive = s.Sensitive || sensitive
		s.ID, s.Key, s.Name, s.Owner = m.Hide(s.ID), m.Hide(s.Key), m.Hide(s.Name), m.Hide(s.Owner)
		s.Props, s.Extra = m.HideIn(s.Props), m.HideIn(s.Extra)
		s.OnlyIf, s.NotIf = m.guards(s.OnlyIf, s.Sensitive), m.guards(s.NotIf, s.Sensitive)
		s.Received, s.Rendered, s.Manages = m.HideIn(s.Received), m.HideIn(s.Rendered), m.HideIn(s.Manages)
		if s.Sensitive {
			hidden := slices.DeleteFunc(s.Props.Map().Keys(), original.Shows)
			s.Props, s.Extra, s.Received = blankNamed(s.Props, hidden), blank(s.Extra), blank(s.Received)
		}
		if s.Sensitive || s.Hides != nil {
			s.Props, s.Rendered = blankNamed(s.Props, s.Hides), blank(s.Rendered)
		}
		s.Overrides = slices.Clone(s.Overrides)
		for i := range s.Overrides {
			s.Overrides[i].By = m.Hide(s.Overrides[i].By)
		}
		s.CheckedBy, s.Notifies = m.hideEach(s.CheckedBy), slices.Clone(s.Notifies)
		for i := range s.Notifies {
			s.Notifies[i].Target = m.Hide(s.Notifies[i].Target)
		}
		if s.Parts != nil {
			s.Parts = map[string][]*Step{}
			for action, parts := range original.Parts {
				s.Parts[action] = m.steps(parts, s.Sensitive)
			}
		}
		copies[i] = &s
	}
	return copies
}

func (m Masker) guards(guards []Guard, sensitive bool) []Guard {
	guards = slices.Clone(guards)
	for i := range guards {
		g := &guards[i]
		g.Command, g.Exists = m.HideIn(g.Command), m.HideIn(g.Exists)
		if sensitive {
			g.Command = blank(g.Command)
		}
	}
	return guards
}

func blankNamed(props value.Value, names []string) value.Value {
	shown := props.Map().Clone()
	for _, name := range names {
		if v, ok := shown.Lookup(name); ok {
			shown.Set(name, blank(v))
		}
	}
	return shown.Value()
}

func blank(v value.Value) value.Value {
	v, _ = v.Rewrite(func(leaf value.Value) (value.Value, error) {
		if leaf.IsNull() || leaf.Kind() == value.BoolKind {
			return leaf, nil
		}
		return value.String(Hidden), nil
	})
	return v
}
