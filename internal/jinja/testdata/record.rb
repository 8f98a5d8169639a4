#!/usr/bin/ruby
# Records in ruby.jsonl what Ruby 3.1 makes of the ERB side of each line of ruby.txt.
# Needs Erubis (Debian: ruby-erubis), which is told to trim nothing. "⏎" is a newline.
require "erubis"
require "json"

Encoding.default_external = "UTF-8"
$VERBOSE = nil
SAMPLES = { "none" => "nil", "{'a': none}" => "({'a' => nil})", "{}" => "({})" }
          .merge(%w[true false 0 1 0.0 1.5 '' 'a' [] [1,'b']].to_h { |same| [same, same] })

File.open("#{__dir__}/ruby.jsonl", "w") do |out|
  File.foreach("#{__dir__}/ruby.txt", chomp: true).grep_v(/^## /) do |line|
    source, erb = line.gsub("⏎", "\n").split(" ⇔ ")
    (line.include?("§") ? SAMPLES : { "" => "" }).each do |ours, theirs|
      answer = begin
        { output: Erubis::Eruby.new(erb.gsub("§", theirs), trim: false).evaluate({}) }
      rescue StandardError => e
        { error: e.class.name }
      end
      out.puts({ source: source.gsub("§", ours), **answer }.to_json)
    end
  end
end
