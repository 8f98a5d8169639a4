package value

import "strings"

// Secrets calls visit with the name of each secret that v stands for, repeats too.
func (v Value) Secrets(visit func(name string)) {
	var walk func(pieces []Piece)
	walk = func(pieces []Piece) {
		for _, p := range pieces {
			if p.Secret != "" {
				visit(p.Secret)
			}
			walk(p.Of)
		}
	}
	if v.HasDeferred() {
		_, _ = v.Rewrite(func(leaf Value) (Value, error) {
			if leaf.kind == DeferredKind {
				walk(leaf.Pieces())
			}
			return leaf, nil
		})
	}
}

// Reveal is Resolve for text that may hold secrets, whose values secret gives. It
// tells derived what each filter makes of text that holds one, since that gives the
// secret away too.
func (v Value) Reveal(run func(argv []string) (string, error), secret func(name string) (string, error), derived func(text string)) (Value, error) {
	if !v.HasDeferred() {
		return v, nil
	}
	r := resolver{run: run, secret: secret, derived: derived}
	return v.Rewrite(func(leaf Value) (Value, error) {
		if leaf.kind != DeferredKind {
			return leaf, nil
		}
		text, err := r.pieces(leaf.Pieces())
		return String(text), err
	})
}

// Placeholders returns v for people to read, with "<secret NAME>" or "<deferred COMMAND>"
// in place of what is not known yet.
func (v Value) Placeholders() Value {
	shown, err := v.Reveal(
		func(argv []string) (string, error) { return "<deferred " + strings.Join(argv, " ") + ">", nil },
		func(name string) (string, error) { return "<secret " + name + ">", nil },
		func(string) {})
	if err != nil { // a filter of a later release
		return v
	}
	return shown
}
