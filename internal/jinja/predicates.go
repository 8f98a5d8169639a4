package jinja

import (
	"slices"

	"go.starlark.net/starlark"

	"simmer/internal/eval"
)

func declareTests() []declaration {
	return []declaration{
		{"defined", "Holds if the variable, key or field exists.", "{{ port is defined }}",
			holds(func(c *call) bool { return !c.meanings.isUnset(c.subject) })},
		{"undefined", "Holds if the variable, key or field does not exist.", "{{ port is undefined }}",
			holds(func(c *call) bool { return c.meanings.isUnset(c.subject) })},
		{"none", "Holds for `none`.", "{{ none is none }}", ofKind(func(v val) bool { return v == starlark.None })},
		{"true", "Holds for `true` itself, and not for other true values.", "{{ 1 is true }}", ofKind(func(v val) bool { return v == starlark.True })},
		{"false", "Holds for `false` itself, and not for other false values.", "{{ 0 is false }}", ofKind(func(v val) bool { return v == starlark.False })},
		{"boolean", "Holds for `true` and `false`.", "{{ true is boolean }}", ofKind(isA[starlark.Bool])},
		{"integer", "Holds for an int.", "{{ 80 is integer }}", ofKind(isA[starlark.Int])},
		{"float", "Holds for a float.", "{{ 1.5 is float }}", ofKind(isA[starlark.Float])},
		{"number", "Holds for an int, a float or a bool.", "{{ 80 is number }}", ofKind(func(v val) bool { return numeric(v) != nil })},
		{"string", "Holds for a string, and for deferred text.", "{{ 'a' is string }}", ofKind(isText)},
		{"mapping", "Holds for a dict.", "{{ {} is mapping }}", ofKind(isA[starlark.Mapping])},
		{"sequence", "Holds for a list, a tuple, a string or a dict.", "{{ [] is sequence }}", ofKind(isCollection)},
		{"iterable", "Holds for what a loop can go over, which includes strings.", "{{ [] is iterable }}",
			ofKind(func(v val) bool { return isBlank(v) || isCollection(defined(v)) })},
		{"callable", "Holds for a function or a macro.", "{{ range is callable }}", ofKind(isA[starlark.Callable])},
		{"escaped", "Holds for what `escape` or `safe` returned.", "{{ 'a' | safe is escaped }}", holds(func(c *call) bool { return isMarkup(c.subject) })},
		{"lower", "Holds for text whose letters are all in lower case.", "{{ 'web1' is lower }}", holds(func(c *call) bool { return isLower(c.str(c.subject)) })},
		{"upper", "Holds for text whose letters are all in upper case.", "{{ 'WEB1' is upper }}", holds(func(c *call) bool { return isUpper(c.str(c.subject)) })},
		{"odd", "Holds for an odd number.", "{{ 3 is odd }}", holds(func(c *call) bool { return c.leaves(integer(2), 1) })},
		{"even", "Holds for an even number.", "{{ 4 is even }}", holds(func(c *call) bool { return c.leaves(integer(2), 0) })},
		{"divisibleby(num)", "Holds if dividing by `num` leaves nothing.", "{{ 9 is divisibleby 3 }}", holds(func(c *call) bool { return c.leaves(c.args[0], 0) })},
		{"eq equalto ==(other)", "Holds if the value equals `other`. `select` also knows it as `==`.", "{{ 1 is eq 1 }}", comparing("==")},
		{"ne !=(other)", "Holds if the value differs from `other`. `select` also knows it as `!=`.", "{{ 1 is ne 2 }}", comparing("!=")},
		{"lt lessthan <(other)", "Holds if the value is less than `other`. `select` also knows it as `<`.", "{{ 1 is lt 2 }}", comparing("<")},
		{"le <=(other)", "Holds if the value is at most `other`. `select` also knows it as `<=`.", "{{ 1 is le 2 }}", comparing("<=")},
		{"gt greaterthan >(other)", "Holds if the value is greater than `other`. `select` also knows it as `>`.", "{{ 2 is gt 1 }}", comparing(">")},
		{"ge >=(other)", "Holds if the value is at least `other`. `select` also knows it as `>=`.", "{{ 2 is ge 1 }}", comparing(">=")},
		{"in(seq)", "Holds if `seq` contains the value.", "{{ 1 is in [1, 2] }}", comparing("in")},
		{"contains(item)", "Holds if the value contains `item`.", "{{ [1, 2] is contains 1 }}", holds(func(c *call) bool { return c.contains(c.subject, c.args[0]) })},
		{"subset issubset(other)", "Holds if `other` contains each of the value's items.", "{{ [1] is subset [1, 2] }}", holds(func(c *call) bool { return c.within(c.subject, c.args[0]) })},
		{"superset issuperset(other)", "Holds if the value contains each item of `other`.", "{{ [1, 2] is superset [1] }}", holds(func(c *call) bool { return c.within(c.args[0], c.subject) })},
		{"sameas(other)", "Holds if the value is the very same list or dict as `other`, or an equal value of another kind and the same type.",
			"{{ 0 is sameas false }}", holds(sameAs)},
		{"filter", "Holds for the name of a filter.", "{{ 'upper' is filter }}",
			holds(func(c *call) bool { return HasFilter(c.str(c.subject)) || c.addedFilter(c.str(c.subject)) != nil })},
		{"test", "Holds for the name of a test.", "{{ 'odd' is test }}", holds(func(c *call) bool { return library().tests.find(c.str(c.subject)) != nil })},
	}
}

func holds(test func(*call) bool) func(*call) val {
	return func(c *call) val { return starlark.Bool(test(c)) }
}

// ofKind makes a test that needs no content, so that it takes deferred and
// undefined values, and does not count as reading all of a View.
func ofKind(test func(val) bool) func(*call) val {
	return holds(func(c *call) bool {
		if isA[*eval.View](c.subject) {
			return test(c.subject)
		}
		return test(must(eval.Plain(c.subject)))
	})
}

func comparing(op string) func(*call) val {
	return holds(func(c *call) bool { return c.compare(op, c.subject, c.args[0]) })
}

func isA[T any](v val) bool {
	_, ok := v.(T)
	return ok
}

func isCollection(v val) bool {
	return isText(v) || isA[starlark.Iterable](v) || isA[starlark.Indexable](v)
}

func (c *call) leaves(divisor val, rest int) bool {
	return c.equal(c.arithmetic("%", c.number(c.subject), c.number(divisor)), integer(rest))
}

func (c *call) within(part, whole val) bool {
	return !slices.ContainsFunc(c.items(part), func(item val) bool { return !c.contains(whole, item) })
}

func sameAs(c *call) bool {
	switch c.subject.(type) {
	case *starlark.List, *starlark.Dict, *undefined:
		return c.subject == c.args[0]
	}
	return c.subject.Type() == c.args[0].Type() && c.equal(c.subject, c.args[0])
}
