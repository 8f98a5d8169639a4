# Runs each recipe in a folder with real Chef, and prints a line with the order in which its notify_groups act.
%w[syslog-logger zip ffi-libarchive inspec mail].each { |name| $LOADED_FEATURES << "#{name}.rb" }
require "logger"
Logger::Syslog = Class.new(Logger)
require "chef"
Chef::Log.level = :fatal

ACTED = []
Chef::Resource::NotifyGroup.prepend(Module.new do
  def run_action(*)
    super
    ACTED << name if updated_by_last_action? && !Chef::Config[:why_run]
  end
end)

$stdout.sync = true
Dir["#{ARGV[0]}/*.rb"].sort.each do |file|
  Process.wait(fork do
    context = Chef::RunContext.new(Chef::Node.new, {}, Chef::EventDispatch::Dispatcher.new)
    Chef::Recipe.new("app", "default", context).from_file(file)
    Chef::Runner.new(context).converge
    puts ACTED.join(" ")
  end)
end
