package hiera

import (
	"cmp"
	"slices"
	"strings"

	"simmer/internal/diag"
	"simmer/internal/value"
)

// A Strategy is a way to make one value of those that several levels hold.
type Strategy uint8

// The strategies.
const (
	First  Strategy = iota // the highest value
	Unique                 // all values in one flat list, without repeats
	Hash                   // the keys of all dicts, each with its highest value
	Deep                   // dicts and lists merged at every depth
)

func strategyNames() []string { return []string{"first", "unique", "hash", "deep"} }

// String returns the name that ParseMerge reads.
func (s Strategy) String() string { return strategyNames()[s] }

// A Merge is a strategy with its options, which only Deep has.
type Merge struct {
	Strategy Strategy
	// KnockoutPrefix marks a string that removes itself from the next lower value.
	KnockoutPrefix string
	// SortMergedArrays sorts each list that comes of a merge.
	SortMergedArrays bool
	// MergeHashArrays merges two lists of dicts item by item.
	MergeHashArrays bool

	// Origin is where it was written, if in a file.
	Origin diag.Pos
}

// ParseMerge reads a merge as Puppet takes it: a strategy's name, or a dict of
// "strategy" and options. Null gives nil.
func ParseMerge(v value.Value) (*Merge, error) {
	if v.IsNull() {
		return nil, nil
	}
	name := v
	if v.Kind() == value.MapKind {
		name = v.Map().Get("strategy")
	}
	strategy := slices.Index(strategyNames(), name.Str())
	if strategy < 0 {
		return nil, diag.New(cmp.Or(name.Origin, v.Origin), "invalid merge", "The strategy is %s.", name.Brief()).
			WithHint(diag.Choices(name.Str(), strategyNames()))
	}
	m := &Merge{Strategy: Strategy(strategy), Origin: v.Origin}
	for key, option := range v.Map().All() {
		want := value.BoolKind
		switch key {
		case "strategy":
			continue
		case "knockout_prefix":
			want, m.KnockoutPrefix = value.StringKind, option.Str()
		case "sort_merged_arrays":
			m.SortMergedArrays = option.Bool()
		case "merge_hash_arrays":
			m.MergeHashArrays = option.Bool()
		case "merge_debug":
		default:
			return nil, diag.New(option.Origin, "invalid merge", "There is no option %q.", key).
				WithHint(diag.Choices(key, []string{"knockout_prefix", "merge_hash_arrays", "sort_merged_arrays"}))
		}
		switch {
		case m.Strategy != Deep:
			return nil, diag.New(option.Origin, "invalid merge", "The %s strategy has no options.", m.Strategy).
				WithHint("Remove " + key + ", or use the deep strategy.")
		case !option.IsNull() && option.Kind() != want, option.Equal(value.String("")):
			return nil, diag.New(option.Origin, "invalid merge", "%s cannot be %s.", key, option.Brief()).
				WithHint(`Write a prefix such as "--" in quotes, and the other options as true or false.`)
		}
	}
	return m, nil
}

// fold merges what the sources hold for key, the highest first.
func fold[T any](m Merge, key string, sources []T, get func(T) (value.Value, bool, error)) (merged value.Value, found bool, err error) {
	for _, source := range sources {
		v, ok, err := get(source)
		switch {
		case err != nil || !ok:
		case found:
			merged, err = m.pair(key, merged, v)
		case len(sources) > 1:
			merged, found = m.prepare(v), true
		default:
			merged, found = v, true
		}
		if err != nil {
			return value.Value{}, false, err
		}
	}
	return merged, found, nil
}

// prepare gives a value the form that the strategy's results have.
func (m Merge) prepare(v value.Value) value.Value {
	if m.Strategy != Unique {
		return v
	}
	return value.List(value.Union(v.AppendFlat(nil))...).At(v.Origin)
}

func (m Merge) pair(key string, high, low value.Value) (value.Value, error) {
	refuse := func(v, other value.Value, takes string) (value.Value, error) {
		d := diag.New(v.Origin, "cannot merge values", "%s is of type %s here, but the %s strategy takes %s.", key, v.Kind(), m.Strategy, takes).
			WithHint("Give it the same type at every level, or use another strategy.").WithNote(other.Origin, "it would be merged with this")
		if m.Origin.File != "" {
			d = d.WithNote(m.Origin, "the strategy is chosen here")
		}
		return value.Value{}, d
	}
	switch {
	case m.Strategy == Deep:
		return m.deep(key, high, low)
	case m.Strategy == Unique && (low.IsNull() || low.Kind() == value.MapKind):
		return refuse(low, high, "lists, strings, numbers and bools")
	case m.Strategy == Unique:
		return m.prepare(value.List(high, low).At(high.Origin)), nil
	case high.Kind() != value.MapKind:
		return refuse(high, low, "dicts")
	case low.Kind() != value.MapKind:
		return refuse(low, high, "dicts")
	}
	merged := low.Map().Clone()
	for _, e := range high.Map().Entries() {
		merged.Put(e)
	}
	return merged.Value().At(high.Origin), nil
}

// unset reports whether Ruby takes v for false.
func unset(v value.Value) bool { return v.IsNull() || v.Equal(value.Bool(false)) }

// deep follows the gem that Puppet uses, quirks and all, since existing data
// leans on them: null and an empty dict hide nothing, and what only high has is
// merged with itself, which sorts its lists and drops its knock-outs.
func (m Merge) deep(key string, high, low value.Value) (_ value.Value, err error) {
	switch {
	case high.IsNull():
		return low, nil
	case unset(low):
		return high, nil
	case high.Kind() == value.ListKind:
		return m.deepLists(key, high, low)
	case m.knocksOut(high):
		return value.String("").At(high.Origin), nil
	case high.Kind() == value.MapKind && high.Map().Len() == 0 && low.Kind() != value.MapKind:
		return low, nil
	case high.Kind() != value.MapKind:
		return high, nil
	}
	merged, entries := low.Map().Clone(), high.Map().Entries()
	if low.Kind() != value.MapKind { // high takes its place at the first key, and meets itself at the others
		merged, entries = high.Map().Clone(), entries[1:]
	}
	for _, e := range entries {
		under := merged.Get(e.Key)
		if unset(under) {
			under = e.Value
		}
		if e.Value, err = m.deep(key, e.Value, under); err != nil {
			return value.Value{}, err
		}
		merged.Put(e)
	}
	return merged.Value().At(high.Origin), nil
}

func (m Merge) knocksOut(v value.Value) bool {
	return m.KnockoutPrefix != "" && strings.HasPrefix(v.Str(), m.KnockoutPrefix)
}

func (m Merge) deepLists(key string, high, low value.Value) (_ value.Value, err error) {
	var upper []value.Value
	gone := map[string]bool{}
	for _, item := range high.List() {
		if m.knocksOut(item) {
			gone[item.Str()], gone[strings.TrimPrefix(item.Str(), m.KnockoutPrefix)] = true, true
		} else {
			upper = append(upper, item)
		}
	}
	if low.Kind() != value.ListKind {
		return value.List(upper...).At(high.Origin), nil
	}
	merged := slices.DeleteFunc(slices.Clone(low.List()), func(item value.Value) bool {
		return gone[""] || gone[item.Str()] // the prefix alone knocks out everything
	})
	notMap := func(v value.Value) bool { return v.Kind() != value.MapKind }
	if m.MergeHashArrays && !slices.ContainsFunc(upper, notMap) && !slices.ContainsFunc(merged, notMap) {
		both := min(len(upper), len(merged))
		for i := 0; i < both && err == nil; i++ {
			merged[i], err = m.deep(key, upper[i], merged[i])
		}
		merged = append(merged, upper[both:]...)
	} else {
		merged = value.Union(merged, upper)
	}
	if m.SortMergedArrays && err == nil {
		err = sortList(key, merged)
	}
	return value.List(merged...).At(high.Origin), err
}

func sortList(key string, items []value.Value) (err error) {
	isNumber := func(v value.Value) bool { return v.Kind() == value.IntKind || v.Kind() == value.FloatKind }
	var compare func(a, b value.Value) int
	compare = func(a, b value.Value) int {
		switch {
		case isNumber(a) && isNumber(b):
			return cmp.Or(cmp.Compare(a.Float(), b.Float()), cmp.Compare(a.Int(), b.Int()))
		case a.Kind() == value.StringKind && b.Kind() == value.StringKind:
			return strings.Compare(a.Str(), b.Str())
		case a.Kind() == value.ListKind && b.Kind() == value.ListKind:
			return slices.CompareFunc(a.List(), b.List(), compare)
		case err == nil && !a.Equal(b):
			err = diag.New(a.Origin, "cannot merge values",
				"A list in %s cannot be sorted: it holds values of type %s and %s.", key, a.Kind(), b.Kind()).
				WithHint("Make the items all strings or all numbers, or remove sort_merged_arrays.").WithNote(b.Origin, "the other is here")
		}
		return 0
	}
	slices.SortStableFunc(items, compare)
	return err
}
