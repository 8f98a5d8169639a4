package fetch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"simmer/internal/diag"
	"simmer/internal/value"
)

// An input is one entry under "inputs", and what was fetched for it.
type input struct {
	name    string
	address address
	pos     diag.Pos

	copy  inputCopy
	value value.Value
	stale error // why the copy is the last good one
}

// An inputCopy is an input as the store keeps it.
type inputCopy struct {
	Format int    `json:"format"`
	Source string `json:"source"`
	validators
	Text string `json:"text"`
}

func (s *Source) inputFile(in *input) string { return s.store.path("inputs", in.address.key()+".json") }

// fetchInputs fetches all inputs at once, or if old takes their last good copies.
func (s *Source) fetchInputs(ctx context.Context, inputs []input, old bool) (*value.Map, error) {
	if len(inputs) == 0 {
		return nil, nil
	}
	ctx, cancel := s.limited(ctx)
	defer cancel()
	errs := make([]error, len(inputs))
	var fetching sync.WaitGroup
	for i := range inputs {
		fetching.Go(func() { errs[i] = s.fetchInput(ctx, &inputs[i], old) })
	}
	fetching.Wait()
	values := value.NewMap(len(inputs))
	var faults diag.List
	for i, in := range inputs {
		values.Set(in.name, in.value)
		if errs[i] != nil {
			faults.Add(diag.New(in.pos, "cannot fetch input", "Input %s, from %s: %v.", in.name, in.address.place, errs[i]).
				WithHint("There is no earlier copy to use. Mend its URL, or its server."))
		}
	}
	return values, faults.Err()
}

func (s *Source) fetchInput(ctx context.Context, in *input, old bool) (err error) {
	if s.spec.Signers != "" && strings.HasPrefix(in.address.place, "http:") {
		return errors.New("inputs are not signed, so a node with trusted signers takes them only over https")
	}
	var kept inputCopy
	if readRecord(s.inputFile(in), &kept) != nil {
		kept = inputCopy{} // a fresh one replaces it
	}
	file := "input(" + in.name + ")"
	err = errors.New("the new one may be what breaks the compile")
	if !old {
		var body bytes.Buffer
		in.copy = inputCopy{Format: format, Source: in.address.place}
		if in.copy.validators, err = get(ctx, in.address, kept.validators, value.MaxFileSize, &body); err == nil {
			in.copy.Text = body.String()
			if in.value, err = value.ParseJSON(file, body.Bytes()); err == nil {
				return nil
			}
			err = fmt.Errorf("it is not JSON, at line %d", diag.From(err)[0].Pos.Line)
		}
	}
	if kept.Format == 0 {
		return err
	}
	if !errors.Is(err, errUnchanged) {
		in.stale = fmt.Errorf("using the last good copy of input %s, from %s: %w", in.name, in.address.place, err)
	}
	in.copy = kept
	in.value, err = value.ParseJSON(file, []byte(kept.Text))
	return err
}

func staleInputs(inputs []input) (warnings []error) {
	for _, in := range inputs {
		if in.stale != nil {
			warnings = append(warnings, in.stale)
		}
	}
	return warnings
}

// keepInputs makes inputs that have compiled the last good ones.
func (s *Source) keepInputs(inputs []input) error {
	for i := range inputs {
		err := s.store.create()
		if err == nil {
			err = writeRecord(s.inputFile(&inputs[i]), inputs[i].copy)
		}
		if err != nil {
			return fmt.Errorf("cannot keep a copy of input %s: %w", inputs[i].name, err)
		}
	}
	return nil
}
