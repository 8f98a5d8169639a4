package chef

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"simmer/internal/value"
	"simmer/resources"
	"simmer/resources/embedded"
	"simmer/runner/interp"
	"simmer/runner/plan"
)

// longestText is the size above which content is compared by its hash, as in record.rb.
const longestText = 1 << 20

// A planReader turns a plan into steps.
type planReader struct {
	plan  *plan.Plan
	byKey map[string]*plan.Step
	// notified holds the actions that are asked of each step, by its key.
	notified map[string][]string
	err      error
}

func stepsOf(p *plan.Plan) ([]Step, error) {
	r := &planReader{plan: p, byKey: map[string]*plan.Step{}, notified: map[string][]string{}}
	for s := range p.All() {
		r.byKey[s.Key] = s
	}
	for _, s := range p.Steps {
		r.follow(s, s.Actions)
	}
	steps := r.steps(p.Steps, false)
	return steps, r.err
}

// follow notes all that may be notified once s takes some actions.
func (r *planReader) follow(s *plan.Step, actions []string) {
	if slices.ContainsFunc(r.guards(s), Guard.skips) {
		return
	}
	for _, action := range acting(actions) {
		for _, part := range s.Parts[action] {
			r.follow(part, part.Actions)
		}
		for _, n := range s.Notifies {
			target := r.byKey[n.Target]
			if target != nil && !slices.Contains(r.notified[n.Target], n.Action) {
				r.notified[n.Target] = append(r.notified[n.Target], n.Action)
				r.follow(target, []string{n.Action})
			}
		}
	}
}

func acting(actions []string) []string {
	return slices.DeleteFunc(slices.Clone(actions), func(action string) bool { return action == resources.Nothing })
}

func (r *planReader) steps(planned []*plan.Step, sensitive bool) []Step {
	steps := []Step{}
	for _, s := range planned {
		inTurn := acting(s.Actions)
		for _, action := range inTurn {
			steps = append(steps, r.step(s, action, sensitive))
		}
		// A built-in resource that also runs in its turn is compared there.
		if len(inTurn) > 0 && !r.custom(s) {
			continue
		}
		for _, action := range acting(r.notified[s.Key]) {
			if !slices.Contains(inTurn, action) {
				step := r.step(s, action, sensitive)
				step.Notified = true
				steps = append(steps, step)
			}
		}
	}
	return steps
}

// custom reports whether a cookbook's provider carries s out. The types that simmer itself
// builds of parts are not custom, since the other tool has them whole.
func (r *planReader) custom(s *plan.Step) bool {
	if s.Parts == nil {
		return r.plan.Scripted(s)
	}
	if !slices.Contains(embedded.Types(), s.Type) {
		return true
	}
	for _, parts := range s.Parts {
		if len(parts) > 0 && !strings.HasPrefix(parts[0].Source, interp.EmbeddedDir) {
			return true
		}
	}
	return false
}

func (r *planReader) step(s *plan.Step, action string, sensitive bool) Step {
	step := Step{
		Type: s.Type, Name: s.Name, Action: action, Source: s.Source,
		Sensitive: sensitive || s.Sensitive, Guards: r.guards(s),
	}
	step.Props, step.Defaults = r.properties(s)
	for _, n := range s.Notifies {
		if target := r.byKey[n.Target]; target != nil {
			step.Notifies = append(step.Notifies, Notification{n.Action, target.ID, string(n.Timing)})
		}
	}
	if !r.custom(s) {
		return step
	}
	parts, expanded := s.Parts[action]
	step.Parts = r.steps(parts, step.Sensitive)
	if !step.skipped() && (!expanded || slices.Contains(s.Super, action)) {
		step.Unknown = "simmer's provider decides what to do during the run"
	}
	return step
}

func (r *planReader) guards(s *plan.Step) (guards []Guard) {
	add := func(kind string, planned []plan.Guard) {
		for _, g := range planned {
			guards = append(guards, Guard{Kind: kind, Command: r.plain(g.Command), Exists: r.plain(g.Exists), Result: g.Fixed})
		}
	}
	add("only_if", s.OnlyIf)
	add("not_if", s.NotIf)
	return guards
}

func (r *planReader) properties(s *plan.Step) (given, defaults value.Value) {
	props, usual := value.NewMap(0), value.NewMap(0)
	for name, v := range s.Props.Map().All() {
		v = r.plain(v)
		if slices.Contains(s.Hides, name) && v.Kind() == value.StringKind {
			v = tagged(digestKey, digest(v))
		}
		props.Set(name, v)
	}
	props.Set("ignore_failure", value.Bool(s.IgnoreFailure))
	props.Set("retries", value.Int(int64(s.Retries)))
	if s.Retries > 0 {
		props.Set("retry_delay", value.Float(s.RetryDelay))
	}
	if s.Timeout > 0 {
		props.Set("timeout", value.Float(s.Timeout))
	}
	for provider, extra := range s.Extra.Map().All() {
		props.Set("extra."+provider, r.plain(extra))
	}
	if t := resources.Find(s.Type); t != nil {
		usual.Set("timeout", value.Float(t.Timeout.Seconds()))
		for _, p := range t.Props {
			switch {
			case p.DefaultFunc != nil:
				usual.Set(p.Name, props.Get(p.Name))
			case p.FromName:
				usual.Set(p.Name, value.String(s.Name))
			case !p.Default.IsNull():
				usual.Set(p.Name, p.Default)
			}
		}
	}
	usual.Set("retries", value.Int(0))
	return props.Value(), usual.Value()
}

// plain replaces what only a plan can hold: deferred text, and the names of contents.
func (r *planReader) plain(v value.Value) value.Value {
	v, _ = v.Rewrite(func(leaf value.Value) (value.Value, error) {
		switch leaf.Kind() {
		case value.DeferredKind:
			return tagged(unknownKey, "simmer's text is deferred, or holds a secret"), nil
		case value.BlobKind:
			return r.content(leaf), nil
		}
		return leaf, nil
	})
	return v
}

func (r *planReader) content(blob value.Value) value.Value {
	hash, size := blob.Blob()
	byHash := tagged(digestKey, strings.TrimPrefix(hash, "sha256:"))
	if size > longestText {
		return byHash
	}
	data, err := r.read(hash)
	if err != nil {
		r.err = fmt.Errorf("cannot read a file of the plan: %w", err)
	}
	if !utf8.Valid(data) {
		return byHash
	}
	return value.String(string(data))
}

func (r *planReader) read(hash string) ([]byte, error) {
	content, err := r.plan.Contents.Open(hash)
	if err != nil {
		return nil, err
	}
	defer func() { _ = content.Close() }()
	return io.ReadAll(content)
}
