package ruby

import (
	"slices"
	"strings"
	"sync"

	"simmer/internal/lazy"
	"simmer/tools/importer/code"
	"simmer/tools/importer/rubyast"
)

// A method is one way to translate one of Ruby's. The first that fits a call is taken.
type method struct {
	names       string
	least, most int        // arguments
	on          code.Kinds // the receiver must be known to be one of these
	// form is as code.Fill takes it, or names a function of the support cookbook. Where Jinja
	// writes it otherwise, that follows after " :: ".
	form  string
	gives code.Kinds // zero means what the receiver is
}

const (
	many     = 99
	anything = code.Any
	sequence = code.Str | code.List
	data     = code.Str | code.List | code.Dict
	optional = code.Nil
)

// rubyMethods gives the rows for each name. A row has a plain form for anything only where
// that fails on each receiver for which it would differ.
var rubyMethods = sync.OnceValue(func() map[string][]method {
	return byName(slices.Concat(objectMethods(), stringMethods(), collectionMethods(), numberMethods()))
})

// rareMethods gives those that yield to a dialect's method of the same name.
var rareMethods = sync.OnceValue(func() map[string][]method {
	return byName([]method{
		{"scheme", 0, 0, anything, `$0["#uri"]["scheme"]`, anything},
		{"user", 0, 0, anything, `$0["#uri"]["user"]`, anything},
		{"password", 0, 0, anything, `$0["#uri"]["password"]`, anything},
		{"host", 0, 0, anything, `$0["#uri"]["host"]`, anything},
		{"port", 0, 0, anything, `$0["#uri"]["port"]`, anything},
		{"path", 0, 0, anything, `$0["#uri"]["path"]`, anything},
		{"query", 0, 0, anything, `$0["#uri"]["query"]`, anything},
		{"class", 0, 0, anything, "rb_class", class},
		{"to_string", 0, 0, address, "rb_address_in_full", code.Str},
		{"casecmp", 1, 1, anything, "rb_compare_folded", code.Int},
		{"encode force_encoding", 1, 1, anything, "rb_as_utf8", code.Str},
		{"center", 1, 2, anything, "rb_center", code.Str},
		{"squeeze", 0, 1, anything, "rb_squeeze", code.Str},
		{"swapcase", 0, 0, anything, "rb_swapcase", code.Str},
		{"rpartition", 1, 1, anything, "list($0.rpartition($1)) :: $0.rpartition($1) | list", code.List},
		{"hex", 0, 0, anything, "rb_hex", code.Int},
		{"ord", 0, 0, anything, "rb_ord", code.Int},
		{"chr", 0, 0, anything, "rb_chr", code.Str},
		{"bytes", 0, 0, anything, "rb_bytes", code.List},
		{"bytesize", 0, 0, anything, "rb_bytesize", code.Int},
		{"source", 0, 0, code.Pattern, "$0.pattern", code.Str},
		{"each_cons", 1, 1, anything, "rb_runs", code.List},
		{"each_index", 0, 0, anything, "list(range(len($0))) :: range($0 | length) | list", code.List},
		{"lazy entries", 0, 0, anything, "rb_each", code.List},
		{"minmax", 0, 0, anything, "rb_minmax", code.List},
		{"sum", 1, 1, anything, "rb_sum", anything},
		{"key", 1, 1, anything, "rb_key", anything},
		{"at", 1, 1, anything, "rb_at", anything},
		{"transpose", 0, 0, anything, "rb_transpose", code.List},
		{"rotate", 0, 1, anything, "rb_rotate", code.List},
		{"rindex", 1, 1, anything, "rb_last_index", code.Int | optional},
		{"one?", 0, 0, anything, "rb_one", code.Bool},
		{"delete_at", 1, 1, anything, "rb_delete_at", anything},
		{"insert", 2, many, anything, "rb_insert", code.List},
		{">>", 1, 1, anything, "rb_shift_right", code.Int},
		{"^", 1, 1, anything, "rb_one_of", code.Int | code.Bool},
		{"modulo", 1, 1, anything, "rb_modulo", code.Number},
		{"div", 1, 1, anything, "floor($0 // $1)", code.Int},
		{"divmod", 1, 1, anything, "[floor($0 // $1), $0 % $1]", code.List},
		{"fdiv", 1, 1, anything, "rb_float_divide", code.Float},
		{"truncate to_int", 0, 0, anything, "rb_to_i", code.Int},
		{"succ next", 0, 0, anything, "rb_succ", code.Int},
		{"pred", 0, 0, anything, "$0 - 1", code.Int},
		{"downto", 1, 1, anything, "list(range($0, $1 - 1, -1)) :: range($0, $1 - 1, -1) | list", code.List},
		{"step", 1, 2, anything, "rb_step", code.List},
	})
})

func byName(rows []method) map[string][]method {
	table := map[string][]method{}
	for _, m := range rows {
		for name := range strings.FieldsSeq(m.names) {
			table[name] = append(table[name], m)
		}
	}
	return table
}

func objectMethods() []method {
	return []method{
		{"+@ freeze to_sym intern to_str itself", 0, 0, anything, "$0", 0},
		{"dup clone", 0, 0, code.Str | code.Number, "$0", 0},
		{"dup clone", 0, 0, anything, "rb_copy", 0},
		{"inspect", 0, 0, anything, "ruby.inspect($0)", code.Str},
		{"to_json", 0, 0, anything, "json.encode($0)", code.Str},
		{"respond_to?", 1, 1, anything, "rb_responds", code.Bool},
		{"<=>", 1, 1, anything, "rb_compare", code.Int},
		{"===", 1, 1, anything, "rb_case_equal", code.Bool},
		{"update <<", 1, 1, digest, "rb_append", digest},
		{"update", 1, 1, anything, "rb_update", code.Dict},
		{"hexdigest", 0, 0, digest, `sha256("".join($0))`, code.Str},
		{"ipv4?", 0, 0, anything, `ip.version($0["network"]) == 4`, code.Bool},
		{"ipv6?", 0, 0, anything, `ip.version($0["network"]) == 6`, code.Bool},
		{"mask", 1, 1, address, "rb_mask", address},
		{"include?", 1, 1, address, "rb_address_include", code.Bool},
		{"netmask", 0, 0, anything, `$0["netmask"]`, code.Str},
		{"prefix", 0, 0, anything, `$0["prefix"]`, anything},
		{"satisfied_by?", 1, 1, anything, "version.satisfies($1, $0)", code.Bool},
		{"captures", 0, 0, anything, "rb_captures", code.List},
	}
}

func stringMethods() []method {
	return []method{
		{"upcase", 0, 0, anything, "$0.upper()", code.Str},
		{"downcase", 0, 0, anything, "$0.lower()", code.Str},
		{"capitalize", 0, 0, anything, "$0.capitalize()", code.Str},
		{"strip", 0, 0, anything, "$0.strip()", code.Str},
		{"lstrip", 0, 0, anything, "$0.lstrip()", code.Str},
		{"rstrip", 0, 0, anything, "$0.rstrip()", code.Str},
		{"start_with?", 1, 1, anything, "$0.startswith($1)", code.Bool},
		{"start_with?", 2, 2, anything, "$0.startswith(($1, $2))", code.Bool},
		{"end_with?", 1, 1, anything, "$0.endswith($1)", code.Bool},
		{"end_with?", 2, 2, anything, "$0.endswith(($1, $2))", code.Bool},
		{"delete_prefix", 1, 1, anything, "$0.removeprefix($1)", code.Str},
		{"delete_suffix", 1, 1, anything, "$0.removesuffix($1)", code.Str},
		{"casecmp?", 1, 1, anything, "$0.lower() == $1.lower()", code.Bool},
		{"start_with?", 1, many, anything, "rb_starts_with", code.Bool},
		{"end_with?", 1, many, anything, "rb_ends_with", code.Bool},
		{"chomp", 0, 1, anything, "rb_chomp", code.Str},
		{"chop", 0, 0, anything, "rb_chop", code.Str},
		{"split", 0, 2, anything, "rb_split", code.List},
		{"lines each_line", 0, 0, anything, "rb_lines", code.List},
		{"chars each_char", 0, 0, anything, "rb_chars", code.List},
		{"gsub", 2, 2, anything, "rb_gsub", code.Str},
		{"sub", 2, 2, anything, "rb_sub", code.Str},
		{"scan", 1, 1, anything, "rb_scan", code.List},
		{"tr", 2, 2, anything, "rb_tr", code.Str},
		{"ljust", 1, 2, anything, "rb_ljust", code.Str},
		{"rjust", 1, 2, anything, "rb_rjust", code.Str},
		{"shelljoin", 0, 0, anything, "rb_shelljoin", code.Str},
		{"partition", 1, 1, anything, "list($0.partition($1)) :: $0.partition($1) | list", code.List},
		{"shellescape", 0, 0, anything, "rb_shellescape", code.Str},
	}
}

func collectionMethods() []method {
	return []method{
		{"size length count", 0, 0, code.List | code.Dict, "len($0) :: $0 | length", code.Int},
		{"size length count", 0, 0, anything, "rb_size", code.Int},
		{"count", 1, 1, anything, "rb_count", code.Int},
		{"empty?", 0, 0, data, "not $0 :: $0 | length == 0", code.Bool},
		{"empty?", 0, 0, anything, "rb_is_empty", code.Bool},
		{"include? member? key? has_key?", 1, 1, anything, "in", code.Bool},
		{"value? has_value?", 1, 1, anything, "$1 in $0.values()", code.Bool},
		{"keys each_key", 0, 0, anything, "$0.keys() :: $0.keys() | list", code.List},
		{"values each_value", 0, 0, anything, "$0.values() :: $0.values() | list", code.List},
		{"fetch", 1, 1, anything, "$0[$1] :: rb_fetch", anything},
		{"fetch", 2, 2, code.Dict, "$0.get($1, $2)", anything},
		{"fetch", 2, 2, anything, "rb_fetch", anything},
		{"dig", 1, many, anything, "rb_dig", anything},
		{"slice", 1, many, code.Dict, "rb_only", code.Dict},
		{"slice", 2, 2, sequence, "rb_at", sequence | optional},
		{"slice", 1, many, anything, "rb_slice_of", anything},
		{"except", 1, many, anything, "rb_except", code.Dict},
		{"values_at", 1, many, anything, "rb_values_at", code.List},
		{"invert", 0, 0, anything, "rb_invert", code.Dict},
		{"merge", 1, many, anything, "rb_merge", code.Dict},
		{"store", 2, 2, anything, "rb_store", anything},
		{"delete", 1, 1, anything, "rb_delete", anything},
		{"each each_pair", 0, 0, anything, "rb_each", code.List},
		{"each_with_index", 0, 1, anything, "rb_with_index", code.List},
		{"each_slice", 1, 1, anything, "rb_slices", code.List},
		{"to_a", 0, 0, anything, "rb_to_a", code.List},
		{"to_h to_hash", 0, 0, anything, "rb_to_h", code.Dict},
		{"first", 0, 0, anything, "rb_first", anything},
		{"first take", 1, 1, anything, "rb_take", code.List},
		{"last", 0, 0, anything, "rb_last", anything},
		{"last", 1, 1, anything, "rb_last", code.List},
		{"drop", 1, 1, anything, "rb_drop", code.List},
		{"sort", 0, 0, anything, "rb_sort", code.List},
		{"min", 0, 0, anything, "rb_min", anything},
		{"max", 0, 0, anything, "rb_max", anything},
		{"sum", 0, 0, anything, "rb_sum", anything},
		{"uniq", 0, 0, anything, "rb_uniq", code.List},
		{"compact", 0, 0, anything, "rb_compact", 0},
		{"flatten", 0, 1, anything, "rb_flatten", code.List},
		{"reverse reverse_each", 0, 0, anything, "rb_reverse", 0},
		{"index find_index", 1, 1, anything, "rb_index", code.Int | optional},
		{"join", 0, 1, anything, "rb_join", code.Str},
		{"zip", 1, 1, anything, "rb_zip", code.List},
		{"product", 1, 1, anything, "rb_product", code.List},
		{"any?", 0, 0, anything, "rb_any", code.Bool},
		{"any?", 1, 1, anything, "rb_any_equal", code.Bool},
		{"all?", 0, 0, anything, "rb_all", code.Bool},
		{"none?", 0, 0, anything, "rb_none", code.Bool},
		{"<< push append", 1, many, anything, "rb_push", code.List},
		{"unshift prepend", 1, many, anything, "rb_unshift", code.List},
		{"concat", 1, 1, anything, "rb_concat", code.List},
		{"shift", 0, 0, anything, "rb_shift", anything},
		{"pop", 0, 0, anything, "rb_pop", anything},
		{"clear", 0, 0, anything, "$0.clear()", optional},
	}
}

func numberMethods() []method {
	return []method{
		{"to_i", 0, 0, code.Int, "$0", code.Int},
		{"to_i", 0, 1, anything, "rb_to_i", code.Int},
		{"to_f", 0, 0, anything, "rb_to_f", code.Float},
		{"to_s", 1, 1, anything, "rb_in_base", code.Str},
		{"round", 0, 0, anything, "round($0) :: rb_round", code.Int},
		{"round", 1, 1, anything, "round($0, $1) :: rb_round", code.Number},
		{"ceil", 0, 0, anything, "ceil($0)", code.Int},
		{"floor", 0, 0, anything, "floor($0)", code.Int},
		{"abs", 0, 0, anything, "abs($0) :: $0 | abs", code.Number},
		{"zero?", 0, 0, code.Number, "$0 == 0", code.Bool},
		{"zero?", 0, 0, anything, "$0 + 0 == 0", code.Bool},
		{"positive?", 0, 0, anything, "$0 > 0", code.Bool},
		{"negative?", 0, 0, anything, "$0 < 0", code.Bool},
		{"even?", 0, 0, anything, "$0 % 2 == 0", code.Bool},
		{"odd?", 0, 0, anything, "$0 % 2 == 1", code.Bool},
		{"between?", 2, 2, anything, "$1 <= $0 and $0 <= $2", code.Bool},
		{"clamp", 2, 2, anything, "rb_clamp", code.Number},
		{"**", 1, 1, anything, "rb_power", code.Number},
		{"times", 0, 0, anything, "list(range($0)) :: range($0) | list", code.List},
		{"upto", 1, 1, anything, "list(range($0, $1 + 1)) :: range($0, $1 + 1) | list", code.List},
	}
}

func (m method) takes(n *rubyast.Node) bool { return len(n.Args) >= m.least && len(n.Args) <= m.most }

// formGlobals finds the names of functions and modules in a form.
var formGlobals = lazy.Regexp(`(?:^|[ (])([a-z][a-z0-9]*)[(.]`)

func (m method) translate(t *Translator, subject code.Expr, n *rubyast.Node) code.Expr {
	if m.most == many && slices.ContainsFunc(n.Args, func(arg *rubyast.Node) bool { return arg.Is(rubyast.Splat) }) {
		t.Helper(m.form, subject)
		return t.Apply(m.form, []code.Item{{Value: subject}, {Label: "*", Value: t.Array(n.Args)}}).Giving(m.gives)
	}
	operands := append([]code.Expr{subject}, t.Expressions(n.Args)...)
	gives := m.gives
	if gives == 0 {
		gives = subject.Kinds
	}
	return t.Fill(m.form, gives, operands...)
}

// Fill writes a form of a table.
func (t *Translator) Fill(form string, gives code.Kinds, operands ...code.Expr) code.Expr {
	forms := strings.Split(form, " :: ")
	form = forms[min(int(t.Language), len(forms)-1)]
	switch {
	case form == "$0":
		return operands[0].Giving(gives)
	case form == "in":
		return code.Compare(operands[1], "in", operands[0])
	case form == "not $0":
		return code.Negate(operands[0])
	case !strings.ContainsAny(form, "$.["):
		return t.Helper(form, operands...).Giving(gives)
	}
	for _, found := range formGlobals().FindAllStringSubmatch(strings.Replace(form, "[", ".", 1), -1) {
		t.Global(found[1])
	}
	return code.Fill(form, gives, operands...)
}
