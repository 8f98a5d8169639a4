package compile

import (
	"context"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/manual"
	"simmer/runner/hiera"
)

func lookupBuiltins() []builtin {
	return []builtin{{
		Entry: manual.Entry{
			Name: "lookup", Usage: "lookup(key, default, merge = None)",
			Doc: "Reads a key from Hiera. Dots go on into its value. Without `default`, an absent key is an error that lists the files searched. " +
				"`merge` is `\"first\"`, `\"unique\"`, `\"hash\"` or `\"deep\"`, or a dict of `strategy` and options; if unset, `lookup_options` decide.",
			Example: "for server in lookup(\"ntp::servers\", default = [\"pool.ntp.org\"], merge = \"unique\"):\n    log(server)",
		},
		where: anywhere, call: (*compiler).lookupBuiltin,
	}}
}

// data returns the node's Hiera. While site.star runs its constants still change,
// so each lookup there starts afresh.
func (c *compiler) data() *hiera.Hiera {
	if c.hiera == nil || c.place == inSite {
		c.hiera = hiera.New(c.repo, hiera.Scope{Node: c.plan.Node, Environment: c.plan.Environment, Constants: c.site.constants, Facts: c.facts.at})
	}
	return c.hiera
}

func (c *compiler) lookup(key string, merge *hiera.Merge) (*hiera.Answer, error) {
	answer, err := c.data().Lookup(key, merge)
	if err == nil && answer.Sensitive {
		c.mask(answer.Value)
	}
	return answer, err
}

func (c *compiler) lookupBuiltin(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var key string
	var fallback starlark.Value
	strategy := starlark.Value(starlark.None)
	if err := eval.Unpack("lookup", args, kwargs, "key", &key, "default?", &fallback, "merge?", &strategy); err != nil {
		return nil, err
	}
	c.noteDataRead("lookup")
	written, err := eval.ToValue(strategy, c.machine.Caller())
	if err != nil {
		return nil, err
	}
	merge, err := hiera.ParseMerge(written)
	if err != nil {
		return nil, err
	}
	switch answer, err := c.lookup(key, merge); {
	case err != nil:
		return nil, err
	case answer.Found:
		return eval.FromValue(answer.Value), nil
	case fallback != nil:
		return fallback, nil
	default:
		return nil, c.hiera.Missing(answer)
	}
}

// A Finding is the outcome of Lookup.
type Finding struct {
	*hiera.Answer
	// Missing is the error to give if the key was not found.
	Missing  *diag.Diagnostic
	Warnings diag.List
}

// Lookup reads one key from Hiera as the node's recipes would. It classifies the
// node, and needs no run list. Its error is a diag.List.
func Lookup(ctx context.Context, in Input, key string, merge *hiera.Merge) (*Finding, error) {
	c := newCompiler(in)
	found := &Finding{}
	if err := c.watch(ctx, func() {
		if !c.identify() {
			return
		}
		var err error
		if found.Answer, err = c.lookup(key, merge); err == nil && !found.Found {
			found.Missing = c.hiera.Missing(found.Answer)
		}
		c.report(err)
	}); err != nil {
		return nil, err
	}
	found.Warnings = c.faults
	return found, nil
}
