package value_test

import (
	"errors"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/internal/value/valuetest"
)

func parse(t *testing.T, text string) value.Value {
	t.Helper()
	v, err := value.ParseJSON("f.json", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestNumbers(t *testing.T) {
	huge := new(big.Int).Lsh(big.NewInt(1), 70)
	up, down := value.BigInt(huge), value.BigInt(new(big.Int).Neg(huge))
	if up.Int() != math.MaxInt64 || down.Int() != math.MinInt64 || up.BigInt().Cmp(huge) != 0 || down.Float() != -0x1p70 {
		t.Errorf("2**70 reads as %d, %d, %v and %v", up.Int(), down.Int(), up.BigInt(), down.Float())
	}
	if !value.BigInt(big.NewInt(7)).Equal(value.Int(7)) || value.Int(1).Equal(value.Float(1)) || value.Int(1).Equal(value.Bool(true)) {
		t.Error("an int must equal the same int, and nothing else")
	}
	for f, want := range map[float64]string{0: "0.0", 100: "100.0", 1e15: "1000000000000000.0", 1e16: "1e+16", 1e-4: "0.0001", 1e-5: "1e-05", math.Inf(-1): "-inf"} {
		if got := value.FormatFloat(f); got != want {
			t.Errorf("FormatFloat(%v) = %s, want %s", f, got, want)
		}
	}
}

func TestAccessorsOfAnotherKindGiveZero(t *testing.T) {
	blob := value.Blob("sha256:0", 3)
	if blob.Bool() || blob.Int() != 0 || blob.Float() != 0 || blob.Str() != "" || blob.List() != nil || blob.Map() != nil || blob.Pieces() != nil || blob.Opaque() != nil {
		t.Error("a blob reads as something else")
	}
	if hash, size := value.String("s").Blob(); hash != "" || size != 0 {
		t.Error("a string reads as a blob")
	}
}

func TestStringsTakesOneOrSeveral(t *testing.T) {
	for text, want := range map[string][]string{`null`: nil, `"a"`: {"a"}, `["a", 1]`: {"a", "1"}} {
		if got := parse(t, text).Strings(); !slices.Equal(got, want) {
			t.Errorf("%s gives %q, want %q", text, got, want)
		}
	}
}

func TestBriefCutsBetweenCharacters(t *testing.T) {
	if got, want := value.String(strings.Repeat("é", 99)).Brief(), `"`+strings.Repeat("é", 39)+"..."; got != want {
		t.Errorf("got %q", got)
	}
}

func TestMapKeepsOrderAtAnySize(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, order, model := &value.Map{}, []string{}, map[string]int64{}
		for step, n := range rapid.SliceOfN(rapid.IntRange(-20, 60), 60, 200).Draw(t, "steps") {
			key := strconv.Itoa(max(n, -n))
			before, size := m, m.Len()
			m = m.Clone()
			if n < 0 {
				m.Delete(key)
				delete(model, key)
				order = slices.DeleteFunc(order, func(k string) bool { return k == key })
			} else {
				if _, has := model[key]; !has {
					order = append(order, key)
				}
				m.Set(key, value.Int(int64(step)))
				model[key] = int64(step)
			}
			if _, has := m.Lookup(key); has != (n >= 0) || before.Len() != size {
				t.Fatalf("step %d went wrong, or changed the original", n)
			}
		}
		if !slices.Equal(m.Keys(), order) || slices.ContainsFunc(order, func(k string) bool { return m.Get(k).Int() != model[k] }) {
			t.Fatalf("got %s, want %v in the order %v", m.Value(), model, order)
		}
	})
}

func TestMerge(t *testing.T) {
	const lowText = `{"a":{"x":1,"y":[1]},"b":{"x":1}}`
	low := parse(t, lowText)
	got := value.Merge(low, parse(t, "\n"+`{"c":1,"b":null,"a":{"y":[2]}}`), value.Higher)
	x, _ := got.Dig("a", "x")
	y, _ := got.Dig("a", "y")
	if got.String() != `{"a":{"x":1,"y":[2]},"b":null,"c":1}` || x.Origin.Line != 1 || y.Origin.Line != 2 || low.String() != lowText {
		t.Errorf("got %s from lines %d and %d, leaving %s", got, x.Origin.Line, y.Origin.Line, low)
	}
}

func TestUnion(t *testing.T) {
	got := value.Union(parse(t, `[1, 1.0, "1", {"a":1,"b":2}, [], {}]`).List(), parse(t, `[{"b":2,"a":1}, [], 1, null]`).List())
	if want := `[1,1.0,"1",{"a":1,"b":2},[],{},null]`; value.List(got...).String() != want {
		t.Errorf("got %s, want %s", value.List(got...), want)
	}
	rapid.Check(t, func(t *rapid.T) {
		items := rapid.SliceOf(valuetest.Data()).Draw(t, "items")
		var want []value.Value
		for _, item := range items {
			if !slices.ContainsFunc(want, item.Equal) {
				want = append(want, item)
			}
		}
		if got := value.Union(items, items); !slices.EqualFunc(got, want, value.Value.Equal) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func command(argv ...string) value.Piece { return value.Piece{Command: argv} }

func TestDeferredText(t *testing.T) {
	if plain := value.Text(value.Piece{Literal: "a"}, value.Piece{Literal: "b"}); !plain.Equal(value.String("ab")) {
		t.Errorf("literals gave %s", plain)
	}
	text := value.Text(value.Piece{Literal: "a"}, value.Piece{Literal: " "}, command("pw"), value.Piece{})
	if len(text.Pieces()) != 2 || text.Equal(value.Text(command("pw"))) {
		t.Errorf("pieces: %v", text.Pieces())
	}
	origin := diag.At("f", 3, 0)
	list := value.List(value.Filtered(value.Filtered(text, "shell_quote"), "json").At(origin), value.Filtered(text, "b64encode"), value.Int(1))
	got, err := list.Resolve(func(argv []string) (string, error) { return argv[0], nil })
	if err != nil || got.String() != `["\"'a pw'\"","YSBwdw==",1]` || got.List()[0].Origin != origin || got.HasDeferred() || !list.HasDeferred() {
		t.Errorf("got %s, %v", got, err)
	}
	failure := errors.New("no such secret")
	if _, err := list.Resolve(func([]string) (string, error) { return "", failure }); !errors.Is(err, failure) {
		t.Errorf("got %v, want the command's error", err)
	}
	if _, err := value.Text(value.Piece{Filter: "rot13"}).Resolve(nil); err == nil {
		t.Error("an unknown filter was applied")
	}
}

func TestShellQuote(t *testing.T) {
	for text, want := range map[string]string{"": "''", "a-1/b.c": "a-1/b.c", "~": "'~'", "$a *": "'$a *'", "it's": `'it'"'"'s'`, "a\n": "'a\n'", "\xff": "'\xff'"} {
		if got := value.ShellQuote(text); got != want {
			t.Errorf("ShellQuote(%q) = %q, want %q", text, got, want)
		}
	}
}
