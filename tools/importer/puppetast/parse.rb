# Makes the tree of a manifest or a template, for package parser. Puppet's own parser
# makes the trees, and nothing in them is evaluated. tree.go describes the nodes.
require "json"
require "strscan"
require "puppet"
require "puppet/pops"

M = Puppet::Pops::Model
Lexer = Puppet::Pops::Parser::Lexer2

# The lexer skips comments, so they are noted as it does.
module Comments
  def skip(pattern)
    start = pos
    length = super
    comment = pattern.equal?(Lexer::PATTERN_COMMENT) || pattern.equal?(Lexer::PATTERN_MLCOMMENT)
    $comments[start] = string.byteslice(start, length) if comment && length && string.bytesize == $size
    length
  end
end
StringScanner.prepend(Comments)

def body(node)
  case node
  when nil, M::Nop then []
  when M::BlockExpression then node.statements.flat_map { |statement| body(statement) }
  else [tree(node)]
  end
end

def trees(nodes)
  nodes.map { |node| tree(node) }
end

def tree(node)
  return nil if node.nil? || node.is_a?(M::Nop)
  fields = literal(node) || operation(node) || control(node) || declaration(node) || definition(node) || { kind: "other" }
  place = { offset: node.offset, length: node.length, line: node.line }
  place.merge(fields).compact
end

def literal(node)
  case node
  when M::LiteralUndef then { kind: "undef" }
  when M::LiteralDefault then { kind: "default" }
  when M::LiteralBoolean then { kind: "bool", text: node.value.to_s }
  when M::LiteralInteger then { kind: "int", text: node.value.to_s, name: node.radix.to_s }
  when M::LiteralFloat then { kind: "float", text: node.value.to_s }
  when M::RenderStringExpression then { kind: "text", text: node.value }
  when M::LiteralString, M::QualifiedName then { kind: "string", text: node.value }
  when M::ReservedWord then { kind: "string", text: node.word }
  when M::LiteralRegularExpression then { kind: "regexp", text: node.value.source }
  when M::QualifiedReference then { kind: "type", name: node.cased_value }
  when M::HeredocExpression then tree(node.text_expr).merge(offset: node.offset, length: node.length, line: node.line)
  when M::ConcatenatedString then interpolation(trees(node.segments))
  when M::LiteralList then { kind: "list", args: trees(node.values) }
  when M::LiteralHash then { kind: "hash", args: trees(node.entries) }
  when M::KeyedEntry then { kind: "pair", left: tree(node.key), right: tree(node.value) }
  end
end

def interpolation(parts)
  return { kind: "string", text: parts.map { |part| part[:text] }.join } if parts.all? { |part| part[:kind] == "string" }
  { kind: "interpolation", args: parts.reject { |part| part[:kind] == "string" && part[:text].empty? } }
end

def binary(kind, name, node)
  { kind: kind, name: name, left: tree(node.left_expr), right: tree(node.right_expr) }
end

def operation(node)
  case node
  when M::ParenthesizedExpression, M::TextExpression then tree(node.expr) || { kind: "undef" }
  when M::VariableExpression then { kind: "variable", name: node.expr.value.to_s }
  when M::AssignmentExpression then binary("assign", node.operator, node)
  when M::RelationshipExpression then binary("relationship", node.operator, node)
  when M::AndExpression then binary("binary", "and", node)
  when M::OrExpression then binary("binary", "or", node)
  when M::InExpression then binary("binary", "in", node)
  when M::ArithmeticExpression, M::ComparisonExpression, M::MatchExpression then binary("binary", node.operator, node)
  when M::NotExpression then { kind: "not", value: tree(node.expr) }
  when M::UnaryMinusExpression then { kind: "minus", value: tree(node.expr) }
  when M::UnfoldExpression then { kind: "unfold", value: tree(node.expr) }
  when M::AccessExpression then { kind: "access", left: tree(node.left_expr), args: trees(node.keys) }
  when M::CallMethodExpression
    call(node, node.functor_expr.right_expr, [node.functor_expr.left_expr] + node.arguments)
  when M::CallExpression then call(node, node.functor_expr, node.arguments)
  end
end

def call(node, callee, arguments)
  named = callee.is_a?(M::QualifiedName)
  name = named ? callee.value.delete_prefix("::") : "new"
  args = trees(named ? arguments : [callee] + arguments)
  inline = parse(args[0][:text], true) if name == "inline_epp" && args[0] && args[0][:kind] == "string"
  { kind: "call", name: name, args: args, block: tree(node.lambda), inline: inline }
end

def control(node)
  case node
  when M::UnlessExpression
    test = tree(node.test)
    { kind: "if", value: test.slice(:offset, :length, :line).merge(kind: "not", value: test), body: body(node.then_expr), else: body(node.else_expr) }
  when M::IfExpression then { kind: "if", value: tree(node.test), body: body(node.then_expr), else: body(node.else_expr) }
  when M::CaseExpression then { kind: "case", value: tree(node.test), args: trees(node.options) }
  when M::CaseOption then { kind: "option", args: trees(node.values), body: body(node.then_expr) }
  when M::SelectorExpression then { kind: "selector", value: tree(node.left_expr), args: trees(node.selectors) }
  when M::SelectorEntry then { kind: "option", args: [tree(node.matching_expr)], body: [tree(node.value_expr)] }
  when M::LambdaExpression then { kind: "lambda", params: trees(node.parameters), body: body(node.body) }
  when M::Parameter
    { kind: node.captures_rest ? "rest" : "parameter", name: node.name, type: tree(node.type_expr), value: tree(node.value) }
  when M::EppExpression then { kind: "template", body: body(node.body) }
  when M::RenderExpression then { kind: "print", value: tree(node.expr) }
  end
end

def declaration(node)
  case node
  when M::ResourceExpression then { kind: "resources", name: node.form, type: tree(node.type_name), args: trees(node.bodies) }
  when M::ResourceBody then { kind: "resource", value: tree(node.title), args: trees(node.operations) }
  when M::AttributeOperation
    { kind: "attribute", name: node.attribute_name, text: node.operator, value: tree(node.value_expr) }
  when M::AttributesOperation then { kind: "attribute", name: "*", value: tree(node.expr) }
  when M::ResourceDefaultsExpression then { kind: "defaults", type: tree(node.type_ref), args: trees(node.operations) }
  when M::ResourceOverrideExpression then { kind: "override", value: tree(node.resources), args: trees(node.operations) }
  when M::CollectExpression
    form = node.query.is_a?(M::ExportedQuery) ? "exported" : "virtual"
    { kind: "collector", name: form, type: tree(node.type_expr), value: tree(node.query.expr), args: trees(node.operations) }
  end
end

def definition(node)
  named = -> { { name: node.name.delete_prefix("::"), params: trees(node.parameters), body: body(node.body) } }
  case node
  when M::HostClassDefinition then named.call.merge(kind: "class", text: node.parent_class&.delete_prefix("::"))
  when M::ResourceTypeDefinition then named.call.merge(kind: "define")
  when M::PlanDefinition then { kind: "other" }
  when M::FunctionDefinition then named.call.merge(kind: "function", type: tree(node.return_type))
  when M::TypeAlias then { kind: "alias", name: node.name, type: tree(node.type_expr) }
  when M::NodeDefinition then { kind: "node", args: trees(node.host_matches), value: tree(node.parent), body: body(node.body) }
  end
end

def parse(text, template)
  outer = [$comments, $size]
  $comments = {}
  $size = text.bytesize
  parser = template ? Puppet::Pops::Parser::EppParser.new : Puppet::Pops::Parser::Parser.new
  top = body(parser.parse_string(text, "source")&.model&.body)
  { body: top, comments: $comments.map { |offset, comment| { offset: offset, text: comment } } }
rescue Puppet::Error, ArgumentError, RegexpError => e
  message = e.respond_to?(:basic_message) && e.basic_message || e.message
  { fault: { line: e.respond_to?(:line) && e.line || [text.lines.size, 1].max, text: message.scrub } }
ensure
  $comments, $size = outer
end

$comments = {}

def parse_source(source)
  parse(source["text"], source["template"])
end
