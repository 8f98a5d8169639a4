package resources

import (
	"strings"
	"time"

	"simmer/internal/value"
	"simmer/resources/claim"
)

func archiveFileType() *Type {
	return &Type{
		Name: "archive_file",
		Doc: "Unpacks a zip file, or a tar file that is plain or compressed with gzip, bzip2, xz or zstd. " +
			"A file that is only compressed, such as `dump.sql.gz`, gives the one file `dump.sql`. " +
			"The whole archive is checked before anything is written, and only what differs is written.",
		Actions: []Action{
			{"extract", "Puts the archive's entries in `destination`, and removes those of an older version that it no longer has."},
			{"delete", "Backs up and removes the archive's entries from `destination`, and the folders that this empties. The archive itself stays."},
		},
		Removes: []string{"delete"},
		Props: Schema{
			{Name: "path", Kind: Path, FromName: true, Doc: "The archive. Its format is told from its content."},
			{Name: "destination", Kind: Path, Required: true, Doc: "The folder to unpack into. It is made if need be, with its parents."},
			userProp("owner", "The user who owns what is unpacked. The owners in the archive are never used."),
			groupProp("group", "The group that owns what is unpacked."),
			{Name: "mode", Kind: Mode, Default: value.String("0755"), Doc: "The permissions of `destination`, if simmer makes it."},
			{
				Name: "overwrite", Kind: Bool | String, Default: value.Bool(false), OneOf: []value.Value{value.Bool(true), value.Bool(false), value.String("auto")},
				Doc: "`True` or `\"auto\"` replaces every file that differs from the archive's. `False` replaces only what simmer unpacked and nobody has edited, " +
					"and fails if a new version has something else for an edited file.",
			},
			{Name: "strip_components", Kind: Int, Default: value.Int(0), Check: notNegative, Doc: "How many leading folders to take off each name."},
			globProp("exclude", "Patterns of the entries to leave out, with all that they hold: names, or paths within `destination`."),
			backupProp("backup"),
		},
		Refused: []Refusal{{"options", `Times and permissions are always unpacked; owners, ACLs and attributes never. Use "owner", "group" and "overwrite".`}},
		Manages: managesArchive,
		Example: `archive_file("/opt/shop-1.4.tar.gz", destination = "/opt/shop-1.4", strip_components = 1, owner = "shop")`,
	}
}

// checkGitWord keeps a value from being read as an option, or as two values.
func checkGitWord(v value.Value) error {
	words := append(v.Map().Keys(), value.List(leaves(v)...).Strings()...)
	for _, word := range words {
		if word == "" || word[0] == '-' || strings.ContainsAny(word, "\r\n\x00") {
			return &Mismatch{Problem: `must not be empty, start with "-" or hold a line break`}
		}
	}
	return nil
}

func gitType() *Type {
	return &Type{
		Name: "git",
		Doc:  "Keeps a folder at a revision of a git repository, using the `git` program with its user's own settings and credentials.",
		Actions: []Action{
			{"sync", "Makes the checkout, or brings it to `revision`."},
			{"checkout", "Does as `sync` if there is no checkout, and otherwise leaves it alone."},
			{"export", "Fills a missing or empty folder with the files of `revision`, without `.git`."},
			{"diff", "Logs how the checkout's files differ from its commit."},
			{"log", "Logs the checkout's commit."},
			{"delete", "Backs up and removes the checkout. It fails if the folder is not one."},
		},
		Removes: []string{"delete"},
		Props: Schema{
			{Name: "destination", Kind: Path, FromName: true, Doc: "The folder of the checkout. Its parent must exist."},
			{Name: "repository", Kind: String, RequiredFor: []string{"sync", "checkout", "export"}, Check: checkGitWord, Doc: "The URL or absolute path to fetch from."},
			{Name: "revision", Kind: String, Default: value.String("HEAD"), Check: checkGitWord, Doc: "A tag, a branch, another ref or a whole commit id. With an id that is checked out already, the remote is not asked."},
			{Name: "remote", Kind: String, Default: value.String("origin"), Check: checkGitWord, Doc: "The name that `repository` has in the checkout."},
			{Name: "additional_remotes", Kind: Dict, Of: String, Check: checkGitWord, Doc: "More remotes to set up, as URLs by name. They are not fetched."},
			{Name: "checkout_branch", Kind: String, Check: checkGitWord, Doc: "A local branch to put at `revision` and check out. If unset, `HEAD` is detached. Commits that only the checkout has stay reachable."},
			{Name: "depth", Kind: Int, Check: Positive, Doc: "How many commits of history to fetch. If unset, all."},
			{Name: "enable_submodules", Kind: Bool, Default: value.Bool(false), Doc: "Keeps submodules at their recorded commits too."},
			{
				Name: "local_changes", Kind: String, Default: value.String("stash"), OneOf: choices("stash", "keep"),
				Doc: "What `sync` does with edits to tracked files: move them to `git stash`, or keep them and fail if they are in the way. Untracked files always stay, and one that is in the way fails the resource.",
			},
			userProp("user", "The user to run git as, who then owns the files."),
			groupProp("group", "The group to run git as."),
			environmentProp("Variables to add to git's environment."),
			{Name: "ssh_wrapper", Kind: Path, Doc: "A program for git to use in place of `ssh`."},
			credentialsProp("repository", "additional_remotes"),
		},
		Refused: []Refusal{
			{"enable_checkout", `The files are always checked out. Leave "checkout_branch" unset to make no branch.`},
			{"reference", `Use "revision".`}, {"branch", `Use "revision".`}, {"repo", `Use "repository".`},
		},
		Validate: validateCredentials("repository", "additional_remotes"),
		Timeout:  time.Hour,
		Manages:  managesCheckout,
		Example:  `git("/srv/shop", repository = "https://example.com/shop.git", revision = "v1.4", user = "shop")`,
	}
}

func managesArchive(r Declared) []claim.Claim {
	return []claim.Claim{r.claim(claim.Expects, claim.Tree, "destination"), r.claim(claim.Expects, claim.File, "path")}
}

func managesCheckout(r Declared) []claim.Claim {
	checkout := r.claim(claim.Owns, claim.Tree, "destination", "repository", "revision")
	checkout.Recursive = true
	return []claim.Claim{checkout, r.claim(claim.Uses, claim.File, "ssh_wrapper")}
}
