package accounts

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"simmer/internal/value"
	"simmer/providers"
	"simmer/providers/access"
	"simmer/providers/host"
)

func alignGroup(ctx context.Context, t *providers.Turn) error {
	name, gid := t.Props.Get("group_name").Str(), providers.Text(t.Props.Get("gid"))
	have, err := record(t, "/etc/group", groupColumns, name)
	if err != nil {
		return err
	}
	args := slices.Concat(when(gid != "", "--gid", gid), when(gid != "" && t.Props.Get("non_unique").Bool(), "--non-unique"), []string{"--", name})
	if have != nil {
		if gid != "" && gid != have[colID] {
			err = shadowTool("groupmod").Propose(t, providers.Change{Summary: "change the id of group " + name, From: have[colID], To: gid}, args...)
		}
		return errors.Join(err, alignMembers(ctx, t, name, members(have)))
	}
	switch id, err := groupID(ctx, t, name); {
	case err == nil && (gid != "" && gid != id || len(t.Props.Get("members").List())+len(t.Props.Get("excluded_members").List()) > 0):
		return fmt.Errorf("cannot change group %s: it comes from a name service, not /etc/group; change it there", name)
	case !errors.As(err, new(*host.MissingError)):
		return err
	case t.Action != "create":
		return absent(t, host.NeedGroup, name)
	}
	args = append(when(t.Props.Get("system").Bool(), "--system"), args...)
	if err := shadowTool("groupadd").Propose(t, providers.Change{Summary: "create group " + name, To: gid}, args...); err != nil {
		return err
	}
	return alignMembers(ctx, t, name, nil)
}

func alignMembers(ctx context.Context, t *providers.Turn, group string, have []string) error {
	want := t.Props.Get("members").Strings()
	if err := checkOthers(t, group, have); err != nil {
		return err
	}
	for i, name := range want {
		if slices.Contains(have, name) || slices.Contains(want[:i], name) {
			continue
		}
		if _, err := t.Host.User(ctx, name); err != nil {
			return err
		}
		if err := setMember(t, group, name, true); err != nil {
			return err
		}
	}
	exact := t.Props.Get("append").Equal(value.Bool(false)) && !t.Props.Get("members").IsNull()
	for i, name := range have {
		unwanted := exact && !slices.Contains(want, name) || slices.Contains(t.Props.Get("excluded_members").Strings(), name)
		if unwanted && !slices.Contains(have[:i], name) {
			if err := setMember(t, group, name, false); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkOthers refuses to guess whether members is the whole list, where the answer matters.
func checkOthers(t *providers.Turn, group string, have []string) error {
	if t.Props.Get("members").IsNull() || !t.Props.Get("append").IsNull() {
		return nil
	}
	named := slices.Concat(t.Props.Get("members").Strings(), t.Props.Get("excluded_members").Strings())
	others := slices.DeleteFunc(slices.Clone(have), func(name string) bool { return slices.Contains(named, name) })
	if len(others) == 0 {
		return nil
	}
	return fmt.Errorf("cannot tell whether group %s is to keep its other members (%s); "+
		"set append = True to keep them, or append = False to take them out", group, strings.Join(others, ", "))
}

func setMember(t *providers.Turn, group, user string, member bool) error {
	summary, flag := "take "+user+" out of group "+group, "--delete"
	if member {
		summary, flag = "add "+user+" to group "+group, "--add"
	}
	return shadowTool("gpasswd").Propose(t, providers.Change{Summary: summary}, flag, user, "--", group)
}

func removeGroup(_ context.Context, t *providers.Turn) error {
	name := t.Props.Get("group_name").Str()
	if have, err := record(t, "/etc/group", groupColumns, name); have == nil {
		t.Unsure("an earlier change may bring the group")
		return err
	}
	if err := checkPruning(t, access.Removal{Groups: []string{name}}); err != nil {
		return err
	}
	return shadowTool("groupdel").Propose(t, providers.Change{Summary: "remove group " + name}, "--", name)
}
