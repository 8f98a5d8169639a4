package check

import (
	"slices"

	"simmer/internal/diag"
	"simmer/resources"
	"simmer/runner/compile"
	"simmer/runner/plan"
)

// lintPlan finds the mistakes that show in one node's steps.
func lintPlan(r *compile.Result) (faults diag.List) {
	masker := plan.NewMasker(r.Plan.Masks)
	var walk func(steps []*plan.Step, certain bool)
	walk = func(steps []*plan.Step, certain bool) {
		for _, s := range steps {
			certain := certain && len(s.OnlyIf)+len(s.NotIf) == 0
			account, props := r.Account.Resources[s.Key], s.Props.Map()
			warn := func(summary, hint, format string) {
				d := warning(account.Pos, summary, hint, format, masker.Hide(s.ID))
				if !s.Sensitive {
					d.Excerpt = masker.Hide(diag.Line(r.Account.Source(d.Pos.File), int(d.Pos.Line)))
				}
				if compile.Own(d.Pos) != "" { // nobody can mend a built-in type's parts
					faults = append(faults, d)
				}
			}
			if (s.Provider == "execute" || s.Provider == "script") && certain && slices.Contains(s.Actions, "run") && props.Get("creates").IsNull() {
				warn("command runs every time", `Give it creates, only_if or not_if, or action = "nothing" and a notification.`, "%s runs, and counts as a change, in every run.")
			}
			if s.Provider == "execute" && holdsSecret(props.Get("command")) {
				warn("secret in arguments", "Pass it as input, or in environment.", "Any user can see the secret in the command of %s while it runs.")
			}
			content := props.Get("content")
			secret := holdsSecret(content) || s.Private && !content.IsNull() || masker.Finds(content.Str())
			if mode, _ := resources.ModeBits(props.Get("mode")); secret && mode&0o004 != 0 && !slices.Contains(s.Actions, "delete") {
				warn("secret is world-readable", `Give it a mode such as "0600" or "0640".`, "%s holds a secret, and its mode lets other users read it.")
			}
			for _, action := range s.PartActions() {
				walk(s.Parts[action], certain && slices.Contains(s.Actions, action) && !slices.Contains(s.Super, action))
			}
		}
	}
	walk(r.Plan.Steps, true)
	return faults
}
