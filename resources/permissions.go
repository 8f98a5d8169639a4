package resources

import (
	"simmer/internal/value"
	"simmer/resources/claim"
)

func permissionsType() *Type {
	return &Type{
		Name: "permissions",
		Doc: "Sets the owner, mode and POSIX ACL of something that is there, and with `recursive` of all that it holds. " +
			"It makes nothing, and within the tree it follows no link and enters no mount.",
		Actions: []Action{{"set", "Brings what differs into line."}},
		Props: Schema{
			{Name: "path", Kind: Path, FromName: true, Doc: "The file or folder."},
			userProp("owner", "The owning user, by name or id."),
			groupProp("group", "The owning group, by name or id."),
			{Name: "mode", Kind: Mode, Symbolic: true, Doc: "The permissions. " + symbolicModeDoc + " `X` lets folders be entered, and makes no file executable."},
			{Name: "files_mode", Kind: Mode, Symbolic: true, Doc: "The permissions of all but folders, in place of `mode`."},
			aclProp("acl", "All the named users and groups of the ACL, such as `\"group:adm:rX\"`. `[]` removes them. The mask is set so that each has what it is given."),
			aclProp("default_acl", "The same for the ACL that a folder hands to what is made in it."),
			{Name: "recursive", Kind: Bool, Default: value.Bool(false), Doc: "Takes all that the folder holds too."},
			globProp("keep", "With `recursive`, leaves alone the entries whose names, or paths within the folder, fit one of these patterns."),
		},
		Validate: func(d *Draft) {
			bits, isOctal := ModeBits(d.Props.Get("mode"))
			if isOctal && d.Props.Get("recursive").Bool() && d.Props.Get("files_mode").IsNull() {
				d.Fail("mode", `Write one like "u=rwX,go=rX", or give files_mode too.`, "%s would give files and folders alike the mode %04o.", d.Label, bits)
			}
		},
		Manages: func(r Declared) []claim.Claim {
			c := r.claim(claim.Expects, claim.Path, "path")
			if r.flag("recursive") {
				c.Thing = claim.Tree
			}
			c.Adjusts = true
			return []claim.Claim{c}
		},
		Example: `permissions("/srv/shop", owner = "shop", mode = "u=rwX,g=rX,o=", acl = ["group:adm:rX"], recursive = True)`,
	}
}
