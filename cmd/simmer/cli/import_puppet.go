package cli

import "simmer/tools/importer/puppet"

func importPuppetCommand() command {
	return command{
		use:   "puppet SOURCE DEST",
		short: "Translate a control repo, a folder of modules or one module into a simmer repo",
		long: "Manifests become Starlark, EPP and ERB become Jinja, and Hiera's data and the modules' files are copied. " +
			"SOURCE is only read, and none of its code is run. What cannot be translated becomes a call of unported, and is listed at the end. " +
			"DEST must be new, empty or an earlier import's; files that have been edited there are left alone.\n\n" +
			"It needs Puppet 7 or later, for its parser. It fails if a file could not be read or parsed, but imports the others.",
		example: "simmer import puppet control-repo site",
		least:   2,
		most:    2,
		run:     func(c *call) error { return runImport(c, puppet.Import) },
	}
}
