package fetch

import (
	"context"
	"errors"
	"fmt"

	"simmer/internal/value"
)

// Extras are what a repo's simmer.yaml has had fetched.
type Extras struct {
	Cookbooks map[string]string // the folders of the locked cookbooks, by name
	Inputs    *value.Map
	Warnings  []error // of inputs that are old copies

	inputs []input
}

// Extras fetches the locked cookbooks and the inputs of the repo in dir. With oldInputs it
// takes the inputs' last good copies.
func (s *Source) Extras(ctx context.Context, dir string, oldInputs bool) (e Extras, err error) {
	needs, err := readNeeds(dir)
	if err != nil {
		return e, err
	}
	e.Cookbooks, err = s.cookbooks(ctx, dir, needs)
	if err != nil {
		return e, err
	}
	e.Inputs, err = s.fetchInputs(ctx, needs.inputs, oldInputs)
	e.inputs, e.Warnings = needs.inputs, staleInputs(needs.inputs)
	return e, err
}

// Adopt makes a revision and its inputs the last good ones.
func (s *Source) Adopt(ctx context.Context, rev *Revision, e Extras) error {
	err := s.MarkGood(ctx, rev)
	if errors.Is(err, ErrRefused) {
		return err
	}
	return errors.Join(err, s.keepInputs(e.inputs))
}

// BothFailed adds the failure of the last good revision, if any, to that of the new one.
func BothFailed(first, second error) error {
	if second == nil || second.Error() == first.Error() {
		return first
	}
	// The result wraps no diagnostics, or those alone would be shown.
	both := fmt.Errorf("%s\nThe last good revision fails too: %s", first.Error(), second.Error())
	for _, kind := range []error{ErrDown, ErrRefused} {
		if errors.Is(first, kind) {
			return failure{both, kind}
		}
	}
	return both
}
