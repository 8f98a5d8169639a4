package accounts

import (
	"context"
	"fmt"
	"log/slog"
	"path"
	"strconv"
	"strings"

	"simmer/providers"
	"simmer/providers/etc"
	"simmer/providers/host"
)

// newHome returns the home that useradd will give an account.
func newHome(t *providers.Turn, name string) (string, error) {
	if given := t.Props.Get("home"); !given.IsNull() {
		return given.Str(), nil
	}
	defaults, err := etc.Read(t.Host, "/etc/default/useradd")
	base := "/home"
	for line := range strings.Lines(defaults) {
		if folder, ok := strings.CutPrefix(strings.TrimSpace(line), "HOME="); ok {
			base = folder
		}
	}
	return host.Join(host.Join("/", base), name), err
}

// adoptHome sees to a home that is there and is not the account's, which useradd would leave as it is.
// uid is the account's present id, or "" for a new one. An empty folder is given to the account if
// its owner is gone, or if root made it ahead for this one. A former user's files are given to nobody.
func adoptHome(ctx context.Context, t *providers.Turn, name, uid, home string) error {
	have, err := t.Host.Stat(home)
	owner := strconv.FormatUint(uint64(have.UID), 10)
	if err != nil || have.Kind != host.Folder || owner == uid || owner == providers.Text(t.Props.Get("uid")) {
		return err
	}
	account, err := t.Host.User(ctx, owner)
	if err != nil || account.Name != "" && uid != "" { // a shared home, or one that root keeps for a chroot
		return err
	}
	names, err := t.Host.List(home)
	if err != nil {
		return err
	}
	empty := len(names) == 0 || len(names) == 1 && names[0] == "lost+found"
	switch {
	case account.Name == "" && !empty:
		return fmt.Errorf("cannot give %s the home %s: it has the files of the former user %s; "+
			"set uid = %[3]s if that was the same person, or else move it away or change its owner", name, home, owner)
	case account.Name == "" || empty && have.UID == 0 && path.Base(home) == name:
		change := providers.Change{Summary: "give the home " + home + " to " + name, From: t.Host.UserName(have.UID), To: name}
		return etc.Tool{Name: "chown", Package: "coreutils"}.Propose(t, change, "-h", "--", name+":", home)
	}
	t.Log(slog.LevelWarn, fmt.Sprintf("the home %s is there already, and stays %s's", home, account.Name))
	return nil
}
