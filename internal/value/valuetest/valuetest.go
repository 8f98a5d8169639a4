// Package valuetest draws random values for property tests.
package valuetest

import (
	"math"
	"math/big"
	"strings"

	"pgregory.net/rapid"

	"simmer/internal/value"
)

// JSON draws the values that plain JSON can hold.
func JSON() *rapid.Generator[value.Value] {
	text := rapid.Map(Text(), value.String)
	return nested(rapid.OneOf(scalar(), text), text, 3)
}

// Data draws those, and also int keys, raw bytes and floats that are not finite.
func Data() *rapid.Generator[value.Value] {
	raw := rapid.Map(rapid.SliceOfN(rapid.ByteMin(0xf0), 1, 4), func(b []byte) string { return string(b) })
	text := rapid.Map(rapid.OneOf(Text(), raw), value.String)
	odd := rapid.Map(rapid.SampledFrom([]float64{math.NaN(), math.Inf(1), math.Inf(-1)}), value.Float)
	return nested(rapid.OneOf(scalar(), text, odd), rapid.OneOf(text, integer()), 3)
}

// Text draws UTF-8, much of it made of what means something to a parser.
func Text() *rapid.Generator[string] {
	marks := rapid.SampledFrom([]string{
		"a", "b", "\n", "\n", " ", ":", "-", "#", "no", "null", "0", "1", ".", "e", "_", "<<", "---", "'", `"`, `\`,
		"\t", "\r", "\u0085", "\u2028", "\ufeff", "$bytes", "$pairs", "$deferred",
	})
	anything := rapid.String().Filter(func(s string) bool { return !strings.Contains(s, "\ufdd0") }) // the evaluator reserves it
	return rapid.OneOf(anything, rapid.Map(rapid.SliceOfN(marks, 0, 6), func(parts []string) string { return strings.Join(parts, "") }))
}

func integer() *rapid.Generator[value.Value] {
	huge := func(n int64) value.Value { return value.BigInt(new(big.Int).Lsh(big.NewInt(n), 64)) }
	return rapid.OneOf(rapid.Map(rapid.Int64(), value.Int), rapid.Map(rapid.Int64(), huge))
}

func scalar() *rapid.Generator[value.Value] {
	return rapid.OneOf(rapid.Just(value.Value{}), rapid.Map(rapid.Bool(), value.Bool), integer(), rapid.Map(rapid.Float64(), value.Float))
}

func nested(leaf, key *rapid.Generator[value.Value], depth int) *rapid.Generator[value.Value] {
	if depth == 0 {
		return leaf
	}
	inner := nested(leaf, key, depth-1)
	list := rapid.Map(rapid.SliceOfN(inner, 0, 4), func(items []value.Value) value.Value { return value.List(items...) })
	dict := rapid.Custom(func(t *rapid.T) value.Value {
		m := &value.Map{}
		for _, k := range rapid.SliceOfN(key, 0, 4).Draw(t, "keys") {
			m.Put(value.Entry{Key: k.String(), KeyKind: k.Kind(), Value: inner.Draw(t, "value")})
		}
		return m.Value()
	})
	return rapid.OneOf(leaf, list, dict)
}
