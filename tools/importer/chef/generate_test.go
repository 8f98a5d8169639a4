//go:build system

package chef

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
)

// grammar gives the ways to write a Ruby expression of each sort: S string, I integer, F float, B bool,
// L list of strings, N list of integers, H hash of integers, V any value. <X> stands for one of sort X.
// The first line of each needs no other.
var grammar = map[string][2]string{
	"S": {
		`"" ¦ "a" ¦ "web-01.example" ¦ " a  b " ¦ "é ü" ¦ "12abc" ¦ "x\n" ¦ "a,b,,c,," ¦ "%s {{ {% \"q\" \\" ¦ node["v"]["s"] ¦ node[:v][:empty] ¦ word`,
		`(<S> + <S>) ¦ "#{<V>}-#{<I>}" ¦ <S>.upcase ¦ <S>.capitalize ¦ <S>.strip ¦ <S>.chomp ¦ <S>.chop ¦ <S>.reverse ¦ <V>.to_s ¦ <V>.inspect ¦
		<L>.join(<S>) ¦ [<N>, <V>].join ¦ <S>.tr("a-c", "x") ¦ <S>.gsub(/[aeiou]/, "_") ¦ <S>.sub(/(\w)(\w)/, '\2\1') ¦ <S>.gsub(".", "-") ¦
		<S>.ljust(6, ".") ¦ <S>.rjust(4) ¦ format("%03d:%-4s|%.2f", <I>, <S>, <F>) ¦ ("%s=%d" % [<V>, <I>]) ¦ (<S> * 2) ¦ <S>.delete_suffix("a") ¦
		(<B> ? <S> : <S>) ¦ (case <V> when 0, 1 then "small" when nil then "nil" when /a/ then "a" when Array then "list" else "other" end) ¦
		File.join("/srv", "x#{<I>}") ¦ File.join(<S>, <S>) ¦ <S>.gsub(/^/, "  ") ¦ <S>.gsub(/^(.*)$/, '# \1') ¦ <S>.chomp("") ¦
		<S>.gsub(/[ a]/, "\\'") ¦ JSON.pretty_generate([<L>, <H>]) ¦ <S>.lines.map(&:split).map { |a, b| "#{a}=#{b}" }.join ¦ (<S> + "\n").gsub(/^/, ">") ¦
		 Regexp.escape(<S>) ¦ <I>.to_s(2) ¦ <H>.to_json ¦ <S>.delete("a") ¦ <S>.gsub(/[^[:alpha:]]/, "_") ¦ <L>.shelljoin ¦
		(<S> =~ /(\w+)/ ? $1 : "no") ¦ <S>.center(7, "ab") ¦ <S>.squeeze ¦ <S>.swapcase ¦ <V>.class.to_s ¦ <S>.gsub(/\w/) { |c| c * 2 } ¦
		Digest::MD5.hexdigest(Digest::SHA1.digest(<S>)) ¦ Base64.encode64(<S>)`,
	},
	"I": {
		`0 ¦ 1 ¦ 7 ¦ (-3) ¦ 0o17 ¦ 1_000 ¦ node["v"]["i"] ¦ node[:v][:zero] ¦ number`,
		`(<I> + <I>) ¦ (<I> - <I>) ¦ (<I> * <I>) ¦ (<I> / <I>) ¦ (<I> % <I>) ¦ (<I> ** 2) ¦ (-<I>) ¦ <I>.abs ¦ <S>.to_i ¦ <F>.to_i ¦ <F>.round ¦ <F>.ceil ¦
		<S>.length ¦ <L>.size ¦ <H>.count ¦ <N>.sum ¦ <N>.inject(0) { |sum, n| sum + n * 2 } ¦ <N>.count(&:even?) ¦ <H>.fetch("z", <I>) ¦ (<S> <=> <S>) ¦
		<I>.clamp(0, 5) ¦ [<I>, <I>].max ¦ <L>.sum { |s| s.size } ¦ <S>.hex ¦ <S>.casecmp(<S>) ¦ <S>.count("a-c") ¦ (1 << 3) ¦ (<I> >> 1) ¦ <S>.bytesize`,
	},
	"F": {`0.5 ¦ 2.0 ¦ (-2.5) ¦ node["v"]["f"]`, `(<F> + <I>) ¦ (<I> / (<F>.abs + 1)) ¦ (<F> * <F>) ¦ <S>.to_f ¦ <I>.to_f ¦ <F>.round(1)`},
	"B": {
		`true ¦ false ¦ node["v"]["yes"] ¦ node["v"]["no"]`,
		`(!<V>) ¦ <V>.nil? ¦ (<V> == <V>) ¦ (<I> < <I>) ¦ (<S> >= <S>) ¦ (<B> && <B>) ¦ (<B> || <B>) ¦ <S>.empty? ¦ <L>.empty? ¦ <H>.empty? ¦ <S>.include?("a") ¦
		<L>.include?(<S>) ¦ <H>.key?("a") ¦ <S>.start_with?("a") ¦ <S>.match?(/^x$/) ¦ <S>.match?(/^$/) ¦ (<S> !~ /\d/) ¦ <N>.any? { |n| n > 1 } ¦ <N>.all?(&:positive?) ¦ [<V>].any? ¦
		<L>.none? { |s| s.empty? } ¦ <V>.is_a?(String) ¦ <V>.is_a?(Hash) ¦ (1..5).cover?(<I>) ¦ <I>.zero? ¦ <I>.odd? ¦ <I>.between?(0, 7) ¦
		(<V>.class == Array) ¦ (String === <V>) ¦ [Integer, NilClass].include?(<V>.class) ¦ <N>.one?(&:even?) ¦ <S>.match?(/x\Z/) ¦ <S>.start_with?(*<L>)`,
	},
	"L": {
		`[] ¦ %w[b a c a] ¦ node["v"]["l"]`,
		`[<S>, <S>] ¦ [*<L>, <S>] ¦ (<L> + <L>) ¦ (<L> - <L>) ¦ (<L> & <L>) ¦ (<L> | <L>) ¦ <S>.split ¦ <S>.split(",") ¦ <S>.split(/[-.]/, 2) ¦ <S>.chars ¦ <S>.lines ¦
		<S>.partition(" ") ¦ <L>.map.with_index(1) { |s, i| s * i } ¦
		<S>.scan(/\w/) ¦ <L>.sort ¦ <L>.uniq ¦ <L>.reverse ¦ <L>.drop(1) ¦ <L>.first(2) ¦ <L>.last(2) ¦ <H>.keys ¦ Array(<S>) ¦ <N>.map(&:to_s) ¦ <L>.map { |s| s + <S> } ¦
		<H>.map { |k, v| "#{k}=#{v}" } ¦ <L>.select { |s| s.size > 1 } ¦ <L>.reject(&:empty?) ¦ <L>.sort_by { |s| [s.size, s] } ¦ <L>.flat_map { |s| [s, s] } ¦
		<L>.each_with_index.map { |s, i| "#{i}#{s}" } ¦ <L>.map { |s| next "-" if s.empty?; s.upcase } ¦ <L>.each_with_object([]) { |s, all| all << s unless all.include?(s) } ¦
		<L>.sort { |a, b| b <=> a } ¦ <L>.grep(/a/) ¦ <L>.rotate ¦ <L>.take_while { |s| s > "a" } ¦ <L>.dup.insert(-1, <S>) ¦ ("a".."c").to_a`,
	},
	"N": {`[3, 0, 2] ¦ node["v"]["n"]`, `[<I>, <I>] ¦ (1..3).to_a ¦ <H>.values ¦ <N>.sort ¦ <N>.map { |n| n / 2 } ¦ [<N>, [<N>]].flatten ¦ [<I>, nil].compact ¦ <N>.filter_map { |n| n if n > 0 }`},
	"H": {
		`({}) ¦ ({ "b" => 2, "a" => 0 }) ¦ node["v"]["h"]`,
		`({ "k" => <I> }) ¦ <H>.merge(<H>) ¦ <H>.select { |_, v| v > 0 } ¦ <H>.reject { |k, _| k == "a" } ¦ <H>.transform_values { |v| v + 1 } ¦ <H>.sort.to_h ¦
		<L>.to_h { |s| [s, s.size] } ¦ <H>.except("a") ¦ <H>.merge(<H>) { |_, a, b| a + b } ¦ Hash[*["a", <I>]]`,
	},
	"V": {
		`nil ¦ node["v"]["missing"] ¦ node["v"]["zero"] ¦ node["v"]["empty"] ¦ node["v"]["no"]`,
		`<S> ¦ <I> ¦ <F> ¦ <B> ¦ <L> ¦ <H> ¦ (<V> || <V>) ¦ (<V> && <V>) ¦ (<V> ? <V> : <V>) ¦ (<V> if <B>) ¦ <L>.first ¦ <L>.last ¦ <N>.min ¦ <L>[<I>] ¦ <S>[<I>] ¦ <S>[1, 2] ¦
		<S>[1..] ¦ <L>[0...-1] ¦ <S>[/\d+/] ¦ <H>["a"] ¦ <H>[<S>] ¦ <H>.first ¦ <H>.dig("a") ¦ <V>&.to_s ¦ <L>.find { |s| s > "a" } ¦ <L>.index("a") ¦ (<S> =~ /b/) ¦ (("é" + <S>) =~ /\w/) ¦
		<N>.max_by { |n| -n } ¦ <L>.group_by(&:size) ¦ <N>.partition(&:even?) ¦ <L>.zip(<N>) ¦ Array(<V>) ¦ <N>.inject(:*) ¦ <N>.reduce { |a, b| a - b } ¦
		<L>.dup.uniq! ¦ <S>.dup.strip! ¦ <H>.key(0) ¦ <L>.index { |s| s.empty? } ¦ <N>.max { |a, b| b <=> a } ¦ <N>.each_cons(2).to_a`,
	},
}

// statementForms each leave their result in "out".
var statementForms = []string{
	"out = <V>",
	"out = <V>\nout ||= <V>",
	"out = <I>\nout += <I>",
	"if <V>\n  out = <V>\nend",
	"out = 0\n<N>.each do |n|\n  next unless n > 0\n  break if n > 5\n  out += n\nend",
	"out = <S>.dup\nout << <S> if <V>\nout << \"!\"",
	"out = <L>.dup\nout << <S>\nout.concat(<L>)\nout.uniq!",
	"out = {}\n<L>.each { |word| out[word] ||= word.size }\nout = [out, word]",
	"out = <I>.abs % 99\nout -= 3 while out > 2\nout += 1 until out.even?",
	"out = {}.tap do |all|\n  all[\"a\"] = [].tap { |inner| inner << <V> }\nend",
	"twice = lambda { |x| x.dup << <S> }\nout = [twice.call(<S>), twice.call(<L>), <H>.dup.merge!(<H>)]",
	"out = [1, 2]\nout[0], out[1] = out[1], <V>",
	"out = []\n<N>.each_slice(2) { |pair| out << pair }\n<L>.each.with_index(1) { |s, i| out << s * i }",
	"first, second = <L>\nout = [second, first]",
	"out = <<~TEXT\n  a #{<V>}\n    \"b\" \\\\\n  c \nTEXT",
	"out = []\n<H>.each_pair do |key, value|\n  seen = value if value > 0\n  out.push(key, seen)\nend",
}

// layouts are pieces of a template, in which <T> stands for more of them.
var layouts = []string{
	"text {{ a }} {% b %} {# c #} {\n", "a: <%= <V> %>\n", "<%= <S> -%>\n", "  <%= <I> %> <%= <S> %>  \n", "<%# note %>\n", "x<%# note %>\n", "<%% kept %>\n", "\n", "{<%= <I> %>}",
	"<% if <V> %>\n<T><% end %>\n", "  <%- unless <V> -%>\n<T>  <%- else -%>\n<T>  <%- end -%>\n", "a<% if <B> %>b<% end %>\n", "a <% if <B> -%>\nb<% end -%>\n",
	"<% <L>.each do |s| -%>\n  <%= s %>\n<T><% end -%>\n", "<% <H>.each do |k, v| %><%= k %>=<%= v %>;<% end %>\n", "<%== <S> %>\r\n", "<% if <B> %>\r\nb\r\n<% end %>\r\n",
	"<% show = lambda do |x| -%>\n[<%= x %>]\n<% end -%>\n<% show.call(<V>) %>\n", "<% n = 0; add = lambda { |x| n += x } %><%= add.call(<I>) %> <%= n %>\n",
	"<% <N>.each do |n| %><% 2.times { n += 1 } %><%= n %><% end %>\n",
	"<% total = 0 %>\n<% <N>.each { |n| total += n } %>\n<%= total %>\n", "<% case <I> %>\n<% when 0 %>\nzero\n<% else %>\nother\n<% end %>\n",
}

// A generator writes random Ruby.
type generator struct{ *rand.Rand }

func (g generator) pick(choices []string) string { return choices[g.IntN(len(choices))] }

// fill replaces each <X> of a form, at most depth deep.
func (g generator) fill(form string, depth int) string {
	return regexp.MustCompile(`<[A-Z]>`).ReplaceAllStringFunc(form, func(hole string) string {
		if hole == "<T>" && depth <= 0 {
			return "t\n"
		} else if hole == "<T>" {
			return g.fill(g.pick(layouts), depth-1)
		}
		forms := grammar[hole[1:2]][min(max(depth, 0), 1, g.IntN(5))]
		return g.fill(strings.TrimSpace(g.pick(strings.Split(forms, "¦"))), depth-1)
	})
}

func (g generator) recipe(i int) string {
	form := g.pick(statementForms)
	return fmt.Sprintf("word = \"b a\"\nnumber = 5\n%s\nfile \"/%d\" do\n  content out.inspect\nend\n", g.fill(form, 3), i)
}

func (g generator) template() string {
	return g.fill("<% word = \"b a\"; number = 5 %>\n<T><T><T>", 3)
}
