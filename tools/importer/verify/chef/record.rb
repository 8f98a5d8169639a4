# Records what Chef would run on a node, for "simmer import verify". Run it with Chef's own Ruby:
#
#   /opt/chef/embedded/bin/ruby record.rb web1.json                              on the node, as chef-client would
#   /opt/chef/embedded/bin/ruby record.rb --repo chef-repo -j node.json web1.json    with no server
#
# THIS RUNS YOUR COOKBOOKS' CODE, as "chef-client --why-run" does: attributes, libraries, recipes, templates, guard
# blocks and the actions of custom resources. What that Ruby does by itself, as with shell_out or File.write, happens.
# No built-in resource acts, no guard command or ruby_block runs, and the node is not saved.
#
# The recording holds the content of files, so only its owner may read it. Sensitive values are kept as hashes.
require "digest"
require "json"
require "optparse"
require "set"
require "tempfile"

module Recorder
  FORMAT = 1

  # Turns Ruby's values into JSON. {"$sha256" => ...} stands for text that is left out.
  module Values
    LONGEST = 1 << 20
    SHORTEST_SECRET = 4 # anything shorter is in most text by chance
    SECRETS = Set.new

    module_function

    # From now on, text that holds any of the strings in value is left out.
    def keep_secret(value)
      case value
      when Hash then value.each_value { |item| keep_secret(item) }
      when Array then value.each { |item| keep_secret(item) }
      when String then SECRETS << value.b if value.size >= SHORTEST_SECRET
      end
    end

    def plain(value, hide)
      case value
      when nil, true, false then value
      when Hash then value.to_h { |key, item| [key.to_s, plain(item, hide)] }
      when Array then value.map { |item| plain(item, hide) }
      when Chef::DelayedEvaluator then plain(value.call, hide)
      when Proc then unknown("it is a Ruby block")
      when Integer then hide ? text(value.to_s, true) : value
      else text(value.to_s, hide)
      end
    end

    def text(string, hide)
      string = string.dup.force_encoding(Encoding::UTF_8)
      hide ||= string.bytesize > LONGEST || !string.valid_encoding?
      hide ||= SECRETS.any? { |secret| string.b.include?(secret) }
      hide ? { "$sha256" => Digest::SHA256.hexdigest(string) } : string
    end

    def unknown(why)
      { "$unknown" => why }
    end

    # An error's message may quote any value, so only its class is kept.
    def attempt
      yield
    rescue StandardError, ScriptError => e
      unknown("Chef could not work it out before the run (#{e.class})")
    end
  end

  # Reads the properties of a built-in resource.
  class Properties
    # These say where the content comes from, or when the resource runs. The result is recorded in their place.
    INDIRECT = %i[name variables verifications block compile_time sensitive].freeze
    PUBLIC = %i[path owner group mode user target_file destination cwd creates package_name service_name username
                group_name unit_name mount_point files_owner files_group files_mode umask timeout retries retry_delay].freeze
    # Chef keeps these outside its table of properties.
    UNDECLARED = %i[owner group mode source].freeze

    def initialize(resource, hide)
      @resource = resource
      @hide = hide
      @declared = resource.class.properties.reject { |name, _| INDIRECT.include?(name) }
    end

    def given(action)
      names = @declared.select { |_, property| property.is_set?(@resource) || property.name_property? }.keys
      names |= UNDECLARED.select { |name| undeclared?(name) }
      found = names.to_h { |name| [name, read(name) { @resource.send(name) }] }
      found.merge(derived(action)).compact
    end

    # Reading a default stores it in the resource, so they are read from a copy.
    def defaults
      @declared.to_h do |name, property|
        next [name, nil] unless property.has_default? && !property.name_property?

        copy = @resource.dup
        property.reset(copy)
        [name, read(name) { copy.send(name) }]
      end.compact
    end

    private

    # A user's "group" is only another name for its "gid".
    def undeclared?(name)
      !@declared.key?(name) && @resource.respond_to?(name) && @resource.method(name).original_name == name
    end

    def read(name)
      hide = @declared[name]&.sensitive? || (@hide && !PUBLIC.include?(name))
      Values.attempt { Values.plain(yield, hide) }
    end

    def derived(action)
      found = {}
      found[:verify] = read(:verify) { verifications } if @resource.is_a?(Chef::Resource::File)
      return found if action == :delete

      case @resource
      when Chef::Resource::Template then found[:content] = read(:content) { render }
      when Chef::Resource::CookbookFile then found[:content] = read(:content) { cookbook_file }
      when Chef::Resource::RemoteDirectory then found[:files] = read(:files) { cookbook_folder }
      when Chef::Resource::Sudo then found[:variables] = read(:variables) { @resource.variables }
      end
      found
    end

    def verifications
      @resource.verify.map { |check| check.instance_variable_get(:@block) || check.instance_variable_get(:@command) }
    end

    def render
      file = Chef::Provider::Template::Content.new(@resource, nil, @resource.run_context).tempfile
      File.binread(file.path)
    ensure
      file&.close!
    end

    def cookbook
      @resource.run_context.cookbook_collection[@resource.cookbook || @resource.cookbook_name]
    end

    def cookbook_file(source = @resource.source)
      File.binread(cookbook.preferred_filename_on_disk_location(@resource.node, :files, source))
    end

    def cookbook_folder
      names = cookbook.relative_filenames_in_preferred_directory(@resource.node, :files, @resource.source)
      names.sort.to_h { |name| [name, cookbook_file(File.join(@resource.source, name))] }
    end
  end

  # Reads guards. A command is only noted. A block is called, and watched to see whether it looks at the machine.
  module Guards
    MACHINE = /\A(#<Class:)?(File|FileTest|Dir|IO|Etc|Process|Pathname|\w*Socket)\b/
    COMMANDS = %i[` system spawn fork test].freeze
    ONLY_TEXT = %i[join basename dirname extname expand_path initialize to_s].freeze

    module_function

    def of(resource, hide)
      stopped = false
      (resource.only_if + resource.not_if).map do |guard|
        found = { kind: guard.positivity }
        next found.merge(command: Values.plain(command(guard), hide)) if guard.command
        next found if stopped # Chef would not call it either

        found.merge!(call(guard.block))
        stopped = skips?(found)
        found
      end
    end

    def skips?(guard)
      guard[:result] == (guard[:kind] == :not_if)
    end

    def command(guard)
      text = guard.command.is_a?(Array) ? guard.command.shelljoin : guard.command
      guard.command_opts.empty? ? text : "#{text} (with #{JSON.generate(guard.command_opts)})"
    end

    def call(block)
      looked = false
      trace = TracePoint.new(:c_call) do |call|
        next if ONLY_TEXT.include?(call.method_id)

        looked ||= COMMANDS.include?(call.method_id) || MACHINE.match?(call.defined_class.to_s)
      end
      result = trace.enable { block.call }
      { result: result ? true : false, reads_machine: looked }
    rescue StandardError
      {}
    end
  end

  # Tells Chef's own resources and providers from those of cookbooks.
  module Builtin
    module_function

    def file?(path)
      @home ||= File.dirname(Object.const_source_location("Chef::Runner").first)
      path.to_s.start_with?("#{@home}/")
    end

    def resource?(resource)
      name = resource.class.name
      return true if name&.start_with?("Chef::Resource::") && file?(Object.const_source_location(name)&.first)

      provider?(Chef::ProviderResolver.new(resource.node, resource, resource.action.first).resolve)
    rescue Chef::Exceptions::ProviderNotFound
      true
    end

    # One that inherits any of Chef's own actions counts as Chef's. provider.rb has only wrappers and :nothing.
    def provider?(provider)
      provider.ancestors.any? do |ancestor|
        ancestor.instance_methods(false).grep(/\A(compile_)?action_(?!description)/).any? do |name|
          path = ancestor.instance_method(name).source_location&.first
          file?(path) && File.basename(path) != "provider.rb"
        end
      end
    end
  end

  # The steps so far. Each is one action of one resource, and that of a custom resource has parts.
  class Steps
    Entry = Struct.new(:resource, :action, :step, :siblings)

    def initialize
      @top = []
      @entries = []
      @wholes = []
    end

    def add(resource, action, siblings: @wholes.empty? ? @top : @wholes.last[:parts], hidden: false)
      hide = hidden || resource.sensitive || @wholes.any? { |whole| whole[:sensitive] }
      step = { type: type(resource), name: name(resource), action: action, source: source(resource) }
      step[:sensitive] = true if hide
      siblings << step
      @entries << Entry.new(resource, action, step, siblings)
      return step if action == :nothing

      step[:guards] = Guards.of(resource, hide)
      Builtin.resource?(resource) ? describe(resource, step) : step_into(resource, step)
      step
    end

    # Notes that the custom resource that is being stepped into does more than its parts show.
    def incomplete(why)
      @wholes.last[:unknown] ||= why unless @wholes.empty?
    end

    # Adds the notifications, and what they alone would run. The list grows on the way.
    def finish
      @entries.each do |entry|
        next if entry.action == :nothing || entry.step[:guards].any? { |g| Guards.skips?(g) && !g[:reads_machine] }

        entry.step[:notifies] = notifications(entry.resource).map do |timing, target, action|
          add_notified(target, action)
          { action: action, target: "#{type(target)}[#{name(target)}]", timing: timing }
        end
      end
      @entries.each { |entry| entry.siblings.reject! { |step| step[:action] == :nothing } }
      @top
    end

    private

    def describe(resource, step)
      properties = Properties.new(resource, step[:sensitive])
      step[:properties] = properties.given(step[:action])
      step[:defaults] = properties.defaults
    end

    def step_into(resource, step)
      step[:parts] = []
      step[:properties] = { ignore_failure: resource.ignore_failure, retries: resource.retries }
      skipped = step[:guards].find { |guard| Guards.skips?(guard) }
      step[:unknown] = "a guard block skips it as the machine is now" if skipped && skipped[:reads_machine]
      run_provider(resource, step) unless skipped
    end

    def run_provider(resource, step)
      @wholes << step
      resource.class.properties.each do |name, property|
        Values.keep_secret(resource.send(name)) if property.sensitive? && property.is_set?(resource)
      end
      provider = resource.provider_for_action(step[:action])
      incomplete("its provider does not support why-run") if provider.whyrun_mode? && !provider.whyrun_supported?
      provider.run_action
    rescue StandardError, ScriptError => e
      warn "#{step[:source]}: #{step[:type]}[#{step[:name]}] failed: #{step[:sensitive] ? e.class : e.message}"
      incomplete("its action failed while it was recorded (#{e.class})")
    ensure
      @wholes.pop
    end

    def notifications(resource)
      { before: resource.before_notifications, immediately: resource.immediate_notifications,
        delayed: resource.delayed_notifications }.flat_map do |timing, list|
        list.map do |notification|
          notification.resolve_resource_reference(resource.run_context.resource_collection, true)
          [timing, notification.resource, notification.action]
        end
      end
    end

    # A built-in resource that also runs in its turn has been described there.
    def add_notified(target, action)
      own = @entries.select { |entry| entry.resource.equal?(target) }
      return if action == :nothing || own.any? { |entry| entry.action == action }
      return if Builtin.resource?(target) && own.any? { |entry| entry.action != :nothing && !entry.step[:notified] }

      step = add(target, action, siblings: own.first&.siblings || @top, hidden: own.first&.step&.[](:sensitive))
      step[:notified] = true
    end

    def type(resource)
      (resource.declared_type || resource.resource_name).to_s
    end

    def name(resource)
      resource.name.to_s.dup.force_encoding(Encoding::UTF_8).scrub
    end

    # Gives "cookbook/recipes/name.rb:line".
    def source(resource)
      place = resource.source_line.to_s[/\A.*?:\d+/].to_s
      resource.run_context.cookbook_collection.each do |name, cookbook|
        root = "#{cookbook.root_dir}/"
        return "#{name}/#{place.delete_prefix(root)}" if place.start_with?(root)
      end
      place
    end
  end

  STEPS = Steps.new

  # Answers searches from the repo's data bags, nodes and roles, where there is no server.
  module RepoSearch
    TERM = /\A(?<key>(?:\\.|[\w*.-])+):(?<value>"[^"]*"|(?:\\.|[^\s:()\[\]{}~^"])+)\z/

    def call_rest_service(type, query: "*:*", filter_result: nil, **)
      rows = RepoSearch.items(type.to_s).select { |item| RepoSearch.match?(query, RepoSearch.fields(item)) }
      rows.map! { |row| filter_result.to_h { |name, path| [name.to_s, RepoSearch.dig(row, path)] } } if filter_result
      { "rows" => rows, "start" => 0, "total" => 0 } # a total of 0 asks for no further page
    end

    class << self
      def items(type)
        case type
        when "node" then files(:node_path, "json").map { |path| Chef::Node.from_hash(JSON.parse(File.read(path))) }
        when "role" then files(:role_path, "{json,rb}").map { |path| Chef::Role.from_disk(File.basename(path, ".*")) }
        when "client", "environment" then raise "cannot search for a #{type} with --repo; use --local-mode"
        else Chef::DataBag.load(type).keys.sort.map { |id| Chef::DataBagItem.load(type, id) }
        end
      end

      def files(setting, endings)
        Dir.glob("*.#{endings}", base: Chef::Config[setting]).sort.map { |name| File.join(Chef::Config[setting], name) }
      end

      def dig(row, path)
        return row.name if path == ["name"] && row.is_a?(Chef::Node)

        path.reduce(row) { |value, key| value && value[key] }
      end

      # As in Chef's index, a value is found under its own key, and under its whole path joined by "_".
      def fields(item)
        data = item.is_a?(Chef::DataBagItem) ? item.raw_data : item.to_h
        data = data.merge("name" => item.name) if item.is_a?(Chef::Node)
        flatten(data, [])
      end

      def flatten(value, path)
        case value
        when Hash then value.flat_map { |key, item| flatten(key, path) + flatten(item, path + [key]) }
        when Array then value.flat_map { |item| flatten(item, path) }
        else [[path.join("_"), value.to_s], [path.last.to_s, value.to_s]]
        end
      end

      def match?(query, fields)
        query.strip.split(/\s+OR\s+/).any? do |choice|
          choice.split(/\s+AND\s+|\s+(?=NOT\s)/).all? do |term|
            parts = TERM.match(term.sub(/\ANOT\s+/, ""))
            raise "cannot answer the search #{query.inspect} with --repo; use --local-mode" unless parts

            found = fields.any? { |key, text| like?(parts[:key], key) && like?(parts[:value].delete('"'), text) }
            found != term.match?(/\ANOT\s/)
          end
        end
      end

      def like?(pattern, text)
        File.fnmatch?(pattern, text, File::FNM_DOTMATCH)
      end
    end
  end

  # These take the place of the methods by which Chef acts, or opens a secret.
  module Hooks
    module Resource
      def run_action(action, *)
        STEPS.add(self, action.to_sym)
        nil
      end
    end

    module Runner
      def run_action(resource, action, *)
        resource.run_action(action)
      end
    end

    module Provider
      def run_action(action = nil)
        return super unless Builtin.provider?(self.class)

        STEPS.add(new_resource, (action || self.action).to_sym)
      end

      def converge_by(*)
        STEPS.incomplete("it has a converge_by or converge_if_changed block") if whyrun_mode?
        super
      end
    end

    module Node
      def save
        self
      end
      alias create save
    end

    module EncryptedItem
      def [](key)
        super.tap { |value| Values.keep_secret(value) unless key.to_s == "id" }
      end
    end

    def self.install
      Chef::EncryptedDataBagItem.prepend(EncryptedItem)
      Chef::Resource.prepend(Resource)
      Chef::Runner.prepend(Runner)
      Chef::Provider.prepend(Provider)
      Chef::Node.prepend(Node)
    end
  end

  module_function

  def parse(argv)
    options = {}
    parser = OptionParser.new("usage: ruby record.rb [OPTIONS] RECORDING.json\nIt runs your cookbooks' code.") do |o|
      o.on("-c", "--config FILE", "Chef's settings; by default its client.rb, unless there is a --repo")
      o.on("-z", "--local-mode", "as for chef-client")
      o.on("-j", "--json-attributes FILE", "as for chef-client")
      o.on("-o", "--override-runlist LIST", "as for chef-client")
      o.on("-N", "--node-name NAME", "as for chef-client")
      o.on("-E", "--environment NAME", "as for chef-client")
      o.on("--repo DIR", "read this chef-repo, and use no server")
      o.on("--data-bags DIR", "with --repo, where the data bags are")
      o.on("--ohai FILE", "take Ohai's attributes from this JSON, and not from this machine")
      o.on("--throw-away", "this machine may be changed: also run converge_by and converge_if_changed blocks")
    end
    rest = parser.parse(argv, into: options)
    abort parser.help unless rest.size == 1
    abort "#{rest.first} is not a plain file" if File.exist?(rest.first) && !File.file?(rest.first)
    [options, File.expand_path(rest.first)]
  rescue OptionParser::ParseError => e
    abort "#{e.message}\n#{parser.help}"
  end

  def configure(options)
    config = Chef::Config
    default = File.join(config.etc_chef_dir, "client.rb")
    file = options[:config] || (default if !options[:repo] && File.exist?(default))
    read_config(File.expand_path(file)) if file
    use_repo(File.expand_path(options[:repo]), options[:"data-bags"]) if options[:repo]
    config[:local_mode] = true if options[:"local-mode"]
    config[:chef_repo_path] = config.find_chef_repo_path(Dir.pwd) if config[:local_mode] && !repo_named?
    config[:node_name] = options[:"node-name"] if options[:"node-name"]
    config[:environment] = options[:environment] if options[:environment]
    config.merge!(why_run: !options[:"throw-away"], file_staging_uses_destdir: false,
                  skip_gem_metadata_installation: true, silence_deprecation_warnings: true)
    config.add_formatter(:null)
    Chef::Log.level = :error
  end

  def repo_named?
    Chef::Config.key?(:chef_repo_path) || Chef::Config.key?(:cookbook_path)
  end

  def read_config(file)
    Chef::Config[:config_file] = file
    Chef::Config.from_file(file)
    folder = Chef::Config[:client_d_dir]
    Dir.glob("*.rb", base: folder).sort.each { |name| Chef::Config.from_file(File.join(folder, name)) } if folder
  end

  def use_repo(repo, data_bags)
    abort "#{repo} has no folder cookbooks" unless File.directory?(File.join(repo, "cookbooks"))
    cookbooks = %w[cookbooks site-cookbooks].map { |name| File.join(repo, name) }.select { |path| File.exist?(path) }
    Chef::Config.merge!(solo: true, solo_legacy_mode: true, chef_repo_path: repo, cookbook_path: cookbooks)
    Chef::Config[:data_bag_path] = File.expand_path(data_bags) if data_bags
    Chef::Search::Query.prepend(RepoSearch)
  end

  def record(options)
    attributes = options[:"json-attributes"] && Chef::ConfigFetcher.new(options[:"json-attributes"]).fetch_json
    run_list = options[:"override-runlist"]&.split(",")&.map { |item| Chef::RunList::RunListItem.new(item.strip) }
    client = Chef::Client.new(attributes, override_runlist: run_list)
    options[:ohai] ? client.ohai.data.merge!(JSON.parse(File.read(options[:ohai]))) : client.run_ohai
    client.load_node
    client.build_node
    Chef::Runner.new(client.setup_run_context).converge
    { format: FORMAT, tool: "Chef", version: Chef::VERSION, node: client.node.name,
      cache_dir: Chef::Config[:file_cache_path], steps: STEPS.finish }
  end

  # Cookbooks are fetched into the cache that chef-client uses, so the two must not run at once.
  def with_server(&work)
    lock = Chef::RunLock.new(Chef::Config.lockfile)
    lock.acquire
    Chef::LocalMode.with_server_connectivity(&work)
  ensure
    lock&.release
  end

  def write(path, recording)
    Tempfile.create(".recording", File.dirname(path)) do |file| # with mode 0600
      file.puts(JSON.pretty_generate(recording, max_nesting: false))
      file.close
      File.rename(file.path, path)
    end
  end

  def main(argv)
    options, path = parse(argv)
    begin
      require "chef"
      require "chef/config_fetcher"
      require "chef/encrypted_data_bag_item"
      require "chef/local_mode"
    rescue LoadError => e
      abort "#{e.message}\nRun this with Chef's own Ruby, such as /opt/chef/embedded/bin/ruby."
    end
    configure(options)
    Hooks.install
    write(path, options[:repo] ? record(options) : with_server { record(options) })
  end
end

Recorder.main(ARGV)
