package etcd

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Permission lets a role read a span, and with Write also write it.
type Permission struct {
	Span
	Write bool
}

// The types of a Permission on the wire.
const mayRead, mayReadWrite int64 = 0, 2

// named starts a request about a user or a role.
func named(name string) message { return message{}.text(authName, name) }

// SetRole creates a role if need be, and leaves it with exactly these permissions. It
// writes only what differs, since each write makes etcd's signed tokens stale.
func (c *Client) SetRole(ctx context.Context, role string, permissions ...Permission) error {
	want := map[Span]int64{}
	for _, p := range permissions {
		_, listed := want[p.Span]
		if p.Write {
			want[p.Span] = mayReadWrite
		} else if !listed {
			want[p.Span] = mayRead
		}
	}
	have, err := c.role(ctx, role)
	for s, kind := range have {
		if wanted, ok := want[s]; ok && wanted == kind {
			delete(want, s)
		} else if err == nil {
			err = unless("not granted", c.ask(ctx, "Auth/RoleRevokePermission", s.at(named(role), revokeKey, revokeEnd), nil))
		}
	}
	for s, kind := range want {
		if err == nil {
			permission := s.at(message{}.int(permissionType, kind), permissionKey, permissionEnd)
			err = c.ask(ctx, "Auth/RoleGrantPermission", named(role).bytes(rolePermission, permission), nil)
		}
	}
	return cannot("set the role", role, err)
}

// role returns a role's permissions, and creates it if it is missing.
func (c *Client) role(ctx context.Context, role string) (have map[Span]int64, err error) {
	err = c.ask(ctx, "Auth/RoleGet", named(role), func(reply field) {
		have = map[Span]int64{}
		for p := range reply.each(roleReplyPermissions) {
			have[Span{string(p.get(permissionKey).data), string(p.get(permissionEnd).data)}] = p.get(permissionType).n
		}
	})
	if says(err, "role name not found") {
		err = unless("already exists", c.ask(ctx, "Auth/RoleAdd", named(role), nil))
	}
	return have, err
}

// SetUser creates a user if need be. Of the roles whose names start with scope, it leaves it
// exactly these. With no password, a new user is known by certificate only, and an existing
// one keeps its own.
func (c *Client) SetUser(ctx context.Context, user, password, scope string, roles ...string) error {
	add := named(user).text(userPassword, password)
	if password == "" {
		add = add.bytes(userOptions, message{}.flag(optionsNoPassword))
	}
	have := map[string]bool{}
	err := c.ask(ctx, "Auth/UserAdd", add, nil)
	if says(err, "already exists") {
		err = c.ask(ctx, "Auth/UserGet", named(user), func(reply field) {
			for role := range reply.each(userReplyRoles) {
				have[string(role.data)] = true
			}
		})
		if err == nil && password != "" {
			err = c.setPassword(ctx, user, password)
		}
	}
	for role := range have {
		if err == nil && strings.HasPrefix(role, scope) && !slices.Contains(roles, role) {
			err = unless("not granted", c.ask(ctx, "Auth/UserRevokeRole", named(user).text(userRole, role), nil))
		}
	}
	for _, role := range roles {
		if err == nil && !have[role] {
			err = c.ask(ctx, "Auth/UserGrantRole", named(user).text(userRole, role), nil)
		}
	}
	return cannot("set the user", user, err)
}

// setPassword tries the password too, since etcd lets a certificate-only user be given one that never works.
func (c *Client) setPassword(ctx context.Context, user, password string) error {
	login := named(user).text(userPassword, password)
	err := c.ask(ctx, "Auth/UserChangePassword", login, nil)
	if err == nil {
		err = unless("authentication is not enabled", c.ask(ctx, "Auth/Authenticate", login, nil))
	}
	if says(err, "authentication failed") {
		return errors.New("it was made for a certificate only; delete it first to give it a password")
	}
	return err
}

// DeleteUser removes a user, if there is one.
func (c *Client) DeleteUser(ctx context.Context, user string) error {
	err := c.ask(ctx, "Auth/UserDelete", named(user), nil)
	if says(err, "user name not found") {
		// etcd says the same when it is the caller that it does not know.
		err = c.ask(ctx, "Auth/UserList", nil, nil)
	}
	return cannot("delete the user", user, err)
}

// DeleteRole removes a role, if there is one.
func (c *Client) DeleteRole(ctx context.Context, role string) error {
	return cannot("delete the role", role, unless("role name not found", c.ask(ctx, "Auth/RoleDelete", named(role), nil)))
}

func cannot(do, name string, err error) error {
	if err != nil {
		return fmt.Errorf("cannot %s %q: %w", do, name, err)
	}
	return nil
}
