package operate

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"simmer/agent/fleet"
	"simmer/agent/fleet/etcd"
	"simmer/internal/atomicfile"
)

// What a user can be enrolled as.
const (
	AsNode     = "node"
	AsOperator = "operator"
	AsViewer   = "viewer"
)

// An Enrolment gives users of etcd a part in a fleet. docs/operating/fleet.md lists the roles.
type Enrolment struct {
	As string
	// Passwords is a folder with a file for each user. Without one, users need certificates.
	Passwords string
	// NoSteward keeps nodes from ever judging a rollout.
	NoSteward bool
}

func role(f *fleet.Fleet, name string) string { return "simmer/" + f.Name + "/" + name }

// Enrol makes users, and the roles that they need, in place of any that they had in the fleet.
// It takes etcd's root role.
func Enrol(ctx context.Context, f *fleet.Fleet, e Enrolment, users []string) error {
	for _, name := range users {
		if err := checkUser(name); err != nil {
			return err
		}
	}
	common, permissions := role(f, e.As+"s"), []etcd.Permission{{Span: etcd.Prefix(f.Root()), Write: e.As == AsOperator}}
	if e.As == AsNode {
		permissions = sharedPermissions(f)
	}
	if err := f.SetRole(ctx, common, permissions...); err != nil {
		return needsRoot(err)
	}
	// Each change costs etcd more for every user that it has, so the roles, which take the most, go first.
	for i := 0; i < len(users) && e.As == AsNode; i++ {
		if err := f.SetRole(ctx, role(f, "node/"+users[i]), ownPermissions(f, users[i], !e.NoSteward)...); err != nil {
			return fmt.Errorf("cannot enrol %s: %w", users[i], err)
		}
	}
	for _, name := range users {
		roles := []string{common}
		if e.As == AsNode {
			roles = append(roles, role(f, "node/"+name))
		}
		password, err := e.password(name)
		if err == nil {
			err = f.SetUser(ctx, name, password, role(f, ""), roles...)
		}
		if err != nil {
			return fmt.Errorf("cannot enrol %s: %w", name, err)
		}
	}
	return nil
}

// password is on disk before etcd has it, so that none is lost.
func (e Enrolment) password(user string) (string, error) {
	if e.Passwords == "" {
		return "", nil
	}
	file := filepath.Join(e.Passwords, user+".password")
	if _, err := os.Lstat(file); errors.Is(err, fs.ErrNotExist) {
		if err := os.MkdirAll(e.Passwords, 0o700); err != nil {
			return "", err
		}
		if err := atomicfile.WriteText(file, 0o600, rand.Text()+"\n"); err != nil {
			return "", err
		}
	}
	return etcd.ReadPassword(file)
}

// sharedPermissions keep a node from other nodes' statuses and answers, which hold diffs.
func sharedPermissions(f *fleet.Fleet) (list []etcd.Permission) {
	for _, family := range []fleet.Family{fleet.Alive, fleet.Facts, fleet.Cards, fleet.Slots, fleet.Reports, fleet.Rollouts, fleet.Targets} {
		list = append(list, etcd.Permission{Span: f.All(family)})
	}
	return list
}

func ownPermissions(f *fleet.Fleet, node string, steward bool) (list []etcd.Permission) {
	written := []fleet.Family{fleet.Alive, fleet.Statuses, fleet.Facts, fleet.Cards, fleet.Reports}
	if steward {
		written = append(written, fleet.Stewards, fleet.Verdicts)
	}
	for _, family := range written {
		list = append(list, etcd.Permission{Span: f.One(family, node), Write: true})
	}
	return append(list, etcd.Permission{Span: f.Under(fleet.Slots, node), Write: true},
		etcd.Permission{Span: f.Under(fleet.Answers, node), Write: true}, etcd.Permission{Span: f.Under(fleet.Orders, node)})
}

// revoke deletes a user from etcd, with any role of its own.
func revoke(ctx context.Context, f *fleet.Fleet, name string) error {
	if err := checkUser(name); err != nil {
		return err
	}
	if err := f.DeleteUser(ctx, name); err != nil {
		return needsRoot(err)
	}
	return needsRoot(f.DeleteRole(ctx, role(f, "node/"+name)))
}

func checkUser(name string) error {
	if name == "root" {
		return errors.New("root is etcd's own administrator; choose another name")
	}
	return fleet.CheckName("a user", name)
}

func needsRoot(err error) error {
	if errors.Is(err, etcd.ErrDenied) {
		return fmt.Errorf("%w; only a user with etcd's root role can change users", err)
	}
	return err
}
