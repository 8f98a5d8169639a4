package classify

import (
	"slices"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
	"simmer/runner/hiera"
	"simmer/runner/interp"
	"simmer/runner/plan"
)

// Hiera reads the repo's Hiera data as one node sees it.
type Hiera struct {
	// AddSecret takes each secret that an answer names. It is set before the first lookup.
	AddSecret func(plan.Secret)

	star  *interp.Interpreter
	scope hiera.Scope
	data  *hiera.Hiera

	variables starlark.Callable // from hiera_variables
	seen      *value.Map        // what that has answered since the levels' files were worked out
}

func (hr *Hiera) builtins() []interp.Builtin {
	return []interp.Builtin{{
		Usage: "lookup(key, default, merge = None)",
		Doc: "Reads a key from Hiera. Dots go on into its value. Without `default`, an absent key is an error that lists the files searched. " +
			"`merge` is `\"first\"`, `\"unique\"`, `\"hash\"` or `\"deep\"`, or a dict of `strategy` and options; if unset, `lookup_options` decide.",
		Example: "for server in lookup(\"ntp::servers\", default = [\"pool.ntp.org\"], merge = \"unique\"):\n    log(server)",
		Where:   interp.Anywhere, Call: hr.lookupBuiltin,
	}, {
		Usage: "hiera_variables(function)",
		Doc: "Gives Hiera more variables for `%{...}`, for the rest of the compile. `function` takes a name as it is written, up to the first dot, " +
			"and returns the value, or `None` to leave it to the constants and facts. Code that was imported from Puppet shows its scopes in this way.",
		Example: "hiera_variables(lambda name: current_recipe() if name == \"recipe\" else None)",
		Where:   interp.InRecipe | interp.InExpansion, Call: hr.variablesBuiltin,
	}}
}

func (hr *Hiera) variablesBuiltin(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	if err := eval.Unpack("hiera_variables", args, kwargs, "function", &hr.variables); err != nil {
		return nil, err
	}
	hr.scope.Caller, hr.seen, hr.data = hr.variable, &value.Map{}, nil
	return starlark.None, nil
}

// variable asks the function of hiera_variables, and notes its answer. Outside all recipes there is no one to ask.
func (hr *Hiera) variable(name string) (value.Value, error) {
	if hr.star.Place&(interp.InRecipe|interp.InExpansion|interp.InTemplate|interp.InCallback) == 0 {
		hr.seen.Set(name, value.Value{})
		return value.Value{}, nil
	}
	result, err := hr.star.Callback(hr.variables, starlark.String(name))
	if err != nil {
		return value.Value{}, err
	}
	v, err := eval.ToValue(result, hr.star.Caller())
	hr.seen.Set(name, v)
	return v, err
}

// followVariables sees that no level keeps the files that an earlier value of a variable gave it.
func (hr *Hiera) followVariables() error {
	for _, before := range slices.Clone(hr.seen.Entries()) {
		now, err := hr.variable(before.Key)
		if err != nil {
			return err
		}
		if !now.Equal(before.Value) {
			hr.current().Relocate()
			hr.seen = &value.Map{}
			break
		}
	}
	return nil
}

// current returns the node's Hiera. While site.star runs its constants still change,
// so each lookup there starts afresh.
func (hr *Hiera) current() *hiera.Hiera {
	if hr.data == nil {
		hr.data = hiera.New(hr.star.Files.Repo, hr.scope)
	} else if hr.star.Place == interp.InSite {
		hr.data.SetScope(hr.scope)
	}
	return hr.data
}

// Lookup reads one key, and masks its value if that is sensitive.
func (hr *Hiera) Lookup(key string, merge *hiera.Merge) (*hiera.Answer, error) {
	if err := hr.followVariables(); err != nil {
		return nil, err
	}
	answer, err := hr.current().Lookup(key, merge)
	if err != nil {
		return nil, err
	}
	answer.Value.Secrets(func(name string) {
		if s, found := hr.data.Secret(name); found {
			hr.AddSecret(s)
		}
	})
	if answer.Sensitive {
		hr.star.Masks.Add(answer.Value)
	}
	return answer, nil
}

// Missing returns the error for a key that Lookup did not find.
func (hr *Hiera) Missing(answer *hiera.Answer) *diag.Diagnostic { return hr.data.Missing(answer) }

func (hr *Hiera) lookupBuiltin(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var key string
	var fallback starlark.Value
	strategy := starlark.Value(starlark.None)
	if err := eval.Unpack("lookup", args, kwargs, "key", &key, "default?", &fallback, "merge?", &strategy); err != nil {
		return nil, err
	}
	hr.star.NoteDataRead("lookup")
	written, err := eval.ToValue(strategy, hr.star.Caller())
	if err != nil {
		return nil, err
	}
	merge, err := hiera.ParseMerge(written)
	if err != nil {
		return nil, err
	}
	switch answer, err := hr.Lookup(key, merge); {
	case err != nil:
		return nil, err
	case answer.Found:
		return eval.FromValue(answer.Value), nil
	case fallback != nil:
		return fallback, nil
	default:
		return nil, hr.data.Missing(answer)
	}
}
