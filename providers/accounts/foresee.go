package accounts

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"simmer/providers"
	"simmer/providers/etc"
	"simmer/providers/host"
)

// A tool is one of the shadow tools. A dry run is told what its runs would do to the account files.
type tool struct{ etc.Tool }

func shadowTool(name string) tool {
	return tool{etc.Tool{Name: name, Package: "passwd (shadow-utils or shadow on other systems)"}}
}

// Propose proposes c, as a run of the tool. The last of args is the account's name.
func (tl tool) Propose(t *providers.Turn, c providers.Change, args ...string) error {
	return tl.Feed(t, c, "", args...)
}

// Feed is Propose with text for the tool's standard input, which is never shown.
func (tl tool) Feed(t *providers.Turn, c providers.Change, input string, args ...string) error {
	command, err := tl.Command(t, args...)
	if err != nil {
		return err
	}
	command.Stdin = input
	call := invocation{tool: tl.Name, args: args}
	if slices.Contains(args, "--create-home") {
		if call.home, err = newHome(t, call.name()); err != nil {
			return err
		}
	}
	c.Op = host.Run{Command: command, Quiet: true, Foresee: call.foresee}
	t.Propose(c)
	return nil
}

// An invocation is one run of a tool.
type invocation struct {
	tool string
	args []string
	home string // the one that it makes, if any
}

func (in invocation) name() string { return in.args[len(in.args)-1] }

// option returns the value of a flag, or "".
func (in invocation) option(flag string) string {
	if i := slices.Index(in.args, flag); i >= 0 && i+1 < len(in.args) {
		return in.args[i+1]
	}
	return ""
}

// A table is an account file, in columns.
type table [][]string

func readTable(view *host.View, path string, columns int) (rows table, err error) {
	text, err := etc.Read(view, path)
	for line := range strings.Lines(text) {
		if fields := strings.Split(strings.TrimRight(line, "\r\n"), ":"); len(fields) >= columns && line[0] != '#' {
			rows = append(rows, fields)
		}
	}
	return rows, err
}

func (rows table) find(name string) []string {
	if i := slices.IndexFunc(rows, func(row []string) bool { return row[colName] == name }); i >= 0 {
		return rows[i]
	}
	return nil
}

func (rows table) without(name string) table {
	return slices.DeleteFunc(rows, func(row []string) bool { return row[colName] == name })
}

// freeID stands for the id that the tool will choose.
func (rows table) freeID() string {
	const firstUser = 1000
	for id := firstUser; ; id++ {
		if !slices.ContainsFunc(rows, func(row []string) bool { return row[colID] == strconv.Itoa(id) }) {
			return strconv.Itoa(id)
		}
	}
}

func (rows table) write(path string) host.Op {
	var text strings.Builder
	for _, row := range rows {
		text.WriteString(strings.Join(row, ":") + "\n")
	}
	return host.Write{Path: path, Content: host.Content{Text: text.String()}}
}

// foresee implements host.Run.Foresee. Passwords are left out, since no other step depends on one.
func (in invocation) foresee(view *host.View) (ops []host.Op, all bool, err error) {
	users, err := readTable(view, "/etc/passwd", passwdColumns)
	if err != nil {
		return nil, false, err
	}
	groups, err := readTable(view, "/etc/group", groupColumns)
	if err != nil {
		return nil, false, err
	}
	name := in.name()
	switch in.tool {
	case "useradd":
		uid, gid := cmp.Or(in.option("--uid"), users.freeID()), in.option("--gid")
		if gid == "" {
			gid = groups.freeID()
			groups = append(groups, []string{name, "x", gid, ""})
		}
		home := cmp.Or(in.option("--home-dir"), in.home, "/home/"+name)
		users = append(users, []string{name, "x", uid, gid, in.option("--comment"), home, cmp.Or(in.option("--shell"), "/bin/sh")})
	case "usermod":
		in.modify(users.find(name), map[string]int{
			"--uid": colID, "--gid": colPrimary, "--comment": colComment, "--home": colHome, "--shell": colShell,
		})
	case "userdel":
		users = users.without(name)
		for _, group := range groups {
			setMembership(group, name, false)
		}
	case "groupadd":
		groups = append(groups, []string{name, "x", cmp.Or(in.option("--gid"), groups.freeID()), ""})
	case "groupmod":
		in.modify(groups.find(name), map[string]int{"--gid": colID})
	case "groupdel":
		groups = groups.without(name)
	case "gpasswd":
		setMembership(groups.find(name), in.args[1], in.args[0] == "--add")
	}
	movesFiles := in.home != "" || slices.Contains(in.args, "--move-home")
	return []host.Op{users.write("/etc/passwd"), groups.write("/etc/group")}, !movesFiles, nil
}

// modify sets the columns of row, which may be nil, from the flags that the tool is given.
func (in invocation) modify(row []string, columns map[string]int) {
	for flag, column := range columns {
		if row != nil && slices.Contains(in.args, flag) {
			row[column] = in.option(flag)
		}
	}
}

func setMembership(group []string, user string, member bool) {
	if group == nil {
		return
	}
	names := slices.DeleteFunc(members(group), func(name string) bool { return name == user })
	group[colMembers] = strings.Join(append(names, when(member, user)...), ",")
}
