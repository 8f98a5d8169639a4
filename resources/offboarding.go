package resources

import (
	"simmer/internal/value"
	"simmer/resources/claim"
)

func allowLockoutProp() Prop {
	return Prop{Name: "allow_lockout", Kind: Bool, Doc: "`True` lets a purge take away the last way to log in, or to become root, that simmer can see."}
}

func purgeUsersType() *Type {
	limit := func(name string, byDefault int64, doc string) Prop {
		return Prop{Name: name, Kind: Int, Coerce: fromDigits, Check: between(1, highestID), Default: value.Int(byDefault), Doc: doc}
	}
	return &Type{
		Name: "purge_users",
		Doc: "Removes each local account in a range of ids that no `user` declares, in any recipe. " +
			"It runs after the other resources, and is refused if it would leave no way to log in.",
		Actions: []Action{{"purge", "Removes them."}},
		Last:    true,
		Props: Schema{
			limit("min_uid", 1000, "The lowest id."),
			limit("max_uid", 59999, "The highest id."),
			globProp("keep", "Spares the accounts whose names fit one of these patterns."),
			switchProp("manage_home", "Backs up and deletes their homes too, as `user` does."),
			switchProp("force", "Goes ahead while they have processes."),
			allowLockoutProp(),
		},
		Validate: func(d *Draft) {
			low, high := d.Props.Get("min_uid"), d.Props.Get("max_uid")
			if !high.IsNull() && low.Int() > high.Int() {
				d.Fail("min_uid", "Set max_uid too.", "%s has a min_uid above its max_uid, %d.", d.Label, high.Int())
			}
		},
		Manages: func(Declared) []claim.Claim { return accountFiles() },
		Example: `purge_users("people", min_uid = 2000, max_uid = 2999)`,
	}
}

func purgeKeysType() *Type {
	return &Type{
		Name: "purge_authorized_keys",
		Doc: "Removes each key of a user that no `ssh_authorized_key` declares, in any recipe. " +
			"It runs after the other resources, and is refused if it would leave no way to log in.",
		Actions: []Action{{"purge", "Removes them. Comments stay."}},
		Last:    true,
		Props: Schema{
			{Name: "user", Kind: String | Int, FromName: true, Check: checkNamesOrIDs, Public: true, Doc: "Whose keys they are."},
			{Name: "path", Kind: Path, Doc: "The one file to purge. If unset, `authorized_keys` and `authorized_keys2` in `~/.ssh`, and those that `sshd_config` names."},
			allowLockoutProp(),
		},
		Manages: func(r Declared) []claim.Claim {
			if r.has("path") {
				return []claim.Claim{{Thing: claim.File, Name: r.text("path"), Role: claim.Expects, Follows: true}}
			}
			var claims []claim.Claim
			for _, name := range []string{".ssh/authorized_keys", ".ssh/authorized_keys2"} {
				claims = append(claims, claim.Claim{Thing: claim.File, Name: name, Home: r.text("user"), Role: claim.Expects, Follows: true})
			}
			return claims
		},
		Example: `purge_authorized_keys("deploy")`,
	}
}
