package cli

import (
	"simmer/tools/importer/chef"
)

func importChefCommand() command {
	return command{
		use:   "chef SOURCE DEST",
		short: "Translate a chef-repo, or one cookbook, into a simmer repo",
		long: "Ruby becomes Starlark, ERB becomes Jinja, and the rest is copied. SOURCE is only read, and none of its code is run. " +
			"What cannot be translated becomes a call of unported, and is listed at the end. " +
			"DEST must be new, empty or an earlier import's; files that have been edited there are left alone.\n\n" +
			"It needs Ruby's parser: Chef's own Ruby, or the one on PATH. It fails if a file could not be read or parsed, but imports the others.",
		example: "simmer import chef chef-repo site",
		least:   2,
		most:    2,
		run:     func(c *call) error { return runImport(c, chef.Import) },
	}
}
