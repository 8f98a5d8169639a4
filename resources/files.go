package resources

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"simmer/internal/glob"
	"simmer/internal/value"
	"simmer/resources/claim"
)

const defaultBackups = 5

func placeProps() Schema {
	return Schema{
		{Name: "path", Kind: Path, FromName: true, Doc: "Where it is."},
		userProp("owner", "The owning user, by name or id. `user` is another name for it. Names are looked up at the resource's turn."),
		groupProp("group", "The owning group, by name or id."),
		{Name: "mode", Kind: Mode, Doc: "The permissions, as quoted octal digits such as `\"0644\"`. If unset, a new file that holds a secret gets `0600`."},
	}
}

func backupProp(name string) Prop {
	return Prop{
		Name: name, Kind: Int, Default: value.Int(defaultBackups), Check: notNegative, Public: true,
		Coerce: func(v value.Value) (value.Value, error) {
			switch {
			case v.Kind() != value.BoolKind:
				return v, nil
			case v.Bool():
				return value.Int(defaultBackups), nil
			}
			return value.Int(0), nil
		},
		Doc: "How many earlier versions of a file to keep for `simmer undo` and `simmer restore`, beside the original. `False` keeps no copy at all.",
	}
}

func folderBackupProp() Prop {
	p := backupProp("files_backup")
	p.Default, p.DefaultDoc = value.Value{}, strconv.Itoa(defaultBackups)
	p.Doc = "How many earlier versions to keep of each file that is deleted or purged. `False` keeps no copy, for a folder that is too large to back up."
	return p
}

func cookbookProp() Prop {
	return Prop{Name: "cookbook", Kind: String, Public: true, Doc: "The cookbook that holds `source`, if not the one that declares the resource. It must be a dependency."}
}

// sourceProp defaults to the last part of the resource's path, and a suffix.
func sourceProp(kind Kind, suffix, doc string) Prop {
	return Prop{
		Name: "source", Kind: kind, Of: String, Public: true, Doc: doc,
		DefaultDoc: strings.TrimSuffix("the last part of `path`, and `"+suffix+"`", ", and ``"),
		DefaultFunc: func(d *Draft) (value.Value, error) {
			name := cmp.Or(d.Props.Get("path").Str(), d.Name)
			return value.String(path.Base(name) + suffix).At(d.Pos), nil
		},
	}
}

func fileProps() Schema {
	return withSymbolicMode(placeProps()).With(
		Prop{Name: "checksum", Kind: String, Check: checkChecksum, Doc: "The SHA-256 or SHA-512 that the content must have, in hex. Other content fails the resource, and the old file stays."},
		Prop{Name: "verify", Kind: String | List, Of: String, Doc: "Shell commands that must accept new content. One with `%{path}` checks a staged copy. One without, such as `nginx -t`, runs with the new file in place, and the old one is put back if it fails. `\"json\"` and `\"yaml\"` check that it parses."},
		backupProp("backup"),
		Prop{Name: "atomic_update", Kind: Bool, Doc: "`False` writes into the existing file instead of renaming a new one over it, which keeps its hard links and works on a bind mount, but lets a reader see part of it."},
		Prop{Name: "force_unlink", Kind: Bool, Default: value.Bool(false), Doc: "Replaces a link, socket, pipe or device that stands at `path`, instead of failing."},
		Prop{Name: "manage_symlink_source", Kind: Bool, Doc: "`True` manages the file that a link at `path` points to. Otherwise simmer never writes through a link."},
	)
}

func checkChecksum(v value.Value) error {
	digits, sizes := v.Str(), []int{64, 128}
	if name, rest, named := strings.Cut(digits, ":"); named {
		digits, sizes = rest, map[string][]int{"sha256": {64}, "sha512": {128}}[strings.ToLower(name)]
	}
	if !slices.Contains(sizes, len(digits)) || strings.Trim(digits, "0123456789abcdefABCDEF") != "" {
		return &Mismatch{Problem: "must be a SHA-256 of 64 hex digits, or a SHA-512 of 128", Hint: "sha256sum prints one."}
	}
	return nil
}

func fileActions() []Action {
	return []Action{
		{"create", "Makes the file, or brings its content, owner and mode into line."},
		{"create_if_missing", "Does as `create` if nothing is there, and otherwise leaves it alone."},
		{"touch", "Does as `create`, and sets the file's times to now."},
		{"delete", "Backs the file up and removes it."},
	}
}

func fileType() *Type {
	return &Type{
		Name:    "file",
		Doc:     "Manages a file whose content is given in the recipe. The file is replaced atomically, and whatever is not declared, such as its owner or ACL, stays as it is.",
		Actions: fileActions(),
		Removes: []string{"delete"},
		Props:   fileProps().With(Prop{Name: "content", Kind: String, Doc: "The file's bytes. If unset, a new file is empty and an existing one keeps its content."}),
		Always:  []string{"touch"},
		Manages: managesFile,
		Example: `file("/etc/motd", content = "Managed by simmer.\n", owner = "root", mode = "0644")`,
	}
}

func templateType() *Type {
	return &Type{
		Name:    "template",
		Doc:     "Manages a file rendered from a Jinja template. Rendering happens at compile time, after the last recipe, so a mistake in a template changes nothing.",
		Actions: fileActions(),
		Removes: []string{"delete"},
		Props: fileProps().With(
			sourceProp(String|List, ".j2", "The template, under the cookbook's `templates/`. Of a list, the first that exists."),
			cookbookProp(),
			Prop{Name: "variables", Kind: Dict, Doc: "Names that the template sees, beside `node`, `facts` and the pure library."},
		),
		Refused: []Refusal{
			{"content", `A template's content comes from "source". Use file(...) for given content.`},
			{"local", "Templates render at compile time, which cannot read the machine. Put the template in a cookbook."},
			{"helper", "Pass the value in \"variables\", or add a filter in a library with template_filter(...)."},
			{"helpers", "Pass the values in \"variables\", or add filters in a library with template_filter(...)."},
		},
		Source:  &Source{Form: Rendered, From: "source", Into: "content", Variables: "variables"},
		Always:  []string{"touch"},
		Manages: managesFile,
		Example: `template("/etc/example.conf", source = "example.conf.j2", variables = {"port": 8080}, mode = "0644")`,
	}
}

func cookbookFileType() *Type {
	return &Type{
		Name:    "cookbook_file",
		Doc:     "Manages a file copied, byte for byte, from a cookbook.",
		Actions: fileActions(),
		Removes: []string{"delete"},
		Props: fileProps().With(
			sourceProp(String|List, "", "The file, under the cookbook's `files/`. Of a list, the first that exists."),
			cookbookProp(),
		),
		Refused: []Refusal{{"content", `The content comes from "source". Use file(...) for given content.`}},
		Source:  &Source{Form: Copied, From: "source", Into: "content"},
		Always:  []string{"touch"},
		Manages: managesFile,
		Example: `cookbook_file("/etc/example.txt", source = "example.txt", mode = "0644")`,
	}
}

// globProp is a property that holds shell patterns.
func globProp(name, doc string) Prop {
	return Prop{Name: name, Kind: String | List, Of: String, Doc: doc, Check: func(v value.Value) error {
		for _, pattern := range v.Items() {
			if _, err := glob.Match(pattern.Str(), ""); err != nil || pattern.Str() == "" || pattern.Str()[0] == '/' {
				return &Mismatch{Problem: "must hold patterns of names, not " + pattern.Brief(), Hint: `Write one like "*.conf" or "[0-9]*".`}
			}
		}
		return nil
	}}
}

func validatePurge(d *Draft) {
	for _, name := range []string{"match", "keep"} {
		if !d.Props.Get(name).IsNull() && !d.Props.Get("purge").Bool() {
			d.Fail(name, "Add purge = True.", "%q of %s means nothing without a purge.", name, d.Label)
		}
	}
	if d.Props.Get("purge").Bool() && d.Props.Get("path").Str() == "/" {
		d.Fail("purge", "Check how the path was put together.", "%s would purge the root folder.", d.Label)
	}
}

func directoryType() *Type {
	return &Type{
		Name: "directory",
		Doc:  "Manages a folder. The owner and mode apply to the folder itself, not to its parents or what it holds: for those, see `permissions`.",
		Actions: []Action{
			{"create", "Makes the folder, or brings its owner and mode into line."},
			{"delete", "Removes the folder, which must be empty unless `recursive` is set."},
		},
		Removes: []string{"delete"},
		Props: withSymbolicMode(placeProps()).With(
			Prop{Name: "recursive", Kind: Bool, Default: value.Bool(false), Doc: "Makes missing parents. With `delete`, backs up and removes all that the folder holds."},
			Prop{Name: "purge", Kind: Bool, Default: value.Bool(false), Doc: "Backs up and removes each entry of the folder that no resource of the plan manages or edits. It does not look inside a folder that it spares."},
			folderBackupProp(),
			globProp("match", "With `purge`, removes only entries whose names fit one of these patterns, such as `\"*.conf\"`."),
			globProp("keep", "With `purge`, spares entries whose names fit one of these patterns."),
			allowLockoutProp(),
		),
		Validate: func(d *Draft) {
			validatePurge(d)
			for _, name := range []string{"match", "keep"} {
				if strings.Contains(strings.Join(d.Props.Get(name).Strings(), ""), "/") && !d.Props.Get(name).HasDeferred() {
					d.Fail(name, "Give the name of an entry in the folder itself.", "%q of %s holds a \"/\", which no name does.", name, d.Label)
				}
			}
		},
		Manages: managesDirectory,
		Example: `directory("/srv/www/shop", owner = "www-data", mode = "0750", recursive = True)`,
	}
}

func remoteDirectoryType() *Type {
	return &Type{
		Name: "remote_directory",
		Doc:  "Manages a folder whose files are copied from a folder in a cookbook. Editors' swap and backup files are left out.",
		Actions: []Action{
			{"create", "Makes the folder, and brings each of its files into line."},
			{"create_if_missing", "Makes the folder and the files that are missing, and leaves the others alone."},
			{"delete", "Backs up and removes the folder with all it holds."},
		},
		Removes: []string{"delete"},
		Props: placeProps().With(
			sourceProp(String, "", "The folder, under the cookbook's `files/`."),
			cookbookProp(),
			Prop{Name: "recursive", Kind: Bool, Default: value.Bool(true), Doc: "Makes missing parents. With `delete`, removes all that the folder holds."},
			Prop{Name: "overwrite", Kind: Bool, Default: value.Bool(true), Doc: "Replaces files that differ. `False` leaves existing files alone."},
			Prop{Name: "purge", Kind: Bool, Default: value.Bool(false), Doc: "Backs up and removes whatever is in the folder that neither `source` nor another resource of the plan manages."},
			globProp("match", "With `purge`, removes only entries whose names, or paths within the folder, fit one of these patterns."),
			globProp("keep", "With `purge`, spares entries whose names, or paths within the folder, fit one of these patterns."),
			userProp("files_owner", "The user who owns each copied file."),
			groupProp("files_group", "The group that owns each copied file."),
			Prop{Name: "files_mode", Kind: Mode, Doc: "The permissions of each copied file. If unset, one that is there keeps its own, and a new one gets `0644`, or `0755` if it is executable in the cookbook."},
			backupProp("files_backup"),
		),
		Validate: validatePurge,
		Source:   &Source{Form: Tree, From: "source", Into: "files", Executables: "executables"},
		Manages:  managesRemoteDirectory,
		Example:  `remote_directory("/srv/www/static", source = "static", files_mode = "0644", purge = True)`,
	}
}

func templateDirectoryType() *Type {
	t := remoteDirectoryType()
	t.Name = "template_directory"
	t.Doc = "Is `remote_directory` for a folder of templates. Each `NAME.j2` is rendered as `NAME`, and other files are copied. " +
		"A template whose name starts with a single `_` is only for the others to include."
	t.Props = t.Props.With(
		sourceProp(String, "", "The folder, under the cookbook's `templates/`."),
		Prop{Name: "variables", Kind: Dict, Doc: "Names that each template sees, beside `node`, `facts` and the pure library."},
	)
	t.Source = &Source{Form: RenderedTree, From: "source", Into: "files", Variables: "variables", Executables: "executables"}
	t.Example = `template_directory("/etc/shop/conf.d", source = "conf.d", variables = {"port": 8080}, purge = True)`
	return t
}

func linkType() *Type {
	return &Type{
		Name: "link",
		Doc:  "Manages a symbolic or hard link. It is switched atomically, and what it points to is never changed.",
		Actions: []Action{
			{"create", "Makes the link, or points it at `to`. A file in its place is backed up."},
			{"delete", "Removes the link. It fails if something else is there."},
		},
		Removes: []string{"delete"},
		Props: Schema{
			{Name: "target_file", Kind: Path, FromName: true, Doc: "Where the link is."},
			{Name: "to", Kind: String, RequiredFor: []string{"create"}, Check: notEmpty, Doc: "What it points to. A relative path starts from the link's folder."},
			{Name: "link_type", Kind: String, Default: value.String("symbolic"), OneOf: choices("symbolic", "hard"), Doc: "The kind of link."},
			userProp("owner", "The user who owns a symbolic link itself."),
			groupProp("group", "The group that owns a symbolic link itself."),
		},
		Refused: []Refusal{{"mode", "A link has no permissions of its own. Set the mode on what it points to."}},
		Validate: func(d *Draft) {
			for _, name := range []string{"owner", "group"} {
				if d.Props.Get("link_type").Str() == "hard" && !d.Props.Get(name).IsNull() {
					d.Fail(name, "Set it on the file itself.", "%s is a hard link, which has no %s of its own.", d.Label, name)
				}
			}
		},
		Manages: managesLink,
		Example: `link("/etc/nginx/sites-enabled/shop", to = "../sites-available/shop")`,
	}
}

func notEmpty(v value.Value) error {
	if v.Kind() == value.ListKind && len(v.List()) == 0 || v.Equal(value.String("")) {
		return &Mismatch{Problem: "must not be empty"}
	}
	return nil
}

// fileClaim is the claim of a type that has fileProps.
func fileClaim(r Declared) claim.Claim {
	c := r.claim(claim.Owns, claim.File, "path", "content", "owner", "group", "mode")
	c.Follows, c.Verify = r.flag("manage_symlink_source"), "verify"
	if r.takes("create_if_missing") {
		c.Sets = nil
	}
	return c
}

func managesFile(r Declared) []claim.Claim {
	c := fileClaim(r)
	c.Exact = !r.takes("touch")
	return []claim.Claim{c}
}

func managesDirectory(r Declared) []claim.Claim {
	c := r.claim(claim.Owns, claim.Folder, "path", "owner", "group", "mode")
	c.Purges, c.Recursive, c.Exact = r.flag("purge"), r.flag("recursive"), true
	return []claim.Claim{c}
}

func managesRemoteDirectory(r Declared) []claim.Claim {
	claims := managesDirectory(r)
	claims[0].Exact = false
	root := claims[0].Name
	for name, content := range r.Props.Get("files").Map().All() {
		c := claim.Claim{Thing: claim.File, Name: root + "/" + name, Role: claim.Expects, From: "source"}
		if content.IsNull() {
			c.Thing = claim.Folder
		} else if r.flag("overwrite") && r.takes("create") {
			c.Sets = []string{"content"}
		}
		claims = append(claims, c)
	}
	return claims
}

func managesLink(r Declared) []claim.Claim {
	c := r.claim(claim.Owns, claim.Link, "target_file", "to", "owner", "group")
	c.Exact = true
	return []claim.Claim{c}
}
