package host

import (
	"bytes"
	"context"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A User is an account. One known only by a number has no Name.
type User struct {
	Name        string
	UID, GID    uint32
	Home, Shell string
}

func parseID(text string) (uint32, bool) {
	id, err := strconv.ParseUint(text, 10, 32)
	return uint32(id), err == nil && id != math.MaxUint32
}

// User finds an account by name or id, afresh each time, since an earlier step
// may have made it. Digits are an id, which needs no account.
func (v *View) User(ctx context.Context, name string) (User, error) {
	id, numeric := parseID(name)
	column := 0
	if numeric {
		column, name = 2, strconv.FormatUint(uint64(id), 10)
	}
	fields, err := v.account(ctx, "passwd", column, name, 7)
	if err != nil {
		return User{}, err
	}
	if fields != nil {
		uid, uidOK := parseID(fields[2])
		gid, gidOK := parseID(fields[3])
		if uidOK && gidOK {
			return User{Name: fields[0], UID: uid, GID: gid, Home: fields[5], Shell: fields[6]}, nil
		}
	}
	if numeric {
		return User{UID: id, GID: id}, nil
	}
	return User{}, &MissingError{Need: NeedUser, Name: name}
}

// UserID is User for callers that need only the id.
func (v *View) UserID(ctx context.Context, name string) (uint32, error) {
	if id, ok := parseID(name); ok {
		return id, nil
	}
	u, err := v.User(ctx, name)
	return u.UID, err
}

// GroupID finds a group by name, afresh each time. Digits are an id.
func (v *View) GroupID(ctx context.Context, name string) (uint32, error) {
	if id, ok := parseID(name); ok {
		return id, nil
	}
	fields, err := v.account(ctx, "group", 0, name, 3)
	if err != nil {
		return 0, err
	}
	if fields != nil {
		if id, ok := parseID(fields[2]); ok {
			return id, nil
		}
	}
	return 0, &MissingError{Need: NeedGroup, Name: name}
}

// UserName returns the name to show for an id: the local account's, or the digits.
func (v *View) UserName(id uint32) string { return v.localName("passwd", id) }

// GroupName is UserName for a group.
func (v *View) GroupName(id uint32) string { return v.localName("group", id) }

// An accountID is a user's or a group's id, with the name of its database.
type accountID struct {
	database string
	id       uint32
}

func (v *View) localName(database string, id uint32) string {
	if name, known := v.names[accountID{database, id}]; known {
		return name
	}
	digits := strconv.FormatUint(uint64(id), 10)
	table, _ := v.table(database) // the digits will do
	fields := record(table, 2, digits, 3)
	if fields == nil {
		return digits
	}
	if v.names != nil {
		v.names[accountID{database, id}] = fields[0]
	}
	return fields[0]
}

func (v *View) forgetAccounts() {
	clear(v.loginGroups)
	clear(v.names)
}

// account looks in the local file and then asks getent, which is how a program
// without cgo reaches LDAP and the other name services.
func (v *View) account(ctx context.Context, database string, column int, key string, least int) ([]string, error) {
	table, err := v.table(database)
	if err != nil && !isAbsent(err) {
		return nil, err
	}
	if fields := record(table, column, key, least); fields != nil {
		return fields, nil
	}
	if v.pending.get("/etc/"+database) != nil { // getent would still find one that a dry run has removed
		local, _ := NewView(v.top.sys).table(database)
		if record(local, column, key, least) != nil {
			return nil, nil
		}
	}
	answer, err := v.getent(ctx, database, key)
	// A service may answer under the account's canonical name.
	if fields := strings.Split(strings.TrimSpace(answer), ":"); len(fields) >= least {
		return fields, err
	}
	return nil, err
}

// getent returns nothing if the key is unknown, or the machine has no getent.
func (v *View) getent(ctx context.Context, database, key string) (string, error) {
	if key == "" || key[0] == '-' || strings.ContainsRune(key, 0) {
		return "", nil
	}
	out, err := v.Query(ctx, Command{Argv: []string{"getent", database, key}, StandardPath: true})
	if _, missing := errors.AsType[*MissingError](err); missing || err == nil && out.Exit != 0 {
		return "", nil
	}
	return out.Stdout, err
}

// groupsOf returns the groups that u gets at login, after first.
func (v *View) groupsOf(ctx context.Context, u User, first uint32) ([]uint32, error) {
	groups := []uint32{first}
	if u.Name == "" {
		return groups, nil
	}
	add := func(text string) {
		if id, ok := parseID(text); ok && !slices.Contains(groups, id) {
			groups = append(groups, id)
		}
	}
	table, err := v.table("group")
	if err != nil && !isAbsent(err) {
		return nil, err
	}
	for line := range bytes.Lines(table) {
		fields := strings.Split(strings.TrimSpace(string(line)), ":")
		if len(fields) >= 4 && line[0] != '#' && slices.Contains(strings.Split(fields[3], ","), u.Name) {
			add(fields[2])
		}
	}
	answer, err := v.initgroups(ctx, u.Name)
	for word := range strings.FieldsSeq(strings.TrimPrefix(answer, u.Name)) {
		add(word)
	}
	return groups, err
}

// initgroups asks for a user's groups once between changes, and not for each guard that runs as the user.
func (v *View) initgroups(ctx context.Context, user string) (string, error) {
	if answer, known := v.loginGroups[user]; known {
		return answer, nil
	}
	answer, err := v.getent(ctx, "initgroups", user)
	if err == nil && answer != "" && v.loginGroups != nil {
		v.loginGroups[user] = answer
	}
	return answer, err
}

// record returns the fields of the first line of an account table that has key
// in the given column, and at least least fields.
func record(table []byte, column int, key string, least int) []string {
	for line := range bytes.Lines(table) {
		if !bytes.Contains(line, []byte(key)) || line[0] == '#' {
			continue
		}
		fields := strings.Split(strings.TrimRight(string(line), "\r\n"), ":")
		if len(fields) >= least && fields[column] == key {
			return fields
		}
	}
	return nil
}

// table returns a local account file, such as "passwd".
func (v *View) table(database string) ([]byte, error) {
	if data, known := v.remembered[database]; known {
		return data, nil
	}
	data, err := v.ReadFile("/etc/" + database)
	if err == nil && v.remembered != nil {
		v.remembered[database] = data
	}
	return data, err
}
