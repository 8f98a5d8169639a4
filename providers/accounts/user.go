package accounts

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"simmer/providers"
	"simmer/providers/access"
	"simmer/providers/host"
)

// A difference gathers the arguments that bring an account into line, and says how.
type difference struct{ args, from, to []string }

func (d *difference) add(label, have, want string, args ...string) {
	d.args, d.to = append(d.args, args...), append(d.to, label+" "+want)
	if have != "" {
		d.from = append(d.from, label+" "+have)
	}
}

func (d *difference) change(summary string) providers.Change {
	return providers.Change{Summary: summary, From: strings.Join(d.from, ", "), To: strings.Join(d.to, ", ")}
}

func alignUser(ctx context.Context, t *providers.Turn) error {
	name := t.Props.Get("username").Str()
	have, err := record(t, "/etc/passwd", passwdColumns, name)
	if err != nil {
		return err
	}
	if have == nil {
		switch other, err := t.Host.User(ctx, name); {
		case err == nil:
			return alignRemoteUser(ctx, t, other)
		case !errors.As(err, new(*host.MissingError)):
			return err
		case t.Action != "create":
			return absent(t, host.NeedUser, name)
		}
		return addUser(ctx, t, name)
	}
	d, err := userDifference(ctx, t, have)
	if err != nil {
		return err
	}
	moved := slices.Contains(d.args, "--home") && t.Props.Get("manage_home").Bool()
	if moved {
		if moved, err = prepareMove(t, have); err != nil {
			return err
		}
	}
	if len(d.args) > 0 {
		if err := shadowTool("usermod").Propose(t, d.change("change user "+name), slices.Concat(d.args, when(moved, "--move-home"), []string{"--", name})...); err != nil {
			return err
		}
	}
	if !moved {
		if err := restoreHome(ctx, t, have); err != nil {
			return err
		}
	}
	return errors.Join(alignGroupsOf(t, name), alignShadow(t, name, false))
}

// userDifference compares the columns of /etc/passwd.
func userDifference(ctx context.Context, t *providers.Turn, have []string) (d difference, err error) {
	for _, c := range []struct {
		prop   string
		column int
	}{{"uid", colID}, {"gid", colPrimary}, {"comment", colComment}, {"home", colHome}, {"shell", colShell}} {
		given := t.Props.Get(c.prop)
		if given.IsNull() {
			continue
		}
		want, old := given.String(), have[c.column]
		switch c.prop {
		case "gid":
			if want, err = groupID(ctx, t, want); err != nil {
				return d, err
			}
		case "home":
			if len(old) > 1 {
				old = strings.TrimSuffix(old, "/")
			}
		}
		if want != old {
			d.add(c.prop, old, want, "--"+c.prop, want)
		}
	}
	d.args = append(d.args, when(slices.Contains(d.args, "--uid") && t.Props.Get("non_unique").Bool(), "--non-unique")...)
	return d, nil
}

func groupID(ctx context.Context, t *providers.Turn, group string) (string, error) {
	id, err := t.Host.GroupID(ctx, group)
	return strconv.FormatUint(uint64(id), 10), err
}

// alignRemoteUser serves an account from a name service, of which only the local
// groups can be changed.
func alignRemoteUser(ctx context.Context, t *providers.Turn, u host.User) error {
	d, err := userDifference(ctx, t, []string{u.Name, "", fmt.Sprint(u.UID), fmt.Sprint(u.GID), t.Props.Get("comment").Str(), u.Home, u.Shell})
	if err != nil {
		return err
	}
	if len(d.args) > 0 || managesShadow(t) {
		return fmt.Errorf("cannot change user %s: it comes from a name service, not /etc/passwd; change it there, and declare only its groups", u.Name)
	}
	return alignGroupsOf(t, u.Name)
}

func addUser(ctx context.Context, t *providers.Turn, name string) error {
	d, err := userDifference(ctx, t, make([]string, passwdColumns))
	if err != nil {
		return err
	}
	if i := slices.Index(d.args, "--home"); i >= 0 {
		d.args[i] = "--home-dir"
	}
	if t.Props.Get("gid").IsNull() {
		// useradd would fail to make a group of the user's name where there is one.
		if id, err := groupID(ctx, t, name); err == nil {
			d.add("gid", "", id, "--gid", id)
		} else if !errors.As(err, new(*host.MissingError)) {
			return err
		}
	}
	home := "--no-create-home"
	if t.Props.Get("manage_home").Bool() {
		home = "--create-home"
	}
	args := slices.Concat(d.args, when(t.Props.Get("system").Bool(), "--system"), []string{home, "--", name})
	if err := shadowTool("useradd").Propose(t, d.change("create user "+name), args...); err != nil {
		return err
	}
	if t.Props.Get("manage_home").Bool() {
		folder, err := newHome(t, name)
		if err != nil {
			return err
		}
		if err := adoptHome(ctx, t, name, "", folder); err != nil {
			return err
		}
	}
	return errors.Join(alignGroupsOf(t, name), alignShadow(t, name, true))
}

// alignGroupsOf changes one membership at a time, so that each shows on its own.
func alignGroupsOf(t *providers.Turn, name string) error {
	given := t.Props.Get("groups")
	if given.IsNull() {
		return nil
	}
	groups, err := readTable(t.Host, "/etc/group", groupColumns)
	if err != nil {
		return err
	}
	wanted := map[string]bool{}
	for _, group := range given.Strings() {
		i := slices.IndexFunc(groups, func(g []string) bool { return g[colName] == group || g[colID] == group })
		if i < 0 {
			return &host.MissingError{Need: host.NeedGroup, Name: group, Hint: "it must be in /etc/group; create it in an earlier step"}
		}
		wanted[groups[i][colName]] = true
	}
	for _, g := range groups {
		if is, want := slices.Contains(members(g), name), wanted[g[colName]]; is != want && (want || !t.Props.Get("append").Bool()) {
			if err := setMember(t, g[colName], name, want); err != nil {
				return err
			}
		}
	}
	return nil
}

func removeUser(_ context.Context, t *providers.Turn) error {
	name := t.Props.Get("username").Str()
	have, err := record(t, "/etc/passwd", passwdColumns, name)
	if have == nil {
		t.Unsure("an earlier change may bring the user")
		return err
	}
	if err := checkPruning(t, access.Removal{Users: []string{name}}); err != nil {
		return err
	}
	return removeAccount(t, have)
}

func removeAccount(t *providers.Turn, have []string) error {
	name := have[colName]
	userdel := func() error {
		args := append(when(t.Props.Get("force").Bool(), "--force"), "--", name)
		return shadowTool("userdel").Propose(t, providers.Change{Summary: "remove user " + name}, args...)
	}
	if t.Props.Get("manage_home").Bool() {
		return removeWithHome(t, have, userdel)
	}
	return userdel()
}
