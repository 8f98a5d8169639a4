// Package accounts provides users, groups, their SSH keys and sudo's files. It reads the account
// files itself, so that a run with nothing to change starts no process, and changes
// them only through the shadow tools, which hold their locks.
package accounts

import (
	"fmt"
	"strings"

	"simmer/providers"
	"simmer/providers/etc"
	"simmer/providers/host"
)

// Providers returns fresh values of this package's providers.
func Providers() []*providers.Provider {
	return []*providers.Provider{
		etc.Provider("user", "Reads the account files, and runs `useradd`, `usermod`, `chpasswd` and `userdel`.", map[string]providers.Action{
			"create": alignUser, "modify": alignUser, "manage": alignUser, "remove": removeUser, "lock": lockUser, "unlock": lockUser,
		}),
		etc.Provider("group", "Reads `/etc/group`, and runs `groupadd`, `groupmod`, `gpasswd` and `groupdel`.", map[string]providers.Action{
			"create": alignGroup, "modify": alignGroup, "manage": alignGroup, "remove": removeGroup,
		}),
		etc.Provider("ssh_authorized_key", "Edits the file. It follows a user's link only to what that user owns.", map[string]providers.Action{
			"create": authorize, "delete": authorize,
		}),
		etc.Provider("ssh_known_hosts_entry", "Edits the file, hashed lines too.", map[string]providers.Action{
			"create": knowHost, "delete": knowHost,
		}),
		etc.Provider("purge_users", "Reads `/etc/passwd`, and runs `userdel`.", map[string]providers.Action{"purge": purgeUsers}),
		etc.Provider("purge_authorized_keys", "Edits the files that `sshd_config` names.", map[string]providers.Action{"purge": purgeKeys}),
		sudoersProvider(),
	}
}

// The columns of the account files.
const (
	colName, colPassword, colID                = 0, 1, 2
	colMembers                                 = 3
	colPrimary, colComment, colHome, colShell  = 3, 4, 5, 6
	colInactive, colExpire                     = 6, 7
	passwdColumns, groupColumns, shadowColumns = 7, 4, 9
)

// record returns the line of an account file for name, or nil.
func record(t *providers.Turn, path string, columns int, name string) ([]string, error) {
	text, err := etc.Read(t.Host, path)
	number := 0
	for line := range strings.Lines(text) {
		number++
		if strings.HasPrefix(line, name+":") {
			fields := strings.Split(strings.TrimRight(line, "\r\n"), ":")
			if len(fields) < columns {
				return nil, fmt.Errorf("cannot read %s: line %d has too few fields; pwck and grpck mend that", path, number)
			}
			return fields, nil
		}
	}
	return nil, err
}

func members(group []string) []string {
	return strings.FieldsFunc(group[colMembers], func(r rune) bool { return r == ',' })
}

// absent is the answer of modify and manage to an account that is not there.
func absent(t *providers.Turn, need host.Need, name string) error {
	if t.Action == "manage" {
		t.Unsure("an earlier change may bring the " + string(need))
		return nil
	}
	return &host.MissingError{Need: need, Name: name, Hint: "create it in an earlier step"}
}

func when(condition bool, args ...string) []string {
	if condition {
		return args
	}
	return nil
}
