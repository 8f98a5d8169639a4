package resources

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"simmer/internal/value"
	"simmer/resources/claim"
)

const highestID = 1<<32 - 2

// checkAccountNames refuses what the account files cannot hold, and what the tools
// would take for an option or an id.
func checkAccountNames(v value.Value) error {
	for _, name := range v.Strings() {
		if checkWords(value.String(name)) != nil || strings.ContainsAny(name, ":,/") || strings.ContainsAny(name[:1], "+~#.") || only(name, digits) {
			return &Mismatch{
				Problem: fmt.Sprintf("cannot be %q", name),
				Hint:    `An account's name is one word that starts with a letter or "_", and has no ":", "," or "/".`,
			}
		}
	}
	return nil
}

func checkNamesOrIDs(v value.Value) error {
	for _, item := range v.Items() {
		if !only(item.String(), digits) {
			if err := checkAccountNames(value.String(item.String())); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkPasswdField(v value.Value) error {
	if strings.Contains(v.Str(), ":") {
		return &Mismatch{Problem: `must not hold ":", which parts the fields of /etc/passwd`}
	}
	return checkField(v)
}

// checkPasswordHash never quotes the value.
func checkPasswordHash(v value.Value) error {
	if hash := v.Str(); !only(hash, alphanumeric+"$./=,+-!*") || !strings.ContainsAny(hash[:1], "$!*") {
		return &Mismatch{Problem: "must be a hash, not the password itself", Hint: `"openssl passwd -6" makes one. "!" or "*" allows no password.`}
	}
	return nil
}

func checkExpiry(v value.Value) error {
	if day, err := time.Parse(time.DateOnly, v.Str()); v.Str() != "" && (err != nil || day.Unix() <= 0) {
		return &Mismatch{Problem: "must be a date after 1970-01-01, not " + v.Brief(), Hint: `Write it like "2030-12-31", or "" for never.`}
	}
	return nil
}

func idProp(name, doc string) Prop {
	return Prop{Name: name, Kind: Int, Coerce: fromDigits, Check: between(0, highestID), Doc: doc}
}

func userType() *Type {
	return &Type{
		Name: "user",
		Doc:  "Manages a local account. What is unset is left alone, or for a new account left to the machine's defaults.",
		Actions: []Action{
			{"create", "Makes the account, or brings it into line."},
			{"remove", "Removes it. Its files stay, unless `manage_home` is set."},
			{"modify", "Brings it into line, and fails if it is not there."},
			{"manage", "Brings it into line, if it is there."},
			{"lock", "Disables its password. SSH keys still work; `expire_date` stops those too."},
			{"unlock", "Undoes `lock`. An account that has no password stays without one."},
		},
		Removes: []string{"remove"},
		Opposed: [][2]string{{"create", "remove"}, {"modify", "remove"}, {"lock", "unlock"}},
		Props: Schema{
			{Name: "username", Kind: String, FromName: true, Check: checkAccountNames, Doc: "The login name."},
			idProp("uid", "The user id."),
			{Name: "gid", Kind: String | Int, Names: claim.Group, Check: checkNamesOrIDs, Doc: "The primary group, by name or id. If unset, a new account gets the group of its own name, where there is one."},
			{Name: "groups", Names: claim.Group, Kind: List, Of: String | Int, Coerce: fromCommas, Check: checkNamesOrIDs, Doc: "More groups to be a member of."},
			{Name: "append", Kind: Bool, Default: value.Bool(true), Doc: "`False` makes `groups` the whole list, and takes the user out of all others."},
			{Name: "comment", Kind: String, Check: checkPasswdField, Doc: "The full name, or what the account is for."},
			{Name: "home", Kind: Path, Check: checkPasswdField, Doc: "The home folder."},
			switchProp("manage_home", "Makes the home folder, moves it when `home` changes, and has `remove` delete it. "+
				"It is backed up first. A folder that is not the account's own, or that holds a mount or another home, is never moved or deleted."),
			{Name: "shell", Kind: Path, Check: checkPasswdField, Doc: "The login shell."},
			{Name: "password", Kind: String, Sensitive: true, Check: checkPasswordHash, Doc: "The password's hash, as in `/etc/shadow`. It never appears in a command's arguments. A locked password stays locked."},
			switchProp("system", "Gives a new account an id from the range for services."),
			switchProp("non_unique", "Allows a `uid` that another account has."),
			switchProp("force", "Has `remove` go ahead while the user has processes."),
			{Name: "expire_date", Kind: String, Check: checkExpiry, Doc: "The day on which the account is disabled, as `YYYY-MM-DD`. `\"\"` means never."},
			{Name: "inactive", Kind: Int, Coerce: fromDigits, Check: between(-1, 99999), Doc: "For how many days an expired password is still taken. -1 means for ever."},
		},
		Refused:     []Refusal{{"salt", `The hash in "password" holds its own salt. Remove it.`}},
		Manages:     managesUser,
		Memberships: userMemberships,
		Example:     `user("deploy", comment = "Releases", shell = "/bin/bash", manage_home = True, groups = ["www-data"])`,
	}
}

func groupType() *Type {
	members := func(name, doc string) Prop {
		return Prop{Name: name, Names: claim.User, Kind: List, Of: String, Coerce: fromCommas, Check: checkAccountNames, Doc: doc}
	}
	return &Type{
		Name: "group",
		Doc:  "Manages a local group and its members.",
		Actions: []Action{
			{"create", "Makes the group, or brings it into line."},
			{"remove", "Removes it."},
			{"modify", "Brings it into line, and fails if it is not there."},
			{"manage", "Brings it into line, if it is there."},
		},
		Removes: []string{"remove"},
		Props: Schema{
			{Name: "group_name", Kind: String, FromName: true, Check: checkAccountNames, Doc: "The group's name."},
			idProp("gid", "The group id. Changing it does not change the group of any file."),
			members("members", "Users who must be members."),
			members("excluded_members", "Users who must not be."),
			{
				Name: "append", Kind: Bool, DefaultFunc: chefsAppend, DefaultDoc: "`False` in a YAML recipe, as in Chef",
				Doc: "`True` keeps the group's other members, and `False` takes them out. " +
					"If it is unset and the group has members that neither list names, the resource fails.",
			},
			switchProp("system", "Gives a new group an id from the range for services."),
			switchProp("non_unique", "Allows a `gid` that another group has."),
		},
		Refused: []Refusal{{"comment", "Only Windows gives a group one. Remove it."}},
		Validate: func(d *Draft) {
			for _, name := range d.Props.Get("members").Strings() {
				if slices.Contains(d.Props.Get("excluded_members").Strings(), name) {
					d.Fail("excluded_members", "Keep it in one list.", "%s has %q as a member, and excludes it.", d.Label, name)
				}
			}
		},
		Manages:     managesGroup,
		Memberships: groupMemberships,
		Example:     `group("docker", system = True, members = ["deploy"], append = True, excluded_members = ["guest"])`,
	}
}

// chefsAppend gives a group in one of Chef's YAML recipes the meaning that it has in Chef.
func chefsAppend(d *Draft) (value.Value, error) {
	if ext := path.Ext(d.Pos.File); ext == ".yml" || ext == ".yaml" {
		return value.Bool(false), nil
	}
	return value.Value{}, nil
}

// accountFiles are what useradd and its like keep, each with a copy that ends in "-".
func accountFiles() []claim.Claim {
	var claims []claim.Claim
	for _, name := range []string{"passwd", "shadow", "group", "gshadow", "subuid", "subgid"} {
		claims = append(claims, using(claim.File, "/etc/"+name, "/etc/"+name+"-")...)
	}
	return claims
}

func managesUser(r Declared) []claim.Claim {
	account := r.claim(claim.Owns, claim.User, "username", "uid", "gid", "comment", "home", "shell", "password",
		"expire_date", "inactive")
	if !r.flag("append") { // lists that only add can differ
		account.Sets = append(account.Sets, "groups")
	}
	claims := []claim.Claim{account, r.claim(claim.Expects, claim.Folder, "home")}
	if r.flag("manage_home") { // the one that it has now, which may be filled, moved or deleted
		claims = append(claims, claim.Claim{Thing: claim.Folder, Name: ".", Home: account.Name, Role: claim.Uses, Recursive: true})
		claims = append(claims, using(claim.File, "/var/mail/"+account.Name, "/var/spool/mail/"+account.Name)...)
	}
	return append(claims, accountFiles()...)
}

func managesGroup(r Declared) []claim.Claim {
	group := r.claim(claim.Owns, claim.Group, "group_name", "gid")
	if r.has("append") && !r.flag("append") { // lists that only add can differ
		group.Sets = append(group.Sets, "members")
	}
	return append([]claim.Claim{group}, accountFiles()...)
}
