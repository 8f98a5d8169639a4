# Lets Chef load from a checkout, without the optional gems that recording does not use.
%w[syslog-logger zip ffi-libarchive inspec mail].each { |name| $LOADED_FEATURES << "#{name}.rb" }
require "logger"
Logger::Syslog = Class.new(Logger)
