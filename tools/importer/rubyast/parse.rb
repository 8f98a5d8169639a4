# Makes the tree of a Ruby source, as rubyast.File describes it, for package parser.
# It parses, and never runs, what it is given.
require "json"
require "ripper"

Node = RubyVM::AbstractSyntaxTree::Node

# Ripper knows the comments, and the line of a syntax error.
class Scanner < Ripper
  attr_reader :fault

  def comments = @comments ||= []

  def on_comment(text) = comments << { line: lineno, text: text.chomp.scrub }

  def on_embdoc(text) = on_comment("# #{text}")

  def on_parse_error(message) = @fault ||= { line: lineno, text: message.scrub }

  alias compile_error on_parse_error
end

# Tree turns Ruby's own nodes, which differ between its versions, into ours.
class Tree
  NAMES = { LVAR: "local", DVAR: "local", IVAR: "field", GVAR: "global", NTH_REF: "global", BACK_REF: "global" }.freeze
  TARGETS = { LASGN: "local", DASGN: "local", DASGN_CURR: "local", IASGN: "field", CDECL: "constant" }.freeze

  def initialize(source)
    @lines = source.lines
  end

  def body(n)
    return [] unless n.is_a?(Node)
    return n.children.flat_map { |child| body(child) } if %i[BLOCK BEGIN].include?(n.type)

    [node(n)]
  end

  def node(n)
    return { kind: "nil" } unless n.is_a?(Node)

    span = { line: n.first_lineno, column: n.first_column, endLine: n.last_lineno, endColumn: n.last_column }
    span.merge(shape(n, *n.children) || { kind: "other" })
  end

  private

  def shape(n, a = nil, b = nil, c = nil, d = nil, e = nil, *)
    case n.type
    when :NIL, :TRUE, :FALSE, :SELF then { kind: n.type.to_s.downcase }
    when :LIT, :STR, :SYM, :INTEGER, :FLOAT, :REGX then literal(a)
    when :DSTR, :DSYM then { kind: "interpolation", args: parts(n) }
    when :XSTR, :DXSTR then { kind: "command", args: parts(n) }
    when :DREGX then { kind: "regexp", args: parts(n), text: closing(n)[/[a-z]*\z/] }
    when :EVSTR, :ONCE then node(a)
    when :LIST, :ZLIST, :VALUES, :SPLAT, :ARGSCAT, :ARGSPUSH then { kind: "array", args: list(n) }
    when :HASH then { kind: "hash", args: pairs(a), braces: opening(n).start_with?("{") }
    when :DOT2, :DOT3 then { kind: "range", name: n.type == :DOT2 ? ".." : "...", args: [node(a), node(b)] }
    when *NAMES.keys then { kind: NAMES[n.type], name: a.to_s.delete_prefix("@") }
    when :CONST, :COLON2, :COLON3 then constant(n) && { kind: "constant", name: constant(n) }
    when *TARGETS.keys then { kind: "assign", receiver: target(n), args: [node(n.children.last)] }
    when :MASGN then c ? nil : { kind: "assign", receiver: target(n), args: [node(a)] }
    when :ATTRASGN then assign_member(a, b, list(c))
    when :OP_ASGN_OR, :OP_ASGN_AND then update(target(c), b, c.children.last)
    when :OP_ASGN1 then update(call(a, :[], c), b, d)
    when :OP_ASGN2 then update(call(a, c, nil), d, e)
    when :VCALL, :FCALL then call(nil, a, b)
    when :CALL, :OPCALL then call(a, b, c)
    when :QCALL then call(a, b, c).merge(safe: true)
    when :MATCH2, :MATCH3 then c ? nil : { kind: "call", name: "=~", receiver: node(b), args: [node(a)] }
    when :ITER then node(a).slice(:kind, :name, :receiver, :args, :safe).merge(block: block(b))
    when :LAMBDA then { kind: "call", name: "lambda", block: block(a) }
    when :FOR then for_loop(a, b)
    when :AND, :OR then { kind: n.type.to_s.downcase, args: n.children.map { |child| node(child) } }
    when :IF then { kind: "if", receiver: node(a), body: body(b), else: body(c) }
    when :UNLESS then { kind: "if", receiver: negated(a), body: body(b), else: body(c) }
    when :WHILE then c ? { kind: "while", receiver: node(a), body: body(b) } : nil
    when :UNTIL then c ? { kind: "while", receiver: negated(a), body: body(b) } : nil
    when :CASE, :CASE2 then cases(a, b)
    when :BLOCK, :BEGIN then { kind: "begin", body: body(n) }
    when :RETURN, :NEXT, :BREAK, :DEFINED then { kind: n.type.to_s.downcase, args: [node(a)] }
    when :YIELD then { kind: "yield", args: list(a) }
    when :ZSUPER, :SUPER then { kind: "super" }
    when :RESCUE then c ? nil : { kind: "rescue", name: list(b.children[0]).map { |e| e[:name] }.join(","), body: body(a), else: body(b.children[-2]) }
    when :DEFN then block(b).slice(:params, :body).merge(kind: "def", name: a)
    when :DEFS then block(c).slice(:params, :body).merge(kind: "def", name: b, receiver: node(a))
    when :MODULE then { kind: "module", name: constant(a), body: body(b.children.last) }
    when :CLASS then { kind: "class", name: constant(a), args: b ? [node(b)] : [], body: body(c.children.last) }
    when :SCLASS then { kind: "singleton", receiver: node(a), body: body(b.children.last) }
    end
  end

  def literal(value)
    case value
    when String then text(value)
    when Symbol then text(value.to_s)&.merge(kind: "symbol")
    when Integer then { kind: "integer", text: value.to_s }
    when Float then value.finite? ? { kind: "float", text: value.to_s } : nil
    when Regexp then { kind: "regexp", args: [text(value.source) || { kind: "other" }], text: value.inspect.b[/[a-z]*\z/] }
    end
  end

  def text(value)
    value = value.dup.force_encoding("UTF-8")
    { kind: "string", text: value } if value.valid_encoding?
  end

  def opening(n) = @lines[n.first_lineno - 1].b[n.first_column..].to_s

  def closing(n) = @lines[n.last_lineno - 1].b[0...n.last_column]

  def parts(n)
    first, second, rest = n.children
    [text(first.to_s) || { kind: "other" }, *(second && [node(second)]), *list(rest)]
  end

  def list(n)
    return [] unless n

    a, b = n.children
    case n.type
    when :LIST, :VALUES, :ZLIST then n.children.compact.map { |child| node(child) }
    when :ARGSPUSH then list(a) + [node(b)]
    when :ARGSCAT then list(a) + list(b)
    when :SPLAT then [{ kind: "splat", args: [node(a)] }]
    else [{ kind: "splat", args: [node(n)] }]
    end
  end

  def pairs(n)
    (n ? n.children[0...-1] : []).each_slice(2).map do |key, value|
      key ? { kind: "pair", args: [node(key), node(value)] } : { kind: "splat", args: [node(value)] }
    end
  end

  def constant(n)
    a, b = n.children
    case n.type
    when :CONST, :COLON3 then a.to_s
    when :COLON2 then a ? constant(a)&.+("::#{b}") : b.to_s
    end
  end

  def target(n)
    a, b, rest = n.children
    if n.type == :MASGN && !rest
      { kind: "targets", args: b.children.compact.map { |child| target(child) } }
    elsif TARGETS.key?(n.type) && a.is_a?(Symbol)
      { kind: TARGETS[n.type], name: a.to_s.delete_prefix("@") }
    elsif n.type == :ATTRASGN && b == :[]=
      call(a, :[], rest)
    else
      { kind: "other" }
    end
  end

  def assign_member(receiver, name, args)
    member = { kind: "call", receiver: node(receiver), name: name.to_s.chomp("="), args: args[0...-1] }
    { kind: "assign", receiver: member, args: [args.last] }
  end

  def update(target, operator, value) = { kind: "update", receiver: target, name: operator, args: [node(value)] }

  def negated(n) = node(n).slice(:line, :column, :endLine, :endColumn).merge(kind: "call", name: "!", receiver: node(n))

  def call(receiver, name, args)
    made = { kind: "call", name: name, receiver: receiver && node(receiver) }
    return made.merge(args: list(args)) unless args&.type == :BLOCK_PASS

    made.merge(args: list(args.children[0]), block: passed_block(node(args.children[1])))
  end

  # &:name stands for a block that calls that method.
  def passed_block(given)
    return given.merge(kind: "other") unless given[:kind] == "symbol"

    item = { kind: "local", name: "item" }
    { kind: "block", params: [item], body: [given.merge(kind: "call", name: given[:text], receiver: item)] }
  end

  def for_loop(items, scope)
    _, args, code = scope.children
    { kind: "call", name: "each", receiver: node(items), block: { kind: "block", params: [target(args.children[1])], body: body(code) } }
  end

  def cases(subject, arm)
    arms = []
    while arm&.type == :WHEN
      tests, code, arm = arm.children
      arms << { kind: "when", args: list(tests), body: body(code) }
    end
    { kind: "case", receiver: subject && node(subject), args: arms, else: body(arm) }
  end

  def block(scope)
    names, args, code = scope.children
    { kind: "block", line: scope.first_lineno, endLine: scope.last_lineno, params: args ? params(names, *args.children) : [], body: body(code) }
  end

  def params(names, count, unpacked, optional, _, after, _, rest, keywords, others, block)
    groups = unpacked&.type == :BLOCK ? unpacked.children : [unpacked].compact
    all = names.first(count).map { |name| name ? { kind: "local", name: name } : target(groups.shift) }
    all += chain(optional, "optional")
    all << { kind: "splat", name: rest } if rest
    all << { kind: "other" } if after.positive? || rest == :NODE_SPECIAL_EXCESSIVE_COMMA
    all += chain(keywords, "keyword")
    all << { kind: "keywords", name: others.children[0] } if others && others.children[0]
    all << { kind: "block", name: block } if block
    all
  end

  def chain(n, kind)
    return [] unless n

    name, default = n.children[0].children
    [{ kind: kind, name: name, args: default.is_a?(Node) ? [node(default)] : [] }] + chain(n.children[1], kind)
  end
end

def parse_source(source)
  scanner = Scanner.new(source)
  scanner.parse
  return { fault: scanner.fault } if scanner.fault

  root = RubyVM::AbstractSyntaxTree.parse(source)
  { body: Tree.new(source).body(root.children.last), comments: scanner.comments }
rescue SyntaxError, StandardError => e
  { fault: { line: scanner.lineno || 1, text: e.message.scrub.lines.first.to_s.strip } }
end
