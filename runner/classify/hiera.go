package classify

import (
	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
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
}

func (hr *Hiera) builtins() []interp.Builtin {
	return []interp.Builtin{{
		Usage: "lookup(key, default, merge = None)",
		Doc: "Reads a key from Hiera. Dots go on into its value. Without `default`, an absent key is an error that lists the files searched. " +
			"`merge` is `\"first\"`, `\"unique\"`, `\"hash\"` or `\"deep\"`, or a dict of `strategy` and options; if unset, `lookup_options` decide.",
		Example: "for server in lookup(\"ntp::servers\", default = [\"pool.ntp.org\"], merge = \"unique\"):\n    log(server)",
		Where:   interp.Anywhere, Call: hr.lookupBuiltin,
	}}
}

// current returns the node's Hiera. While site.star runs its constants still change,
// so each lookup there starts afresh.
func (hr *Hiera) current() *hiera.Hiera {
	if hr.data == nil || hr.star.Place == interp.InSite {
		hr.data = hiera.New(hr.star.Files.Repo, hr.scope)
	}
	return hr.data
}

// Lookup reads one key, and masks its value if that is sensitive.
func (hr *Hiera) Lookup(key string, merge *hiera.Merge) (*hiera.Answer, error) {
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
