package value

import (
	"strconv"
	"strings"
)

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

// StructuredSecret starts the name of a secret whose value may be a list or a map. Its parts are secrets too.
const StructuredSecret = "encrypted:"

// WithoutStructuredSecrets returns v with placeholders for those that stand alone, which a run could not
// open as text if they turned out to be lists or maps.
func (v Value) WithoutStructuredSecrets() Value {
	out, _ := v.Rewrite(func(leaf Value) (Value, error) {
		if leaf.kind == DeferredKind && len(leaf.Pieces()) == 1 && strings.HasPrefix(leaf.Pieces()[0].Secret, StructuredSecret) {
			return leaf.Placeholders(), nil
		}
		return leaf, nil
	})
	return out
}

// SecretPart returns the name of the part of a structured secret that is under key.
func SecretPart(name, key string) string { return name + "[" + strconv.Quote(key) + "]" }

// SplitSecret undoes SecretPart, as often as it can. Other names come back whole.
func SplitSecret(name string) (whole string, keys []string) {
	at := strings.Index(name, `["`)
	if at < 0 || !strings.HasPrefix(name, StructuredSecret) {
		return name, nil
	}
	for rest := name[at:]; rest != ""; {
		quoted, err := strconv.QuotedPrefix(rest[1:])
		if err != nil {
			return name, nil
		}
		key, _ := strconv.Unquote(quoted) // QuotedPrefix has checked it
		keys, rest = append(keys, key), strings.TrimPrefix(rest[1+len(quoted):], "]")
	}
	return name[:at], keys
}
