
# What follows is added to a parser's script. It answers each line of JSON with one line.
max_nesting, max_tree = ARGV.map(&:to_i)
$stdin.binmode
$stdout.binmode.sync = true
$stdout.puts "ready"
$stdin.each_line do |line|
  tree = JSON.generate(parse_source(JSON.parse(line.force_encoding("UTF-8"))), max_nesting: max_nesting)
  $stdout.puts tree.bytesize > max_tree ? "large" : tree
rescue JSON::NestingError, SystemStackError
  $stdout.puts "deep"
end
