package accounts

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"time"

	"simmer/providers"
	"simmer/providers/host"
)

const day = 24 * 60 * 60

func managesShadow(t *providers.Turn) bool {
	return !t.Props.Get("password").IsNull() || !t.Props.Get("expire_date").IsNull() || !t.Props.Get("inactive").IsNull()
}

// shadowOf returns a user's line of /etc/shadow, or nil if there is no such user.
func shadowOf(t *providers.Turn, name string) ([]string, error) {
	have, err := record(t, "/etc/shadow", shadowColumns, name)
	if have != nil || err != nil {
		return have, err
	}
	account, err := record(t, "/etc/passwd", passwdColumns, name)
	if account != nil {
		have = make([]string, shadowColumns)
		have[colPassword] = account[colPassword]
	}
	return have, err
}

// holdsHash reports whether a password field has a hash, locked or not.
func holdsHash(field string) bool { return strings.Trim(field, "!*") != "" }

// alignShadow sets the password and its limits. useradd is not given them: it would
// need the hash as an argument, and it ignores the limits of a system account.
func alignShadow(t *providers.Turn, name string, fresh bool) (err error) {
	if !managesShadow(t) {
		return nil
	}
	have := make([]string, shadowColumns)
	if !fresh {
		if have, err = shadowOf(t, name); err != nil {
			return err
		}
	}
	var d difference
	if given := t.Props.Get("expire_date"); !given.IsNull() {
		old := ""
		if days, err := strconv.ParseInt(have[colExpire], 10, 64); err == nil && days >= 0 {
			old = time.Unix(days*day, 0).UTC().Format(time.DateOnly)
		}
		if fresh || old != given.Str() {
			d.add("expires", old, cmp.Or(given.Str(), "never"), "--expiredate", given.Str())
		}
	}
	if given := t.Props.Get("inactive"); !given.IsNull() && (fresh || cmp.Or(have[colInactive], "-1") != given.String()) {
		d.add("inactive", have[colInactive], given.String(), "--inactive", given.String())
	}
	if len(d.args) > 0 {
		if err := shadowTool("usermod").Propose(t, d.change("limit user "+name), append(d.args, "--", name)...); err != nil {
			return err
		}
	}
	want, old := t.Props.Get("password").Str(), have[colPassword]
	if want == "" || want == old || "!"+want == old {
		return nil
	}
	if holdsHash(old) && old[0] == '!' && want[0] != '!' {
		want = "!" + want
	}
	return shadowTool("chpasswd").Feed(t, providers.Change{Summary: "set the password of " + name}, name+":"+want+"\n", "--encrypted")
}

func lockUser(_ context.Context, t *providers.Turn) error {
	name := t.Props.Get("username").Str()
	have, err := shadowOf(t, name)
	switch {
	case err != nil:
		return err
	case have == nil:
		return absent(t, host.NeedUser, name)
	}
	// usermod will not unlock a bare "!", which would leave no password to ask for.
	field := have[colPassword]
	if locked := strings.HasPrefix(field, "!"); t.Action == "lock" && locked || t.Action == "unlock" && (!locked || !holdsHash(field)) {
		return nil
	}
	return shadowTool("usermod").Propose(t, providers.Change{Summary: t.Action + " user " + name}, "--"+t.Action, "--", name)
}
